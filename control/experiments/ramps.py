"""Whether a ramp may leave its step, or ship. Nothing here reads or writes."""

from datetime import UTC, datetime

from ...schemas.config.experiments import Experiment
from ...schemas.results.rollouts import Rollout, Wait
from ...schemas.results.verdicts import Results

_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def rollout_of(experiment: Experiment, results: Results) -> Rollout | None:
    """None for an experiment that was always open to everyone, and that only people end."""
    exposure, is_running = experiment.exposure, experiment.status == "running"
    was_limited = any(each.exposure < 100 for each in experiment.exposures)
    if not (experiment.ramp or experiment.auto_ship or was_limited):
        return None
    reached = [step for step in experiment.ramp if step.exposure <= exposure]
    ahead = experiment.ramp[len(reached) :]
    action = "widen" if ahead else "ship" if experiment.auto_ship else None
    rollout = Rollout(
        exposure=exposure,
        step=len(reached) or None,
        hold_ends_at=None,
        next=action if is_running else None,
        next_exposure=ahead[0].exposure if ahead and is_running else None,
        waiting_for=[],
        reason="",
    )
    if rollout.next and reached and not experiment.ramp_held:
        began = _step_began(experiment)
        rollout.hold_ends_at = began + min(reached[-1].hold, _END_OF_TIME - began)
    waits = _waits(experiment, results, rollout) if rollout.next else {}
    rollout.waiting_for = list(waits)
    rollout.reason = _reason(experiment, rollout, list(waits.values()))
    return rollout


def _step_began(experiment: Experiment) -> datetime:
    began = experiment.exposures[-1].started_at
    return max(began, experiment.plan.starts_at or began)


def _waits(experiment: Experiment, results: Results, rollout: Rollout) -> dict[Wait, str]:
    enabled = [each for each in results.variants if not each.disabled]
    if len(enabled) < 2:
        return {Wait.CHALLENGER: "a new variant, since every challenger is disabled"}
    if experiment.ramp_held:
        return {Wait.RESUME: f"a person to resume, since {experiment.exposures[-1].actor} set it"}
    waits = {}
    if rollout.hold_ends_at and rollout.hold_ends_at > results.analysed_at:
        ends = rollout.hold_ends_at.astimezone(UTC)
        waits[Wait.HOLD] = f"the hold to end, at {ends:%Y-%m-%d %H:%M} UTC"
    if rollout.next == "ship":
        if results.verdict.decision != "ship" or results.verdict.evidence == "judge":
            waits[Wait.VERDICT] = 'the verdict "ship"'
        for each in experiment.variants:
            if each.label == results.verdict.variant and (later := experiment.replaced_by(each)):
                waits[Wait.REPLACE] = f"a person, since {each.label} would replace {later}"
        return waits
    least, primary = experiment.plan.min_users, results.primary
    users = {v.label: v.metrics[primary].users if primary in v.metrics else 0 for v in enabled}
    if short := [f"{label} has {count:,}" for label, count in users.items() if count < least]:
        waits[Wait.MIN_USERS] = (
            f"{least:,} users with a value of {primary} in each variant ({', '.join(short)})"
        )
    if stopped := [each for each in enabled if each.decision in ("roll_back", "invalid")]:
        decisions = ", ".join(f"{each.label} is {each.decision}" for each in stopped)
        waits[Wait.DECISION] = f"a person to act on the decision ({decisions})"
    if results.health.problems:
        waits[Wait.HEALTH] = f"healthy data ({'; '.join(results.health.problems)})"
    return waits


def _reason(experiment: Experiment, rollout: Rollout, waits: list[str]) -> str:
    if experiment.shipped:
        return f"{experiment.shipped} was shipped to everyone."
    if experiment.status != "running":
        return f"The experiment ended at an exposure of {rollout.exposure:g}%."
    step = f", step {rollout.step} of {len(experiment.ramp)}" if rollout.step else ""
    standing = f"The exposure is {rollout.exposure:g}%{step}."
    if rollout.next is None:
        return standing
    move = "Shipping" if rollout.next == "ship" else f"The step to {rollout.next_exposure:g}%"
    if not waits:
        return f"{standing} {move} is due."
    return f"{standing} {move} waits for {', and for '.join(waits)}."
