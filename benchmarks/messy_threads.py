"""Threads whose turns come in any order, and a judge whose score depends on every one of them."""

import json
import random
import re
import time

from tests.model_server import valid

AGENT = EXPERIMENT = "threads"
CONFIG = {
    # So short that most threads are judged in part, and then again.
    "judging": [{"agent": AGENT, "evaluators": ["conversation"], "sample_rate": 1, "idle": 1}],
    "experiments": [
        {
            "id": EXPERIMENT,
            "agent": AGENT,
            "primary": "conversation",
            "starts_at": "2020-01-01T00:00Z",
            "auto_rollback": False,
            "variants": [{"label": "a"}, {"label": "b"}],
        }
    ],
}


def judge(request):
    return valid(request, score=_score(map(int, re.findall(r"Worth (\d)", request.text))))


def _score(worths):
    return 1 + sum(worths) % 5


class Threads:
    """Every third is in no experiment."""

    def __init__(self, count, seed):
        rng, start = random.Random(seed), int(time.time()) - 1200
        self.records, self._scores, self._counted = [], {}, set()
        for number in range(count):
            worths, user = rng.choices(range(1, 5), k=rng.randint(1, 5)), f"talker{number}"
            turn = {"agent": AGENT, "user_id": user, "thread_id": f"t{number % 7}", "input": "Go."}
            if number % 3:
                turn |= {"experiment": EXPERIMENT, "variant": "ab"[number % 2]}
            for place, worth in enumerate(worths):
                turn |= {"run_id": f"{user}-{place}", "output": f"Worth {worth}"}
                self.records.append(("turns", user, json.dumps(turn | {"time": start + place})))
            self._scores[turn["run_id"]] = _score(worths)
            self._counted |= {turn["run_id"]} if number % 3 else set()
        self.records += rng.choices(self.records, k=count // 5)
        rng.shuffle(self.records)

    def agree(self, watcher):
        """Each has one score, of all its turns, wherever scores are kept."""

        def found(query):
            listed = sorted(tuple(each.values()) for each in watcher.sql(query))
            assert len(listed) == len(dict(listed)), "a conversation has two scores"
            return dict(listed)

        whole = "WHERE metric = 'conversation'"
        stored = found(f"SELECT run_id, value FROM analytics.scores {whole} AND NOT superseded")
        wrong = sorted(stored.items() ^ self._scores.items())
        assert not wrong, f"conversations: {len(wrong):,} scores differ, such as {wrong[:3]}"
        counted = found(f"SELECT run_id, value FROM judged_scores {whole}")
        assert counted == {id: self._scores[id] for id in self._counted}, "conversations' picks"
        total = found(f"SELECT sum(count), sum(total) AS t FROM bucket_parts {whole} AND width = 0")
        assert total == {len(stored): sum(stored.values())}, "conversations' totals"
        told = {
            (each["run_id"], each["revision"], each["value"], each["superseded"])
            for _, each in watcher.consume("scores")
            if each["metric"] == "conversation"
        }
        latest = watcher.sql(f"SELECT run_id, revision, value, NOT counted FROM scores {whole}")
        assert told >= {tuple(each.values()) for each in latest}, "conversations on the topic"
        return True
