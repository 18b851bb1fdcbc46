"""What is served in each environment, kept in memory for as long as it holds."""

import math
import time
from collections.abc import Callable, Hashable
from datetime import UTC, datetime
from typing import Generic, TypeVar

from cachetools import LRUCache

from ...policy import variants
from ...policy.environments import canonical
from ...schemas.agents import Agents
from ...schemas.config.experiments import Experiment
from ...schemas.config.served import ServingConfig
from ...sinks.config.configuration import list_experiments, read_revision
from ...sinks.config.prompts import Defaults, defaults_in, read_all_defaults
from ...sinks.database import Connection, Database
from .clients import OtherEnvironments

# Any ingest key can make up environments and agents, so what is kept for them is bounded.
_MOST_ENTRIES = 100_000

V = TypeVar("V")


class Derived(Generic[V]):
    """Values made from a configuration. Each holds under one version of the read lease, and until
    one of its experiments starts."""

    def __init__(self, most: int, size_of: Callable[[V], int]) -> None:
        self._kept = LRUCache[Hashable, tuple[V, str, float]](
            most, lambda entry: min(size_of(entry[0]), most)
        )

    def get(self, version: str | None, key: Hashable) -> V | None:
        if (entry := self._kept.get(key)) and entry[1] == version and time.time() < entry[2]:
            return entry[0]
        return None

    def put(self, version: str | None, key: Hashable, value: V, config: ServingConfig) -> None:
        """The version must have been taken before the configuration was read."""
        splits = config.splits + config.shadow_experiments
        starts = (each.starts_at.timestamp() for each in splits if each.early and each.starts_at)
        if version:
            self._kept[key] = value, version, min(starts, default=math.inf)


class ServingCache:
    """What is served, read again only when the revision has changed."""

    def __init__(self) -> None:
        self._revision = 0
        self._running: list[Experiment] = []
        self._defaults: Defaults = {}
        self._others = OtherEnvironments()
        self._served = Derived[ServingConfig](
            _MOST_ENTRIES, lambda config: 10 + 10 * len(config.splits) + len(config.defaults)
        )

    async def for_client(
        self,
        database: Database,
        version: str | None,
        environment: str | None,
        agent: str | None,
        agents: Agents,
    ) -> ServingConfig:
        """For one agent, or all. An experiment that it lacks will name the client's environment."""
        if not (config := self._served.get(version, asked := (environment, agent, agents))):
            async with database.transaction() as db:
                config = await self.get(db, environment, agent)
                own = [e for e in self._running if any(each in agents for each in e.agents)]
                await self._others.note(db, own, environment, agent)
            self._served.put(version, asked, config, config)
        return config

    async def get(
        self, db: Connection, environment: str | None, agent: str | None = None
    ) -> ServingConfig:
        revision = await read_revision(db)
        if revision != self._revision:
            # Experiments first: a ship between the two reads then leaves the split, not a gap.
            running = await list_experiments(db, running=True)
            self._running, self._defaults = running[::-1], await read_all_defaults(db)
            self._revision = revision
        name, defaults = canonical(environment), defaults_in(self._defaults, environment)
        splits = [each.split(name) for each in self._running if agent in (None, *each.agents)]
        if agent is not None:
            defaults = {agent: defaults[agent]} if agent in defaults else {}
        return variants.served_in(splits, defaults, environment, datetime.now(UTC))
