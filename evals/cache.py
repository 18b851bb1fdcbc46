"""Finished judgments on disk, a file each, so that none is paid for twice."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from ..judges.evaluators.base import Evaluator, evaluator
from ..judges.evaluators.rubric import RubricGrader
from ..schemas.config.rubrics import RubricSpec
from ..schemas.results.judgments import Judgment, Sample
from ..schemas.settings import Settings

_JUDGMENT = TypeAdapter(Judgment)


class JudgmentCache:
    """Without a folder it keeps nothing. `fault` says why a write failed, if one did."""

    def __init__(
        self, folder: Path | None, settings: Settings, rubrics: Mapping[str, RubricSpec]
    ) -> None:
        self.fault: str | None = None
        self._folder = folder
        self._judge = [
            version("splitjudge"),
            settings.judge_base_url,
            settings.judge_model,
            settings.judge_parameters,
        ]
        ragas = None if evaluator("faithfulness").unavailable(settings) else version("ragas")
        self._ragas = ragas
        self._particulars = {
            name: [rubric, grader.instructions(rubric)]
            for name, rubric in rubrics.items()
            if isinstance(grader := evaluator(name), RubricGrader)
        } | {"answer_relevancy": [ragas, settings.embedding_model]}

    def key(self, chosen: Evaluator, sample: Sample, repeat: int) -> str:
        particulars = self._particulars.get(chosen.name, self._ragas)
        content = to_json([self._judge, chosen.name, chosen.version, particulars, sample, repeat])
        return hashlib.sha256(content).hexdigest()

    def get(self, key: str) -> Judgment | None:
        if self._folder is None:
            return None
        try:
            return _JUDGMENT.validate_json((self._folder / f"{key}.json").read_bytes())
        except (OSError, ValidationError):
            return None

    def put(self, key: str, judgment: Judgment) -> None:
        if self._folder is None or judgment.status not in ("scored", "not_applicable"):
            return
        draft = self._folder / f"{uuid4()}.tmp"
        try:
            if not self._folder.exists():
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            draft.write_bytes(_JUDGMENT.dump_json(replace(judgment, calls=[])))
            os.replace(draft, self._folder / f"{key}.json")
        except OSError as error:
            self.fault = f"judgments could not be cached: {error}"
