"""What others read and run without our code: the topics, the views, and the examples."""

import os
import subprocess
import sys
from pathlib import Path

import jsonschema

from splitjudge.schemas.json_schemas import json_schema
from tests.stack import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_plain_kafka_clients_produce_turns_and_read_scores_and_aggregates(stack, tmp_path):
    environment = os.environ | stack.variables
    subprocess.run([sys.executable, EXAMPLES / "kafka_producer.py"], env=environment, check=True)
    with (tmp_path / "out").open("w") as out:
        command = [sys.executable, EXAMPLES / "kafka_consumer.py"]
        consumer = subprocess.Popen(command, env=environment, stdout=out)
    try:
        wanted = {"plain score: rating 5.0", "plain None 1h: 1 runs, mean rating 5.0"}
        eventually(lambda: wanted <= set((tmp_path / "out").read_text().splitlines()))
    finally:
        consumer.kill()
        consumer.wait()
    for topic in ("scores", "aggregates"):
        jsonschema.validate(stack.consume(topic)[0][1], json_schema(topic))


def test_the_begin_example_ranks_systems_and_fills_the_views(stack, tmp_path):
    replies = {"t5": "red or not", "ctrl": '"red apples', "doha": "red no no no", "gpt2": "no"}
    lines = [f"{name}\tRed apples.\tWhich?\t{reply}" for name, reply in replies.items()]
    (tmp_path / "b.tsv").write_text("\n".join(["model_name\tknowledge\tmessage\tresponse", *lines]))
    command = [sys.executable, EXAMPLES / "begin_events.py", tmp_path / "b.tsv"]
    (tmp_path / "b.jsonl").write_bytes(subprocess.check_output(command))
    stack.cli("apply", EXAMPLES / "begin.yaml")
    stack.cli("send", tmp_path / "b.jsonl")
    expected = {"t5": 1 / 3, "ctrl": 1, "doha": 1 / 4, "gpt2": 0}

    def means():
        variants = stack.get("/experiments/begin/results")["variants"]
        return {v["label"]: v["metrics"].get("context_overlap", {}).get("mean") for v in variants}

    eventually(lambda: means() == expected)
    for view, column in [("scores", "value"), ("minutes", "mean")]:
        found = stack.sql(
            f"SELECT variant, {column} FROM analytics.{view}"
            " WHERE experiment = 'begin' AND metric = 'context_overlap'"
        )
        assert {each["variant"]: each[column] for each in found} == expected
    for view in ("runs", "judgments", "assignments"):
        found = stack.sql(f"SELECT variant FROM analytics.{view} WHERE experiment = 'begin'")
        assert sorted(each["variant"] for each in found) == sorted(expected)


def test_migrate_is_safe_twice_at_once(environment):
    command = [sys.executable, "-m", "splitjudge.cli", "migrate"]
    both = [
        subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
        for _ in range(2)
    ]
    assert ["up to date" in each.communicate()[0] for each in both] == [True, True]
