"""Offline evaluation: a dataset in, a report with the gate's outcome out."""

from .evaluation import evaluate

__all__ = ["evaluate"]
