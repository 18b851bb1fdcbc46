"""Changes to prompt templates. An edit is a new version; no version ever changes."""

from collections.abc import Iterable

from ...policy.environments import PRODUCTION, canonical
from ...schemas.config.prompts import PromptSpec, Template, named
from ...schemas.config.served import PromptVersion, Resolution
from ...schemas.errors import Conflict, Forbidden, NotFound, Refusal
from ...sinks.config import prompts
from ...sinks.config.audit_log import log_change
from ...sinks.config.configuration import begin_change, list_experiments
from ...sinks.database import Connection
from .defaults import follow_defaults, hand_out


def twin_of(name: str, taken: Iterable[str]) -> str | None:
    """A name that is the same, or looks it but for spaces at its ends."""
    return next((each for each in taken if each.strip() == name.strip()), None)


async def get_template(db: Connection, agent: str, name: str) -> Template:
    template = await prompts.read_template(db, agent, name)
    if template is None:
        raise NotFound(f"the agent {agent} has no prompt named {name}")
    return template


async def create_template(db: Connection, actor: str, spec: PromptSpec) -> Template:
    await begin_change(db)
    templates = await prompts.list_templates(db)
    agents = {each.agent for each in templates}
    if spec.agent not in agents and (twin := twin_of(spec.agent, agents)):
        raise Conflict(f"agent: differs from {twin} only by spaces at its ends")
    if twin := twin_of(spec.name, (each.name for each in templates if each.agent == spec.agent)):
        raise Conflict(f"name: {spec.agent} already has {twin}; edit it to make a new version")
    return await save_template(db, actor, spec)


async def edit_template(
    db: Connection, actor: str, spec: PromptSpec, base_version: int | None = None
) -> Template:
    """`base_version` is the one that the editor saw, so that nobody's work is overwritten."""
    await begin_change(db)
    template = await get_template(db, spec.agent, spec.name)
    if base_version not in (None, template.version):
        author = template.versions[0].author
        raise Conflict(f"base_version: {author} saved v{template.version} while you were editing")
    if base_version and spec.note and spec.says_the_same_as(template.latest()):
        raise Refusal(
            "note: the text is unchanged, so there is no new version to keep the note with"
        )
    return await save_template(db, actor, spec)


def rows_named(spec: PromptSpec) -> set[str]:
    """The rows of its agent's defaults that it is meant for."""
    return {*map(canonical, spec.default_in), *([""] if spec.default else [])}


def rows_that_follow(template: Template) -> set[str]:
    """Where a new version is served at once.

    A prompt that another environment serves as its own is tried there. It reaches production again
    by promotion, or where the edit asks for that.
    """
    rows = set(template.defaults)
    return rows - {"", PRODUCTION} or rows


async def save_template(db: Connection, actor: str, spec: PromptSpec) -> Template:
    """Adds a version if the text is new. A default prompt's new version is served at once."""
    await begin_change(db)
    subject = f"{spec.agent}/{spec.name}"
    before = await prompts.read_template(db, spec.agent, spec.name)
    edited = before is None or not spec.says_the_same_as(before.latest())
    if edited:
        if not any(each.content.strip() for each in spec.messages or [spec]):
            raise Refusal("content: has nothing but spaces")
        await prompts.add_version(db, spec, actor)
    template = await get_template(db, spec.agent, spec.name)
    if edited:
        change = {"before": before and f"v{before.version}", "after": f"v{template.version}"}
        await log_change(
            db, actor, "save_prompt", subject, version=template.version, note=spec.note, **change
        )
    for row in sorted(rows_named(spec) | (rows_that_follow(template) if edited else set())):
        template = await set_default(db, actor, spec.agent, spec.name, template.version, row)
    return template


async def set_default(
    db: Connection,
    actor: str,
    agent: str,
    name: str,
    version: int | None,
    environment: str | None = None,
) -> Template:
    """Serves any stored version outside experiments, in one environment or in every other.

    None leaves an environment the default of every other, and those the caller's fallback.
    """
    await begin_change(db)
    template, row = (
        await get_template(db, agent, name),
        canonical(environment) if environment else "",
    )
    if version == template.defaults.get(row):
        return template
    found = next((each for each in template.versions if each.version == version), None)
    if version is not None and found is None:
        raise NotFound(f"version: {agent}/{name} has versions 1 to {template.version}")
    prompt = found and PromptVersion.model_validate(found.model_dump() | {"name": name})
    before = (await prompts.read_all_defaults(db)).get(row, {}).get(agent, Resolution())
    await prompts.write_default(db, agent, row, prompt, before.params)
    await follow_defaults(db)
    action = "set_default" if prompt else "unset_default"
    change = {"version": version, "before": named(before.prompt), "after": named(prompt)}
    where = f" in {row}" if row else ""
    await log_change(db, actor, action, f"{agent}/{name}{where}", **change)
    return await get_template(db, agent, name)


async def promote(
    db: Connection, actor: str, agent: str, environment: str, seen: str | None = None
) -> Resolution:
    """Gives production the prompt and params that an environment has of its own.

    `seen` is the prompt that the person was shown, so that no later version goes out unread.
    """
    await begin_change(db)
    row, defaults = canonical(environment), await prompts.read_all_defaults(db)
    own = defaults.get(row, {}).get(agent)
    if own is None or row == PRODUCTION:
        raise NotFound(f"environment: {agent} has no default in {environment} to promote")
    if seen not in (None, named(own.prompt)):
        raise Conflict(f"prompt: {row} now has {named(own.prompt) or 'no prompt of its own'}")
    before = prompts.defaults_in(defaults, PRODUCTION).get(agent, Resolution())
    await hand_out(db, agent, [PRODUCTION], own.prompt, own.params)
    await follow_defaults(db)
    after = (await prompts.read_defaults(db))[agent]
    change = {"before": named(before.prompt), "after": named(after.prompt)}
    await log_change(db, actor, "promote_default", f"{agent} from {row}", **change)
    return after


async def delete_template(db: Connection, actor: str, agent: str, name: str) -> None:
    """Its versions stay, for the experiments and runs that name them."""
    await begin_change(db)
    template = await get_template(db, agent, name)
    if template.built_in:
        raise Forbidden(f"{agent}/{name} is built in, and cannot be deleted")
    for experiment in await list_experiments(db, running=True):
        served = (
            each.prompts.get(agent)
            for baseline in experiment.baselines.values()
            for each in experiment.variants_over(baseline)
            if not each.disabled
        )
        if any(each and each.name == name for each in served):
            raise Conflict(f"{agent}/{name} is served by the running experiment {experiment.id}")
    for row in template.defaults:
        await set_default(db, actor, agent, name, None, row)
    await prompts.mark_deleted(db, agent, name)
    await log_change(db, actor, "delete_prompt", f"{agent}/{name}")
