"""Faust as its manual shows it: a table write and an INSERT for each event."""

import sys

import faust
import psycopg
from psycopg.types.json import Jsonb

BROKERS, DATABASE_URL, PREFIX, GROUP = sys.argv[1:]

app = faust.App(
    GROUP,
    broker=f"kafka://{BROKERS}",
    topic_partitions=12,
    web_enabled=False,
    stream_recovery_delay=0,
)
variants = app.Table("variants", default=str)


async def store(table, events):
    async with await psycopg.AsyncConnection.connect(DATABASE_URL, autocommit=True) as db:
        async for event in events:
            if table == "turns":
                variants[event["user_id"]] = event["variant"]
                event["contexts"] = Jsonb(event["contexts"])
            values = (f"to_timestamp(%({k})s)" if k == "time" else f"%({k})s" for k in event)
            await db.execute(
                f"INSERT INTO {table} ({', '.join(event)}) VALUES ({', '.join(values)})"
                " ON CONFLICT DO NOTHING",
                event,
            )


@app.agent(app.topic(f"{PREFIX}.turns", key_type=bytes))
async def turns(events):
    await store("turns", events)


@app.agent(app.topic(f"{PREFIX}.feedback", key_type=bytes))
async def feedback(events):
    await store("feedback", events)


faust.Worker(app, loglevel="WARNING").execute_from_commandline()
