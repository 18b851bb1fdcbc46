"""The product's decision rule, as the simulations ask it look after look."""

from dataclasses import replace

from splitjudge.stats.decision import Circumstances, decide, standing_claims
from splitjudge.stats.evidence import weigh


class Rule:
    """For one challenger, with what earlier looks have shown.

    A horizon at the end of a run spends the most alpha, so it is the hardest case for errors.
    """

    def __init__(self, design, horizon=None):
        self.design = replace(design, horizon=horizon)

    def look(self, *weighed, now=None):
        """`weighed` is the control, the challenger, and perhaps more of what `weigh` takes."""
        design, now = self.design, now or Circumstances()
        evidence = weigh(design, *weighed)
        decision = decide(design, evidence, now).decision
        standing = standing_claims(design, evidence, now)
        self.design = replace(design, standing=standing, is_announced=decision != "wait")
        return decision
