"""What a released commit's own roles stored, kept in stored/<commit>/ and never edited."""

import json
import re
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from tests.stack import eventually

STORED = Path(__file__).with_name("stored")
COMMITS = ("cc0b241", "1e76279")
# Those that a worker reads.
_TOPICS = ("turns", "feedback", "assignments", "sticky-changelog")


def settle(stack):
    """As `stack.drain`, on any release's tables, and until the judges are done too."""
    queued = """
        SELECT FROM outbox UNION ALL SELECT FROM rechecks
        UNION ALL SELECT FROM judgments WHERE status = 'pending'
    """
    eventually(lambda: stack.has_stored(stack.end_offsets()) and not stack.sql(queued))


def save(stack, commit, paths, callers):
    """The database, the topics, the answer to each GET, and what each caller is served."""
    for name in ("worker", "judge"):
        stack.roles[name].stop()
    folder = STORED / commit
    answers = {path: stack.api.get(path).raise_for_status().json() for path in paths}
    (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")
    url = stack.variables["SPLITJUDGE_DATABASE_URL"]
    options = "--no-owner", "--no-privileges", "--inserts", "--rows-per-insert=1000"
    text = subprocess.check_output(["pg_dump", *options, url], text=True)
    # Without psql's own commands, any client can load it.
    (folder / "database.sql").write_text(re.sub(r"(?m)^\\(un)?restrict .*\n", "", text))
    _write_lines(folder / "topics.jsonl", (each for t in _TOPICS for each in _read(stack, t)))
    # Last, so that the new users among them are still new in the database.
    served = ([each, stack.post("/assignments/resolve", each)] for each in callers)
    _write_lines(folder / "served.jsonl", served)


def load_database(stack, commit):
    with psycopg.connect(stack.variables["SPLITJUDGE_DATABASE_URL"]) as db:
        db.execute((STORED / commit / "database.sql").read_bytes())


def load_topics(stack, commit):
    """They are other logs than the database knows, so a worker reads all of them again."""
    for each in read_lines(commit, "topics.jsonl"):
        stack.produce(each.pop("topic"), (value := each.pop("value")) and value.encode(), **each)


def read_answers(commit):
    return json.loads((STORED / commit / "answers.json").read_text())


def read_lines(commit, name):
    return [json.loads(line) for line in (STORED / commit / name).read_text().splitlines()]


def _write_lines(file, values):
    file.write_text("".join(json.dumps(each) + "\n" for each in values))


def _read(stack, topic):
    options = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True}
    with closing(Consumer(stack.kafka | options)) as consumer:
        for partition in range(stack.settings.partitions):
            consumer.assign([TopicPartition(stack.topic(topic), partition, OFFSET_BEGINNING)])
            while not (record := consumer.poll()).error():
                yield {
                    "topic": topic,
                    "partition": partition,
                    "timestamp": record.timestamp()[1],
                    "headers": {name: value.decode() for name, value in record.headers() or ()},
                    "key": record.key() and record.key().decode(),
                    "value": record.value() and record.value().decode(),
                }
