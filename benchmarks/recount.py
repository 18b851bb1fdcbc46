"""What messy traffic must leave behind, worked out from the contract with no product code."""

import json
from base64 import b64decode
from collections import Counter, defaultdict
from hashlib import blake2b
from math import isclose

from .messy_traffic import AGENT, SAMPLE_RATE
from .watching import eventually


class Recount:
    def __init__(self, records):
        self.runs, self.bad = {}, Counter()
        self.first, self.seen_in, self.overrides = {}, defaultdict(set), {}
        feedback = []
        for topic, _, raw in records:
            if raw.startswith((b"{broken", b'{"run_id": "bad')):
                self.bad[raw] += 1
                continue
            event = json.loads(raw)
            if topic == "feedback":
                feedback.append(event)
                continue
            user, sighting = event["user_id"], (event["time"], event["variant"])
            if event.get("override"):
                self.overrides[user] = max(sighting, self.overrides.get(user, sighting))
                continue
            self.first[user] = min(sighting, self.first.get(user, sighting))
            self.seen_in[user].add(event["variant"])
            if topic == "turns":
                self.runs[event["run_id"]] = event
        self.scores = self._judged() | self._latest(feedback)

    def _judged(self):
        scores = {}
        for id, run in self.runs.items():
            if int.from_bytes(blake2b(id.encode(), digest_size=6).digest()) < SAMPLE_RATE * 2**48:
                words, context = run["output"].split(), run["contexts"][0].split()
                scores[id, "context_overlap"] = sum(word in context for word in words) / len(words)
        return scores

    def _latest(self, feedback):
        by_message = {run["message_id"]: id for id, run in self.runs.items()}
        latest = {}
        for event in feedback:
            id = event.get("run_id") or by_message[event["message_id"]]
            if id in self.runs:
                key = id, event.get("metric", "rating")
                given = event["time"], event.get("rating", event.get("value"))
                latest[key] = max(given, latest.get(key, given))
        return {key: value for key, (_, value) in latest.items()}

    def sums(self, place):
        """(count, total) for each (*place(run), metric)."""
        sums = defaultdict(lambda: [0, 0])

        def add(run, metric, value):
            entry = sums[*place(run), metric]
            entry[0], entry[1] = entry[0] + 1, entry[1] + value

        for run in self.runs.values():
            add(run, "error_rate", run["status"] == "error")
            add(run, "latency_ms", run["latency_ms"])
            add(run, "tokens", run["input_tokens"] + run["output_tokens"])
            add(run, "cost_usd", run["cost_usd"])
        for (id, metric), value in self.scores.items():
            add(self.runs[id], metric, value)
        return sums

    def check(self, watcher, seconds=120):
        """Raises AssertionError unless the tables and topics hold exactly this."""
        watcher.drain(seconds)
        pending = "SELECT FROM judgments WHERE status = 'pending' LIMIT 1"
        eventually(lambda: not watcher.sql(pending), seconds)
        watcher.drain(seconds)
        self._check_rows(watcher)
        self._check_assignments(watcher)
        self._check_sums(watcher)
        self._check_topics(watcher)
        eventually(lambda: self._check_aggregates(watcher))

    def _check_rows(self, watcher):
        fields = ("user_id", "variant", "status", "latency_ms", "cost_usd", "output")
        rows = watcher.sql(f"SELECT run_id, {', '.join(fields)} FROM runs")
        _same(
            "runs",
            {row["run_id"]: [row[name] for name in fields] for row in rows},
            {id: [run[name] for name in fields] for id, run in self.runs.items()},
        )
        stored = watcher.sql("SELECT run_id, metric, value FROM scores")
        _same("scores", {(s["run_id"], s["metric"]): s["value"] for s in stored}, self.scores)
        judged = watcher.sql("SELECT run_id, status FROM judgments")
        _same(
            "judgments",
            Counter((each["run_id"], each["status"]) for each in judged),
            {(id, "scored"): 1 for id, metric in self.scores if metric == "context_overlap"},
        )
        letters = watcher.sql("SELECT value FROM dead_letters")
        _same("dead letters", Counter(each["value"] for each in letters), self.bad)

    def _check_assignments(self, watcher):
        rows = watcher.sql("SELECT * FROM assignments")
        first = {r["user_id"]: (r["first_time"].timestamp(), r["first_variant"]) for r in rows}
        _same("earliest variants", first, self.first)
        assert all(row["variant"] in self.seen_in[row["user_id"]] for row in rows)
        moved = watcher.sql("SELECT * FROM overrides")
        latest = {row["user_id"]: (row["time"].timestamp(), row["variant"]) for row in moved}
        _same("overrides", latest, self.overrides)

    def _check_sums(self, watcher):
        def place_in(width):
            return lambda run: (width and run["time"] // width * width, run["variant"])

        for width in (0, 60, 3600):
            buckets = watcher.sql(
                "SELECT *, (SELECT sum(value::int) FROM jsonb_each(sketch)) AS binned FROM buckets"
                " WHERE width = %s AND strpos(metric, '.') = 0",
                width,
            )
            found = {
                (b["start"], b["variant"], b["metric"]): [b["count"], b["total"]] for b in buckets
            }
            _same(f"buckets of {width} s", found, self.sums(place_in(width)))
            assert all(each["binned"] in (None, each["count"]) for each in buckets)
        per_user = watcher.sql(
            """
            SELECT user_id, variant, metric, count, total FROM user_scores UNION ALL
            SELECT user_id, variant, sums.* FROM user_turns, LATERAL (VALUES
                ('error_rate', turns, errors), ('latency_ms', latency_count, latency_total),
                ('tokens', tokens_count, tokens_total), ('cost_usd', cost_count, cost_total)
            ) sums
            """
        )
        _same(
            "per-user sums",
            {(u["user_id"], u["variant"], u["metric"]): [u["count"], u["total"]] for u in per_user},
            self.sums(lambda run: (run["user_id"], run["variant"])),
        )

    def _check_topics(self, watcher):
        published = watcher.latest("scores").values()
        _same(
            "scores topic", {(s["run_id"], s["metric"]): s["value"] for s in published}, self.scores
        )
        assert len(published) == len(self.scores)
        letters = watcher.latest("dead-letters").values()
        _same(
            "dead-letters topic", Counter(b64decode(d["value_base64"]) for d in letters), self.bad
        )

    def _check_aggregates(self, watcher):
        found = {}
        for record in watcher.latest("aggregates").values():
            if (record["agent"], record["window"]) == (AGENT, "24h"):
                runs, variant = record["runs"], record["variant"]
                means = record["scores"] | {
                    "error_rate": {"count": runs, "mean": record["errors"] / runs},
                    "latency_ms": {"count": runs, "mean": record["mean_latency_ms"]},
                    "cost_usd": {"count": runs, "mean": record["cost_usd"] / runs},
                    "rating": {"count": record["ratings"], "mean": record["mean_rating"] or 0},
                }
                for metric, each in means.items():
                    found[variant, metric] = [each["count"], each["count"] * each["mean"]]
                found[variant, "tokens"] = [runs, record["input_tokens"] + record["output_tokens"]]
        _same("aggregates topic", found, self.sums(lambda run: (run["variant"],)))
        return True


def _same(what, found, expected):
    wrong = [
        key
        for key in found.keys() | expected.keys()
        if not _close(found.get(key), expected.get(key))
    ]
    assert not wrong, (
        f"{what}: {len(wrong):,} of {len(expected):,} differ, such as {wrong[0]!r}:"
        f" {found.get(wrong[0])!r} in place of {expected.get(wrong[0])!r}"
    )


def _close(found, expected):
    if found == expected:
        return True
    if isinstance(found, list) and isinstance(expected, list):
        return all(map(_close, found, expected))
    both_numbers = isinstance(found, int | float) and isinstance(expected, int | float)
    return both_numbers and isclose(found, expected, rel_tol=1e-9, abs_tol=1e-9)
