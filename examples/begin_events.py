"""Turns a file of the BEGIN benchmark into turns, with one variant for each dialogue system.

The data is in github.com/google/BEGIN-dataset (CC BY 4.0).

    splitjudge apply examples/begin.yaml
    python examples/begin_events.py begin_dev_wow.tsv > begin.jsonl
    splitjudge send begin.jsonl
    splitjudge results begin
"""

import csv
import json
import sys

with open(sys.argv[1], encoding="utf-8-sig", newline="") as file:
    for number, row in enumerate(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)):
        turn = {
            "run_id": f"begin-{number}",
            # The file names no speakers, so each reply counts as one user.
            "user_id": f"begin-{number}",
            "agent": "begin",
            "experiment": "begin",
            "variant": row["model_name"],
            "input": row["message"],
            "output": row["response"],
            "contexts": [row["knowledge"]],
        }
        print(json.dumps(turn))
