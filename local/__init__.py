"""Kafka, Postgres and the roles as local processes, and the demo."""
