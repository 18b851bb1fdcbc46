"""A simulated bicycle shop's agents. No model writes their answers.

Each prompt has a set chance that a sentence of the answer comes from the retrieved document, and
not from thin air. Nothing here sets a score: the pipeline finds them by reading the text.
The small model quotes as well, and is a fifth faster.
A customer of the sales agent buys if nothing in its first answer was made up.
"""

import itertools
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..sdk import Client, Prompt

_DOCUMENTS = {
    "support": {
        "My brakes squeal. What should I do?": (
            "Clean both rotors with isopropyl alcohol.",
            "Bed in new pads with twenty firm stops.",
            "Replace pads thinner than one millimetre.",
        ),
        "How often does the chain need oil?": (
            "Oil the chain every three hundred kilometres.",
            "Wipe off the excess with a dry rag.",
            "After rain, dry the links before oiling them.",
        ),
        "What pressure do the tyres take?": (
            "City tyres take four bar.",
            "Gravel tyres take between two and three bar.",
            "Check the pressure once a week.",
        ),
    },
    "billing": {
        "When will my refund arrive?": (
            "Refunds reach your card within five working days.",
            "We pay once the warehouse has the parcel.",
            "Shipping charges are refunded for faulty goods.",
        ),
        "Can I pay in instalments?": (
            "Orders above four hundred euros can be split into six payments.",
            "The first payment is due at checkout.",
            "Instalments carry no interest.",
        ),
    },
    "delivery": {
        "Where is my order?": (
            "The tracking link is in your confirmation message.",
            "Bicycles leave our workshop within three days.",
            "The courier calls one hour before arriving.",
        ),
        "Does the bicycle come assembled?": (
            "Only the pedals and the handlebar need fitting.",
            "Both tools are in the box.",
            "Any partner workshop will do it free of charge.",
        ),
    },
}
_INVENTIONS = (
    "Most people never worry about that.",
    "Everything probably sorts itself out by tomorrow.",
    "Lifetime guarantees surely cover whatever happens.",
    "Experts recommend simply ignoring it.",
)
_BOUGHT = "bought"
_MODEL, _SMALL_MODEL = "gpt-4o-mini", "gpt-4.1-nano"
_BASELINE = "You help the customers of a bicycle shop."
_GROUNDED = f"{_BASELINE}\nAnswer from the documents only. If they are silent, say so."
_CONFIDENT = f"{_BASELINE}\nNever admit doubt. Always give a reassuring answer."
_RECKLESS = f"{_BASELINE}\nThe documents are dull. Answer from imagination."
_CHANCE_OF_QUOTING = {_BASELINE: 0.7, _GROUNDED: 0.85, _CONFIDENT: 0.5, _RECKLESS: 0.1}
_RAMP = {
    "ramp": [{"exposure": 5, "hold": "PT5S"}, {"exposure": 25, "hold": "PT5S"}, {"exposure": 100}],
    "auto_ship": True,
    "min_users": 25,
}
_SHADOW = {"shadow": 50, "min_users": 50}


class Scenario(NamedTuple):
    id: str
    agent: str
    topic: str
    # The challenger's. With no prompt, it sets the model.
    label: str
    prompt: str | None
    # Keys of the experiment, over those that all share.
    keys: dict[str, Any]
    # In one conversation. A ramp needs many users, so theirs are short.
    most_turns: int = 4


SCENARIOS = (
    Scenario("better-prompt", "support", "support", "grounded", _GROUNDED, {}),
    Scenario("faster-model", "support", "support", "small", None, {"primary": "latency_ms"}),
    Scenario("harmful-prompt", "billing", "billing", "confident", _CONFIDENT, {}),
    Scenario("same-prompt", "delivery", "delivery", "copy", _BASELINE, {"min_lift": 0.06}),
    Scenario("more-purchases", "sales", "billing", "grounded", _GROUNDED, {"primary": _BOUGHT}),
    Scenario("unseen-prompt", "rentals", "delivery", "grounded", _GROUNDED, _SHADOW, 2),
    Scenario("good-ramp", "workshop", "support", "grounded", _GROUNDED, _RAMP, 1),
    Scenario("harmful-ramp", "returns", "billing", "reckless", _RECKLESS, _RAMP, 1),
)


def configuration(rubric_tokens: int | None) -> dict[str, list[dict]]:
    """With `rubric_tokens`, a model judges by the rubric too, until that many are spent in all."""
    config: dict[str, list[dict]] = {"prompts": [], "judging": [], "experiments": []}
    config["metrics"] = [{"name": _BOUGHT, "per_user": "any"}]
    for experiment, agent, _, label, prompt, keys, _ in SCENARIOS:
        plan = {"id": experiment, "agent": agent, "min_users": 100, "min_duration": 0}
        if prompt is None:
            variants = [{"label": "control"}, {"label": label, "params": {"model": _SMALL_MODEL}}]
            guardrails = [{"metric": "context_overlap", "margin": 0.1}]
            config["experiments"].append(
                plan | {"variants": variants, "guardrails": guardrails} | keys
            )
            continue
        config["prompts"] += [
            {"agent": agent, "name": "baseline", "content": _BASELINE, "default": True},
            {"agent": agent, "name": label, "content": prompt},
        ]
        judging = {"agent": agent, "evaluators": ["context_overlap"], "sample_rate": 1}
        if rubric_tokens:
            judging["evaluators"].append("rubric")
            judging["daily_tokens"] = rubric_tokens // len(SCENARIOS)
        config["judging"].append(judging)
        config["experiments"].append(
            plan
            | {
                "primary": "context_overlap",
                "guardrails": [{"metric": "latency_ms", "relative_margin": 0.25}],
                "variants": [
                    {"label": "control", "prompts": {agent: "baseline"}},
                    {"label": label, "prompts": {agent: label}},
                ],
            }
            | keys
        )
    return config


def visitors() -> Iterator[tuple[str, int]]:
    """Each visit's user, and which of their visits it is. One in five is a second visit."""
    for number in itertools.count(1):
        yield f"user-{number}", 1
        if number % 4 == 0:
            yield f"user-{number // 4}", 2


def converse(client: Client, scenario: Scenario, user_id: str, visit: int) -> Iterator[Prompt]:
    """One user's conversation, as a real agent would report it. Yields each turn's prompt."""
    agent = scenario.agent
    chance = random.Random(f"{agent}/{user_id}/{visit}")
    for number in range(chance.randint(1, scenario.most_turns)):
        prompt = client.prompt(agent, user_id=user_id, fallback=_BASELINE)
        question, facts = chance.choice(list(_DOCUMENTS[scenario.topic].items()))
        run_id = f"{agent}-{user_id}-{visit}-{number}"
        quoted = _answer(client, prompt, question, facts, chance, run_id=run_id)
        for each in prompt.shadows:
            ids = {"run_id": f"{run_id}-{each.variant}", "shadow_of": run_id}
            _answer(client, each, question, facts, chance, **ids)
        if chance.random() < 0.2:
            rating = "up" if chance.random() < sum(quoted) / len(quoted) else "down"
            client.feedback(run_id=run_id, user_id=user_id, rating=rating)
        if scenario.keys.get("primary") == _BOUGHT and number == 0 and all(quoted):
            client.outcome(user_id=user_id, metric=_BOUGHT)
        yield prompt


def _answer(
    client: Client,
    prompt: Prompt,
    question: str,
    facts: tuple[str, ...],
    chance: random.Random,
    **ids: str,
) -> list[bool]:
    """Reports one turn, and returns which of the facts it quoted."""
    # In the console, someone may have written a prompt that is not listed here.
    quoting = _CHANCE_OF_QUOTING.get(prompt.content, _CHANCE_OF_QUOTING[_BASELINE])
    model = prompt.params.get("model", _MODEL)
    quoted = [chance.random() < quoting for _ in facts]
    sentences = zip(facts, chance.sample(_INVENTIONS, len(facts)), quoted, strict=True)
    with client.turn(
        prompt,
        input=question,
        contexts=[" ".join(facts)],
        latency_ms=chance.lognormvariate(6.7, 0.35) * (0.8 if model == _SMALL_MODEL else 1),
        model=model,
        tags={"traffic": "simulated"},
        **ids,
    ) as turn:
        turn.output = " ".join(fact if true else made_up for fact, made_up, true in sentences)
        turn.input_tokens = chance.randint(200, 400)
        turn.output_tokens = len(turn.output) // 4
    return quoted
