"""Seeded traffic with all that goes wrong in real streams: repeats, disorder and bad records."""

import json
import random
import time

from confluent_kafka import Producer

AGENT, EXPERIMENT, SAMPLE_RATE = "support", "messy", 0.3
VARIANTS = ("control", "terse")
# A second experiment on the same turns, which draws whole groups.
BY_GROUP, GROUPS = "teams", 40
CONFIG = {
    "judging": [{"agent": AGENT, "evaluators": ["context_overlap"], "sample_rate": SAMPLE_RATE}],
    "metrics": [{"name": "resolved", "better": "higher"}, {"name": "revenue", "per_user": "sum"}],
    "experiments": [
        {
            "id": name,
            "unit": unit,
            "agent": AGENT,
            "primary": "context_overlap",
            "guardrails": [{"metric": "error_rate", "limit": 0.5}],
            # The turns are dated before the launch.
            "starts_at": "2020-01-01T00:00Z",
            "variants": [{"label": label, "weight": 50} for label in VARIANTS],
        }
        for name, unit in ((EXPERIMENT, "user"), (BY_GROUP, "group"))
    ],
}

_WORDS = [f"w{number}" for number in range(40)]


def messy_records(count, seed):
    """`count` shuffled (topic, key, bytes), of which 5% are repeats and 10% have no key."""
    rng = random.Random(seed)
    start = int(time.time()) - 1200
    users = max(count // 12, 10)
    records = []

    def add(topic, event):
        records.append((topic, event.get("user_id"), json.dumps(event).encode()))

    def moment():
        return start + rng.randrange(900)

    def variant_of(user):
        # One turn in a hundred is served the other variant, as a provisional draw can be.
        return VARIANTS[(user + (rng.random() < 0.01)) % 2]

    while len(records) < count * 0.95:
        number, user = len(records), int(users * rng.random() ** 1.5)
        about = {"experiment": EXPERIMENT, "user_id": f"u{user}"}
        # Some people also work in the next group.
        group = (user // 2 + (rng.random() < 0.05)) % GROUPS
        if user % 5 == 0 and rng.random() < 0.3:
            about["guest_id"] = f"u{user + 2}"
        turn = about | {
            "run_id": f"r{number}",
            "message_id": f"m{number}",
            "agent": AGENT,
            "variant": variant_of(user),
            "group_id": f"g{group}",
            "experiments": {BY_GROUP: VARIANTS[group % 2]},
            "time": moment(),
            "status": "error" if rng.random() < 0.02 else "ok",
            "latency_ms": round(rng.lognormvariate(6, 0.7), 1),
            "input_tokens": rng.randrange(2000),
            "output_tokens": rng.randrange(300),
            "cost_usd": rng.randrange(1000) / 1e5,
            "output": " ".join(rng.sample(_WORDS, 8)),
            "contexts": [" ".join(rng.sample(_WORDS, 20))],
        }
        add("turns", turn)
        if rng.random() < 0.05:
            for _ in range(rng.choice((1, 1, 2, 3))):
                target = rng.choice(({"run_id": f"r{number}"}, {"message_id": f"m{number}"}))
                rating = {"user_id": f"u{user}", "rating": rng.randint(1, 5), "time": moment()}
                add("feedback", target | rating)
        if rng.random() < 0.02:
            for _ in range(rng.choice((1, 2))):
                score = {"metric": "resolved", "value": rng.randrange(2), "time": moment()}
                add("feedback", {"type": "score.reported", "run_id": f"r{number}"} | score)
        if rng.random() < 0.03:
            moved = {"override": rng.random() < 0.05, "time": moment()}
            add("assignments", about | {"variant": variant_of(user)} | moved)
        if rng.random() < 0.05:
            sale = {"type": "outcome.recorded", "outcome_id": f"o{number}", "metric": "revenue"}
            sale |= {"user_id": f"u{user}", "value": rng.randrange(-20, 99), "time": moment()}
            add("feedback", sale)
        if rng.random() < 0.001:
            add(
                "feedback",
                {"run_id": f"never-{number}", "user_id": "u0", "rating": 3, "time": start},
            )
        if rng.random() < 0.002:
            broken = rng.choice((b"{broken %d" % number, b'{"run_id": "bad%d"}' % number))
            records.append((rng.choice(("turns", "feedback")), None, broken))
    records += rng.choices(records, k=max(count - len(records), 0))
    rng.shuffle(records)
    return [(topic, key if rng.random() < 0.9 else None, value) for topic, key, value in records]


def produce(watcher, records, *, per_second=None):
    """Returns once Kafka has acknowledged every record, however long an outage lasts."""
    failures = []
    producer = Producer(
        watcher.kafka
        | {"partitioner": "murmur2_random", "enable.idempotence": True, "linger.ms": 20}
        | {"queue.buffering.max.messages": 10_000_000, "message.timeout.ms": 0}
        | {"delivery.report.only.error": True, "on_delivery": lambda e, _: failures.append(e)}
    )
    began = time.monotonic()
    for number, (topic, key, value) in enumerate(records):
        producer.produce(watcher.topic(topic), value, key)
        if per_second and number % 100 == 0:
            time.sleep(max(began + number / per_second - time.monotonic(), 0))
    assert producer.flush(600) == 0 and not failures, failures[:3]
