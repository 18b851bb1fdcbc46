"""What one fetch brought of one partition."""

from dataclasses import dataclass, replace
from itertools import pairwise

from aiokafka import ConsumerRecord


@dataclass(frozen=True)
class Batch:
    """Every record of one partition from `start` up to, but not including, `end`."""

    topic: str
    partition: int
    # Which topic of that name the offsets belong to.
    topic_id: str | None
    start: int
    end: int
    records: list[ConsumerRecord]
    # The Unix time at which Kafka said that nothing follows, if it did.
    complete_at: float | None
    # Kafka has deleted what came before this offset. It is asked only if the batch `skips`.
    earliest: int = 0

    @property
    def skips(self) -> bool:
        return self.start < (self.records[0].offset if self.records else self.end)

    def pieces(self, size: int) -> list["Batch"]:
        """The same range, in batches of that many records."""
        cuts = range(size, len(self.records), size)
        bounds = [self.start, *(self.records[cut].offset for cut in cuts), self.end]
        return [
            replace(
                self,
                start=start,
                end=end,
                records=self.records[first : first + size],
                complete_at=self.complete_at if end == self.end else None,
            )
            for first, (start, end) in zip((0, *cuts), pairwise(bounds), strict=True)
        ]
