"""Whether the workers and judges keep up, what was refused, and who changed what."""

from fastapi import APIRouter, Request, Response

from ....events.notices import Cause
from ....sinks.config.audit_log import list_changes
from ....sinks.config.configuration import read_snapshot
from ....sinks.config.sessions import list_sessions
from ....sinks.events.dead_letters import count_dead_letters, list_dead_letters
from ....sinks.judgments.history import count_pending
from ....sinks.judgments.spend import spend_today
from ....sinks.kafka.backlog import read_backlog
from ....sinks.notices import notices
from ....sinks.processes import judge_state
from ...access import WithServices
from ...routes.reports import Serial
from ..budgets import spent_budgets
from ..page import page
from ..sizes import PAGE, first_page

router = APIRouter()


@router.get("/system")
async def show_system(
    request: Request,
    services: WithServices,
    before: Serial | None = None,
    letters_before: str | None = None,
) -> Response:
    topics = await read_backlog(services.database, services.producer, services.settings)
    async with services.database.transaction() as db:
        changes, last_change = first_page(await list_changes(db, PAGE + 1, before))
        letters, last_letter = first_page(await list_dead_letters(db, PAGE + 1, letters_before))
        snapshot = await read_snapshot(db)
        return page(
            request,
            "system",
            topics=topics,
            judge=await judge_state(db),
            pending=await count_pending(db),
            spend=await spend_today(db),
            benchmark_spend=await spend_today(db, of_benchmarks=True),
            policies=snapshot.policies,
            spent=await spent_budgets(db, snapshot),
            left_out=await notices(db, causes=Cause),
            sessions=await list_sessions(db),
            letters=letters,
            last_letter=last_letter,
            letter_count=await count_dead_letters(db),
            changes=changes,
            last_change=last_change,
        )
