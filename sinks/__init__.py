"""All SQL and migrations, and the records going out to Kafka."""
