from importlib.resources import files

from splitjudge.schemas.events import OutcomeRecorded
from splitjudge.sinks.database import open_database, rows
from splitjudge.sinks.events.outcomes import store_outcomes
from tests.stack import settings_of

MIGRATIONS = sorted((files("splitjudge.sinks") / "migrations").iterdir(), key=lambda f: f.name)


async def test_an_outcome_from_before_the_wider_key_stands_and_shares_its_id(new_environment):
    def outcome(metric, value):
        return OutcomeRecorded(outcome_id="o", user_id="u", metric=metric, value=value, time=0)

    with new_environment(kafka=False) as variables:
        async with open_database(settings_of(variables)) as database, database.transaction() as db:
            for file in MIGRATIONS:
                if file.name == "0043_outcome_keys.sql":
                    await db.execute(
                        "INSERT INTO outcomes VALUES (now(), now(), 49, 'o', 'u', 'revenue')"
                    )
                await db.execute(file.read_bytes())
            assert await store_outcomes(db, [outcome("revenue", 5), outcome("bought", 1)]) == 1
            found = await rows(db, "SELECT metric, value FROM outcomes ORDER BY 1")
    assert [tuple(each.values()) for each in found] == [("bought", 1), ("revenue", 49)]
