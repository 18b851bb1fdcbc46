"""Offline datasets and the CI gate."""
