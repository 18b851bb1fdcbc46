"""The ceiling: a bare aiokafka loop that validates, COPYs and de-duplicates."""

import gc
import sys
from operator import attrgetter

import psycopg
import uvloop
from aiokafka import AIOKafkaConsumer
from pydantic import AwareDatetime, BaseModel
from pydantic_core import to_json

BROKERS, DATABASE_URL, PREFIX, GROUP = sys.argv[1:]


class Turn(BaseModel):
    run_id: str
    user_id: str
    time: AwareDatetime
    agent: str
    experiment: str
    variant: str
    status: str
    latency_ms: float
    model: str
    input_tokens: int
    output_tokens: int
    input: str
    output: str
    contexts: list[str]


class Feedback(BaseModel):
    run_id: str
    user_id: str
    time: AwareDatetime
    rating: int


TYPES = {
    str: "text",
    AwareDatetime: "timestamptz",
    float: "float8",
    int: "int4",
    list[str]: "bytea",
}
MODELS = {"turns": Turn, "feedback": Feedback}


async def store(db, table, values):
    model = MODELS[table]
    row_of = attrgetter(*model.model_fields)
    events = {each.run_id: each for each in map(model.model_validate_json, values)}
    async with db.transaction():
        await db.execute("SET LOCAL enable_seqscan = off")
        query = f"SELECT run_id FROM {table} WHERE run_id = ANY(%b::text[])"
        for (known,) in await (await db.execute(query, [list(events)])).fetchall():
            del events[known]
        async with db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([TYPES[field.annotation] for field in model.model_fields.values()])
            for event in events.values():
                row = row_of(event)
                # Binary jsonb is a version byte and the text.
                await copy.write_row(
                    (*row[:-1], b"\1" + to_json(row[-1])) if model is Turn else row
                )


async def main():
    consumer = AIOKafkaConsumer(
        *(f"{PREFIX}.{table}" for table in MODELS),
        bootstrap_servers=BROKERS,
        group_id=GROUP,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        max_partition_fetch_bytes=4 * 1024 * 1024,
    )
    gc.freeze()
    gc.set_threshold(100_000)
    async with (
        consumer,
        await psycopg.AsyncConnection.connect(DATABASE_URL, autocommit=True) as db,
    ):
        while True:
            fetched = await consumer.getmany(timeout_ms=100, max_records=5000)
            for partition, records in fetched.items():
                table = partition.topic.rpartition(".")[2]
                await store(db, table, [record.value for record in records])
            if fetched:
                await consumer.commit()


uvloop.run(main())
