"""Reports a turn and its rating with a plain Kafka client, and no splitjudge code."""

import json
import os
import time
import uuid

from confluent_kafka import Producer

prefix = os.environ.get("SPLITJUDGE_TOPIC_PREFIX", "splitjudge")
cluster = {
    "bootstrap.servers": os.environ["SPLITJUDGE_KAFKA_BROKERS"],
    "security.protocol": os.environ.get("SPLITJUDGE_KAFKA_SECURITY_PROTOCOL", "PLAINTEXT"),
}
if "SASL" in cluster["security.protocol"].upper():
    cluster["sasl.mechanism"] = os.environ.get("SPLITJUDGE_KAFKA_SASL_MECHANISM", "PLAIN")
    cluster["sasl.username"] = os.environ["SPLITJUDGE_KAFKA_USERNAME"]
    cluster["sasl.password"] = os.environ["SPLITJUDGE_KAFKA_PASSWORD"]
producer = Producer({**cluster, "partitioner": "murmur2_random"})

about = {"run_id": uuid.uuid4().hex, "user_id": "u1", "time": time.time()}
turn = about | {"agent": "plain", "input": "Hello", "output": "Hello to you.", "latency_ms": 420}
producer.produce(f"{prefix}.turns", json.dumps(turn), key="u1")
producer.produce(f"{prefix}.feedback", json.dumps(about | {"rating": "up"}), key="u1")
if producer.flush(30):
    raise SystemExit("Kafka did not take the events")
