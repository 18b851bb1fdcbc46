"""For the fault run: an agent whose errors rise and fall, which must be one alert."""

import json
import time

from .messy_traffic import produce
from .watching import eventually

AGENT = "watched"
# How many turns, from and to how many seconds before the run, and one in how many fails.
# The past's failures are half a day from the fall's hour, or they would be taken for its rhythm.
_PHASES = {
    "past": (200, 2 * 86_400, 1800, 100),
    "fall": (60, 1800, 900, 3),
    "back": (150, 900, 0, 0),
}


class Incident:
    def __init__(self, watcher):
        self._watcher, self._began = watcher, int(time.time())

    def send(self, phase):
        """Returns its runs, in the form that `Recount` takes those of other agents."""
        count, start, end, failing = _PHASES[phase]
        turns = [
            {
                "run_id": f"{AGENT}-{phase}-{n}",
                "user_id": f"{phase}-{n}",
                "agent": AGENT,
                "time": self._began - start + (start - end) * n // count,
                "status": "error" if failing and n % failing == failing // 2 else "ok",
            }
            for n in range(count)
        ]
        produce(self._watcher, [("turns", t["user_id"], json.dumps(t).encode()) for t in turns])
        return {each["run_id"]: (each["user_id"], None, None, None) for each in turns}

    def await_changes(self, *states):
        """A restore may have the same change published again, but no other."""

        def agrees():
            query = "SELECT body FROM announcements WHERE agent = %s ORDER BY time"
            stored = [each["body"] for each in self._watcher.sql(query, AGENT)]
            assert tuple(each["state"] for each in stored) == states, f"the alerts are {stored}"
            sent = [each for _, each in self._watcher.consume("alerts") if each["agent"] == AGENT]
            assert _changes(sent) == _changes(stored), f"the alerts topic has {sent}"
            return True

        eventually(agrees, 180)


def _changes(alerts):
    return {(each["id"], each["revision"], each["state"]) for each in alerts}
