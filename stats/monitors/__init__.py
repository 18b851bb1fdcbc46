"""Whether an agent has become worse than its own past."""
