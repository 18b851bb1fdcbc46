"""Values reach Postgres unchanged."""

import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from splitjudge.sinks.database import as_arrays, as_json, in_key_order, unnested, value

PLAIN = ["", " ", "NULL", "null", "{", "}", ",", "'", "%s", "é", "\u2028", "\x7f", "😀", "[1]", "a"]
ESCAPED = ['"', "\\", "\n", "\t", "\x01", "\\n", "\\u0041"]
FLOATS = [0.1, 5e-324, 1.7976931348623157e308, 1e16, -1e-7, 1 / 3, 0, 2**53, None]
TYPES = "text float8 int bool timestamptz"


def some_row(rng, pieces):
    text = "".join(rng.choices(pieces, k=rng.randint(0, 3)))
    zone = timezone(timedelta(minutes=rng.choice([0, 330, -600])))
    time = datetime.fromtimestamp(rng.uniform(0, 4e9), UTC).astimezone(zone)
    row = text, rng.choice(FLOATS), rng.randint(-(2**31), 2**31 - 1), rng.random() < 0.5, time
    return tuple(None if rng.random() < 0.15 else each for each in row)


@pytest.mark.parametrize("pieces", [PLAIN, [*PLAIN, '"', "\\", "n"], PLAIN + ESCAPED])
async def test_rows_sent_as_arrays_come_back_the_same(trial, pieces):
    rng = random.Random(1)
    query = f"SELECT * FROM ({unnested(TYPES)}) given (a, b, c, d, e)"
    async with trial.database.transaction() as db:
        for size in [0, *rng.choices([1, 2, 5, 40], k=200)]:
            given = [some_row(rng, pieces) for _ in range(size)]
            found = await (await db.execute(query, as_arrays(given, width=5))).fetchall()
            assert [tuple(each.values()) for each in found] == given


def test_the_order_of_keys_is_that_of_whole_tuples():
    rng = random.Random(2)
    keys = [tuple(rng.choices("abc", k=3)) for _ in range(200)]
    assert in_key_order(keys) == sorted(keys)


async def test_jsonb_comes_back_the_same(trial):
    given = {"texts": PLAIN + ESCAPED, "numbers": [*FLOATS, 10**30], "nested": [[{"": True}]]}
    async with trial.database.transaction() as db:
        found = await value(db, "SELECT %s::jsonb", [as_json(given)])
    # Postgres writes a large float out in full, so it is read as a whole number.
    assert found["numbers"].pop(2) / 1 == given["numbers"].pop(2)
    assert found == given
