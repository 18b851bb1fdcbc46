"""Follows the scores and aggregates topics with a plain Kafka client, and prints what is new."""

import json
import os
import uuid

from confluent_kafka import Consumer

prefix = os.environ.get("SPLITJUDGE_TOPIC_PREFIX", "splitjudge")
cluster = {
    "bootstrap.servers": os.environ["SPLITJUDGE_KAFKA_BROKERS"],
    "security.protocol": os.environ.get("SPLITJUDGE_KAFKA_SECURITY_PROTOCOL", "PLAINTEXT"),
}
if "SASL" in cluster["security.protocol"].upper():
    cluster["sasl.mechanism"] = os.environ.get("SPLITJUDGE_KAFKA_SASL_MECHANISM", "PLAIN")
    cluster["sasl.username"] = os.environ["SPLITJUDGE_KAFKA_USERNAME"]
    cluster["sasl.password"] = os.environ["SPLITJUDGE_KAFKA_PASSWORD"]
consumer = Consumer(
    {
        **cluster,
        # What it has seen is kept in memory, so each start is a new group that reads it all.
        "group.id": f"example-{uuid.uuid4().hex}",
        "auto.offset.reset": "earliest",
    }
)
consumer.subscribe([f"{prefix}.scores", f"{prefix}.aggregates"])

revisions = {}
while True:
    message = consumer.poll(1)
    if message is None or message.error():
        continue
    record = json.loads(message.value())
    # Records come at least once. For each id, the highest revision stands.
    if record["revision"] <= revisions.get(record["id"], 0):
        continue
    revisions[record["id"]] = record["revision"]
    if message.topic() == f"{prefix}.scores":
        value = "retracted" if record["value"] is None else record["value"]
        print(f"{record['agent']} score: {record['metric']} {value}", flush=True)
    else:
        figures = f"{record['runs']} runs, mean rating {record['mean_rating']}"
        print(f"{record['agent']} {record['variant']} {record['window']}: {figures}", flush=True)
