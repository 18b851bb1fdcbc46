"""A run as an evaluator is given it, with its thread's earlier runs where it has no history."""

from collections.abc import Collection
from dataclasses import replace

from ...policy.history import MOST_CHARACTERS, MOST_MESSAGES
from ...schemas.agents import EVERY_AGENT, Agents
from ...schemas.results.judgments import Sample
from ..database import Connection, Row, rows

# It reads one message and one character more than are shown, so that a cut can be told.
_SAMPLES = """
    SELECT run_id, input, output, contexts, reference, tool_calls, variables,
        coalesce(history, (
            SELECT jsonb_agg(
                jsonb_build_object('role', role, 'content', right(content, %(characters)s))
                ORDER BY earlier.time, earlier.run_id, role DESC
            )
            FROM (
                -- Of several agents' parts in one answer, only the last was said to the user.
                SELECT DISTINCT ON (exchange) * FROM (
                    SELECT time, run_id,
                        coalesce(parent_message_id, message_id, run_id) AS exchange
                    FROM runs
                    WHERE thread_id = run.thread_id AND user_id = ANY(ids_of(run.user_id))
                        AND time < run.time
                        AND kind IN ('chat', 'kb') AND (message_id = run.message_id) IS NOT TRUE
                        AND (parent_message_id = run.parent_message_id) IS NOT TRUE
                        AND is_among(agent, %(agents)s)
                    ORDER BY time DESC, run_id DESC LIMIT %(messages)s
                ) parts ORDER BY exchange, time DESC, run_id DESC
            ) earlier JOIN run_texts its USING (run_id), LATERAL (
                VALUES ('user', its.input), ('assistant', its.output)
            ) said (role, content)
            WHERE content <> ''
        )) AS history
    FROM runs run JOIN run_texts USING (run_id) WHERE run_id = ANY(%(ids)s)
"""
_SHADOWS = """
    SELECT run_id, shadow_of FROM runs shadow WHERE run_id = ANY(%s) AND EXISTS (
        SELECT FROM runs
        WHERE (run_id, agent) = (shadow.shadow_of, shadow.agent) AND shadow_of IS NULL OFFSET 0
    )
"""


async def read_samples(
    db: Connection, run_ids: Collection[str], agents: Agents = EVERY_AGENT
) -> dict[str, Sample]:
    if not run_ids:
        return {}
    limits = {"characters": MOST_CHARACTERS + 1, "messages": MOST_MESSAGES + 1}
    found = await rows(db, _SAMPLES, {"ids": list(run_ids), "agents": agents.listed, **limits})
    samples = {each.pop("run_id"): _sample(each) for each in found}
    # Both answers of a pair are judged on one history, which ends before the live answer.
    shadows = await rows(db, _SHADOWS, [list(run_ids)])
    live = await read_samples(db, [each["shadow_of"] for each in shadows], agents)
    for id, of in (each.values() for each in shadows):
        if id in samples and of in live:
            samples[id] = replace(samples[id], history=live[of].history)
    return samples


def _sample(run: Row) -> Sample:
    calls = run["tool_calls"] and [
        {key: part for key, part in call.items() if part is not None} for call in run["tool_calls"]
    ]
    return replace(Sample(**run), tool_calls=calls)
