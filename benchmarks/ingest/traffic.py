"""Seeded turns of about 1.2 KB: ten for each user on average, with a heavy tail, and 5% rated."""

import itertools
import json
import random
import time
import uuid

from confluent_kafka import Producer

AGENT, EXPERIMENT = "support", "bench"
LABELS = ("control", "terse")
CONFIG = {
    "judging": [{"agent": AGENT, "evaluators": ["context_overlap"], "sample_rate": 0.1}],
    "experiments": [
        {
            "id": EXPERIMENT,
            "agent": AGENT,
            "primary": "context_overlap",
            "guardrails": [{"metric": "error_rate", "margin": 0.01, "limit": 0.2}],
            "variants": [{"label": label} for label in LABELS],
        }
    ],
}

_TURNS_A_USER = 10


def records(turns, seed, *, users=None, hot_share=0, first_user=0, beside=(), age=0):
    """(topic, key, bytes). A user's turns are spread over the whole stream: the hard case."""
    rng = random.Random(seed)
    numbers = range(first_user, first_user + (users or turns // _TURNS_A_USER))
    people = [(str(uuid.UUID(int=random.Random(n).getrandbits(128))), n) for n in numbers]
    weights = list(itertools.accumulate(rng.lognormvariate(0, 1) for _ in people))
    texts = [json.dumps(_texts(rng))[1:-1] for _ in range(2000)]
    for user, number in rng.choices(people, cum_weights=weights, k=turns):
        if hot_share and rng.random() < hot_share:
            user, number = people[0]
        run_id, now = f"{rng.getrandbits(128):032x}", f"{time.time() - age:.3f}"
        about = f'"run_id":"{run_id}","user_id":"{user}","time":{now}'
        others = {name: LABELS[number >> bit & 1] for bit, name in enumerate(beside, 1)}
        also = f'"experiments":{json.dumps(others)},' if others else ""
        turn = (
            f'{{{about},"agent":"{AGENT}","experiment":"{EXPERIMENT}",{also}'
            f'"variant":"{LABELS[number % 2]}",'
            f'"status":"{"error" if rng.random() < 0.01 else "ok"}",'
            f'"latency_ms":{rng.lognormvariate(6.5, 0.6):.1f},{rng.choice(texts)}}}'
        )
        yield "turns", user, turn.encode()
        if rng.random() < 0.05:
            yield "feedback", user, f'{{{about},"rating":{rng.randint(1, 5)}}}'.encode()


def words(rng, count):
    letters = "etaoinshrdlucmfwypvbgk"
    return " ".join("".join(rng.choices(letters, k=rng.randint(2, 8))) for _ in range(count))


def _texts(rng):
    return {
        "model": "gpt-4o-mini",
        "input_tokens": rng.randint(200, 2000),
        "output_tokens": rng.randint(20, 300),
        "input": words(rng, 20),
        "output": words(rng, 55),
        "contexts": [words(rng, 35), words(rng, 35)],
    }


def send(watcher, stream, per_second=None):
    """Returns how many records it sent."""
    producer = Producer(watcher.kafka | {"partitioner": "murmur2_random", "linger.ms": 50})
    topics = {name: watcher.topic(name) for name in ("turns", "feedback")}
    began, count = time.monotonic(), 0
    for count, (topic, key, value) in enumerate(stream, 1):
        producer.produce(topics[topic], value, key)
        if count % 50 == 0:
            producer.poll(0)
            while len(producer) > 50_000:
                producer.poll(0.05)
            if per_second:
                time.sleep(max(began + count / per_second - time.monotonic(), 0))
    assert producer.flush(600) == 0
    return count
