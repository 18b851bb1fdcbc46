"""Each agent's stored benchmark cases: built in, written, imported, or made from a live run."""

import asyncio
import hashlib
import json
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from ...dataset.cases import read_cases
from ...dataset.tables import read_records
from ...events.masks import Masker
from ...judges.catalogue import catalogue
from ...policy.history import without_prompts
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.errors import Conflict, NotFound, Refusal, explain
from ...schemas.results.benchmarks import (
    MAX_CASES_PER_AGENT,
    Case,
    CreateCase,
    StoredCase,
    UpdateCase,
    UpdateRubric,
)
from ...schemas.results.judgments import Sample
from ...schemas.settings import Settings
from ...sinks.config.audit_log import log_change
from ...sinks.database import Connection
from ...sinks.events.offsets import hold_off_erasure
from ...sinks.judgments.benchmarks import (
    add_cases,
    count_cases,
    list_cases,
    note_installed,
    remove_case,
    replace_case,
)
from ...sinks.judgments.context import read_samples
from ...sinks.runs.details import read_run
from .rubrics import save_rubric

_TITLE_CHARACTERS = 80


async def install_cases(db: Connection) -> None:
    """Adds the catalogue's cases that this database has never had."""
    cases = [
        Case(agent=each.agent, **case.model_dump()) for each in catalogue() for case in each.cases
    ]
    new = await note_installed(db, [case.id for case in cases])
    await add_cases(db, [case for case in cases if case.id in new])


async def create_case(
    db: Connection,
    actor: str,
    request: CreateCase,
    settings: Settings,
    agents: Agents = EVERY_AGENT,
) -> StoredCase:
    fields = request.model_dump(exclude={"action", "run_id"}, exclude_none=True)
    if request.run_id:
        fields = await _from_run(db, request.run_id, agents) | fields
        if not fields["input_prompt"]:
            raise Refusal(f"the run {request.run_id} has no input: give an input_prompt")
    case = _case(fields, Masker(settings))
    if not await _add(db, case.agent, [case]):
        raise Conflict(f"the case {case.id} already exists")
    await log_change(db, actor, "create_case", case.id, agent=case.agent)
    return await get_case(db, case.id)


async def get_case(db: Connection, id: str) -> StoredCase:
    if not (found := await list_cases(db, id=id)):
        raise NotFound(f"there is no case {id}")
    return found[0]


async def update_case(
    db: Connection, actor: str, request: UpdateCase, settings: Settings
) -> StoredCase:
    """Its last result goes, unless only the title changes: that was another question's."""
    before = await get_case(db, request.id)
    if before.running:
        raise Conflict("this case is running; save it once the agent has answered")
    given = request.model_dump(exclude={"action", "base_version"}, exclude_unset=True)
    fields = before.model_dump(include=set(Case.model_fields))
    if not (fields | given)["input_prompt"]:
        raise Refusal("input_prompt: must be filled in")
    case = _case(fields | given, Masker(settings))
    changed = [name for name, each in case.model_dump().items() if each != fields[name]]
    if not changed:
        return before
    if not await replace_case(
        db, case, request.base_version or before.version, changed == ["title"]
    ):
        raise Conflict("base_version: someone saved this case while you were editing")
    await log_change(db, actor, "update_case", case.id, agent=case.agent, changed=changed)
    return await get_case(db, case.id)


async def import_cases(db: Connection, actor: str, agent: str, cases: list[Case]) -> int:
    """Takes what `read_dataset` gave. Returns how many were new."""
    added = await _add(db, agent, cases)
    await log_change(db, actor, "import_cases", agent, added=added)
    return added


async def read_dataset(
    agent: str, content: bytes, filename: str, settings: Settings
) -> tuple[list[Case], list[str]]:
    """The cases and the unused columns. Apart from `import_cases`, as it can take seconds."""
    try:
        dataset = await asyncio.to_thread(lambda: read_cases(read_records(content, filename)))
    except ModuleNotFoundError:
        raise Refusal("this server lacks the eval extra: save the file as CSV or JSON") from None
    _refuse_too_many(agent, len(dataset.cases))
    rows = (
        {"input_prompt": each.input, "expected_output": each.reference, **_given(each)}
        for each in dataset.cases
    )
    return [_case({"agent": agent, **row}, Masker(settings)) for row in rows], dataset.ignored


async def delete_case(db: Connection, actor: str, id: str) -> None:
    if not await remove_case(db, id):
        raise NotFound(f"there is no case {id}")
    await log_change(db, actor, "delete_case", id)


async def update_rubric(db: Connection, actor: str, request: UpdateRubric) -> Rubric:
    """The agent has one rubric, for its cases and its live runs."""
    spec = RubricSpec(id=f"rubric_{request.agent}", criteria=request.criteria)
    return await save_rubric(db, actor, spec, request.base_version)


async def _from_run(db: Connection, run_id: str, agents: Agents) -> dict[str, Any]:
    await hold_off_erasure(db)
    run = await read_run(db, run_id)
    if run is None:
        raise NotFound(f"there is no run {run_id}")
    return {
        "agent": run["agent"],
        "input_prompt": run["input"],
        "expected_output": run["reference"],
        **_given((await read_samples(db, [run_id], agents))[run_id]),
        "source_run_id": run_id,
        "source_user_id": run["user_id"],
    }


def _given(sample: Sample) -> dict[str, Any]:
    """What the agent has beside the question."""
    history = without_prompts(sample.history)
    return {"contexts": sample.contexts, "history": history, "variables": sample.variables}


def _case(fields: dict[str, Any], masker: Masker) -> Case:
    """The id follows from the content, so importing a file twice adds nothing."""
    for name in ("title", "input_prompt", "expected_output"):
        fields[name] = fields.get(name) and masker.text(fields[name])
    given = Sample(
        contexts=fields.get("contexts"),
        history=fields.get("history"),
        variables=fields.get("variables"),
    )
    fields |= {name: part or None for name, part in _given(given.rewritten(masker.text)).items()}
    content = [
        fields.get(name) for name in ("agent", "input_prompt", "expected_output", "contexts")
    ]
    if fields["history"] or fields["variables"]:
        content.append(json.dumps([fields["history"], fields["variables"]], sort_keys=True))
    id = hashlib.sha256(to_json(content)).hexdigest()[:16]
    title = fields.get("title") or " ".join(fields["input_prompt"].split())[:_TITLE_CHARACTERS]
    try:
        return Case.model_validate({"id": id, **fields, "title": title})
    except ValidationError as error:
        raise Refusal(f"the case {title!r}: {explain(error.errors())}") from None


async def _add(db: Connection, agent: str, cases: list[Case]) -> int:
    added = await add_cases(db, cases)
    _refuse_too_many(agent, await count_cases(db, agent))
    return added


def _refuse_too_many(agent: str, count: int) -> None:
    if count > MAX_CASES_PER_AGENT:
        raise Refusal(
            f"{agent} would have {count:,} cases, and the limit is {MAX_CASES_PER_AGENT:,}:"
            " run a larger dataset with `splitjudge eval`"
        )
