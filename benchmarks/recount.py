"""What messy traffic must leave behind, worked out from the contract with no product code."""

import json
from base64 import b64decode
from collections import Counter, defaultdict
from math import isclose

from . import messy_threads
from .messy_traffic import AGENT, BY_GROUP, EXPERIMENT
from .panels import faults_in_panels
from .watching import eventually

# Threads are checked apart, and with them what their judge does.
_UNTRACED = [AGENT, messy_threads.AGENT, "judgeByLLM"]
_OF_TURNS = "NOT starts_with(metric, 'conversation')"


class Recount:
    def __init__(self, records, traced=None):
        """`traced` is what `messy_traces` expects, if its traces were sent too."""
        self.traced = traced or {}
        self.runs, self.bad = {}, Counter()
        self.first, self.seen_in, self.overrides = {}, defaultdict(set), {}
        self.outcomes, self.links = {}, {}
        feedback = []
        for topic, _, raw in records:
            if raw.startswith((b"{broken", b'{"run_id": "bad')):
                self.bad[raw] += 1
                continue
            event = json.loads(raw)
            if "outcome_id" in event:
                self.outcomes[event["outcome_id"]] = [event["user_id"], event["value"]]
                continue
            if topic == "feedback":
                feedback.append(event)
                continue
            user, sighting = event["user_id"], (event["time"], event["variant"])
            if guest := event.get("guest_id"):
                link = event["time"], user
                self.links[guest] = min(link, self.links.get(guest, link))
            if event.get("override"):
                self.overrides[user] = max(sighting, self.overrides.get(user, sighting))
                continue
            self.first[user] = min(sighting, self.first.get(user, sighting))
            self.seen_in[user].add(event["variant"])
            if topic == "turns":
                self.runs[event["run_id"]] = event
        self.scores = self._given = self._latest(feedback)

    def _judged(self, watcher):
        """Which turns are judged depends on their order. `faults_in_panels` checks the pick."""
        scores = {}
        for each in watcher.sql("SELECT run_id FROM judgments WHERE agent = %s", AGENT):
            run = self.runs[each["run_id"]]
            words, context = run["output"].split(), run["contexts"][0].split()
            overlap = sum(word in context for word in words) / len(words)
            scores[each["run_id"], "context_overlap"] = overlap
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

    def sums(self, place, scores=None):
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
        for (id, metric), value in (self.scores if scores is None else scores).items():
            add(self.runs[id], metric, value)
        return sums

    def check(self, watcher, seconds=120, undone=()):
        """Raises AssertionError unless the tables and topics hold exactly this.

        `undone` is what the scores topic held when Postgres last went back in time.
        """

        def is_judged():
            for experiment in (EXPERIMENT, BY_GROUP):
                assert not (faults := faults_in_panels(watcher, only=experiment)), faults
            return True

        def all_agrees():
            watcher.drain(seconds)
            assert not watcher.sql("SELECT FROM bucket_additions LIMIT 1"), "minutes still wait"
            self.scores = self._given | self._judged(watcher)
            self._check_rows(watcher)
            self._check_assignments(watcher)
            self._check_sums(watcher, EXPERIMENT, lambda run: run["variant"])
            self._check_sums(watcher, BY_GROUP, lambda run: run["experiments"][BY_GROUP])
            self._check_topics(watcher, undone)
            self._check_aggregates(watcher)
            return True

        watcher.drain(seconds)
        self._check_runs(watcher)
        eventually(is_judged, seconds)
        # The sampler may yet spend the last of what the traffic has earned.
        eventually(all_agrees)

    def _check_runs(self, watcher):
        fields = ("user_id", "variant", "status", "latency_ms", "cost_usd", "output")
        rows = watcher.sql(
            f"SELECT run_id, {', '.join(fields)} FROM analytics.runs WHERE agent = %s", AGENT
        )
        _same(
            "runs",
            {row["run_id"]: [row[name] for name in fields] for row in rows},
            {id: [run[name] for name in fields] for id, run in self.runs.items()},
        )
        columns = "run_id, user_id, output, input_tokens, output_tokens"
        rows = watcher.sql(
            f"SELECT {columns} FROM analytics.runs WHERE agent <> ALL(%s)", _UNTRACED
        )
        _same("traces", {row.pop("run_id"): tuple(row.values()) for row in rows}, self.traced)
        total = "SELECT coalesce(sum(count), 0) AS turns FROM bucket_parts"
        where = "WHERE (width, metric) = (0, 'error_rate') AND agent <> ALL(%s)"
        _same("traces' totals", watcher.sql(f"{total} {where}", _UNTRACED)[0], {"turns": len(rows)})

    def _check_rows(self, watcher):
        stored = watcher.sql(f"SELECT run_id, metric, value FROM scores WHERE {_OF_TURNS}")
        _same("scores", {(s["run_id"], s["metric"]): s["value"] for s in stored}, self.scores)
        judged = watcher.sql("SELECT run_id, status FROM judgments WHERE agent = %s", AGENT)
        _same(
            "judgments",
            Counter((each["run_id"], each["status"]) for each in judged),
            {(id, "scored"): 1 for id, metric in self.scores if metric == "context_overlap"},
        )
        outcomes = watcher.sql("SELECT * FROM analytics.outcomes")
        found = {each["outcome_id"]: [each["user_id"], each["value"]] for each in outcomes}
        _same("outcomes", found, self.outcomes)
        letters = watcher.sql("SELECT value FROM dead_letters")
        _same("dead letters", Counter(each["value"] for each in letters), self.bad)

    def _check_assignments(self, watcher):
        rows = watcher.sql("SELECT * FROM assignments WHERE experiment = %s", EXPERIMENT)
        first = {r["user_id"]: (r["first_time"].timestamp(), r["first_variant"]) for r in rows}
        _same("earliest variants", first, self.first)
        assert all(row["variant"] in self.seen_in[row["user_id"]] for row in rows)
        moved = watcher.sql("SELECT * FROM overrides")
        latest = {row["user_id"]: (row["time"].timestamp(), row["variant"]) for row in moved}
        _same("overrides", latest, self.overrides)
        links = watcher.sql("SELECT * FROM links")
        found = {each["guest_id"]: (each["time"].timestamp(), each["user_id"]) for each in links}
        _same("links", found, self.links)
        members = watcher.sql("SELECT * FROM assignments WHERE experiment = %s", BY_GROUP)
        _same(
            "groups' members",
            {(each["user_id"], each["group_id"]): each["variant"] for each in members},
            {(r["user_id"], r["group_id"]): r["experiments"][BY_GROUP] for r in self.runs.values()},
        )

    def _check_sums(self, watcher, experiment, variant_of):
        def place_in(width):
            return lambda run: (width and run["time"] // width * width, variant_of(run))

        def owner(run):
            return run["user_id"], run["group_id"], variant_of(run)

        for width in (0, 60, 3600):
            buckets = watcher.sql(
                "SELECT *, (SELECT sum(value::int) FROM jsonb_each(sketch)) AS binned FROM buckets"
                " WHERE width = %s AND strpos(metric, '.') = 0 AND experiment = %s",
                width,
                experiment,
            )
            found = {
                (b["start"], b["variant"], b["metric"]): [b["count"], b["total"]] for b in buckets
            }
            _same(f"buckets of {width} s", found, self.sums(place_in(width)))
            assert all(each["binned"] in (None, each["count"]) for each in buckets)
        per_user = watcher.sql(
            """
            SELECT user_id, group_id, variant, metric, count, total FROM user_scores
            WHERE experiment = %s AND metric <> 'context_overlap' UNION ALL
            SELECT user_id, group_id, variant, sums.* FROM user_turns, LATERAL (VALUES
                ('error_rate', turns, errors), ('latency_ms', latency_count, latency_total),
                ('tokens', tokens_count, tokens_total), ('cost_usd', cost_count, cost_total)
            ) sums WHERE experiment = %s
            """,
            experiment,
            experiment,
        )
        found = {tuple(row[:4]): row[4:] for row in ([*each.values()] for each in per_user)}
        _same(f"per-user sums of {experiment}", found, self.sums(owner, self._given))

    def _check_topics(self, watcher, undone):
        def version(score):
            return score["run_id"], score["metric"], score["revision"], score["value"]

        stored = watcher.sql("SELECT run_id, metric, revision, value FROM scores")
        void = set(map(version, undone)) - set(map(version, stored))
        records = [each for _, each in watcher.consume("scores") if version(each) not in void]
        records = [each for each in records if each["agent"] != messy_threads.AGENT]
        records.sort(key=lambda each: each["revision"])
        published = {each["id"]: each for each in records}.values()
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
            if (record["experiment"], record["window"]) == (EXPERIMENT, "24h"):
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
