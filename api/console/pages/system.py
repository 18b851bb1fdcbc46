"""Whether the workers and judges keep up, what was refused, and who changed what."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from ....events.notices import Cause
from ....sinks.config.audit_log import list_changes
from ....sinks.config.configuration import read_snapshot
from ....sinks.config.sessions import list_sessions
from ....sinks.database import Row
from ....sinks.events.dead_letters import count_dead_letters, list_dead_letters
from ....sinks.judgments.history import count_pending
from ....sinks.judgments.spend import spend_today
from ....sinks.kafka.backlog import read_backlog
from ....sinks.notices import notices
from ....sinks.processes import judge_state
from ...access import WithServices
from ..budgets import spent_budgets
from ..page import link, page

router = APIRouter()

_LETTERS = 10
_CHANGES = 20


@router.get("/system")
async def show_system(
    request: Request,
    services: WithServices,
    before: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
    letters_before: str | None = None,
) -> Response:
    topics = await read_backlog(services.database, services.producer, services.settings)
    async with services.database.transaction() as db:
        changes = await list_changes(db, _CHANGES + 1, before)
        letters = await list_dead_letters(db, _LETTERS + 1, letters_before)
        snapshot = await read_snapshot(db)
        return page(
            request,
            "system",
            topics=topics,
            judge=await judge_state(db),
            pending=await count_pending(db),
            spend=await spend_today(db),
            trial_spend=await spend_today(db, of_benchmarks=True),
            policies=snapshot.policies,
            spent=await spent_budgets(db, snapshot),
            left_out=await notices(db, causes=Cause),
            sessions=await list_sessions(db),
            letters=letters[:_LETTERS],
            letter_pages=_pages(
                "dead-letters", "letters_before", letters_before, letters, _LETTERS
            ),
            letter_count=await count_dead_letters(db),
            changes=changes[:_CHANGES],
            change_pages=_pages("changes", "before", before, changes, _CHANGES),
        )


def _pages(
    panel: str, name: str, cursor: object, found: list[Row], size: int
) -> tuple[str | None, str | None]:
    """The addresses of a panel's first page and of its next, where they are others."""
    following = link("system", **{name: found[size - 1]["id"]}) if found[size:] else None
    return f"/system#{panel}" if cursor else None, following and f"{following}#{panel}"
