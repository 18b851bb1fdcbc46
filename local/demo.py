"""Sends the simulated shop's traffic through a stack, until each experiment has a verdict."""

import itertools
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ..schemas.errors import Refusal
from ..schemas.results.verdicts import Results
from ..sdk import Client, Prompt
from .simulation import SCENARIOS, Scenario, configuration, converse, visitors
from .stack import Stack

_VISITS_A_ROUND = 25
# Few of them enter at a ramp's first step.
_FIRST_STEP_VISITS_A_ROUND = 100
_ROUND_SECONDS = 0.5
# Traffic goes on until a rollback shows in it.
_SPARED_TURNS = 50
MOST_SECONDS = 300


@dataclass
class Standing:
    """One experiment's traffic so far, and its latest results."""

    scenario: Scenario
    results: Results
    visits: Iterator[tuple[str, int]] = field(default_factory=visitors)
    turns: int = 0
    users: set[str] = field(default_factory=set)
    # Those who were ever served the challenger.
    reached: set[str] = field(default_factory=set)
    # Their later turns, which had the control's prompt because of a rollback.
    spared: int = 0

    @property
    def is_over(self) -> bool:
        decision, rollout = self.results.verdict.decision, self.results.rollout
        if rollout:
            return decision == "roll_back" or self.results.status == "shipped"
        return self.spared >= _SPARED_TURNS if decision == "roll_back" else decision != "wait"

    def note(self, prompt: Prompt) -> None:
        user, label = prompt.user_id or "", prompt.experiments.get(self.scenario.id)
        self.turns += 1
        self.users.add(user)
        if label == self.scenario.label:
            self.reached.add(user)
        self.spared += user in self.reached and label is None

    def send_a_round(self, client: Client) -> Iterator[Prompt]:
        is_narrow = self.results.rollout and self.results.rollout.step == 1
        count = _FIRST_STEP_VISITS_A_ROUND if is_narrow else _VISITS_A_ROUND
        for user, visit in itertools.islice(self.visits, count):
            yield from converse(client, self.scenario, user, visit)


def run_experiments(stack: Stack, rubric_tokens: int | None) -> Iterator[list[Standing]]:
    """Yields after each round of visits."""
    with (
        stack.open_api() as api,
        Client(stack.url, stack.admin_key, deadline=5) as client,
        ThreadPoolExecutor(len(SCENARIOS)) as pool,
    ):

        def results_of(scenario: Scenario) -> Results:
            return Results(**api.get(f"/experiments/{scenario.id}/results").json())

        def take_a_round(agent: str) -> None:
            """One agent's turns count in all of its experiments."""
            sharing = [each for each in standings if each.scenario.agent == agent]
            for prompt in sharing[0].send_a_round(client):
                for each in sharing:
                    each.note(prompt)
            for each in sharing:
                each.results = results_of(each.scenario)

        api.post("/config", json=configuration(rubric_tokens))
        # The client may have read the configuration before it was there.
        while any(client.prompt(each.agent, None).fallback for each in SCENARIOS):
            time.sleep(0.1)
        deadline = time.monotonic() + MOST_SECONDS
        standings = [Standing(each, results_of(each)) for each in SCENARIOS]
        while going := {each.scenario.agent for each in standings if not each.is_over}:
            began = time.monotonic()
            if began > deadline:
                raise Refusal(f"no verdict after {MOST_SECONDS} s; is this machine overloaded?")
            list(pool.map(take_a_round, going))
            time.sleep(max(began + _ROUND_SECONDS - time.monotonic(), 0))
            yield standings
