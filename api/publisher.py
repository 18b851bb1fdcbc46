"""The one way from HTTP into Kafka."""

import asyncio
from collections.abc import Sequence

from aiokafka.errors import KafkaError

from ..schemas.errors import Refusal, TooLarge
from ..schemas.events import Event
from ..telemetry.progress import PROGRESS
from .access import Services
from .boundary.guard import beyond

# Shorter than clients' usual timeouts, so that they get a 503 and not a silence.
_PUBLISH_SECONDS = 8


async def publish_events(services: Services, events: Sequence[Event]) -> dict[int, Refusal]:
    """Masks, trims, and returns once Kafka has them. If it raises, the answer is 503.

    By their places, it returns those that the caller may not send or their topic can never take.
    """
    agents, foreign = services.agents, set()
    if not agents.are_all:
        foreign = await services.doorkeeper.refused(services.database, agents, events)
    places = [place for place in range(len(events)) if place not in foreign]
    too_large = await _send(services, [events[place] for place in places])
    refused: dict[int, Refusal] = {places[at]: TooLarge(why) for at, why in too_large.items()}
    return refused | dict.fromkeys(foreign, beyond(agents))


async def _send(services: Services, events: Sequence[Event]) -> dict[int, str]:
    if not events:
        return {}
    if services.masker:
        # A pattern may take its time, and other requests must not wait for it.
        await asyncio.to_thread(lambda: [services.masker.event(event) for event in events])
    try:
        refused = await asyncio.wait_for(services.producer.send_events(events), _PUBLISH_SECONDS)
    except (KafkaError, TimeoutError) as error:
        PROGRESS.failed("publish", error)
        raise
    PROGRESS.made("publish")
    return refused
