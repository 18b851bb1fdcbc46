"""A first draw, beside an erasure."""

import asyncio

from splitjudge.control.experiments.assignments import serve
from splitjudge.control.experiments.launch import launch
from splitjudge.control.experiments.serving import ServingCache
from splitjudge.schemas.config.experiments import ExperimentSpec
from splitjudge.schemas.config.questions import Question
from splitjudge.sinks.database import value
from splitjudge.sinks.events.erasure import hold_up_ingestion, remember_erased

_WAITING = """
    SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database
    WHERE datname = current_database() AND locktype = 'advisory' AND NOT granted
"""


async def test_only_a_new_user_waits_for_an_erasure_and_is_not_stored_if_it_is_theirs(database):
    variants = [{"label": "a"}, {"label": "b"}]
    async with database.transaction() as db:
        spec = ExperimentSpec(id="e", agent="bot", primary="rating", variants=variants)
        await launch(db, "test", spec, None)
        config = await ServingCache().get(db, None)

    def ask(user):
        return serve(database, config, Question(user_id=user, agent="bot"))

    drawn = (await ask("known")).variant
    async with database.transaction() as db:
        await hold_up_ingestion(db)
        await remember_erased(db, [("user", "gone")])
        assert (await ask("known")).variant == drawn
        asking = asyncio.create_task(ask("gone"))
        while not await value(db, _WAITING):
            assert not asking.done()
    assert (await asking).variant is None
    async with database.transaction() as db:
        assert await value(db, "SELECT array_agg(user_id) FROM assignments") == ["known"]
