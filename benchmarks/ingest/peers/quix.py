"""Quix Streams with its own PostgreSQL sink, storing rows only."""

import sys
from datetime import UTC, datetime
from urllib.parse import urlsplit

from quixstreams import Application
from quixstreams.sinks.community.postgresql import PostgreSQLSink

BROKERS, DATABASE_URL, PREFIX, GROUP = sys.argv[1:]


def date(event):
    event["time"] = datetime.fromtimestamp(event["time"], UTC)


url = urlsplit(DATABASE_URL)
app = Application(
    BROKERS,
    consumer_group=GROUP,
    auto_offset_reset="earliest",
    commit_interval=1,
    commit_every=10_000,
    loglevel="WARNING",
)
for table in ("turns", "feedback"):
    sink = PostgreSQLSink(
        *(url.hostname, url.port, url.path[1:], url.username, url.password, table),
        schema_auto_update=False,
        on_conflict_do_nothing=True,
        include_metadata=False,
    )
    app.dataframe(app.topic(f"{PREFIX}.{table}")).update(date).sink(sink)
app.run()
