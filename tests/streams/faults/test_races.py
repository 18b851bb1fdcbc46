"""Transactions that overlap, in the one order that loses a join."""

from datetime import UTC, datetime

import pytest

from splitjudge.schemas.events import FeedbackSubmitted, TurnCompleted
from splitjudge.schemas.runs import run_of
from splitjudge.sinks.database import rows
from splitjudge.sinks.events.feedback import date_rechecks, recheck_feedback, store_feedback
from splitjudge.sinks.events.turns import store_turns
from splitjudge.sinks.totals.fold import Totals


async def sweep(database):
    """The scores after one round of the worker's sweep."""
    async with database.transaction() as db:
        await date_rechecks(db)
        await recheck_feedback(db, Totals())
        return [each["value"] for each in await rows(db, "SELECT value FROM scores")]


@pytest.mark.parametrize("target", [{"run_id": "r"}, {"message_id": "m"}])
async def test_a_rating_stored_beside_its_run_is_joined_by_the_sweep(database, target):
    about = {"user_id": "u", "time": datetime.now(UTC)}
    turn = TurnCompleted(run_id="r", message_id="m", agent="a", **about)
    async with database.transaction() as of_run:
        await store_turns(of_run, [run_of(turn)], Totals())
        async with database.transaction() as db:
            await store_feedback(db, [FeedbackSubmitted(rating=4, **target, **about)], Totals())
        # However long the run takes to commit, the rating is kept for it.
        assert [await sweep(database) for _ in range(3)] == [[], [], []]
    # Any older transaction on the server holds the sweep back.
    for _ in range(5000):
        if scores := await sweep(database):
            break
    assert scores == [4]
