"""Changes to rubrics. An edit is a new version, so old scores keep their meaning."""

from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.errors import Conflict
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import add_rubric_version, begin_change, read_rubric
from ...sinks.database import Connection


async def save_rubric(
    db: Connection, actor: str, spec: RubricSpec, base_version: int | None = None
) -> Rubric:
    """`base_version` is the one that the editor began from, or 0 if there was none."""
    await begin_change(db)
    latest = await read_rubric(db, spec.id)
    version = latest.version if latest else 0
    if latest and latest.criteria == spec.criteria:
        return latest
    if base_version not in (None, version):
        raise Conflict(f"base_version: v{version} of this rubric was saved while you were editing")
    rubric = await add_rubric_version(db, spec, version + 1, actor)
    wording = {each.key: each.description for each in latest.criteria} if latest else {}
    await log_change(
        db,
        actor,
        "save_rubric",
        spec.id,
        version=rubric.version,
        before=latest and _weights(latest),
        after=_weights(spec),
        reworded_from={
            each.key: wording[each.key]
            for each in spec.criteria
            if wording.get(each.key, each.description) != each.description
        },
    )
    return rubric


def _weights(rubric: RubricSpec) -> dict[str, float]:
    return {each.key: each.weight for each in rubric.criteria}
