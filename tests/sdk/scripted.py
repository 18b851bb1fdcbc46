"""A loopback server that answers like splitjudge's, or fails on demand."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from splitjudge.policy.variants import admits, draw, exposure_point, splits_for
from splitjudge.schemas.config.served import (
    Draw,
    PromptVersion,
    Resolution,
    ServingConfig,
    Split,
    Variant,
)


def eventually(condition, seconds=30):
    until = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < until, "it never happened"
        time.sleep(0.02)
    return result


def variant(label, weight=50, agents=("support", "router")):
    prompts = {agent: PromptVersion(name=label, version=3, content=label) for agent in agents}
    return Variant(label=label, weight=weight, prompts=prompts)


class Scripted(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.split = Split(
            id="tone",
            seed="tone",
            epoch=1,
            external=False,
            agents=["support", "router"],
            variants=[variant("control"), variant("terse")],
        )
        self.config = ServingConfig(experiments=[self.split])
        self.stored = {}
        # What every lookup is answered with, if a case sets it.
        self.draws = None
        self.events, self.lookups, self.sizes, self.polls = [], [], [], []
        # Route -> a status, "hang", "drip" or "html".
        self.faults = {}
        # Over this, a request gets the status. With none, its long events are rejected.
        self.most_bytes, self.refusal = 16_000_000, 413
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def fail(self, fault):
        self.faults = dict.fromkeys(("config", "long poll", "resolve", "events"), fault)

    def move(self, user_id, label):
        self.stored[user_id] = label
        self.split.moves_tag += "."

    def of_type(self, name):
        return [event for event in self.events if event["type"].startswith(name)]

    def stop(self):
        self.fail("close")
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass

    def answer(self, route, body):
        if route in ("config", "long poll"):
            return self.config.model_dump_json()
        if route == "events":
            events = json.loads(body)
            self.sizes.append(len(body))
            long = [n for n, each in enumerate(events) if len(json.dumps(each)) > self.most_bytes]
            self.events += [each for n, each in enumerate(events) if n not in long]
            rejected = [{"index": n, "error": "too large for Kafka"} for n in long]
            return json.dumps({"accepted": len(events) - len(long), "rejected": rejected})
        asked = json.loads(body)
        self.lookups.append(asked)
        splits = splits_for(self.config, asked["agent"])
        draws = self.draws or {split.id: self._draw(split, asked) for split in splits}
        return Resolution(draws=draws).model_dump_json()

    def _draw(self, split, asked):
        user = asked["user_id"]
        enters = split.id in asked["enrol_in"] and admits(split, user, asked["attributes"])
        if user not in self.stored and not enters:
            return Draw(outside_at=exposure_point(split, user))
        label = self.stored.setdefault(user, draw(split, user))
        disabled = [each.label for each in split.variants if each.disabled]
        return Draw(variant=None if label in disabled else label, epoch=split.epoch)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        route = self.path.partition("?")[0].rpartition("/")[2]
        if route == "config":
            self.server.polls.append(route := "long poll" if "Prefer" in self.headers else route)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while (fault := self.server.faults.get(route)) == "hang":
            time.sleep(0.01)
        if len(body) > self.server.most_bytes:
            fault = self.server.refusal
        if fault == "close":
            return
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("ETag", "whole")
        self.end_headers()
        while self.server.faults.get(route) == "drip":
            self.wfile.write(b" ")
            time.sleep(0.01)
        self.wfile.write(b"<html>" if fault else self.server.answer(route, body).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
