"""Watches the consumer from outside: its lag, its progress, and whether a topic is replaced."""

import structlog

from ...schemas.topics import INPUT_TOPICS
from ...sinks.config.prefix import claim_prefix
from ...sinks.database import Database
from ...sinks.kafka.producer import Producer
from ...sinks.kafka.topic_ids import read_topic_ids
from ...telemetry import metrics
from ...telemetry.progress import PATIENCE_SECONDS, PROGRESS
from ..adapter.consumer import BatchApp
from .sticky import StickyTable

log = structlog.get_logger()


class Monitor:
    def __init__(
        self, app: BatchApp, database: Database, producer: Producer, table: StickyTable
    ) -> None:
        self._table = table
        self._app, self._database, self._producer = app, database, producer
        # Since when each partition with a backlog has stood at its offset, or the group regrouped.
        self._waiting_since: dict[object, float] = {}

    async def begin(self) -> None:
        """Before the first fetch, so that no offset is stored under a later topic's id."""
        await self._claim()
        self._app.topic_ids = await read_topic_ids(self._producer, self._app.settings)

    async def check_topics(self) -> None:
        for topic, found in (await read_topic_ids(self._producer, self._app.settings)).items():
            if found != self._app.topic_ids[topic] and self._app.pulse.has_beaten:
                log.warning("the topic was replaced, and is read from its start", topic=topic)
                if topic == self._table.changelog_topic_name:
                    self._app.topic_ids[topic] = found
                    self._table.reset_state()
                    self._app.forget_changelog_offsets()
                else:
                    await self._app.consumer.follow(topic, found)
        await self._claim()

    async def check_consumer(self) -> None:
        app = self._app
        app.raise_if_stopped()
        if not app.pulse.has_beaten:
            return
        lags = app.consumer.lags()
        for topic in INPUT_TOPICS:
            name = topic.under(app.settings.topic_prefix)
            metrics.LAG.labels(topic.name).set(sum(lags[tp] for tp in lags if tp.topic == name))
        now, before = app.pulse.clock.monotonic(), self._waiting_since
        places = [(*tp, app.consumer.stored[tp]) for tp, lag in lags.items() if lag]
        self._waiting_since = {
            place: before.get(place, now) for place in (["group"] if app.rebalancing else places)
        }
        longest = now - min(self._waiting_since.values(), default=now)
        if longest > PATIENCE_SECONDS + app.settings.session_timeout_seconds:
            PROGRESS.expect("fetch", 0)
        else:
            PROGRESS.made("fetch")

    async def _claim(self) -> None:
        async with self._database.transaction() as db:
            await claim_prefix(db, self._app.settings.topic_prefix)
