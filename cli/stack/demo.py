"""`splitjudge demo`: simulated traffic through a local stack, to its verdicts."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import typer
from rich.console import Console

from ...schemas.results.verdicts import Results
from ...schemas.settings import load_settings
from ..results import draw_results

if TYPE_CHECKING:
    from ...local.stack import Stack

commands = typer.Typer()

_RUBRIC_TOKENS = 60_000


@commands.command()
def demo() -> None:
    """Run eight experiments on simulated traffic, through real Kafka and Postgres."""
    from ...local.incident import await_alert, send_incident
    from ...local.jars import JarsUnavailable, kafka_jars
    from ...local.kafka import InMemoryKafka
    from ...local.stack import local_stack, until_interrupted

    console = Console(highlight=False, markup=False)
    model = load_settings().judge_model
    console.print(
        "The conversations are simulated. Their text is really scored, by context_overlap"
        + (f" and by {model} with the rubric, up to {_RUBRIC_TOKENS:,} tokens." if model else ".")
    )
    with until_interrupted(), TemporaryDirectory(prefix="splitjudge-demo-") as directory:
        in_memory = False
        try:
            kafka_jars()
        except JarsUnavailable as error:
            console.print(f"{error}. {InMemoryKafka.NOTICE}", style="yellow")
            in_memory = True
        with local_stack(Path(directory), in_memory=in_memory, progress=console.print) as stack:
            send_incident(stack)
            _show(console, stack, _RUBRIC_TOKENS if model else None)
            console.rule(style="dim")
            console.print("One more agent is in no experiment, and has no threshold set.")
            console.print(f"Alert: {await_alert(stack).text}", soft_wrap=True)
            if sys.stdin.isatty() and sys.stdout.isatty():
                console.print(f"\nConsole: {stack.sign_in_link}", soft_wrap=True)
                console.print("Ctrl-C stops everything and removes the data.")
                stack.keep_running()


def _show(console: Console, stack: "Stack", rubric_tokens: int | None) -> None:
    from ...local.demo import run_experiments

    console.print(
        "Sending traffic to eight experiments. The first two share one agent and its turns"
    )
    standings, told = [], set()
    with console.status("") as status:
        for standings in run_experiments(stack, rubric_tokens):
            status.update(f"{sum(each.turns for each in standings):,} turns sent")
            for each in standings:
                id = each.scenario.id
                if (news := _news(each.results)) and (id, news) not in told:
                    told.add((id, news))
                    console.print(f"  {id}, after {each.turns:,} turns: {news}")
    for each in standings:
        console.print()
        console.rule(style="dim")
        console.print(draw_results(each.results))
        if each.results.verdict.decision != "roll_back":
            continue
        if each.results.rollout:
            share = len(each.reached) / len(each.users)
            console.print(
                f"{each.scenario.label} reached {share:.1%} of {len(each.users):,} users."
            )
        else:
            console.print(
                f"Since then, {each.spared:,} of its users' turns had the control's prompt."
            )


def _news(results: Results) -> str | None:
    decision, rollout = results.verdict.decision, results.rollout
    if results.status == "shipped":
        return "shipped by itself"
    if rollout and decision != "roll_back":
        return f"{rollout.exposure:g}% of users may enter"
    return None if decision == "wait" else decision
