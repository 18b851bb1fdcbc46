"""A large experiment: users written straight into the sums, and live turns on top of them.

python -m benchmarks.population DIRECTORY [USERS ...] prepares a directory for other benchmarks.
"""

import argparse
import hashlib
import json
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psycopg

from splitjudge.local.stack import local_stack

from .messy_traffic import produce
from .watching import Watcher, eventually

AGENT = "support"
LABELS = ("control", "challenger")

GUARDRAILS = [
    {"metric": "error_rate", "margin": 0.01, "limit": 0.2},
    {"metric": "latency_ms", "relative_margin": 0.1},
]

_WORDS = [f"word{number}" for number in range(200)]

_STATEMENTS = (
    "SELECT setseed(0.5)",
    """
    CREATE TEMPORARY TABLE population ON COMMIT DROP AS
    SELECT md5(n::text)::uuid::text AS user_id, (%(labels)s::text[])[1 + n %% 2] AS variant,
        1 + floor(random() * 9)::int AS turns
    FROM generate_series(1, %(users)s) n
    """,
    """
    INSERT INTO assignments
        (experiment, user_id, variant, epoch, first_time, first_variant, first_epoch)
    SELECT %(experiment)s, user_id, variant, 1, now() - random() * interval '1 day', variant, 1
    FROM population
    """,
    """
    INSERT INTO user_turns (
        experiment, user_id, agent, variant, turns, fallbacks, errors,
        latency_count, latency_total, tokens_count, tokens_total, cost_count, cost_total,
        first_time, first_tags
    )
    SELECT %(experiment)s, user_id, %(agent)s, variant, turns, 0, (random() < 0.01 * turns)::int,
        turns, turns * 2000 * random(), turns, turns * 900 * random(),
        turns, turns * random() / 100,
        now() - interval '1 day',
        jsonb_build_object('language', floor(random() * 30)::text)
    FROM population
    """,
    # A tenth of the turns are judged, which reaches about two users in five. 3% get no score.
    """
    CREATE TEMPORARY TABLE judged ON COMMIT DROP AS
    SELECT user_id, variant, turn, CASE WHEN random() > 0.03 THEN random() END AS score
    FROM population, generate_series(1, turns) turn WHERE random() + 0 * turn < 0.1
    """,
    """
    INSERT INTO judgments (
        run_id, evaluator, user_id, agent, experiment, variant, status, score, scores, needs_model
    )
    SELECT concat(%(experiment)s::text, user_id, turn), 'context_overlap', user_id, %(agent)s,
        %(experiment)s, variant, CASE WHEN score IS NULL THEN 'failed' ELSE 'scored' END, score,
        jsonb_strip_nulls(jsonb_build_object('context_overlap', score)), false
    FROM judged
    """,
    """
    INSERT INTO picks
        (judgment_id, experiment, run_id, evaluator, user_id, account_id, variant, status, scores)
    SELECT id, experiment, run_id, evaluator, user_id, user_id, variant, status, scores
    FROM judgments WHERE experiment = %(experiment)s
    """,
    """
    INSERT INTO user_scores (experiment, user_id, agent, variant, metric, count, total)
    SELECT %(experiment)s, user_id, %(agent)s, variant, 'rating', 1, 1 + floor(random() * 5)
    FROM population WHERE random() < 0.2
    """,
)


def post(stack, path, body):
    headers = {"Authorization": f"Bearer {stack.admin_key}"}
    response = httpx.post(f"{stack.url}/api/eval{path}", json=body, headers=headers, timeout=60)
    assert response.is_success, response.text


def launch(stack, experiment, agent=AGENT, **plan):
    """Each variant serves the prompt of its own name."""
    variants = [{"label": label, "prompts": {agent: label}} for label in LABELS]
    # The users are there before the launch.
    plan["starts_at"] = "2020-01-01T00:00Z"
    config = {
        "prompts": [{"agent": agent, "name": label, "content": label} for label in LABELS],
        "judging": [{"agent": agent, "evaluators": ["context_overlap"], "sample_rate": 0.1}],
        "experiments": [
            {"id": experiment, "primary": "context_overlap", "variants": variants, **plan}
        ],
    }
    post(stack, "/config", config)


def populate(database_url, experiment, users, agent=AGENT, vacuum=True):
    """Users with 1 to 9 turns each, split evenly between two variants that do not differ."""
    parameters = {"experiment": experiment, "agent": agent, "labels": list(LABELS), "users": users}
    with psycopg.connect(database_url) as db:
        for statement in _STATEMENTS:
            db.execute(statement, parameters)
    if not vacuum:
        return
    # Autovacuum would have done this long before real traffic reached such a size.
    with psycopg.connect(database_url, autocommit=True) as db:
        db.execute("VACUUM ANALYZE assignments, user_turns, user_scores, judgments, picks")


def user_of(number):
    return str(uuid.UUID(hashlib.md5(str(number).encode()).hexdigest()))


def turn(experiment, label, user_id, status="ok"):
    """A record for `produce`, of the agent that has the experiment's name."""
    event = {
        "run_id": uuid.uuid4().hex,
        "user_id": user_id,
        "agent": experiment,
        "experiment": experiment,
        "variant": label,
        "status": status,
        "latency_ms": 2000 * random.random(),
        "input_tokens": random.randrange(800),
        "output_tokens": random.randrange(100),
        "cost_usd": random.random() / 100,
        "input": "Which of these words does the handbook use?",
        "output": " ".join(random.choices(_WORDS, k=40)),
        "contexts": [" ".join(_WORDS[::2])],
    }
    return "turns", user_id.encode(), json.dumps(event).encode()


@contextmanager
def returning_users(watcher, sizes, per_second):
    """While the block runs, users keep sending turns. `sizes` has each experiment's users."""
    ended, experiments = threading.Event(), list(sizes)

    def turns():
        while not ended.is_set():
            experiment = random.choice(experiments)
            number = random.randint(1, sizes[experiment])
            status = "error" if random.random() < 0.01 else "ok"
            yield turn(experiment, LABELS[number % 2], user_of(number), status)

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(produce, watcher, turns(), per_second=per_second)
        try:
            yield
        finally:
            ended.set()
        sending.result()


@contextmanager
def stack_in(directory, **options):
    """In a directory that is kept, so that its populations are made once; or else a passing one."""
    with (
        TemporaryDirectory(prefix="splitjudge-population-") as passing,
        local_stack(Path(directory or passing), **options) as stack,
    ):
        yield stack


def prepared(stack, users):
    """The name of an experiment of that size, and of its agent, once a worker has read it all."""
    experiment, watcher = f"of-{users}", Watcher(stack.variables)
    if not watcher.sql("SELECT FROM experiments WHERE id = %s", experiment):
        populate(stack.postgres.url, experiment, users, agent=experiment)
        launch(stack, experiment, experiment, guardrails=GUARDRAILS)
    began = time.monotonic()
    if not watcher.sql(analysed := "SELECT FROM results WHERE experiment = %s", experiment):
        eventually(lambda: watcher.sql(analysed, experiment), 600)
        print(f"The first reading of {users:,} users took {time.monotonic() - began:.0f} s")
        watcher.sql("VACUUM ANALYZE contributions, experiment_sums, changes")
    return experiment


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    parser.add_argument("users", type=int, nargs="*", default=[20_000, 100_000, 1_000_000])
    options = parser.parse_args()
    with stack_in(options.directory) as stack:
        for users in options.users:
            prepared(stack, users)


if __name__ == "__main__":
    main()
