"""A change of configuration reads again only what may have changed."""

from splitjudge.control.admin.erasure import erase_user
from splitjudge.control.experiments import changes
from splitjudge.events.masks import digest
from splitjudge.sinks.config.configuration import begin_change, read_snapshot
from tests.control.verdicts.conftest import Trial


async def test_ended_experiments_and_erased_users_are_read_once_and_never_stale(database):
    trial = Trial(database)
    await trial.launch()
    await trial.call(changes.end, "test", "e")
    await trial.launch(id="running")
    await erase_user(database, "test", "ann")
    first = await trial.call(read_snapshot)
    await trial.call(begin_change)
    second = await trial.call(read_snapshot)
    assert second.revision > first.revision
    assert second.experiments["e"] is first.experiments["e"]
    assert second.experiments["running"] is not first.experiments["running"]
    assert second.erased_users is first.erased_users

    await trial.call(changes.pin_judge_model, "e", "late-model")
    await erase_user(database, "test", "bob")
    third = await trial.call(read_snapshot)
    assert third.experiments["e"].judges["bot"].model == "late-model"
    assert third.erased_users == {digest("ann"), digest("bob")}
