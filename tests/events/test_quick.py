import json
import random

from msgspec.structs import asdict

from splitjudge.events.quick import read_plain_turn
from splitjudge.schemas.events import Message, TurnCompleted
from splitjudge.schemas.runs import run_of

NAMES = [*TurnCompleted.model_fields, "runId", "latencyMs", "unknown", "outside"]
PARTS = [b'""', b'"a"', b"7", b"null", b'"%s"' % (b"a" * 257)]
VALUES = [
    *b"null true false 0 -0 1 -1 1.0 0.1 1e15 1e16 1e999 NaN 2147483647 2147483648 01 1.".split(),
    *b'1704164645.1234567 1704164645000 999999999999999999999 "2024-01-02T04:04:05+01:00"'.split(),
    *b"99999999999.9 1e11 100000000000.5 -0.5".split(),
    *rb'"" "a" "7" "ok" "kb" "turn.completed" "\u00e9\n" "\ud83d\ude00" "\x" "2024-01-02"'.split(),
    *b'[] ["a"] [1] [null] {} {"a":1} {"a":"b"} {"":1} {"a":true} {"a":1,"a":2} {"a":1e16}'.split(),
    *(b'"\xff"', b'"\t"', b'[{"role":"user","content":"a"}]', b'[{"role":"user"}]'),
    *(b'[{"content":%s,"role":%s,"n":1}]' % (c, r) for c in PARTS for r in PARTS),
    *(json.dumps("é" * length).encode() for length in (256, 257)),
    *(
        json.dumps(dict.fromkeys(map(str, range(n + 100)), v)).encode()
        for n in (0, 1)
        for v in (1, "a")
    ),
]


def record(*pairs):
    members = (b'"%s":%s' % (name.encode(), value) for name, value in pairs)
    return b'{"run_id":"r","user_id":"u","agent":"x",%s}' % b",".join(members)


def test_whatever_it_takes_the_model_takes_alike():
    pairs = [(name, value) for name in NAMES for value in VALUES]
    plain = [pair for pair in pairs if read_plain_turn(record(pair))]
    assert {name for name, _ in plain} == {*TurnCompleted.model_fields, "outside"}
    assert ("history", b'[{"role":"user","content":"a"}]') in plain
    chance = random.Random(0)
    mixed = (record(*chance.sample(plain, 6)) for _ in range(2000))
    for raw in (*map(record, plain), *mixed):
        run, slow = read_plain_turn(raw), TurnCompleted.model_validate_json(raw)
        if run.history:
            run.history = [Message.model_construct(**asdict(each)) for each in run.history]
        assert run == run_of(slow), raw
        fields = {name: getattr(run, name) for name in TurnCompleted.model_fields}
        quick = TurnCompleted.model_construct(**fields)
        assert list(map(type, vars(quick).values())) == list(map(type, vars(slow).values())), raw
        assert quick.model_dump_json().replace("-0.0", "0.0") == slow.model_dump_json(), raw
