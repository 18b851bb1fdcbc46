"""What is kept of a round beside its results: a change of decision, and the intervals."""

from datetime import timedelta

from ...schemas.results.verdicts import IntervalPoint, Results, VerdictRecord
from ...schemas.topics import VERDICTS
from ...sinks.analysis import verdicts
from ...sinks.announcements import announce
from ...sinks.database import Connection

# Half of what Kafka takes by default.
MOST_RECORD_BYTES = 500_000
# The history gains a point when the users have grown by this factor, or after this long.
_POINT_GROWTH = 1.02
_POINT_EVERY = timedelta(hours=1)
_SHORTENED = "this record was shortened to fit; the results have every metric and segment"


def fitted(results: Results, most_bytes: int) -> Results:
    """Too large a record keeps only the deciding metrics or, failing that, the primary."""
    guarded = {each.metric for variant in results.variants for each in variant.guardrails}
    for kept in ({results.primary, *guarded}, {results.primary}):
        if len(results.model_dump_json().encode()) <= most_bytes:
            break
        results = results.model_copy(update={"segments": []}).model_copy(deep=True)
        results.comparisons = [each for each in results.comparisons if each.metric in kept]
        for variant in results.variants:
            variant.metrics = {name: e for name, e in variant.metrics.items() if name in kept}
        if _SHORTENED not in results.health.warnings:
            results.health.warnings.append(_SHORTENED)
    return results


def _news(results: Results) -> tuple[object, ...]:
    verdict = results.verdict
    winner = verdict.variant if verdict.decision == "ship" else None
    rolled_out = results.rollout and (results.rollout.exposure, results.status == "shipped")
    return verdict.decision, winner, results.decisions, rolled_out


async def record_decision(db: Connection, results: Results) -> bool:
    last = next(iter(await verdicts.decisions(db, results.experiment, 1)), None)
    if last and _news(last) == _news(results):
        return False
    record = VerdictRecord(
        id=results.experiment,
        revision=last.revision + 1 if last else 1,
        time=results.analysed_at,
        **dict(fitted(results, MOST_RECORD_BYTES)),
    )
    # Every experiment begins by waiting, which is no news.
    await announce(db, VERDICTS, record, notify=bool(last or results.decisions))
    return True


async def extend_history(db: Connection, results: Results, changed: bool) -> None:
    metrics_of = {each.label: each.metrics for each in results.variants}
    for each in results.comparisons:
        if each.metric != results.primary or each.difference is None or each.interval is None:
            continue
        arms = results.variants[0].metrics, metrics_of[each.variant]
        point = IntervalPoint(
            variant=each.variant,
            time=results.analysed_at,
            users=sum(arm[each.metric].users for arm in arms),
            difference=each.difference,
            low=each.interval[0],
            high=each.interval[1],
        )
        last = await verdicts.last_point(db, results.experiment, each.variant)
        if (
            changed
            or not last
            or point.users >= last.users * _POINT_GROWTH
            or (point.time - last.time >= _POINT_EVERY and point.difference != last.difference)
        ):
            await verdicts.add_point(db, results.experiment, point)
