"""Each user's values, exactly as the verdict is computed from them."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from ...sinks.analysis.figures import Kind
from ...sinks.analysis.plans import measure_of
from ...sinks.analysis.reduction import begin_snapshot, reduce
from ...sinks.analysis.users import each_unit
from ...sinks.config.configuration import read_own_metrics
from ...sinks.database import Database, Row
from .rounds import refresh, with_sums


@asynccontextmanager
async def user_values(
    database: Database, experiment_id: str
) -> AsyncIterator[tuple[list[str], bool, AsyncIterator[Row]]]:
    """The metrics' names, whether groups are the unit, and each unit by its id.

    A unit is {user_id, group_id, users, variant, epoch, values}.

    `values` has every metric, capped as in the verdict, and None where the user has no value.
    """
    await refresh(database, experiment_id)
    experiment = await with_sums(database, experiment_id)
    async with database.transaction() as db:
        await begin_snapshot(db)
        sums = await reduce(db, experiment, await read_own_metrics(db))
        seen = sorted({metric for each in sums.variants.values() for metric in each.metrics})
        metrics = list(dict.fromkeys([*experiment.plan.deciding_metrics, *seen]))
        series = {metric: Kind.VALUE.of(metric) for metric in metrics}
        zero_filled = {each for each in metrics if measure_of(experiment, each).counts_everyone}

        name, kind = ("paired", Kind.CHANGE) if sums.is_paired else ("earlier", Kind.EARLIER)
        control = sums.variants[experiment.control.label]
        adjusted = {f"{name}.{metric}": kind.of(metric) for metric in control.adjusted}

        def value(metric: str, amounts: dict[str, float]) -> float | None:
            amount, bound = amounts.get(series[metric]), sums.bounds.get(series[metric])
            if amount is None:
                return 0.0 if metric in zero_filled else None
            return amount if bound is None else max(min(amount, bound), -bound)

        def user(member: Row) -> Row:
            names = member.pop("series")
            amounts = dict(zip(names, member.pop("amounts"), strict=True))
            counts = dict(zip(names, member.pop("counts"), strict=True))
            member["users"] = counts.get(Kind.USERS.of(), 1)
            values = {metric: value(metric, amounts) for metric in metrics}
            values |= {column: amounts.get(series) for column, series in adjusted.items()}
            return member | {"epoch": sums.epochs[member["epoch"]], "values": values}

        async with aclosing(each_unit(db, experiment, sums.by_group)) as members:
            yield (
                [*metrics, *adjusted],
                sums.by_group,
                (user(member) async for member in members),
            )
