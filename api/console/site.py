"""Puts the console's pages and static files on the application."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Response
from starlette.staticfiles import StaticFiles

from ..access import STATIC
from ..boundary.guard import guarded
from .pages import (
    agents,
    assignments,
    audits,
    causes,
    experiments,
    keys,
    prompts,
    reports,
    runs,
    sessions,
    system,
)

PAGES = (
    *(sessions, experiments, audits, causes, prompts, assignments),
    *(agents, reports, runs, keys, system),
)


class _Revalidated(StaticFiles):
    """A browser asks each time whether a file has changed, so it keeps none past an upgrade."""

    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount_console(app: FastAPI) -> None:
    for module in PAGES:
        app.include_router(guarded(module.router), include_in_schema=False)
    app.mount(STATIC, _Revalidated(directory=Path(__file__).with_name("static")))
