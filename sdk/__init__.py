"""The client for agent services."""

from typing import TYPE_CHECKING, Any

from ..schemas.errors import Refusal
from .client import AsyncClient, Client
from .turns import Prompt, Turn

if TYPE_CHECKING:
    from .callbacks import EvalCallbackHandler as EvalCallbackHandler

__all__ = ["AsyncClient", "Client", "Prompt", "Refusal", "Turn"]


def __getattr__(name: str) -> Any:
    if name != "EvalCallbackHandler":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from .callbacks import EvalCallbackHandler
    except ModuleNotFoundError as error:
        raise ImportError(f"{name} needs: pip install 'splitjudge[langchain]'") from error
    return EvalCallbackHandler
