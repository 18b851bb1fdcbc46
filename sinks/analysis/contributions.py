"""One member's contribution: every figure that they add to an experiment's sums."""

from datetime import timedelta
from enum import StrEnum, auto
from typing import Any, LiteralString

from ...schemas.config.experiments import Experiment
from ...schemas.metrics import TURN_METRICS
from ...stats.caps import BEYOND, EDGES
from ...stats.moments import Moments
from .members import MEMBERS, OUTCOME_COUNTS, measure_of, own_metrics, scope

LONGEST_SEGMENT = 256
# An entry further before the launch says nothing of the traffic's pace.
_LONGEST_LEAD = timedelta(days=90)


class Kind(StrEnum):
    """A series is named `kind:metric`. A member is left out of one that they have nothing for."""

    # What the metric is for this user. Every member has `value:turns`.
    VALUE = auto()
    # The sum of their values, for a deciding metric whose `per_user` is not said.
    TOTAL = auto()
    # They were served another variant too.
    MIXED = auto()
    # The seconds by which they entered before the launch, if that is more than rounding.
    EARLY = auto()
    # The share of their turns that were fallbacks, and whether all were.
    FALLBACKS = auto()
    ONLY_FALLBACKS = auto()
    # By evaluator, the share of their judgments that have no score, and of each such status.
    UNSCORED = auto()
    PENDING = auto()
    NOT_APPLICABLE = auto()
    FAILED = auto()
    SKIPPED = auto()
    NEVER_SCORED = auto()
    # Dollars for judging, with tokens as the count; and whether some had no price.
    SPEND = auto()
    UNPRICED = auto()

    def of(self, metric: str = "") -> str:
        return f"{self}:{metric}"


WITHOUT_SCORE: tuple[LiteralString, ...] = ("pending", "not_applicable", "failed", "skipped")


def mean_of(total: LiteralString, count: LiteralString) -> LiteralString:
    """SQL for total / count. What is too small to be squared is 0: Postgres refuses underflow."""
    return (
        f"(CASE WHEN {count} = 0 THEN NULL WHEN abs({total}) < 1e-100 THEN 0"
        f" ELSE {total}::float8 / {count} END)"
    )


def as_moments(found: list[float]) -> Moments:
    """Reads the aggregate `moments`."""
    n, total, squares = found
    return Moments(int(n), total / n, squares) if n else Moments()


def _listed(*figures: tuple[str, str, str]) -> str:
    """A row for each (series, amount, count). Postgres would compile VALUES anew for each user."""
    series, amounts, counts = (", ".join(column) for column in zip(*figures, strict=True))
    return f"""
        SELECT unnest(ARRAY[{series}]) AS series, unnest(ARRAY[{amounts}]::float8[]) AS amount,
            unnest(ARRAY[{counts}]::bigint[]) AS count
    """


_OF_MEMBER: LiteralString = (
    "experiment = %(experiment)s AND user_id = member.user_id AND agent = %(agent)s"
)
_SCORES = f"""
    SELECT metric, total::float8, count::bigint, nonzero > 0 OR abs(total) > 1e-9 AS any
    FROM user_scores WHERE {_OF_MEMBER} AND variant = member.variant AND count > 0
"""
# Decimals add up alike in any order. OFFSET 0 keeps the planner to the index by user.
_SCORES_AND_OUTCOMES = f"""
    SELECT metric, sum(total) AS total, sum(count)::bigint AS count, bool_or("any") AS any FROM (
        {_SCORES}
        UNION ALL
        SELECT metric, round(sum(value::text::numeric), 200)::float8, count(*), bool_or(value <> 0)
        FROM (
            SELECT * FROM outcomes
            WHERE metric = ANY(%(own)s) AND user_id = member.user_id OFFSET 0
        ) outcomes WHERE {OUTCOME_COUNTS} GROUP BY metric
    ) each GROUP BY metric
"""
_BY_STATUS = ", ".join(
    f"count(*) FILTER (WHERE counted AND status = '{status}') AS {status}"
    for status in WITHOUT_SCORE
)
_JUDGMENTS = f"""
    SELECT evaluator, coalesce(sum(tokens), 0)::bigint AS tokens,
        sum(cost_usd::numeric) FILTER (WHERE tokens > 0)::float8 AS usd,
        bool_or(tokens > 0 AND cost_usd IS NULL) AS unpriced,
        count(*) FILTER (WHERE counted AND status <> 'scored') AS unscored,
        {_BY_STATUS}
    FROM (
        SELECT evaluator, status, tokens, cost_usd,
            variant = member.variant AND NOT of_fallback AND NOT superseded AS counted
        FROM judgments WHERE {_OF_MEMBER} AND NOT requested
    ) own WHERE tokens > 0 OR status <> 'scored' GROUP BY evaluator
"""
_EARLY = """CASE
    WHEN member.first_time < %(launch)s::timestamptz - %(longest_lead)s THEN 0
    WHEN member.first_time < %(launch)s::timestamptz - interval '1 s'
        THEN extract(epoch FROM %(launch)s - member.first_time)::float8
END"""
_OF_TURNS = _listed(
    ("'value:turns'", "coalesce(turns, 0)", "coalesce(turns, 0)"),
    *((f"'value:{each.name}'", mean_of(*each.columns), each.columns[1]) for each in TURN_METRICS),
    ("'fallbacks:'", "nullif(fallbacks, 0)::float8 / (turns + fallbacks)", "fallbacks"),
    ("'only_fallbacks:'", "CASE WHEN turns = 0 AND fallbacks > 0 THEN 1 END", "1"),
    ("'early:'", _EARLY, "1"),
)
_TOTAL = mean_of("total", "1")
_VALUE = f"""CASE
    WHEN metric = ANY(%(any)s) THEN "any"::integer
    WHEN metric = ANY(%(sum)s) THEN {_TOTAL}
    ELSE {mean_of("total", "count")}
END"""
_OF_SCORES = _listed(
    ("'value:' || metric", _VALUE, "count"),
    ("'total:' || metric", f"CASE WHEN metric = ANY(%(unsaid)s) THEN {_TOTAL} END", "count"),
)
_OF_JUDGMENTS = _listed(
    *(
        (f"'{status}:' || evaluator", f"nullif({status}, 0)::float8 / (unscored + scored)", status)
        for status in ("unscored", *WITHOUT_SCORE)
    ),
    ("'never_scored:' || evaluator", "CASE WHEN unscored > 0 AND scored = 0 THEN 1 END", "1"),
    ("'spend:' || evaluator", "CASE WHEN tokens > 0 THEN coalesce(usd, 0) END", "tokens"),
    ("'unpriced:' || evaluator", "CASE WHEN unpriced THEN 1 END", "1"),
)
_FIGURES = f"""
    {_OF_TURNS}
    UNION ALL (
        SELECT 'mixed:', 1, 1 FROM user_turns
        WHERE {_OF_MEMBER} AND variant <> member.variant AND turns > 0 LIMIT 1
    )
    UNION ALL {_OF_SCORES} FROM ({{scores}}) scores
    UNION ALL {_OF_JUDGMENTS} FROM ({_JUDGMENTS}) judged, LATERAL (
        SELECT coalesce(max(count), 0) AS scored FROM user_scores
        WHERE unscored > 0 AND {_OF_MEMBER} AND variant = member.variant AND metric = evaluator
    ) counted
"""
_CONTRIBUTION = f"""
    SELECT member.epoch,
        CASE WHEN member.variant = ANY(%(labels)s) THEN member.variant END AS variant,
        ARRAY[{{segments}}]::text[] COLLATE "C" AS segments, figures.*
    FROM (SELECT * FROM {MEMBERS} members WHERE user_id = chosen.user_id OFFSET 0) member
    LEFT JOIN LATERAL (
        SELECT * FROM user_turns WHERE {_OF_MEMBER} AND variant = member.variant OFFSET 0
    ) served ON true, LATERAL (
        SELECT array_agg(series COLLATE "C") AS series, array_agg(amount) AS amounts,
            array_agg(count) AS counts
        FROM ({_FIGURES}) each WHERE amount IS NOT NULL
    ) figures
    OFFSET 0
"""

# A wild value lands in a bin of its own, and one beyond a declared cap in the last.
_BIN: LiteralString = """
    sign(amount)::integer * CASE
        WHEN abs(amount) > (%(caps)s::float8[])[array_position(%(capped)s::text[], figure.series)]
            THEN %(beyond)s::integer
        ELSE %(edges)s::integer - width_bucket(-abs(amount), %(negated_edges)s::float8[])
    END
"""
# The sums of the contributions in `signed`, each added or taken out by its `sign`.
_SUMS: LiteralString = f"""
    SELECT variant, epoch, segments, name AS series, bin, sum(sign) AS users,
        sum(sign * count) AS count, sum(exact * sign) AS total, sum(exact * exact * sign) AS squares
    FROM (
        SELECT sign, variant, epoch, segments, figure.series AS name, count, {_BIN} AS bin,
            amount::text::numeric AS exact
        FROM (
            SELECT sign, variant, epoch, segments,
                unnest(series) AS series, unnest(amounts) AS amount, unnest(counts) AS count
            FROM signed
        ) figure OFFSET 0
    ) each GROUP BY 1, 2, 3, 4, 5
"""
CELLS: LiteralString = f"""
    SELECT tag::integer - 1 AS tag, segment, variant, epoch, series, bin,
        sum(users)::bigint AS users, sum(count)::bigint AS count,
        trim_scale(sum(total)) AS total, trim_scale(sum(squares)) AS squares
    FROM ({_SUMS}) sums,
        unnest(array_prepend(NULL, segments)) WITH ORDINALITY places (segment, tag)
    WHERE tag = 1 OR series = ANY(%(watched)s)
    GROUP BY 1, 2, 3, 4, 5, 6
"""


def contribution(experiment: Experiment) -> str:
    """A lateral query of the user `chosen.user_id`, with no row unless they are a member."""
    segments = ", ".join(
        f"left(first_tags ->> (%(tags)s::text[])[{number}], {LONGEST_SEGMENT})"
        for number in range(1, len(experiment.plan.segments) + 1)
    )
    scores = _SCORES_AND_OUTCOMES if own_metrics(experiment) else _SCORES
    return _CONTRIBUTION.replace("{scores}", scores).replace("{segments}", segments)


def parameters(experiment: Experiment) -> dict[str, Any]:
    """Of all the queries here."""
    own, deciding = own_metrics(experiment), experiment.plan.deciding_metrics
    per_user = {metric: measure_of(experiment, metric).per_user for metric in own}
    caps = {Kind.VALUE.of(name): each.cap for name, each in experiment.measures.items() if each.cap}
    return scope(experiment) | {
        "launch": experiment.plan.starts_at or experiment.started_at,
        "longest_lead": _LONGEST_LEAD,
        "tags": experiment.plan.segments,
        "own": own,
        "any": [metric for metric in own if per_user[metric] == "any"],
        "sum": [metric for metric in own if per_user[metric] == "sum"],
        "unsaid": [metric for metric in own if not per_user[metric] and metric in deciding],
        "watched": [Kind.VALUE.of(metric) for metric in dict.fromkeys(["turns", *deciding])],
        "capped": list(caps),
        "caps": list(caps.values()),
        "beyond": BEYOND,
        "edges": len(EDGES),
        "negated_edges": [-edge for edge in reversed(EDGES)],
    }
