"""A run's conversation: one agent's turns in one user's thread, under any of their ids.

A conversation is judged under its last turn. A turn with no thread is a conversation of one.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from ...policy.history import MOST_TURNS, Said, messages_of, shown_conversation, without_prompts
from ...policy.sample import priority_of
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.config.policies import JudgingPolicy
from ...schemas.results.judgments import Sample
from ..database import Connection, Row, as_json, rows
from .context import read_samples

# The turns of any agent in the conversation of `run`.
_TURNS = """
    SELECT * FROM runs WHERE thread_id = run.thread_id AND user_id = ANY(run.ids)
        AND kind IN ('chat', 'kb')
    UNION ALL
    SELECT * FROM runs WHERE run_id = run.run_id
        AND (thread_id IS NULL OR kind NOT IN ('chat', 'kb'))
"""
_RUNS = """
    SELECT run_id, agent, user_id, time,
        CASE WHEN kind IN ('chat', 'kb') THEN thread_id END AS thread_id
    FROM runs WHERE run_id = ANY(%(runs)s)
"""
_CONVERSATIONS = f"""
    WITH run AS MATERIALIZED (
        SELECT agent, thread_id, ids_of(user_id) AS ids, min(run_id) AS run_id,
            array_agg(run_id) AS asked
        FROM ({_RUNS}) given
        GROUP BY agent, user_id, thread_id, CASE WHEN thread_id IS NULL THEN run_id END
    )
    SELECT asked, agent, thread_id, whole.* FROM run, LATERAL (
        SELECT array_agg(run_id ORDER BY time, run_id) FILTER (WHERE is_own) AS run_ids,
            (array_agg(user_id ORDER BY time, run_id))[1] AS first_user,
            min(time) FILTER (WHERE is_own) AS began,
            least(max(time + least(coalesce(latency_ms, 0), 864e5) * interval '1 ms'), now())
                AS ended,
            max(coalesce(
                (SELECT stored_at FROM commits WHERE written_at = turns.written_at), written_at
            )) AS stored_at,
            bool_or(is_own AND coalesce(tags, '{{}}') @> coalesce(%(tags)s::jsonb -> agent, '{{}}'))
                AS is_tagged
        FROM (SELECT *, agent = run.agent AS is_own FROM ({_TURNS}) turns) turns
    ) whole
"""
# Other agents' turns after the run belong to it, up to its own agent's next.
_SAID = f"""
    WITH run AS MATERIALIZED (SELECT *, ids_of(user_id) AS ids FROM ({_RUNS}) given)
    SELECT chosen.*, input, output, error, status, tool_calls,
        CASE WHEN place = 1 THEN history END AS history,
        coalesce(parent_message_id, message_id, id) AS exchange
    FROM run, LATERAL (
        SELECT run_id AS id, row_number() OVER (ORDER BY time, run_id) AS place,
            count(*) OVER () AS turns
        FROM (
            SELECT run_id, time, agent, count(*) FILTER (
                WHERE agent = run.agent AND (time, run_id) > (run.time, run.run_id)
            ) OVER (ORDER BY time, run_id) AS later
            FROM ({_TURNS}) turns
        ) turns WHERE later = 0 AND is_among(agent, %(agents)s)
    ) chosen, LATERAL (
        SELECT input, output, error, status, tool_calls, history, parent_message_id, message_id
        FROM runs JOIN run_texts USING (run_id) WHERE run_id = chosen.id OFFSET 0
    ) said
    WHERE place <= %(ends)s OR place > turns - %(ends)s
    ORDER BY place
"""


class Conversation(NamedTuple):
    agent: str
    thread_id: str | None
    # Its agent's turns, oldest first.
    run_ids: list[str]
    first_user: str
    began: datetime
    # When the last turn of any agent ended, and when the latest to come was stored.
    ended: datetime
    stored_at: datetime
    # One of its turns has the tags that its agent's judging entry asks for.
    is_tagged: bool

    @property
    def last_run(self) -> str:
        return self.run_ids[-1]

    @property
    def priority(self) -> float:
        """It depends on neither its length nor its pace, and stays as it goes on."""
        if self.thread_id is None:
            return priority_of(self.last_run)
        return priority_of(f"thread:{self.first_user}:{self.thread_id}")

    def is_quiet(self, policy: JudgingPolicy, now: datetime) -> bool:
        return self.thread_id is None or self.ended <= now - policy.idle


async def conversations_of(
    db: Connection, run_ids: Iterable[str], policies: Mapping[str, JudgingPolicy] | None = None
) -> dict[str, Conversation]:
    """By the id of each of these runs that is stored."""
    tags = {agent: each.tags for agent, each in (policies or {}).items()}
    found = await rows(db, _CONVERSATIONS, {"runs": list(run_ids), "tags": as_json(tags)})
    whole = [(each.pop("asked"), Conversation(**each)) for each in found]
    return {run_id: conversation for asked, conversation in whole for run_id in asked}


async def read_subjects(
    db: Connection, run_ids: Collection[str], of_conversations: bool, agents: Agents = EVERY_AGENT
) -> dict[str, Sample]:
    """As an evaluator of that kind is given them."""
    return await (read_conversations if of_conversations else read_samples)(db, run_ids, agents)


async def read_conversations(
    db: Connection, run_ids: Collection[str], agents: Agents = EVERY_AGENT
) -> dict[str, Sample]:
    """Each run's sample, with the conversation that it ends."""
    samples = await read_samples(db, run_ids, agents)
    # One at a time, so that only one is ever held uncut.
    for run_id, sample in samples.items():
        given = {"runs": [run_id], "agents": agents.listed, "ends": MOST_TURNS // 2}
        turns = await rows(db, _SAID, given)
        middle = MOST_TURNS // 2 if turns and turns[0]["turns"] > MOST_TURNS else len(turns)
        opening = without_prompts(turns[0]["history"]) if turns else []
        said, is_cut = shown_conversation([*opening, *_said(turns[:middle])], _said(turns[middle:]))
        samples[run_id] = replace(sample, conversation=said, conversation_cut=is_cut)
    return samples


def _said(turns: list[Row]) -> Said:
    """Of several agents' parts in one answer, only the last was said to the user."""
    said: Said = []
    for _, group in groupby(turns, itemgetter("exchange")):
        parts = list(group)
        last, calls = parts[-1], [call for each in parts for call in each["tool_calls"] or ()]
        error = last["error"] or ("It failed." if last["status"] == "error" else None)
        said += messages_of(last["input"], calls, last["output"], error)
    return said
