"""Experiments, rubrics, judging policies and own metrics, and the revision that dates them."""

from datetime import UTC, datetime
from typing import Any, ClassVar
from uuid import UUID

from pydantic import BaseModel

from ...policy.snapshot import Snapshot
from ...schemas.config.experiments import Experiment
from ...schemas.config.policies import JudgingPolicy
from ...schemas.config.rubrics import Rubric, RubricSpec
from ...schemas.metrics import CONVERSATION, Direction, is_built_in
from ..database import Connection, as_arrays, as_json, row, rows, value
from ..traces.prices import read_prices


class _Read:
    """What piles up over the years, and so is not read again at every change."""

    # By the digest of their body.
    ended: ClassVar[dict[str, Experiment]] = {}
    # With the version at which they were read.
    erased: ClassVar[tuple[UUID | None, frozenset[bytes]]] = None, frozenset()


async def read_clock(db: Connection) -> datetime:
    """Changes are dated by Postgres, since a command may run on a machine whose clock is off."""
    return (await value(db, "SELECT clock_timestamp()")).astimezone(UTC)


async def read_transaction_start(db: Connection) -> datetime:
    return await value(db, "SELECT now()")


async def begin_change(db: Connection) -> None:
    """Waits for other changes to commit. Call it before reading what is to be changed."""
    await db.execute("UPDATE revision SET revision = revision + 1")


async def read_revision(db: Connection) -> int:
    return await value(db, "SELECT revision FROM revision")


async def read_snapshot(db: Connection) -> Snapshot:
    # The revision is read first, so a change that lands meanwhile makes the snapshot look old.
    revision = await read_revision(db)
    policies = await rows(db, "SELECT * FROM policies")
    rubrics = await rows(
        db, "SELECT DISTINCT ON (id) id, version, criteria FROM rubrics ORDER BY id, version DESC"
    )
    plugins = await rows(db, "SELECT name FROM own_evaluators WHERE of_conversations")
    return Snapshot(
        revision=revision,
        experiments={each.id: each for each in await list_experiments(db)},
        policies={each["agent"]: JudgingPolicy(**each["body"]) for each in policies},
        rubrics={each["id"]: Rubric.model_validate(each, extra="ignore") for each in rubrics},
        erased_users=await _erased_users(db),
        prices=await read_prices(db),
        conversational=frozenset([CONVERSATION, *(each["name"] for each in plugins)]),
    )


async def _erased_users(db: Connection) -> frozenset[bytes]:
    version = await value(db, "SELECT erased_users FROM revision")
    known_at, users = _Read.erased
    if version != known_at:
        found = await rows(db, "SELECT digest FROM erased WHERE kind = 'user'")
        _Read.erased = version, (users := frozenset(each["digest"] for each in found))
    return users


class SnapshotCache:
    """The configuration, read again only when its revision has changed."""

    def __init__(self) -> None:
        self._snapshot: Snapshot | None = None

    async def get(self, db: Connection, revision: int | None = None) -> Snapshot:
        revision = revision or await read_revision(db)
        if self._snapshot is None or self._snapshot.revision != revision:
            self._snapshot = await read_snapshot(db)
        return self._snapshot


async def list_experiments(db: Connection, *, running: bool = False) -> list[Experiment]:
    """Newest first. Those that have ended are shared between callers, so change none of them."""
    known = _Read.ended
    query = """
        SELECT digest, CASE WHEN digest <> ALL(%s::text[]) THEN body END AS body FROM experiments
        WHERE is_running OR NOT %s
    """
    stored = {
        each["digest"]: Experiment(**each["body"]) if each["body"] else known[each["digest"]]
        for each in await rows(db, query, [*as_arrays(zip([] if running else known), 1), running])
    }
    if not running:
        _Read.ended = {digest: each for digest, each in stored.items() if each.status != "running"}
    experiments = stored.values()
    return sorted(experiments, key=lambda each: each.started_at, reverse=True)


async def read_experiment(db: Connection, id: str) -> Experiment | None:
    found = await row(db, "SELECT * FROM experiments WHERE id = %s", [id])
    return Experiment(**found["body"]) if found else None


async def write_experiment(db: Connection, experiment: Experiment) -> None:
    await db.execute(
        "INSERT INTO experiments VALUES (%s, %s)"
        " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
        [experiment.id, experiment.model_dump_json()],
    )


async def read_rubric(db: Connection, id: str, version: int | None = None) -> Rubric | None:
    """The latest version, unless one is named."""
    found = await row(
        db,
        "SELECT id, version, criteria FROM rubrics"
        " WHERE id = %s AND version = coalesce(%s, version) ORDER BY version DESC LIMIT 1",
        [id, version],
    )
    return Rubric.model_validate(found, extra="ignore") if found else None


async def add_rubric_version(db: Connection, spec: RubricSpec, version: int, author: str) -> Rubric:
    await db.execute(
        "INSERT INTO rubrics (id, version, criteria, author) VALUES (%s, %s, %s, %s)",
        [spec.id, version, as_json(spec.criteria), author],
    )
    return Rubric(id=spec.id, version=version, criteria=spec.criteria)


async def read_policy(db: Connection, agent: str) -> JudgingPolicy | None:
    body = await value(db, "SELECT body FROM policies WHERE agent = %s", [agent])
    return JudgingPolicy(**body) if body else None


async def read_own_metrics(db: Connection) -> dict[str, Direction]:
    """A built-in one is declared only to cap it."""
    found = await rows(db, "SELECT name, better FROM metrics")
    return {each["name"]: each["better"] for each in found if not is_built_in(each["name"])}


async def last_applied(db: Connection, section: str, name: str) -> Any:
    return await value(
        db, "SELECT body FROM applied WHERE (section, name) = (%s, %s)", [section, name]
    )


async def note_applied(db: Connection, section: str, name: str, entry: BaseModel) -> None:
    await db.execute(
        "INSERT INTO applied VALUES (%s, %s, %s)"
        " ON CONFLICT (section, name) DO UPDATE SET body = excluded.body",
        [section, name, entry.model_dump_json(exclude_unset=True)],
    )
