"""The Faust app, its agents, and the judge loop."""
