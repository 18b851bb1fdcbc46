"""The report of an offline evaluation: the JSON file, the baseline, and what is published."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from ..config.rubrics import RubricSpec
from ..fields import Count, Id, Number, OptionalId, Time

REPORT_FORMAT = 1

Outcome = Literal["passed", "failed", "inconclusive", "could_not_judge"]
# `target`: the cases that it answered are fine, and those that it failed on sank the gate.
Blame = Literal["retrieval", "generation", "both", "target"]
# `skipped`: the dataset gives the metric too little, such as no ground truth.
Unscored = Literal["skipped", "not_applicable", "failed"]
# The gate's sentences that go on to quote a target's error, or what a judge said.
_QUOTING = re.compile(
    r"(only \d+ of \d+ scored|the target failed on [^:]*|the judge is unavailable).*", re.DOTALL
)


class CaseResult(BaseModel):
    """With repeats, the scores are means, and the texts are those of the worst attempt."""

    id: str = Field(
        description="A digest of the question, ground truth, reference contexts, history and"
        " variables."
    )
    question: str = Field(default="", description="Empty where the text was not published.")
    ground_truth: str | None = None
    answer: str | None = None
    contexts: list[str] | None = None
    error: str | None = Field(default=None, description="Why the target gave no answer.")
    scores: dict[str, Number] = {}
    unscored: dict[str, Unscored] = {}
    reasons: dict[str, str] = {}

    def without_text(self) -> "CaseResult":
        return CaseResult(id=self.id, scores=self.scores, unscored=self.unscored)


class MetricSummary(BaseModel):
    mean: Number | None
    scored: Count
    total: Count


class Check(BaseModel):
    """One condition of the gate. Only a comparison with the baseline has the numbers."""

    metric: str | None
    kind: Literal["minimum", "baseline", "coverage"]
    outcome: Outcome
    reason: str
    difference: Number | None = None
    interval: tuple[Number, Number] | None = None
    cases_needed: int | None = None


class Fall(BaseModel):
    """A case far below its baseline or, without one, below the top of the scale."""

    id: str
    question: str
    answer: str | None
    metric: str
    baseline: Number | None
    score: Number | None
    reason: str

    def without_text(self) -> Self:
        return self.model_copy(update={"question": "", "answer": None, "reason": ""})


class Usage(BaseModel):
    """What this run asked of the judge model. Unknown is null."""

    calls: int = 0
    cached: int = 0
    tokens: int | None = 0
    cost_usd: Number | None = 0


class ReportSummary(BaseModel):
    """A report without its cases, as a server keeps it."""

    format: int = REPORT_FORMAT
    time: Time
    agent: Id
    dataset: str | None = None
    target: str | None = None
    commit: OptionalId = None
    branch: OptionalId = None
    columns: dict[str, str] | None = Field(
        default=None, description="The dataset's column that was taken for each thing."
    )
    repeats: int = 1
    judge_model: str | None = None
    embedding_model: str | None = None
    rubric: RubricSpec | None = None
    evaluator_versions: dict[str, str] = {}
    outcome: Outcome
    blame: Blame | None = None
    metrics: Annotated[dict[Id, MetricSummary], Field(max_length=100)]
    checks: Annotated[list[Check], Field(max_length=200)] = []
    falls: Annotated[list[Fall], Field(max_length=100)] = []
    warnings: list[str] = []
    usage: Usage = Usage()

    def without_text(self) -> Self:
        """Its ids, numbers and findings, with nothing that a case, a target or a judge said."""
        changes = {
            "checks": [
                each.model_copy(update={"reason": _QUOTING.sub(r"\1", each.reason)})
                for each in self.checks
            ],
            "falls": [each.without_text() for each in self.falls],
            "warnings": [_QUOTING.sub(r"\1", each) for each in self.warnings],
        }
        if cases := getattr(self, "cases", None):
            changes["cases"] = [each.without_text() for each in cases]
        return self.model_copy(update=changes)


class Report(ReportSummary):
    cases: list[CaseResult]


class PostedReport(ReportSummary):
    cases: Annotated[list[CaseResult], Field(fail_fast=True)] | None = None


class PublishedReport(ReportSummary):
    id: int


class WholeReport(PublishedReport, PostedReport):
    """Its cases are null if it was published without them."""
