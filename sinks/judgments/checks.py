"""A team's checks and plug-ins, and what has been measured under their names."""

from ...schemas.config.evaluators import CheckSpec, EvaluatorPin
from ..database import Connection, as_json, rows, value


async def read_checks(db: Connection) -> dict[str, CheckSpec]:
    """By their metric's name."""
    found = await rows(db, "SELECT * FROM own_evaluators WHERE definition IS NOT NULL ORDER BY 1")
    return {e["name"]: CheckSpec.model_validate(e["definition"], extra="ignore") for e in found}


async def read_check_pins(db: Connection) -> dict[str, EvaluatorPin]:
    return {name: EvaluatorPin.of(each) for name, each in (await read_checks(db)).items()}


async def write_check(db: Connection, check: CheckSpec) -> None:
    await db.execute(
        "INSERT INTO own_evaluators VALUES (%s, %s)"
        " ON CONFLICT (name) DO UPDATE SET definition = excluded.definition",
        [check.metric, as_json(check)],
    )


async def is_reported_by(db: Connection, agent: str, metric: str) -> bool:
    """Whether the agent's own events have given values under this name."""
    query = """
        SELECT EXISTS (
            SELECT FROM bucket_parts
            WHERE width = 0 AND agent = %(agent)s AND metric = %(metric)s
        ) AND NOT EXISTS (
            SELECT FROM own_evaluators WHERE name = %(metric)s AND %(agent)s = ANY(agents)
        )
    """
    return await value(db, query, {"agent": agent, "metric": metric})


async def note_own_evaluator(db: Connection, agent: str, name: str) -> None:
    query = """
        INSERT INTO own_evaluators AS stored (name, agents) VALUES (%s, ARRAY[%s])
        ON CONFLICT (name) DO UPDATE SET agents = stored.agents || excluded.agents
        WHERE NOT stored.agents @> excluded.agents
    """
    await db.execute(query, [name, agent])


async def note_subject(db: Connection, name: str, of_conversations: bool) -> bool:
    """What a plug-in judges. True if that is news."""
    query = (
        "UPDATE own_evaluators SET of_conversations = %(is)s"
        " WHERE name = %(name)s AND of_conversations <> %(is)s"
    )
    return (await db.execute(query, {"name": name, "is": of_conversations})).rowcount > 0


async def versions_used(db: Connection, experiment: str, evaluator: str) -> set[str]:
    """Those of the scores that already count in an experiment."""
    query = """
        SELECT DISTINCT evaluator_version
        FROM exposures JOIN judgments USING (run_id, experiment) JOIN scores USING (run_id)
        WHERE experiment = %s AND evaluator = %s AND score IS NOT NULL AND NOT requested
            AND metric = evaluator COLLATE "C" AND counted AND source = 'judge'
    """
    return {each["evaluator_version"] for each in await rows(db, query, [experiment, evaluator])}
