"""Runs the application as the `serve` role."""

import asyncio
import gc
import math
import signal
import socket
from contextlib import suppress
from functools import partial

import structlog
import uvicorn
import uvloop

from ..schemas.errors import Refusal
from ..schemas.limits import ANSWER_SECONDS
from ..schemas.settings import Settings
from ..schemas.topics import INPUT_TOPICS
from ..sinks.config.prefix import claim_prefix
from ..sinks.database import OtherSchema
from ..sinks.kafka.backlog import read_ends
from ..sinks.kafka.topics import require_topics
from ..streams.loops import Chore
from ..streams.reporter import Reporter
from ..telemetry.listeners import listen
from .access import Services
from .app import open_app


def run_server(settings: Settings, port: int) -> None:
    try:
        listener = listen(settings.host, port)
    except OSError as error:
        raise Refusal(f"cannot listen on {settings.host}:{port}: {error.strerror}") from None
    uvloop.run(_serve(settings, listener))


async def _serve(settings: Settings, listener: socket.socket) -> None:
    # A server takes events before `migrate` has made a new release's output topics.
    await require_topics(settings, INPUT_TOPICS)
    async with open_app(settings) as app:
        services: Services = app.state.services
        with suppress(OtherSchema):
            async with services.database.transaction() as db:
                await claim_prefix(db, settings.topic_prefix)
        config = uvicorn.Config(
            app,
            lifespan="off",
            log_config=None,
            access_log=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=math.ceil(settings.drain_seconds),
        )
        server = uvicorn.Server(config)
        # Each large export sets off collections, which need not look through the app.
        gc.freeze()
        # Once it has drained, uvicorn raises the signal again, which would skip the closing above.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        structlog.get_logger().info("listening", host=settings.host, port=listener.getsockname()[1])
        kafka = Chore("kafka", partial(_check_kafka, services), every=ANSWER_SECONDS)
        async with asyncio.TaskGroup() as tasks:
            reporting = tasks.create_task(Reporter(app.state.shares.serving, "serve").run())
            checking = tasks.create_task(kafka.run())
            tasks.create_task(app.state.polls.watch(lambda: server.should_exit))
            await server.serve([listener])
            reporting.cancel()
            checking.cancel()


async def _check_kafka(services: Services) -> None:
    """It also keeps the server logged in, so that no request has to wait for that."""
    await read_ends(services.producer, services.settings)
