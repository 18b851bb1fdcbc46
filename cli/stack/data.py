"""keys, dead-letters and erase. They work on the database itself."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

import typer

from ...schemas.agents import Agents
from ...schemas.config.access import Role
from ...schemas.errors import Refusal
from ...schemas.settings import load_settings
from ..remote import actor, open_migrated
from ..terminal import print_table

commands = typer.Typer()
keys = typer.Typer(help="Make, list and revoke API keys.")
dead_letters = typer.Typer(help="List and replay the records that could not be stored.")
commands.add_typer(keys, name="keys")
commands.add_typer(dead_letters, name="dead-letters")

Result = TypeVar("Result")


@keys.callback(invoke_without_command=True)
def _keys_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_keys()


@keys.command("list")
def list_keys() -> None:
    """List the keys by name. The keys themselves are not stored."""
    from ...sinks.config import keys

    print_table(
        ("name", "role", "created", "revoked", "agents", "last used"),
        [
            (
                each["name"],
                each["role"],
                _minute(each["created_at"]),
                _minute(each["revoked_at"]),
                str(Agents.of(each["agents"])),
                _minute(each["last_used_at"]),
            )
            for each in _in_transaction(keys.list_keys)
        ],
        empty="No key yet: `splitjudge keys create NAME --role ingest` makes one.",
    )


@keys.command()
def create(
    name: str,
    role: Role = "ingest",
    agent: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Hold it to these agents. Repeat it; * is any text."),
    ] = None,
) -> None:
    """Make a key and print it, this once."""
    from ...control.admin.keys import create_key

    print(_in_transaction(lambda db: create_key(db, actor(), name, role, agent or None)))
    print(f"This is the {role} key {name}. It cannot be shown again.", file=sys.stderr)


@keys.command()
def revoke(name: str) -> None:
    """Refuse this key from now on."""
    from ...control.admin.keys import revoke_key

    _in_transaction(lambda db: revoke_key(db, actor(), name))
    print(f"Revoked {name}.")


@dead_letters.callback(invoke_without_command=True)
def _letters_by_default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        list_letters()


@dead_letters.command("list")
def list_letters(limit: Annotated[int, typer.Option(min=1)] = 50) -> None:
    """List the newest that have not been replayed."""
    from ...sinks.events.dead_letters import list_dead_letters

    print_table(
        ("id", "time", "origin", "reason", "start"),
        [
            (
                *(each["id"], _minute(each["time"])),
                f"{each['topic']}[{each['partition']}]@{each['offset']}",
                *(each["reason"], each["start"][:80].decode(errors="replace")),
            )
            for each in _in_transaction(lambda db: list_dead_letters(db, limit))
        ],
        empty="No dead letters.",
    )


@dead_letters.command()
def replay(
    ids: Annotated[list[str] | None, typer.Argument()] = None,
    everything: Annotated[bool, typer.Option("--all", help="All that are waiting.")] = False,
) -> None:
    """Send dead letters to their topics again. One that fails again becomes a new letter."""
    from ...control.admin.dead_letters import replay_dead_letters
    from ...sinks.kafka.producer import Producer
    from ...sinks.kafka.topics import require_topics

    if bool(ids) == everything:
        raise Refusal("name the dead letters by id, or pass --all")

    async def run(database: Any) -> int:
        await require_topics(settings := load_settings())
        async with Producer(settings) as producer:
            return await replay_dead_letters(database, producer, actor(), ids or None)

    print(f"Replayed {_with_database(run):,} records.")


@commands.command()
def erase(user: str) -> None:
    """Remove a user's runs, ratings, assignments and dead letters, and ignore them from now on."""
    from ...control.admin.erasure import erase_user

    runs = _with_database(lambda database: erase_user(database, actor(), user))
    print(f"Erased the user and {runs:,} runs. Kafka keeps its records until they expire.")


def _with_database(work: Callable[[Any], Awaitable[Result]]) -> Result:
    async def run() -> Result:
        async with open_migrated(load_settings()) as database:
            return await work(database)

    return asyncio.run(run())


def _in_transaction(work: Callable[[Any], Awaitable[Result]]) -> Result:
    async def run(database: Any) -> Result:
        async with database.transaction() as db:
            return await work(db)

    return _with_database(run)


def _minute(time: Any) -> str:
    return f"{time:%Y-%m-%d %H:%M}" if time else ""
