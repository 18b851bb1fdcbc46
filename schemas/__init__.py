"""Events, topics, settings and documents, as pydantic models."""
