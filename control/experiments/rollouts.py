"""Changes to how many users may enter an experiment: by a person, or by its ramp."""

from ...schemas.config.experiments import Experiment
from ...schemas.config.rollouts import ExposureChange, Step
from ...schemas.errors import Conflict
from ...schemas.results.verdicts import Results
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import read_clock, write_experiment
from ...sinks.database import Connection
from .changes import begin_running, ship
from .neighbours import tell_neighbours
from .ramps import rollout_of

RAMP_ACTOR = "ramp"
SHIP_ACTOR = "auto_ship"


async def set_exposure(db: Connection, actor: str, id: str, exposure: float) -> Experiment:
    """Whoever has entered stays. A ramp waits until a person resumes it.

    Without a ramp, auto_ship waits likewise if the exposure is lowered, which is a sign of doubt.
    """
    experiment = await begin_running(db, id)
    if exposure != experiment.exposure or (experiment.ramp and not experiment.ramp_held):
        is_doubted = experiment.auto_ship and exposure < experiment.exposure
        experiment.ramp_held = bool(experiment.ramp) or is_doubted
        await _expose(db, actor, experiment, "set_exposure", exposure)
        await _save(db, experiment)
    return experiment


async def resume(db: Connection, actor: str, id: str) -> Experiment:
    """Goes on from today's exposure, or from the first step if that is higher."""
    experiment = await begin_running(db, id)
    if not (experiment.ramp or experiment.auto_ship):
        raise Conflict(f"{id} has neither a ramp nor auto_ship to resume")
    if experiment.ramp_held:
        experiment.ramp_held = False
        least = experiment.ramp[0].exposure if experiment.ramp else 0
        await _expose(db, actor, experiment, "resume_ramp", max(experiment.exposure, least))
        await _save(db, experiment)
    return experiment


async def set_ramp(
    db: Connection, actor: str, id: str, ramp: list[Step], held: bool = False
) -> Experiment:
    """The exposure stays, if it lies between the new ramp's first step and its last.

    An experiment that was open to everyone goes to the first step.
    """
    experiment = await begin_running(db, id)
    before, experiment.ramp = experiment.ramp, ramp
    if before == ramp:
        return experiment
    await log_change(db, actor, "set_ramp", id, before=_told(before), after=_told(ramp))
    if not ramp:
        # Or taking a ramp away would let auto_ship act at one of its early steps.
        experiment.ramp_held = experiment.auto_ship and experiment.exposure < before[-1].exposure
    elif held:
        experiment.ramp_held = True
    elif not (before and experiment.ramp_held):
        experiment.ramp_held = False
        was_open = not before and experiment.exposure == 100
        exposure = 0 if was_open else experiment.exposure
        exposure = min(max(exposure, ramp[0].exposure), ramp[-1].exposure)
        if exposure != experiment.exposure or not before:
            await _expose(db, actor, experiment, "set_exposure", exposure)
    await _save(db, experiment)
    return experiment


async def set_auto_ship(db: Connection, actor: str, id: str, enabled: bool) -> Experiment:
    experiment = await begin_running(db, id)
    if experiment.auto_ship != enabled:
        experiment.auto_ship = enabled
        experiment.check_auto_ship()
        await log_change(db, actor, "set_auto_ship", id, before=not enabled, after=enabled)
        await _save(db, experiment)
    return experiment


async def advance(db: Connection, experiment: Experiment, results: Results) -> Experiment:
    """Takes the step that is due, if any.

    The caller has begun a change, and has seen that the experiment is still as it was analysed.
    So each step is taken once.
    """
    rollout = rollout_of(experiment, results)
    if not (rollout and rollout.is_due):
        return experiment
    if rollout.next_exposure is None:
        assert results.verdict.variant
        return await ship(db, SHIP_ACTOR, experiment.id, results.verdict.variant)
    experiment = experiment.model_copy(deep=True)
    await _expose(db, RAMP_ACTOR, experiment, "ramp_step", rollout.next_exposure)
    await write_experiment(db, experiment)
    return experiment


async def _expose(
    db: Connection, actor: str, experiment: Experiment, action: str, exposure: float
) -> None:
    await log_change(db, actor, action, experiment.id, before=experiment.exposure, after=exposure)
    if exposure != experiment.exposure:
        await tell_neighbours(db, experiment)
    change = ExposureChange(exposure=exposure, started_at=await read_clock(db), actor=actor)
    experiment.exposures.append(change)


async def _save(db: Connection, experiment: Experiment) -> None:
    try:
        experiment.check_rollout()
    except ValueError as error:
        raise Conflict(str(error)) from None
    await write_experiment(db, experiment)


def _told(ramp: list[Step]) -> str | None:
    steps = (f"{each.exposure:g}%" + (f" for {each.hold}" if each.hold else "") for each in ramp)
    return ", then ".join(steps) or None
