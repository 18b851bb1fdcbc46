"""The list of experiments, and one experiment."""

from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response

from ....control.experiments.changes import get_experiment
from ....control.experiments.launch import launch_warnings
from ....control.experiments.neighbours import shared_agents
from ....control.experiments.ramps import rollout_of
from ....control.verdicts.rounds import current_results, interval_history, stored_results
from ....schemas.metrics import family, is_judged
from ....schemas.records import Window
from ....sinks.analysis.plans import audited_metrics
from ....sinks.config.audit_log import milestones_of
from ....sinks.config.configuration import list_experiments, read_snapshot
from ....sinks.judgments.history import worst_judgments
from ....sinks.monitors.alerts import list_alerts
from ....sinks.notices import notices
from ....sinks.processes import judge_state
from ....sinks.totals.buckets import WINDOW_SECONDS, compare_variants
from ....sinks.totals.overview import timeline
from ...access import WithServices
from ..budgets import spent_budgets
from ..evidence import Evidence
from ..page import page
from ..sizes import FEW, PAGE

router = APIRouter()


@router.get("/")
async def show_experiments(request: Request, services: WithServices, all: bool = False) -> Response:
    async with services.database.transaction() as db:
        experiments = services.agents.own(await list_experiments(db))
        running = [each for each in experiments if each.status == "running"]
        ended = [each for each in experiments if each.status != "running"]
        shown = running + (ended if all else ended[:PAGE])
        listed = [(each, await stored_results(db, each.id)) for each in shown]
        alerts = await list_alerts(db, among=services.agents)
    older, beside = len(experiments) - len(shown), shared_agents(shown)
    return page(request, "experiments", listed=listed, older=older, beside=beside, alerts=alerts)


@router.get("/experiments/{id}")
async def show_experiment(
    request: Request, id: str, services: WithServices, window: Window = "1h"
) -> Response:
    results, now = (
        await current_results(services.database, id, services.end_marks),
        datetime.now(UTC),
    )
    async with services.database.transaction() as db:
        experiment = await get_experiment(db, id)
        evidence, agent = Evidence(experiment, results), experiment.agent
        snapshot = await read_snapshot(db)
        spent = await spent_budgets(db, snapshot)
        judged, own = is_judged(results.primary), family(results.primary)
        is_scored = judged or own in evidence.evaluators
        evaluator = own if is_scored else next(iter(evidence.evaluators), "rubric")
        worst = {
            label: await worst_judgments(db, id, label, evaluator, FEW)
            for label in evidence.numbers
        }
        rolling = await compare_variants(db, agent, window, now, experiment.environments)
        history = await interval_history(db, id)
        buckets = await timeline(db, experiment, results.health.last_turn_at or now)
        has_turns = any(variant.turns for variant in results.variants)
        unread = [] if has_turns else await notices(db, services.agents)
        judge, milestones = await judge_state(db), await milestones_of(db, id)
    return page(
        request,
        "experiment",
        experiment=experiment,
        results=results,
        evidence=evidence,
        judged=judged,
        takes_audits=bool(audited_metrics(experiment)),
        evaluator=evaluator,
        policy=snapshot.policies.get(agent),
        spent=spent,
        judge=judge,
        worst=worst,
        milestones=milestones,
        unread=unread,
        rollout=rollout_of(experiment, results),
        warnings=launch_warnings(experiment),
        window=window,
        since=f"{now - timedelta(seconds=WINDOW_SECONDS[window]):%Y-%m-%dT%H:%MZ}",
        rolling={each.variant: each for each in rolling if each.experiment == id},
        narrowing=evidence.narrowing(history),
        traffic=evidence.traffic(buckets),
    )
