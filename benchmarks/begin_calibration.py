"""Runs `calibrate` with the labels of the BEGIN benchmark as audits, and checks it against scipy.

python -m benchmarks.begin_calibration PATH/begin_dev_wow.tsv

The pinned judge is `context_overlap`. The other is a scripted model that scores at random.
"""

import argparse
import asyncio
import csv
import json
import random
import tempfile
from pathlib import Path

import yaml
from scipy import stats

from splitjudge.cli import calibrate
from splitjudge.control.admin.installation import install_tables
from splitjudge.local.postgres import Postgres
from splitjudge.schemas.settings import Settings
from splitjudge.sinks.database import open_database
from tests.judges.rig import Rig, run, turn
from tests.model_server import ModelServer, valid

CONFIG = Path(__file__).parents[1] / "examples" / "begin.yaml"
PAIRS = {
    "context_overlap": "SELECT value, judge_score FROM audits",
    "rubric": "SELECT value, ((scores->'rubric')::float8 - 1) / 4 AS score"
    " FROM audits JOIN candidate_scores ON audit_id = audits.id",
}


def by_scipy(human, judge):
    errors = [score - label for label, score in zip(human, judge, strict=True)]
    near = stats.binomtest(sum(abs(each) <= 0.25 for each in errors), len(errors))
    follows = stats.pearsonr(human, judge)
    return {
        "agreement": (near.statistic, *near.proportion_ci(method="wilson")),
        "correlation": (follows.statistic, *follows.confidence_interval()),
        "bias": (stats.tmean(errors), *stats.ttest_1samp(errors, 0).confidence_interval()),
    }


async def audit(rig, rows):
    await rig.apply(**yaml.safe_load(CONFIG.read_text()))
    turns = [
        turn(
            f"begin-{number}",
            agent="begin",
            experiment="begin",
            variant=row["model_name"],
            input=row["message"],
            output=row["response"],
            contexts=[row["knowledge"]],
            # It tells the reviewer which row this is, since some rows have the same text.
            tool_calls=[{"name": str(number)}],
        )
        for number, row in enumerate(rows)
    ]
    await rig.enrol(turns)
    await rig.judge_all()
    labels = [row["begin_label"].strip() == "Fully attributable" for row in rows]
    await rig.audit(lambda task: float(labels[int(dict(task.tool_calls[0])["name"])]), "begin")


async def measure(rig):
    variables = {"SPLITJUDGE_DATABASE_URL": rig.settings.database_url}
    async with rig.judging():
        await rig.until("SELECT count(*) > 0 FROM processes WHERE models IS NOT NULL")
        done = await run(calibrate, variables, "begin", "--model", "random", "--yes", "--json")
    found = json.loads(done.stdout)
    print(f"{found['audits']} audits")
    print("| judge | concordance | agreement | correlation | bias | furthest from scipy |")
    for each in found["candidates"]:
        expected = by_scipy(*zip(*await rig.rows(PAIRS[each["evaluator"]]), strict=True))
        given = {name: (each[name]["value"], *each[name]["interval"]) for name in expected}
        gap = max(abs(a - b) for n in given for a, b in zip(given[n], expected[n], strict=True))
        cells = " | ".join("{:.3f} [{:.3f}, {:.3f}]".format(*figure) for figure in given.values())
        print(
            f"| {each['model'] or each['evaluator']} | {each['concordance']:.3f}"
            f" | {cells} | {gap:.0e} |"
        )


def at_random(request):
    return valid(request, random.Random(request.text).randint(1, 5))


async def main(path, directory):
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    postgres = Postgres(directory / "postgres")
    postgres.start()
    try:
        with ModelServer(at_random) as server:
            settings = Settings(**server.settings(), database_url=postgres.url)
            async with open_database(settings) as database:
                rig = Rig(database, settings)
                await rig.call(install_tables)
                await audit(rig, rows)
                await measure(rig)
    finally:
        postgres.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    with tempfile.TemporaryDirectory() as directory:
        asyncio.run(main(parser.parse_args().path, Path(directory)))
