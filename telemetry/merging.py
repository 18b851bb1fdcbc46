"""Shows the metrics of a role's two processes as one set."""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import REGISTRY, Metric, generate_latest
from prometheus_client.samples import Sample

# By the name of their metric.
Samples = dict[str, list[Sample]]

_adopted: Samples = {}


def samples() -> Samples:
    """Those of this process that can be added to another's."""
    return {
        each.name: each.samples
        for each in REGISTRY.collect()
        if each.type in ("counter", "histogram") or each.name == "process_resident_memory_bytes"
    }


def adopt(others: Samples) -> None:
    _adopted.update(others)


def exposition() -> bytes:
    return generate_latest(_Merged())


class _Merged:
    def collect(self) -> Iterator[Metric]:
        for metric in REGISTRY.collect():
            if others := _adopted.get(metric.name):
                sums = defaultdict[tuple, float](float)
                for each in metric.samples + others:
                    sums[each.name, tuple(each.labels.items())] += each.value
                metric.samples = [
                    Sample(name, dict(labels), total) for (name, labels), total in sums.items()
                ]
            yield metric
