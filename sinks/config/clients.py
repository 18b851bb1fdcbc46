"""The environments whose clients an experiment has left to the defaults."""

from ..database import Connection, rows

# Any ingest key can make up names.
_MOST_ENVIRONMENTS = 20


async def note_client_environment(db: Connection, experiment: str, environment: str) -> None:
    await db.execute(
        """
        INSERT INTO client_environments SELECT %(experiment)s, %(environment)s
        FROM client_environments WHERE experiment = %(experiment)s HAVING count(*) < %(most)s
        ON CONFLICT DO NOTHING
        """,
        {"experiment": experiment, "environment": environment, "most": _MOST_ENVIRONMENTS},
    )


async def read_client_environments(db: Connection, experiment: str) -> list[str]:
    query = "SELECT environment FROM client_environments WHERE experiment = %s ORDER BY 1"
    return [each["environment"] for each in await rows(db, query, [experiment])]
