"""Keeps the report that a build publishes."""

from datetime import timedelta

from ...events.masks import Masker
from ...events.texts import Rewrite, rewritten
from ...schemas.errors import Refusal
from ...schemas.fields import MAX_EVENT_BYTES
from ...schemas.results.reports import REPORT_FORMAT, CaseResult, PostedReport
from ...schemas.settings import Settings
from ...sinks.database import Connection, value
from ...sinks.judgments.reports import add_report


async def publish_report(
    db: Connection, report: PostedReport, settings: Settings, with_text: bool = False
) -> int:
    if report.time > await value(db, "SELECT now()") + timedelta(days=1):
        raise Refusal("time: is more than a day in the future")
    if report.format != REPORT_FORMAT:
        raise Refusal(f"the report's format is {report.format}; this server reads {REPORT_FORMAT}")
    if len(report.model_dump_json(exclude={"cases"}).encode()) > MAX_EVENT_BYTES:
        raise Refusal(f"without its cases, a report may have {MAX_EVENT_BYTES:,} bytes")
    report = report if with_text else report.without_text()
    mask = Masker(settings).text
    report.warnings = list(map(mask, report.warnings))
    for each in (*report.checks, *report.falls):
        each.reason = mask(each.reason)
    for fall in report.falls:
        fall.question, fall.answer = mask(fall.question), fall.answer and mask(fall.answer)
    report.cases = [_masked(each, mask) for each in report.cases or ()]
    return await add_report(db, report)


def _masked(case: CaseResult, mask: Rewrite) -> CaseResult:
    texts = case.model_dump(exclude={"id", "scores", "unscored", "reasons"})
    reasons = {metric: mask(reason) for metric, reason in case.reasons.items()}
    masked = {name: rewritten(each, mask) for name, each in texts.items()}
    return case.model_copy(update=masked | {"reasons": reasons})
