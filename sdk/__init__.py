"""The client for agent services."""
