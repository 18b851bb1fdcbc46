"""`migrate`: tables, topics and the built-in catalogue."""

from collections.abc import Callable

from ...judges.catalogue import catalogue, default_rubric
from ...schemas.config.prompts import PromptSpec
from ...schemas.metrics import BY_RUBRIC
from ...schemas.settings import Settings
from ...sinks.config.configuration import add_rubric_version, begin_change, read_rubric
from ...sinks.config.prefix import claim_prefix, require_prefix
from ...sinks.config.prompts import add_version, list_templates
from ...sinks.database import Connection, open_database
from ...sinks.kafka.first_offsets import fill_in_topic_ids
from ...sinks.kafka.topics import migrate_topics
from ...sinks.schema import migrate_tables, upgrade_in_steps
from ..experiments.defaults import follow_defaults
from ..judging.benchmarks import install_cases

BUILT_IN = "built-in"


async def migrate(
    settings: Settings, *, move_prefix: bool = False, tell: Callable[[str], None] = lambda _: None
) -> None:
    """It is safe to interrupt, and to run twice at once. `tell` hears how an upgrade goes."""
    async with open_database(settings) as database:
        if not move_prefix:
            async with database.transaction() as db:
                await require_prefix(db, settings.topic_prefix)
        if await upgrade_in_steps(database, tell):
            await fill_in_topic_ids(database, settings)
        async with database.transaction() as db:
            await install_tables(db)
            await claim_prefix(db, settings.topic_prefix, moving=move_prefix)
    # Last, so that a refused database or prefix leaves no topics behind.
    await migrate_topics(settings)


async def install_tables(db: Connection) -> None:
    """What is installed already, and perhaps edited since, is left alone."""
    await migrate_tables(db)
    await begin_change(db)
    agents = catalogue()
    for rubric in (*map(default_rubric, BY_RUBRIC), *(each.rubric for each in agents)):
        if await read_rubric(db, rubric.id) is None:
            await add_rubric_version(db, rubric, 1, BUILT_IN)
    installed = {each.agent for each in await list_templates(db, name=BUILT_IN)}
    for each in agents:
        if each.agent not in installed:
            spec = PromptSpec(agent=each.agent, name=BUILT_IN, content=each.prompt)
            await add_version(db, spec, BUILT_IN, built_in=True)
    await install_cases(db)
    await follow_defaults(db)
