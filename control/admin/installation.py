"""`migrate`: tables, topics and the built-in catalogue."""

from ...judges.catalogue import catalogue, default_rubric
from ...schemas.config.prompts import PromptSpec
from ...schemas.settings import Settings
from ...sinks.config.configuration import add_rubric_version, begin_change, read_rubric
from ...sinks.config.prefix import claim_prefix
from ...sinks.config.prompts import add_version, list_templates
from ...sinks.database import Connection, open_database
from ...sinks.kafka.topics import migrate_topics
from ...sinks.schema import migrate_tables
from ..experiments.defaults import follow_defaults
from ..judging.benchmarks import install_cases

BUILT_IN = "built-in"


async def migrate(settings: Settings, *, move_prefix: bool = False) -> list[str]:
    """Returns the SQL files that were applied. It is safe to run twice at once."""
    async with open_database(settings) as database, database.transaction() as db:
        applied = await install_tables(db)
        await claim_prefix(db, settings.topic_prefix, moving=move_prefix)
    # Last, so that a refused database or prefix leaves no topics behind.
    await migrate_topics(settings)
    return applied


async def install_tables(db: Connection) -> list[str]:
    """What is installed already, and perhaps edited since, is left alone."""
    applied = await migrate_tables(db)
    await begin_change(db)
    agents = catalogue()
    for rubric in (default_rubric(), *(each.rubric for each in agents)):
        if await read_rubric(db, rubric.id) is None:
            await add_rubric_version(db, rubric, 1, BUILT_IN)
    installed = {each.agent for each in await list_templates(db, name=BUILT_IN)}
    for each in agents:
        if each.agent not in installed:
            spec = PromptSpec(agent=each.agent, name=BUILT_IN, content=each.prompt)
            await add_version(db, spec, BUILT_IN, built_in=True)
    await install_cases(db)
    await follow_defaults(db)
    return applied
