"""Prompt templates, their versions, and each agent's defaults."""

from pydantic import JsonValue

from ...policy.environments import canonical
from ...schemas.config.prompts import PromptSpec, Template
from ...schemas.config.served import PromptVersion, Resolution
from ..database import Connection, as_json, rows


async def list_templates(
    db: Connection, agent: str | None = None, name: str | None = None, deleted: bool = False
) -> list[Template]:
    found = await rows(
        db,
        """
        SELECT agent, name, built_in, (
            SELECT version FROM defaults d
            WHERE (d.agent, d.name, environment) = (p.agent, p.name, '')
        ) AS default_version, (
            SELECT coalesce(jsonb_object_agg(environment, version), '{}') FROM defaults d
            WHERE (d.agent, d.name) = (p.agent, p.name) AND environment <> ''
        ) AS default_in, (
            SELECT json_agg(v ORDER BY version DESC) FROM prompt_versions v
            WHERE (v.agent, v.name) = (p.agent, p.name)
        ) AS versions
        FROM prompts p
        WHERE deleted = %s AND agent = coalesce(%s, agent) AND name = coalesce(%s, name)
        ORDER BY built_in, agent, name
        """,
        [deleted, agent, name],
    )
    return [Template.model_validate(each) for each in found]


async def read_template(db: Connection, agent: str, name: str) -> Template | None:
    return next(iter(await list_templates(db, agent, name)), None)


async def add_version(
    db: Connection, spec: PromptSpec, author: str, built_in: bool = False
) -> None:
    """A template that was deleted comes back, and its version numbers go on."""
    values = spec.model_dump() | {"author": author, "built_in": built_in}
    values["messages"] = spec.messages and as_json(spec.messages)
    await db.execute(
        "INSERT INTO prompts VALUES (%(agent)s, %(name)s, %(built_in)s)"
        " ON CONFLICT (agent, name) DO UPDATE SET deleted = false",
        values,
    )
    await db.execute(
        """
        INSERT INTO prompt_versions (agent, name, version, content, messages, note, author)
        SELECT %(agent)s, %(name)s, coalesce(max(version), 0) + 1, %(content)s,
            %(messages)s::jsonb, %(note)s, %(author)s
        FROM prompt_versions WHERE (agent, name) = (%(agent)s, %(name)s)
        """,
        values,
    )


async def mark_deleted(db: Connection, agent: str, name: str) -> None:
    await db.execute(
        "UPDATE prompts SET deleted = true WHERE (agent, name) = (%s, %s)", [agent, name]
    )


# By environment, and then by agent. That of '' serves every environment that has none of its own.
Defaults = dict[str, dict[str, Resolution]]


async def read_all_defaults(db: Connection) -> Defaults:
    found = await rows(
        db,
        "SELECT * FROM defaults LEFT JOIN prompt_versions USING (agent, name, version)"
        " ORDER BY environment, agent",
    )
    defaults: Defaults = {}
    for each in found:
        defaults.setdefault(each["environment"], {})[each["agent"]] = Resolution(
            prompt=PromptVersion.model_validate(each) if each["name"] else None,
            params=each["params"],
        )
    return defaults


def defaults_in(defaults: Defaults, environment: str | None) -> dict[str, Resolution]:
    served = dict(defaults.get("", {}))
    for agent, own in defaults.get(canonical(environment), {}).items():
        below = served.get(agent, Resolution())
        served[agent] = Resolution(
            prompt=own.prompt or below.prompt, params=below.params | own.params
        )
    return served


async def read_defaults(db: Connection, environment: str | None = None) -> dict[str, Resolution]:
    """What each agent serves in this environment, by default production."""
    return defaults_in(await read_all_defaults(db), environment)


async def write_default(
    db: Connection,
    agent: str,
    environment: str,
    prompt: PromptVersion | None,
    params: dict[str, JsonValue],
) -> None:
    key = [agent, environment]
    await db.execute("DELETE FROM defaults WHERE (agent, environment) = (%s, %s)", key)
    if prompt or params or not environment:
        await db.execute(
            "INSERT INTO defaults (agent, environment, name, version, params)"
            " VALUES (%s, %s, %s, %s, %s)",
            [*key, prompt and prompt.name, prompt and prompt.version, as_json(params)],
        )
