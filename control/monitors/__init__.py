"""Watches each agent outside its experiments, and fires and resolves its alerts."""
