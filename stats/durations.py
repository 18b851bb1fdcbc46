"""Lengths of time, in seconds. The mathematics imports from no other folder."""

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
