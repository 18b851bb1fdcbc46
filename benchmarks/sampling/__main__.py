"""Judging by user, on seeded traffic that is looked at 100 times.

python -m benchmarks.sampling [--runs 1000] [--only TEXT]
"""

import argparse
from math import inf
from statistics import fmean, median

from .forecasts import forecast
from .runs import LATER_HARM, LIFTS, NO_BETTER, simulate


def row(runs, right):
    """`right` is the decision that the traffic calls for."""
    wrong = fmean(each.decision not in ("wait", right) for each in runs)
    spends = [each.spend for each in runs]
    needed = "| |"
    if right != "wait":
        users = median(each.users if each.decision == right else inf for each in runs)
        needed = f"{users:,.0f} | {median(each.judged for each in runs):,.0f} |"
    return f"{wrong:.1%} | {needed} {fmean(spends):.2f} ({min(spends):.2f} to {max(spends):.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--only", default="", help="the rows whose name has this text")
    options = parser.parse_args()
    print("| traffic | source | wrong actions | median users | median judged | spend / rate |")
    for scenario in (*NO_BETTER, *LIFTS, LATER_HARM):
        if options.only in scenario.name:
            right = "ship" if scenario.lift else "roll_back" if scenario.later_harm else "wait"
            runs = simulate(scenario, options.runs)
            print(f"| {scenario.name} | simulated | {row(runs, right)} |", flush=True)
            if scenario.lift:
                need = forecast(scenario)
                print(f"| | forecast | | {need.users:,} | {need.judged_turns:,.0f} | |", flush=True)


if __name__ == "__main__":
    main()
