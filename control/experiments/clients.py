"""Clients outside an experiment's environments. Their turns name no experiment, so we note them."""

from cachetools import TTLCache

from ...policy.environments import PRODUCTION, counts_in
from ...schemas.config.experiments import Experiment
from ...sinks.database import Connection
from ...sinks.events.scope import note_outside_client


class OtherEnvironments:
    """Stores each experiment and environment once, however often its clients ask."""

    def __init__(self) -> None:
        # It forgets, since the transaction that noted one may have failed.
        self._noted = TTLCache[tuple[str, str], bool](10_000, ttl=600)

    async def note(
        self, db: Connection, running: list[Experiment], environment: str | None, agent: str | None
    ) -> None:
        name = environment or PRODUCTION
        # In one order, so that two servers cannot deadlock.
        for each in sorted(running, key=lambda each: each.id):
            concerns = each.plan.assignment == "internal" and agent in (None, *each.agents)
            is_new = concerns and (each.id, name) not in self._noted
            if is_new and not counts_in(each.served_in, environment):
                await note_outside_client(db, each, name)
                self._noted[each.id, name] = True
