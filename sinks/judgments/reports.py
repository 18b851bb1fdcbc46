"""Published reports of offline evaluations."""

from collections.abc import Callable
from datetime import UTC
from hashlib import md5

from ...events.texts import rewritten
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.limits import EXCERPT_CHARACTERS
from ...schemas.results.reports import (
    CaseResult,
    Outcome,
    PostedReport,
    PublishedReport,
    WholeReport,
)
from ..database import Connection, Row, as_json, row, rows, value
from ..events.erasure import mention_of

_REMOVED = "its text was removed"


async def add_report(db: Connection, report: PostedReport) -> int:
    body = report.model_dump_json(exclude={"cases"})
    cases = report.cases and as_json(
        [each.model_dump(exclude_defaults=True) for each in report.cases]
    )
    return await value(
        db,
        "INSERT INTO reports (agent, branch, body, cases, text_time)"
        " VALUES (%s, %s, %s, %s, least(%s, now())) RETURNING id",
        [report.agent, report.branch, body, cases or None, report.time.astimezone(UTC)],
    )


async def read_report(db: Connection, id: int) -> WholeReport | None:
    found = await row(db, "SELECT body, cases FROM reports WHERE id = %s", [id])
    return WholeReport(**found["body"], id=id, cases=found["cases"]) if found else None


async def list_reports(
    db: Connection,
    agent: str | None,
    limit: int,
    before: int | None = None,
    branch: str | None = None,
    outcome: Outcome | None = None,
    agents: Agents = EVERY_AGENT,
) -> list[PublishedReport]:
    """Newest first, starting below the id `before`."""
    found = await rows(
        db,
        """
        SELECT id, body FROM reports
        WHERE agent = coalesce(%(agent)s, agent) AND id < %(before)s AND is_among(agent, %(agents)s)
            AND (%(branch)s::text IS NULL OR branch = %(branch)s)
            AND (%(outcome)s::text IS NULL OR body->>'outcome' = %(outcome)s)
        ORDER BY id DESC LIMIT %(limit)s
        """,
        {
            "agent": agent,
            "agents": agents.listed,
            "before": before or 2**63 - 1,
            "branch": branch,
            "outcome": outcome,
            "limit": limit,
        },
    )
    return [PublishedReport(**each["body"], id=each["id"]) for each in found]


async def purge_report(db: Connection) -> bool:
    """Takes the text out of one that is past retention. True if there was one."""
    query = "SELECT id FROM reports, retention WHERE text_time < text_before LIMIT 1"
    if id := await value(db, query):
        await _remove_text(db, id, lambda _: True)
        await db.execute("UPDATE reports SET text_time = NULL WHERE id = %s", [id])
    return bool(id)


async def erase_from_reports(db: Connection, user_id: str) -> None:
    """A report names no user. A case is theirs if it asks what they asked, or holds their id."""
    if not (found := await rows(db, "SELECT id FROM reports WHERE text_time IS NOT NULL")):
        return
    questions = await value(
        db,
        r"""
        SELECT coalesce(array_agg(DISTINCT md5(left(btrim(question, E' \t\r\n'), %(most)s))), '{}')
        FROM (
            SELECT input FROM runs JOIN run_texts USING (run_id)
            WHERE user_id = %(user)s AND kind <> 'eval-judge'
            UNION ALL SELECT input_prompt FROM benchmark_cases WHERE source_user_id = %(user)s
        ) asked (question) WHERE btrim(question) <> ''
        """,
        {"user": user_id, "most": EXCERPT_CHARACTERS},
    )
    asked, mention = set(questions), mention_of(user_id)

    def is_theirs(part: Row) -> bool:
        # A fall has only the start of its question.
        start = part.get("question", "").strip(" \t\r\n")[:EXCERPT_CHARACTERS].encode()
        is_asked = md5(start, usedforsecurity=False).hexdigest() in asked
        return is_asked or any(map(mention.search, _texts(part)))

    for each in found:
        await _remove_text(db, each["id"], is_theirs)


async def _remove_text(db: Connection, id: int, is_meant: Callable[[Row], bool]) -> None:
    """From these cases and falls, and from the sentences that may quote them."""
    query = "SELECT body, cases FROM reports WHERE id = %s FOR UPDATE"
    ((body, cases),) = (each.values() for each in await rows(db, query, [id]))
    falls, checks = body.get("falls", []), body.get("checks", [])
    ids = {each["id"] for each in (*(cases or ()), *falls) if is_meant(each)}
    if not (ids or is_meant({"said": [checks, body.get("warnings")]})):
        return
    for fall in (each for each in falls if each["id"] in ids):
        fall |= {"question": "", "answer": None, "reason": ""}
    for check in checks:
        # These give a target's or a judge's failure in its own words.
        if check["kind"] == "coverage" or check["outcome"] == "could_not_judge" or is_meant(check):
            check["reason"] = _REMOVED
    body["warnings"] = []
    cases = cases and [
        CaseResult(**each).without_text().model_dump(exclude_defaults=True)
        if each["id"] in ids
        else each
        for each in cases
    ]
    await db.execute(
        "UPDATE reports SET body = %s, cases = %s WHERE id = %s",
        [as_json(body), as_json(cases) if cases else None, id],
    )


def _texts(part: Row) -> list[str]:
    found: list[str] = []
    rewritten(part, lambda text: found.append(text) or text)
    return found
