"""JSON logs on standard error. They hold ids and counts, never prompts, answers or secrets."""

import logging
import traceback

import structlog
from structlog.typing import EventDict

# At INFO these print URLs with their tokens, or a page for every rebalance.
_QUIET = ("aiokafka", "faust", "httpx", "httpx2", "mode", "openai", "uvicorn")
# Faust logs the start of each of its parts under the module that subclasses it.
_QUIET += ("splitjudge.streams.adapter.consumer", "splitjudge.streams.ingest.sticky")
_REPEAT_SECONDS = 10


def start_logging(level: str) -> None:
    shared = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
    ]
    handler = logging.StreamHandler()
    handler.addFilter(_KafkaRepeats())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared, structlog.stdlib.add_logger_name],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _describe_error,
                structlog.processors.JSONRenderer(),
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=level, force=True)
    for name in _QUIET:
        logging.getLogger(name).setLevel(logging.WARNING)
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


class _KafkaRepeats(logging.Filter):
    """While a broker is away, aiokafka would log a thousand lines a second.

    It also calls an error what it then tries again, such as a new broker's missing coordinator.
    """

    def __init__(self) -> None:
        super().__init__()
        self._logged_at: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("aiokafka"):
            if any(getattr(each, "retriable", False) for each in record.args or ()):
                record.levelno = min(record.levelno, logging.WARNING)
                record.levelname = logging.getLevelName(record.levelno)
            place = record.pathname, record.lineno
            if record.created - self._logged_at.get(place, 0) < _REPEAT_SECONDS:
                return False
            self._logged_at[place] = record.created
        return True


def _describe_error(_: object, __: str, entry: EventDict) -> EventDict:
    """The type, first line and place. Later lines, from Postgres or pydantic, quote the input."""
    error = entry.pop("exc_info", None)
    error = error[1] if isinstance(error, tuple) else error
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BaseException):
        entry["error"] = type(error).__name__
        entry["reason"] = str(error).partition("\n")[0]
        entry["stack"] = [
            f"{frame.filename}:{frame.lineno} {frame.name}"
            for frame in traceback.extract_tb(error.__traceback__)
        ]
    return entry
