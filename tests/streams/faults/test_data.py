"""Masking, retention, erasure and replays."""

import json
import time
from base64 import b64decode
from datetime import UTC, datetime

import httpx
import pytest

from benchmarks.messy_traffic import AGENT, CONFIG, EXPERIMENT, messy_records, produce
from splitjudge.control.admin.erasure import erase_user
from splitjudge.sinks.database import rows
from splitjudge.sinks.events.dead_letters import DeadLetter, store_dead_letters
from tests.events.traces.exports import AGENT as AGENT_SPAN
from tests.events.traces.exports import export, span
from tests.stack import eventually, unique

DAY = 86_400
FIGURES = (
    *("runs", "scores", "feedback", "judgments", "assignments", "overrides"),
    *("user_turns", "user_scores", "buckets", "dead_letters"),
)


def everything(stack, tables=None):
    """Each table's rows, as text."""
    found = stack.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return {
        table: sorted(each["t"] for each in stack.sql(f"SELECT t::text FROM {table} t"))
        for table in tables or (each["tablename"] for each in found)
    }


def tables_holding(stack, text):
    spellings = text, text.encode().hex()
    return [
        table
        for table, rows in everything(stack).items()
        if any(spelling in row for row in rows for spelling in spellings)
    ]


def settle(stack):
    stack.drain()
    eventually(lambda: not stack.sql("SELECT FROM judgments WHERE status = 'pending'"))
    stack.drain()
    eventually(lambda: not stack.sql("SELECT FROM bucket_additions"))


@pytest.mark.usefixtures("real_kafka")
def test_a_replay_after_a_purge_and_an_erasure_changes_no_figure(new_stack):
    user = "someone-to-forget"
    about = {"user_id": user, "agent": AGENT, "experiment": EXPERIMENT, "variant": "terse"}
    aged = [
        about | {"run_id": f"aged-{days}", "user_id": "old", "output": "Text.", "time": moment}
        for days in (3, 9)
        for moment in [time.time() - days * DAY]
    ]
    with new_stack("serve", "judge", "worker") as stack:
        # At a lower rate the sampler goes on picking for a while, and the figures change with it.
        stack.apply(CONFIG | {"judging": [CONFIG["judging"][0] | {"sample_rate": 1}]})
        produce(stack, messy_records(1500, seed=4))
        stack.produce("turns", *aged, about | {"run_id": "theirs"}, about)
        stack.produce("feedback", {"run_id": "theirs", "user_id": user, "rating": 5})
        stack.produce("assignments", about | {"override": True})
        settle(stack)
        runs = [row["runs"] for row in stack.get("/runs/compare", agent=AGENT)["variants"]]
        assert {"runs", "feedback", "overrides", "dead_letters"} <= set(tables_holding(stack, user))

        stack.roles["worker"].stop()
        (worker,) = stack.start("worker", text_retention_days=2, retention_days=7)
        old = "SELECT run_id, output FROM analytics.runs WHERE user_id = 'old'"
        eventually(lambda: stack.sql(old) == [{"run_id": "aged-3", "output": None}])
        stack.send({"run_id": "aged-3", "user_id": "old", "rating": 1, "reason": "Late text."})
        assert eventually(lambda: stack.run("aged-3")["feedback"])[0]["reason"] is None
        stack.cli("erase", user)
        settle(stack)
        eventually(lambda: dict(stack.consume("sticky-changelog"))[f"{EXPERIMENT}/{user}"] is None)
        assert [s["value"] for s in stack.latest("scores").values() if s["user_id"] == user] == [
            None
        ]
        assert tables_holding(stack, user) == []
        before, scores = everything(stack, FIGURES), stack.latest("scores")

        # A new group reads every topic from its start. This one has no retention set, too.
        worker.stop()
        stack.variables["SPLITJUDGE_CONSUMER_GROUP"] = unique("replay")
        stack.start("worker")
        settle(stack)
        assert everything(stack, FIGURES) == before
        assert stack.latest("scores") == scores
        assert tables_holding(stack, user) == []
        assert [r["runs"] for r in stack.get("/runs/compare", agent=AGENT)["variants"]] == runs


def test_an_address_is_masked_on_every_way_in(new_stack, tmp_path):
    secret = "Write to ann@example.org about card 4111-1111."
    settings = {"MASK_EMAILS": "true", "MASK_PATTERNS": json.dumps([r"\d{4}-\d{4}"])}

    def turn(run_id):
        texts = dict.fromkeys(("input", "output", "reference", "error"), secret)
        more = {"contexts": [secret], "tags": {"note": secret}}
        return {"run_id": run_id, "user_id": "u", "agent": "a"} | texts | more

    with new_stack() as stack:
        stack.start("serve", "worker", **settings)
        stack.send(turn("http"))
        stack.post("/feedback", {"run_id": "http", "user_id": "u", "rating": 1, "reason": secret})
        (tmp_path / "e.jsonl").write_text(json.dumps(turn("file")))
        stack.cli(
            "send", tmp_path / "e.jsonl", **{f"SPLITJUDGE_{k}": v for k, v in settings.items()}
        )
        httpx.post(
            f"{stack.url}/v1/traces",
            content=export(span(1, AGENT_SPAN | {"input.value": secret})),
            headers={"Authorization": f"Bearer {stack.key}", "Content-Type": "application/json"},
        ).raise_for_status()
        assert "example.org" not in str(stack.consume("turns") + stack.consume("feedback"))
        escaped = [
            b'{"input": "ann%sexample.org", broken' % at for at in (b"\\u0040", b"%40", b"&#64;")
        ]
        stack.produce("turns", turn("kafka"), turn(None), secret.encode(), *escaped)
        stack.drain()

        inputs = [run["input"] for run in stack.sql("SELECT input FROM analytics.runs")]
        assert inputs == ["Write to [masked] about card [masked]."] * 4
        assert tables_holding(stack, "example.org") == tables_holding(stack, "4111-1111") == []
        letters = [
            b64decode(each["value_base64"]) for each in stack.latest("dead-letters").values()
        ]
        assert len(letters) == 5 and not any(b"example.org" in each for each in letters)


def test_a_pattern_that_is_slow_on_one_long_word_stalls_no_worker(new_stack):
    with new_stack() as stack:
        stack.start("worker", mask_patterns=json.dumps([r"[\w.+-]+@[\w-]+\.[\w.]+"]))
        turn = {"user_id": "u", "agent": "a", "output": "To зоя@пример.рф now."}
        slow = turn | {"run_id": "1", "input": "a" * 900_000}
        stack.produce("turns", slow, turn | {"run_id": "2", "input": "Hello."})
        stack.drain(60)
        assert stack.sql("SELECT input, output FROM analytics.runs ORDER BY run_id") == [
            {"input": each, "output": "To [masked] now."} for each in ("[masked]", "Hello.")
        ]
        counted = httpx.get(f"{stack.roles['worker'].url}/metrics").text
        assert "splitjudge_mask_timeouts_total 1.0" in counted


def test_a_dead_letter_is_listed_and_stored_once_its_cause_is_gone(stack):
    run_id, rule = unique("run"), unique("rule").replace("-", "_")
    # Postgres refuses this row, and no other, for as long as the constraint stands.
    check = f"CASE WHEN run_id = '{run_id}' THEN run_id::int > 0 ELSE true END"
    stack.sql(f"ALTER TABLE runs ADD CONSTRAINT {rule} CHECK ({check})")
    stack.produce("turns", {"run_id": run_id, "user_id": "u", "agent": "replayed"})
    stack.drain()
    stack.sql(f"ALTER TABLE runs DROP CONSTRAINT {rule}")
    (letter,) = stack.sql("SELECT id FROM dead_letters WHERE strpos(reason, %s) > 0", run_id)
    assert letter["id"] in stack.cli("dead-letters", COLUMNS="300").stdout
    stack.cli("dead-letters", "replay", letter["id"])
    assert stack.run(run_id)["run"]["agent"] == "replayed"


async def test_erasing_a_short_id_spares_the_dead_letters_of_others(database):
    theirs = [b'{"user_id": 42}', b'{"userId":"42"', b'{"user": "42"}']
    others = [b'{"user_id": "bob", "input": "42"}', b'{"user_id": 421}']
    now = datetime.now(UTC)
    letters = [DeadLetter("t", 0, n, now, "bad", 1, raw) for n, raw in enumerate(theirs + others)]
    async with database.transaction() as db:
        await store_dead_letters(db, letters)
    await erase_user(database, "test", "42")
    async with database.transaction() as db:
        kept = await rows(db, 'SELECT value FROM dead_letters ORDER BY "offset"')
    assert [each["value"] for each in kept] == [None] * 3 + others
