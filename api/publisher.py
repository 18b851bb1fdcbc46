"""The one way from HTTP into Kafka."""

import asyncio
from collections.abc import Sequence

from aiokafka.errors import KafkaError

from ..schemas.events import Event
from ..telemetry.progress import PROGRESS
from .access import Services

# Shorter than clients' usual timeouts, so that they get a 503 and not a silence.
_PUBLISH_SECONDS = 8


async def publish_events(services: Services, events: Sequence[Event]) -> dict[int, str]:
    """Masks, trims, and returns once Kafka has them. If it raises, the answer is 503.

    By their places, it returns those that their topic can never take, and why.
    """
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
