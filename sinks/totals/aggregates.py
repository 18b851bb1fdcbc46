"""Keeps the aggregates topic equal to the rolling windows."""

from datetime import datetime
from itertools import product

from ...events.masks import digest
from ...policy.environments import PRODUCTION
from ...schemas.records import AggregateRecord, VariantTotals
from ...schemas.topics import AGGREGATES
from ..database import Connection, rows
from ..kafka.outbox import publish, record_id
from .buckets import WINDOW_SECONDS, Arm, compare_variants, environments_of, summarise


async def publish_aggregates(db: Connection, agent: str, now: datetime) -> None:
    """Publishes each of the agent's rows that differs from what the topic last said."""
    found = await rows(db, "SELECT body FROM published_aggregates WHERE agent = %s", [agent])
    published = {each["body"]["id"]: AggregateRecord.model_validate(each["body"]) for each in found}
    changed, settled = [], []
    for window, environment in product(WINDOW_SECONDS, await environments_of(db, agent)):
        elsewhere = [environment] * (environment != PRODUCTION)
        current = {
            record_id(agent, each.experiment or "", each.variant or "", window, *elsewhere): each
            for each in await compare_variants(db, agent, window, now, [environment])
        }
        emptied = {
            id: summarise(Arm(record.experiment or "", record.variant or ""), {})
            for id, record in published.items()
            if (record.window, record.environment) == (window, environment) and id not in current
        }
        settled += map(digest, emptied)
        for id, totals in (emptied | current).items():
            last = published.get(id)
            if last is None or _figures(last) != _figures(totals):
                # From the clock, so that it also rises across a restore from backup.
                revision = max(int(now.timestamp() * 1000), last.revision + 1 if last else 0)
                changed.append(
                    AggregateRecord(
                        id=id,
                        revision=revision,
                        time=now,
                        agent=agent,
                        window=window,
                        environment=environment,
                        **vars(totals),
                    )
                )
    await db.cursor().executemany(
        "INSERT INTO published_aggregates VALUES (%s, %s, %s)"
        " ON CONFLICT (agent, digest) DO UPDATE SET body = excluded.body",
        [(agent, digest(record.id), record.model_dump_json()) for record in changed],
    )
    # Once the topic has been told that a window is empty, there is nothing more to tell.
    await db.execute(
        "DELETE FROM published_aggregates WHERE agent = %s AND digest = ANY(%s)", [agent, settled]
    )
    await publish(db, AGGREGATES, ((record.id, record) for record in changed))


def _figures(totals: VariantTotals) -> list[object]:
    return [getattr(totals, name) for name in VariantTotals.model_fields]
