"""The OTLP rate of this checkout against the last release's, on the same exports in one run.

python -m benchmarks.otlp [--calls N ...] [--turns N] [--runs N]
"""

import argparse
import json
import os
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from splitjudge.local.stack import local_stack
from tests.released import COMMIT, unpack

from .ingest.__main__ import report
from .ingest.contenders import _SPANS_AN_EXPORT, _export, _time_exports
from .ingest.rig import ReleasedRig, Rig
from .ingest.traffic import records


def exports_of(turns, calls):
    """Each turn is an agent's span that says all, over this many model calls."""
    step = _SPANS_AN_EXPORT // (calls + 1)
    return [_with_calls(_export(turns[at : at + step]), calls) for at in range(0, len(turns), step)]


def _with_calls(body, calls):
    export = ExportTraceServiceRequest.FromString(body)
    spans = export.resource_spans[0].scope_spans[0].spans
    for agent in list(spans) * calls:
        call = spans.add()
        call.CopyFrom(agent)
        call.span_id, call.parent_span_id = os.urandom(8), agent.span_id
        del call.attributes[:]
        call.attributes.add(key="openinference.span.kind", value={"string_value": "LLM"})
        call.attributes.extend(
            each for each in agent.attributes if each.key.startswith(("llm.", "input.", "output."))
        )
    return export.SerializeToString()


def rate(new_rig, exports, turns):
    with ExitStack() as cleanup:
        rig = new_rig(cleanup)
        processes = [rig.serve.process, rig.start("worker").process]
        with rig.connect() as db:
            return _time_exports(rig, processes, rig.serve.url, exports, db, "runs", turns)


def measure(stack, release, count, runs, calls_a_turn):
    rigs = {
        "this checkout": lambda cleanup: Rig(stack, cleanup),
        COMMIT: lambda cleanup: ReleasedRig(stack, cleanup, release),
    }
    turns = [json.loads(raw) for topic, _, raw in records(count, 0) if topic == "turns"]
    for calls in calls_a_turn:
        exports = exports_of(turns, calls)
        rates = [
            {name: rate(rig, exports, count) for name, rig in rigs.items()} for _ in range(runs)
        ]
        report(f"{count:,} turns over OTLP, each with {calls} spans below its own", rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, nargs="+", default=[0, 2], help="below each turn")
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with (
        TemporaryDirectory(prefix="splitjudge-bench-") as directory,
        TemporaryDirectory(prefix="splitjudge-release-") as released,
        local_stack(Path(directory), roles=(), heap_mb=1024, open_kafka=True) as stack,
    ):
        measure(stack, unpack(Path(released)), options.turns, options.runs, options.calls)
