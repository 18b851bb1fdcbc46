"""Helm and the other programs that these tests drive."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy" / "helm"
EVERYTHING = Path(__file__).with_name("everything.yaml")


def program(name):
    if path := shutil.which(name):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def run(name, *arguments, input=None, check=True, variables=None):
    # Never the developer's own cluster.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HELM_", "KUBE"))}
    result = subprocess.run(
        [program(name), *map(str, arguments)],
        input=input,
        env={**environment, "KUBECONFIG": os.devnull, **(variables or {})},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 or not check, result.stdout + result.stderr
    return result


def render(*options, values=None, release="splitjudge"):
    """The chart's objects, by kind and name."""
    command = ["template", release, CHART, "--namespace=default", *options, "--values=-"]
    text = run("helm", *command, input=yaml.safe_dump(values or {})).stdout
    return {(o["kind"], o["metadata"]["name"]): o for o in yaml.safe_load_all(text) if o}


def pods(objects):
    """The pod template of each role, and of the migration."""
    templates = [o["spec"]["template"] for o in objects.values() if "template" in o.get("spec", {})]
    return {template["spec"]["containers"][0]["name"]: template for template in templates}


def variables_of(pod, secrets):
    """A container's environment, as the kubelet builds it."""
    variables = {}
    for entry in pod["spec"]["containers"][0]["env"]:
        if "value" in entry:
            variables[entry["name"]] = entry["value"].replace("$$", "$")
        else:
            source = entry["valueFrom"]["secretKeyRef"]
            variables[entry["name"]] = secrets[source["name"]][source["key"]]
    return variables
