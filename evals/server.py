"""What an evaluation may ask of a server: a stored prompt, a baseline, and to keep a report."""

import os
import subprocess
from typing import Any

import httpx

from ..schemas.config.served import PromptVersion
from ..schemas.connections import server_options
from ..schemas.errors import Refusal
from ..schemas.limits import ANSWER_SECONDS
from ..schemas.results.reports import Report
from ..schemas.settings import ENV_PREFIX, Settings


def fetch_prompt(settings: Settings, agent: str, name: str) -> PromptVersion:
    templates = _request(settings, "GET", "prompts", params={"agent": agent})["templates"]
    for template in templates:
        if template["name"] == name:
            return PromptVersion.model_validate(template)
    others = ", ".join(template["name"] for template in templates) or "none"
    raise Refusal(f"{agent} has no prompt named {name}; it has {others}")


def fetch_baseline(settings: Settings, agent: str, branch: str) -> Report:
    """The latest passed report that the branch published for the agent."""
    wanted = {"agent": agent, "branch": branch, "outcome": "passed", "limit": 1}
    for found in _request(settings, "GET", "reports", params=wanted)["reports"]:
        whole = _request(settings, "GET", f"reports/{found['id']}")
        if whole["cases"]:
            return Report.model_validate(whole)
    raise Refusal(
        f"the branch {branch} has published no passed report for {agent}:"
        " run the gate there once without --baseline"
    )


def publish(settings: Settings, report: Report, with_text: bool) -> None:
    """Raises a Refusal if the server does not take it."""
    report = report if with_text else report.without_text()
    body = report.model_dump(mode="json", exclude={"cases"})
    body["cases"] = [each.model_dump(mode="json", exclude_defaults=True) for each in report.cases]
    _request(settings, "POST", "reports", json=body, params={"text": with_text})


def current_commit() -> str | None:
    """The commit that GitHub Actions, Jenkins or GitLab is building, or else the checkout's."""
    return _from_build("GITHUB_SHA", "GIT_COMMIT", "CI_COMMIT_SHA") or _git("rev-parse", "HEAD")


def current_branch() -> str | None:
    # A fork's pull request may come from a branch that has the name of its target.
    source = _from_build("GITHUB_HEAD_REF")
    if source and source != _from_build("GITHUB_BASE_REF"):
        return source
    named = _from_build("GITHUB_REF_NAME", "BRANCH_NAME", "GIT_BRANCH", "CI_COMMIT_REF_NAME")
    return named.removeprefix("origin/") if named else _git("branch", "--show-current")


def _from_build(*variables: str) -> str | None:
    return next(filter(None, map(os.environ.get, variables)), None)


def _git(*arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode().strip() or None


def _request(settings: Settings, method: str, route: str, **options: Any) -> Any:
    try:
        with httpx.Client(**server_options(settings), timeout=ANSWER_SECONDS) as api:
            response = api.request(method, route, **options)
        if not response.is_success:
            raise Refusal(f"the server answered {response.status_code}: {response.text[:200]}")
        return response.json()
    except (httpx.HTTPError, ValueError) as error:
        raise Refusal(f"no answer from {ENV_PREFIX}URL: {type(error).__name__}: {error}") from None
