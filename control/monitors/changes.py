"""What changed about an agent in production, in words, for its trends and its alerts."""

from datetime import datetime
from typing import NamedTuple

from ...policy.environments import counts_in
from ...policy.snapshot import Snapshot
from ...schemas.metrics import BY_RUBRIC
from ...sinks.database import Connection
from ...sinks.monitors.changes import read_changes

_WORDS = {
    "set_default": "the prompt became {}",
    "unset_default": "the prompt {} ceased to be the default",
    "promote_default": "{} was promoted to production",
    "set_judging": "its judging entry was changed",
    "save_rubric": "its rubric was changed",
    "start_experiment": "{} was started",
    "ship": "{} was shipped",
    "roll_back": "{} was rolled back",
    "disable_variant": "{} was disabled",
    "end_experiment": "{} was ended",
    "model": "the model {} was first seen",
    "prompt_version": "the prompt version {} was first seen",
}
_UNNAMED = {"promote_default": "a default", "model": "of one user", "prompt_version": "of one user"}


class Change(NamedTuple):
    time: datetime
    words: str


async def changes_of(
    db: Connection, snapshot: Snapshot, agent: str, since: datetime, *, to_keep: bool = False
) -> list[Change]:
    """Newest first. Words that are `to_keep` leave out a name that an erasure could take."""
    experiments = [
        id
        for id, each in snapshot.experiments.items()
        if agent in each.agents and counts_in(each.served_in, None)
    ]
    rubrics = [snapshot.rubric_of(agent, evaluator).id for evaluator in BY_RUBRIC]
    found = await read_changes(db, agent, rubrics, experiments, since, to_keep)
    return [Change(each["time"], _in_words(each["action"], each["name"])) for each in found]


def _in_words(action: str, name: str | None) -> str:
    return _WORDS[action].format(name or _UNNAMED.get(action, "an experiment with other agents"))
