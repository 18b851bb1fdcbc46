"""What a reader of the results' figures needs to be told, wherever they are shown."""

from ...schemas.results.verdicts import RestsOn, Results, VariantResult
from ...stats.checks import Check

RESTS_ON: dict[RestsOn, str] = {
    "measured": "No model's scores decide.",
    "audited": "The judge's scores decide, as corrected by people's audits.",
    "judge": "A model's scores decide, and no person's audits correct them.",
}


def table_notes(results: Results, variant: VariantResult) -> list[str]:
    """Why one challenger's figures may seem to disagree, and which were capped."""
    control, notes = results.variants[0], []
    if Check.ROLLED_BACK in variant.checks:
        notes.append(
            "The rollback's figures are those of its moment. The table has all that was stored"
            " before and since."
        )
    elif Check.HARD_LIMIT in variant.checks:
        notes.append("A hard limit goes by the last minutes. The table has the whole experiment.")
    for each in results.comparisons:
        if each.variant != variant.label or not each.difference:
            continue
        gap = variant.metrics[each.metric].mean - control.metrics[each.metric].mean
        if gap * each.difference < 0 and not each.variance_removed:
            notes.append(
                f"The means of {each.metric} and its difference point opposite ways. The weights"
                " changed, and only the difference compares users who entered under the same ones."
            )
    if results.shadow:
        notes += _of_a_shadow(results, variant)
    notes += [
        f"The users' earlier values took {each.variance_removed:.0%} of the variance out of"
        f" {each.metric}, so its difference is not just the gap between the means."
        for each in results.comparisons
        if each.variant == variant.label and each.variance_removed >= 0.01 and not results.shadow
    ]
    for arm in (control, variant):
        notes += [
            f"{metric} was capped for {each.capped:,} of {each.users:,} users in {arm.label}."
            for metric, each in arm.metrics.items()
            if each.capped
        ]
    return notes


def _of_a_shadow(results: Results, variant: VariantResult) -> list[str]:
    usd = variant.shadow_cost_usd
    cost = "at a cost that is not known" if usd is None else f"for ${usd:,.2f}"
    return [
        f"{variant.label} gave {variant.shadow_turns:,} shadow answers, {cost}. They are in none of"
        " the agent's totals.",
        *(
            f"Comparing answers to the same turns took {each.variance_removed:.0%} of the variance"
            f" out of {each.metric}."
            for each in results.comparisons
            if (each.variant, each.metric) == (variant.label, results.primary)
            and each.variance_removed >= 0.01
        ),
    ]
