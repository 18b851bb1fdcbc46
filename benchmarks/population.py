"""A large experiment: users written straight into the sums, and live turns on top of them."""

import hashlib
import json
import random
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import psycopg

from .messy_traffic import produce

AGENT = "support"
LABELS = ("control", "challenger")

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
        latency_count, latency_total, tokens_count, tokens_total, cost_count, cost_total
    )
    SELECT %(experiment)s, user_id, %(agent)s, variant, turns, 0, (random() < 0.01 * turns)::int,
        turns, turns * 2000 * random(), turns, turns * 900 * random(), turns, turns * random() / 100
    FROM population
    """,
    # A tenth of the turns are judged, which reaches about two users in five. 3% get no score.
    """
    CREATE TEMPORARY TABLE judged ON COMMIT DROP AS
    SELECT user_id, variant, turn, CASE WHEN random() > 0.03 THEN random() END AS score
    FROM population, generate_series(1, turns) turn WHERE random() + 0 * turn < 0.1
    """,
    """
    INSERT INTO judgments (run_id, evaluator, user_id, agent, experiment, variant, status, score)
    SELECT concat(%(experiment)s::text, user_id, turn), 'context_overlap', user_id, %(agent)s,
        %(experiment)s, variant, CASE WHEN score IS NULL THEN 'failed' ELSE 'scored' END, score
    FROM judged
    """,
    """
    INSERT INTO user_scores (experiment, user_id, agent, variant, metric, count, total)
    SELECT %(experiment)s, user_id, %(agent)s, variant, 'context_overlap', count(*), sum(score)
    FROM judged WHERE score IS NOT NULL GROUP BY user_id, variant
    UNION ALL
    SELECT %(experiment)s, user_id, %(agent)s, variant, 'rating', 1, 1 + floor(random() * 5)
    FROM population WHERE random() < 0.2
    """,
)


def post(stack, path, body):
    headers = {"Authorization": f"Bearer {stack.admin_key}"}
    response = httpx.post(f"{stack.url}/api/eval{path}", json=body, headers=headers, timeout=60)
    assert response.is_success, response.text


def launch(stack, experiment, **plan):
    """Each variant serves the prompt of its own name."""
    variants = [{"label": label, "prompts": {AGENT: label}} for label in LABELS]
    config = {
        "prompts": [{"agent": AGENT, "name": label, "content": label} for label in LABELS],
        "judging": [{"agent": AGENT, "evaluators": ["context_overlap"], "sample_rate": 0.1}],
        "experiments": [
            {"id": experiment, "primary": "context_overlap", "variants": variants, **plan}
        ],
    }
    post(stack, "/config", config)


def populate(database_url, experiment, users):
    """Users with 1 to 9 turns each, split evenly between two variants that do not differ."""
    parameters = {"experiment": experiment, "agent": AGENT, "labels": list(LABELS), "users": users}
    with psycopg.connect(database_url) as db:
        for statement in _STATEMENTS:
            db.execute(statement, parameters)
    # Autovacuum would have done this long before real traffic reached such a size.
    with psycopg.connect(database_url, autocommit=True) as db:
        db.execute("VACUUM ANALYZE assignments, user_turns, user_scores, judgments")


def turn(experiment, label, user_id, status="ok"):
    """A record for `produce`."""
    event = {
        "run_id": uuid.uuid4().hex,
        "user_id": user_id,
        "agent": AGENT,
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
def returning_users(watcher, experiment, users, per_second):
    """For as long as the block runs, users of the population keep sending turns through Kafka."""
    ended = threading.Event()

    def turns():
        while not ended.is_set():
            number = random.randint(1, users)
            user_id = str(uuid.UUID(hashlib.md5(str(number).encode()).hexdigest()))
            status = "error" if random.random() < 0.01 else "ok"
            yield turn(experiment, LABELS[number % 2], user_id, status)

    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(produce, watcher, turns(), per_second=per_second)
        try:
            yield
        finally:
            ended.set()
        sending.result()
