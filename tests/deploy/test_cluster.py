"""The chart on a real kube-apiserver. There is no kubelet, so no pod runs."""

import json
import secrets
from pathlib import Path

import pytest
import trustme
import yaml

from splitjudge.local.ports import free_port, is_listening
from splitjudge.local.processes import Child
from tests.deploy.tools import CHART, EVERYTHING, pods, program, render, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, request):
    """Runs helm or kubectl against a new API server on loopback."""
    folder = tmp_path_factory.mktemp("cluster")
    store, peer, port, token = free_port(), free_port(), free_port(), secrets.token_hex()
    authority = trustme.CA()
    certificate = authority.issue_cert("127.0.0.1")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate.private_key_pem.write_to_path(folder / "key.pem")
    certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca.pem"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").write_text(json.dumps(config))

    def start(name, *options):
        child = Child(name, [program(name), *options], folder / f"{name}.log", cwd=folder)
        request.addfinalizer(child.kill)
        return child

    def call(name, *arguments, **options):
        variables = {"KUBECONFIG": str(folder / "config"), "HOME": str(folder)}
        return run(name, *arguments, variables=variables, **options)

    start(
        "etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls=http://127.0.0.1:{store}",
        f"--advertise-client-urls=http://127.0.0.1:{store}",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
        f"--initial-advertise-peer-urls=http://127.0.0.1:{peer}",
        f"--initial-cluster=default=http://127.0.0.1:{peer}",
    ).wait_until(lambda: is_listening(store))
    start(
        "kube-apiserver",
        f"--etcd-servers=http://127.0.0.1:{store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={port}",
        "--tls-cert-file=cert.pem",
        "--tls-private-key-file=key.pem",
        "--token-auth-file=tokens",
        "--service-account-key-file=key.pem",
        "--service-account-signing-key-file=key.pem",
        "--service-account-issuer=test",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--endpoint-reconciler-type=none",
        "--disable-admission-plugins=ServiceAccount",
    ).wait_until(
        lambda: is_listening(port) and call("kubectl", "get", "--raw=/readyz", check=False).stdout
    )
    call("kubectl", "create", "-f-", input=yaml.safe_dump_all(_definitions()))
    call("kubectl", "wait", "--for=condition=Established", "--all", "crd", "--timeout=120s")
    call("kubectl", "label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted")
    return call


def _definitions():
    fields = yaml.safe_load(Path(__file__).with_name("custom-resources.yaml").read_text())
    for api, kinds in fields.items():
        group, version = api.split("/")
        for kind, spec in kinds.items():
            plural = f"{kind.lower()}s"
            schema = {"openAPIV3Schema": _schema({"spec": spec})}
            yield {
                "apiVersion": "apiextensions.k8s.io/v1",
                "kind": "CustomResourceDefinition",
                "metadata": {"name": f"{plural}.{group}"},
                "spec": {
                    "group": group,
                    "scope": "Namespaced",
                    "names": {"kind": kind, "plural": plural},
                    "versions": [
                        {"name": version, "served": True, "storage": True, "schema": schema}
                    ],
                },
            }


def _schema(shape):
    if isinstance(shape, dict):
        return {"type": "object", "properties": {k: _schema(v) for k, v in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0])}
    if shape == "texts":
        return {"type": "object", "additionalProperties": {"type": "string"}}
    return {"type": shape}


def _admit(cluster, objects, **options):
    command = ["create", "--dry-run=server", "--validate=strict", "-oname", "-f-"]
    return cluster("kubectl", *command, input=yaml.safe_dump_all(objects), **options)


def _bare_pods(objects):
    return [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": role}, "spec": _claimed(pod)}
        for role, pod in pods(objects).items()
    ]


def _claimed(pod):
    """The StatefulSet's controller would add this volume."""
    claim = {"name": "table", "persistentVolumeClaim": {"claimName": "table"}}
    return {**pod["spec"], "volumes": [*pod["spec"]["volumes"], claim]}


def test_it_installs_upgrades_and_rolls_back(cluster):
    def workloads():
        listing = cluster("kubectl", "get", "deployments,statefulsets,scaledobjects", "-ojson")
        items = json.loads(listing.stdout)["items"]
        return {(o["kind"], o["metadata"]["name"]): o["spec"].get("replicas") for o in items}

    installed = {
        ("Deployment", "splitjudge-worker"): 2,
        ("Deployment", "splitjudge-judge"): 1,
        ("Deployment", "splitjudge-serve"): 2,
    }
    cluster("helm", "install", "splitjudge", CHART, "--no-hooks")
    assert workloads() == installed

    upgrade = ["upgrade", "splitjudge", CHART, "--no-hooks", "--values", EVERYTHING]
    cluster("helm", *upgrade)
    assert workloads().keys() == {
        ("StatefulSet", "splitjudge-worker"),
        ("Deployment", "splitjudge-judge"),
        ("Deployment", "splitjudge-serve"),
        ("ScaledObject", "splitjudge-worker"),
        ("ScaledObject", "splitjudge-judge"),
    }

    # The migration must not wait for pods that wait for it.
    assert cluster("kubectl", "get", "jobs", "-oname").stdout == "job.batch/splitjudge-migrate-2\n"
    assert "kind: Job" not in cluster("helm", "get", "hooks", "splitjudge").stdout
    at_once = "-ojsonpath={.items[*].spec.strategy.rollingUpdate.maxUnavailable}"
    assert cluster("kubectl", "get", "deployments", at_once).stdout == "100% 25%"

    # An upgrade must leave alone what the autoscaler chose.
    cluster("kubectl", "scale", "statefulset/splitjudge-worker", "--replicas=5")
    cluster("helm", *upgrade, "--set-string=image.tag=3")
    assert workloads()["StatefulSet", "splitjudge-worker"] == 5

    cluster("helm", "rollback", "splitjudge", "1", "--no-hooks")
    assert workloads() == installed
    cluster("helm", "uninstall", "splitjudge", "--no-hooks")


@pytest.mark.parametrize("options", [(), ("--values", EVERYTHING)], ids=["defaults", "everything"])
def test_the_hook_and_the_pods_pass_strict_and_restricted_admission(cluster, options):
    objects = render(*options, release="1." + "long" * 12)
    assert "Job" in {kind for kind, _ in objects}
    admitted = _admit(cluster, [*objects.values(), *_bare_pods(objects)])
    assert len(admitted.stdout.split()) == len(objects) + 4


def test_the_server_would_notice_a_fault(cluster):
    objects = render("--values", EVERYTHING, "--set=podSecurityContext.runAsNonRoot=false")
    scaler = objects["ScaledObject", "splitjudge-judge"]
    scaler["spec"]["maxReplicas"] = 3
    refusals = _admit(cluster, [scaler, *_bare_pods(objects)], check=False).stderr
    assert "spec.maxReplicas" in refusals
    assert "runAsNonRoot" in refusals
