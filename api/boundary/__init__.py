"""Holds a key or a person to their agents: on routes, in what is served, and in events."""
