"""Paces the sampler's rounds, so that they leave the time to storing and to verdicts."""

from dataclasses import dataclass

from ..control.judging.panels import Sampler
from ..telemetry.clock import Clock
from .ingest.strain import Strain

# A round holds users whom a batch may be waiting for.
_YIELD_SECONDS = 5
# A round is short, so a lull will do.
_LULL_SECONDS = 0.5
# With little to do, a pass over many experiments takes a fifth of the time.
_REST, _LONGEST_REST = 4, 10


@dataclass
class PacedSampler:
    sampler: Sampler
    strain: Strain
    clock: Clock

    async def sample(self) -> bool:
        await self.clock.until(self._is_at_ease, _YIELD_SECONDS)
        began = self.clock.monotonic()
        if not (more := await self.sampler.sample()):
            await self.clock.sleep(min(_REST * (self.clock.monotonic() - began), _LONGEST_REST))
        return more

    async def _is_at_ease(self) -> bool:
        return not self.strain.within(_LULL_SECONDS)
