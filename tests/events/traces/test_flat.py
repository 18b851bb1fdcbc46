import random

from splitjudge.events.blanks import complete
from splitjudge.events.traces.assembly import assemble
from splitjudge.events.traces.flat import with_its_calls
from splitjudge.events.traces.trace import span_from
from splitjudge.schemas.runs import run_of
from splitjudge.streams.ingest.records import as_stored
from tests.events.traces.exports import AGENT, CALL, CHAT, events_of, export, span

ROOT = CALL | AGENT | {"input.value": "Open?", "output.value": "Yes."}
ASKED = '[{"role": "user", "content": "Hello."}, {"role": "user", "content": "Open?"}]'
EXTRAS = [
    *({"user.id": user} for user in ("u1", "u2")),
    *({"output.value": text} for text in ("Yes.", "No.", '{"answer": "Yes."}')),
    *({"gen_ai.usage.input_tokens": count} for count in (50, 200)),
    *({"splitjudge.experiment": "e", "splitjudge.variant": label} for label in "ab"),
    *({"splitjudge.status": status} for status in ("error", "interrupted")),
    {"feature_flag.key": "support", "feature_flag.variant": "a", "feature_flag.set.id": "e"},
    {"gen_ai.usage.cache_read_tokens": 20},
    {"gen_ai.request.model": "other"},
    {"gen_ai.input.messages": ASKED},
    {"retrieval.documents.0.document.content": "doc"},
    {"splitjudge.cost_usd": 1.0},
    {"splitjudge.shadow_of": "r"},
    {"session.id": "t"},
]
STEPS = [*[CALL] * 9, {}, CHAT, AGENT, CALL | {"gen_ai.operation.name": "embeddings"}]


def test_a_flat_trace_gives_the_turn_that_assembly_would():
    rng, taken = random.Random(1), 0

    def varied(attributes, most):
        extras = rng.sample(EXTRAS, rng.randint(0, most))
        return attributes | {key: each for extra in extras for key, each in extra.items()}

    for _ in range(400):
        steps = [
            span(
                n, varied(rng.choice(STEPS), 1), rng.choice([1, 1, 1, n - 1, n + 1]), ms=(n, 9 - n)
            )
            for n in range(2, rng.randint(3, 5))
        ]
        *events, root = map(as_stored, events_of(export(span(1, varied(ROOT, 3)), *steps)))
        spans = [span_from(each, 0) for each in events]
        if root.type == "turn.completed" and (turn := with_its_calls(root, spans)):
            taken += 1
            assembly = assemble(root.trace_id, [*spans, span_from(root, 0)])
            [expected] = assembly.turns
            complete(expected)
            assert (turn, assembly.notices, assembly.due) == (run_of(expected), [], None)
    assert taken > 50
