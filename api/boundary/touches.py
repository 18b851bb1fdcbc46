"""What each route touches. One that is not listed is only for callers who have every agent.

A rule is given the route's validated arguments, and yields agents' names and stored things. A route
that lists things touches nothing, and narrows its list with `services.agents`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel

from ...schemas.agents import ALL
from ...schemas.config.file import ConfigFile
from ...schemas.config.rubrics import RubricSpec
from ...sinks.config.owners import Kind
from ..access import API


class Stored(NamedTuple):
    """It stands for all of its agents."""

    kind: Kind
    id: str | int | None
    may_be_new: bool = False


class Cohort(NamedTuple):
    """Every running experiment that has this label."""

    label: str


class Shared(NamedTuple):
    """A section of the configuration file that is no one agent's. Unchanged, it touches nothing."""

    config: ConfigFile
    section: str


Touch = str | Stored | Cohort | Shared | None
Rule = Callable[[Any], Iterable[Touch]]


def _nothing(_: Any) -> list[Touch]:
    return []


def _agent(given: Any) -> list[Touch]:
    return [given.agent]


def _stored(kind: Kind, argument: str = "id") -> Rule:
    return lambda given: [Stored(kind, getattr(given, argument))]


def _in(argument: str) -> Rule:
    return lambda given: _named_by(getattr(given, argument))


def _named_by(body: Any) -> list[Touch]:
    """A body that names no agent in any of these ways may touch them all."""
    fields = vars(body)
    variant_ids = [fields.get("variant_id"), fields.get("target_variant_id")]
    variant_ids += fields.get("weights", ())
    experiments = [fields.get("experiment"), *(id.partition("/")[0] for id in variant_ids if id)]
    named: list[Touch] = [
        fields.get("agent"),
        *(agent for each in (body, *fields.get("variants", ())) for agent in _prompted(each)),
        *(Stored("experiment", id) for id in experiments if id),
        fields.get("run_id") and Stored("run", fields["run_id"]),
        fields.get("cohort_label") and Cohort(fields["cohort_label"]),
        _agent_of_rubric(body.id) if isinstance(body, RubricSpec) else None,
    ]
    return [each for each in named if each] or [ALL]


def _prompted(variant: Any) -> Iterable[str]:
    return getattr(variant, "prompts", ())


def _agent_of_rubric(id: str) -> str:
    agent = id.partition("_")[2]
    return ALL if agent == "default" else agent


def _benchmarks(body: BaseModel) -> list[Touch]:
    fields = vars(body)
    if fields.get("action") == "update_rubric":
        return [_agent_of_rubric(f"rubric_{fields['agent']}")]
    if fields.get("id") and fields.get("action") != "create":
        return [Stored("case", fields["id"]), fields.get("agent")]
    return _named_by(body)


def _experiments_of(config: ConfigFile) -> Iterator[Touch]:
    for spec in config.experiments:
        yield from (*_named_by(spec), Stored("experiment", spec.id, may_be_new=True))


def _configuration(given: Any) -> Iterator[Touch]:
    yield from _experiments_of(given.config)
    for section, entries in given.config:
        if section in ("checks", "metrics", "prices", "access"):
            yield Shared(given.config, section)
        else:
            yield from (each for entry in entries for each in _named_by(entry))


def _runs(given: Any) -> list[Touch]:
    """The search itself leaves out other agents' runs, so a cohort shows each team its own."""
    is_whole = getattr(given, "subject", None) == "users"
    return [given.asked.agent, Stored("experiment", given.asked.experiment) if is_whole else None]


_EXPERIMENT = _stored("experiment")

_ROUTES: dict[str, Rule] = {
    # Each event is checked by itself, in events.py.
    "POST /events": _nothing,
    "POST /feedback": _nothing,
    "GET /config": _nothing,
    "POST /config": _configuration,
    "POST /assignments/resolve": lambda given: [given.body.agent],
    "GET /assignments": lambda given: [given.agent, Stored("experiment", given.experiment)],
    "POST /assignments": _in("body"),
    "GET /prompts": _agent,
    "POST /prompts": _in("body"),
    "PUT /prompts": _in("spec"),
    "DELETE /prompts": _named_by,
    "GET /experiments": _nothing,
    "POST /experiments": _in("spec"),
    "POST /experiments/{id}": _EXPERIMENT,
    "GET /experiments/{id}/results": _EXPERIMENT,
    "GET /experiments/{id}/calibration": _EXPERIMENT,
    "POST /experiments/{id}/calibration": _EXPERIMENT,
    "POST /forecasts": lambda given: _experiments_of(given.request.config),
    "GET /audits/next": _stored("experiment", "experiment"),
    "POST /audits": lambda given: [Stored("audit", given.answer.audit_id)],
    "DELETE /audits/{audit_id}": _stored("audit", "audit_id"),
    "GET /runs/compare": _agent,
    "GET /runs/trend": _agent,
    "GET /alerts": _agent,
    "GET /runs/page": _runs,
    "GET /runs/{run_id:path}": _stored("run", "run_id"),
    "GET /export/{subject}": _runs,
    "GET /rubrics": _nothing,
    "POST /rubrics": _in("rubric"),
    "POST /judge": _in("request"),
    "POST /judge/backfill": _in("request"),
    "GET /benchmarks": _agent,
    "POST /benchmarks": lambda given: _benchmarks(given.body),
    "POST /benchmarks/import": _agent,
    "POST /benchmarks/run": lambda given: _benchmarks(given.which),
    "GET /reports": _agent,
    "GET /reports/{id}": _stored("report"),
    "POST /reports": lambda given: [given.report.agent],
    "GET /keys": _nothing,
    "POST /keys": lambda given: given.spec.agents or [ALL],
    "DELETE /keys": _stored("key", "name"),
}

RULES: dict[str, Rule] = {
    **{route.replace(" ", f" {API}"): rule for route, rule in _ROUTES.items()},
    "POST /v1/traces": _nothing,
    "POST /ofrep/v1/evaluate/flags": _nothing,
    "POST /ofrep/v1/evaluate/flags/{agent:path}": _agent,
    "POST /logout": _nothing,
    "GET /": _nothing,
    "GET /experiments/{id}": _EXPERIMENT,
    "GET /experiments/{id}/variant": _EXPERIMENT,
    "GET /experiments/{id}/segments": _EXPERIMENT,
    "GET /experiments/{id}/calibration": _EXPERIMENT,
    "GET /experiments/{id}/review": lambda given: [
        Stored("experiment", given.id),
        Stored("audit", given.audit),
    ],
    "GET /review": _nothing,
    "GET /new-experiment": lambda given: [given.agent, given.agent.strip(), *(given.also or ())],
    "GET /prompts": _nothing,
    "GET /prompt": _agent,
    "GET /assignments": _nothing,
    "GET /agents": _nothing,
    "GET /agent": lambda given: [given.name or ALL],
    "GET /runs": lambda given: [given.request.query_params.get("agent")],
    "GET /run": _stored("run"),
    "GET /case": _stored("case"),
    "GET /thread": _nothing,
    "GET /report": _stored("report"),
    "GET /keys": _nothing,
}
