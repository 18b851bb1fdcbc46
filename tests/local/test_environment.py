import psycopg
from confluent_kafka.admin import AdminClient, NewTopic

from tests.local.waiting import eventually


def test_an_environment_is_empty_and_then_gone(new_environment, services):
    admin = AdminClient({"bootstrap.servers": services.kafka_brokers})
    with new_environment() as variables:
        with psycopg.connect(variables["SPLITJUDGE_DATABASE_URL"]) as connection:
            database = connection.info.dbname
            assert connection.execute("SELECT * FROM pg_stat_user_tables").fetchall() == []
        topic = variables["SPLITJUDGE_TOPIC_PREFIX"] + ".turns"
        if services.durable:
            admin.create_topics([NewTopic(topic, 1)])[topic].result()
            eventually(lambda: topic in admin.list_topics(timeout=30).topics)

    if services.durable:
        eventually(lambda: topic not in admin.list_topics(timeout=30).topics)
    with psycopg.connect(services.postgres_url) as connection:
        assert (database,) not in connection.execute("SELECT datname FROM pg_database").fetchall()
