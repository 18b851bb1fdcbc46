"""Two teams on one installation, and every request that can be aimed at a team."""

from urllib.parse import urlencode

from tests.api.console.conftest import settle
from tests.stack import unique

CRITERIA = [{"key": "tone", "description": "Is it kind?"}]


class Team:
    """Its marker is in each of its names and texts. It shares a user with the other team."""

    def __init__(self, stack, user):
        self.stack, self.user, self.marker = stack, user, unique("team")
        self.agent, self.id, self.run, self.case, self.key, self.text = (
            f"{self.marker}-{each}" for each in ("agent", "test", "run", "case", "key", "text")
        )
        self.prompts = [
            {"agent": self.agent, "name": name, "content": self.text, "default": name == "old"}
            for name in ("old", "new")
        ]
        self.rubric = {"id": f"rubric_{self.agent}", "criteria": CRITERIA}
        variants = [{"label": each, "prompts": {self.agent: each}} for each in ("old", "new")]
        self.experiment = {"id": self.id, "variants": variants}
        self.config = {
            "prompts": self.prompts,
            "rubrics": [self.rubric],
            "judging": [{"agent": self.agent, "sample_rate": 1}],
            "monitors": [{"agent": self.agent, "metric": "tokens", "above": 1}],
            "experiments": [self.experiment],
        }
        self.report = {"time": 1e9, "agent": self.agent, "dataset": self.text, "outcome": "passed"}
        self.report["metrics"] = {}
        stack.apply(self.config)
        stack.post("/keys", {"name": self.key, "agents": [self.agent]})
        self.report_id = stack.post("/reports", self.report)["id"]
        span = {"type": "span.recorded", "trace_id": user, "span_id": self.run, "name": self.text}
        stack.send(*(self.turn(number) for number in range(8)), span)

    def turn(self, number):
        return {
            "run_id": f"{self.run}{number or ''}",
            "user_id": f"{self.user}{number or ''}",
            "thread_id": self.user,
            "trace_id": self.user,
            "agent": self.agent,
            "experiment": self.id,
            "variant": ("old", "new")[number % 2],
            "model": self.text,
            "input_tokens": 1,
            "output_tokens": 1,
            "input": self.text,
            "output": self.text,
        }

    def finish(self):
        settle(self.stack)
        self.stack.post("/benchmarks", {"action": "create", "id": self.case, "run_id": self.run})
        self.audit = self.stack.get("/audits/next", experiment=self.id)["audit_id"]

    def requests(self):
        """By route: its addresses under /api/eval or the root, each with any body."""
        agent, id, run, user, case = self.agent, self.id, self.run, self.user, self.case
        old, named = f"{id}/old", {"agent": agent, "name": "spare"}
        flags = {"context": {"targetingKey": user}}
        launch = self.experiment | {"id": f"{id}2"}
        routes = {
            "POST /events": [[self.turn(0)]],
            "POST /feedback": [{"run_id": run, "userId": user, "rating": 1}],
            "GET /config": [{}],
            "POST /config": [{section: entries} for section, entries in self.config.items()],
            "POST /assignments/resolve": [{"agent": agent, "user_id": user}],
            "GET /assignments": [{}, {"user_id": user}, {"experiment": id}, {"agent": agent}],
            "POST /assignments": [
                {"user_id": user, "agent": agent, "targetVariantId": old},
                {"user_id": user, "cohort_label": old},
            ],
            "GET /prompts": [{}, {"agent": agent}],
            "POST /prompts": [
                {"action": "create_template", "content": "Be brief."} | named,
                {"action": "set_default", "version": 1, "environment": "staging"} | named,
                {"action": "promote_default", "agent": agent, "environment": "staging"},
                {"action": "set_default", "agent": agent, "name": "old", "version": 1},
                {"action": "create_variant", "experiment": id, "label": "third"},
                {"action": "update_variant_weight", "variant_id": old, "weight": 40},
                {"action": "batch_update_weights", "weights": {old: 50}},
                {"action": "delete_cohort_variant", "variant_id": f"{id}/third"},
            ],
            "PUT /prompts": [{"content": "Be kind."} | named],
            "DELETE /prompts": [named, {"variant_id": f"{id}/third"}],
            "GET /experiments": [{}],
            "POST /experiments": [launch],
            "POST /experiments/{id}": [{"action": "set_exposure", "exposure": 90}],
            "GET /experiments/{id}/results": [{}, {"by": "plan"}],
            "GET /experiments/{id}/calibration": [{}],
            "POST /experiments/{id}/calibration": [{"models": ["other"]}],
            "POST /forecasts": [{"config": {"experiments": [launch]}}],
            "GET /audits/next": [{"experiment": id}],
            "POST /audits": [{"audit_id": self.audit, "value": 3}],
            "DELETE /audits/{audit_id}": [{}],
            "GET /runs/compare": [{"agent": agent}],
            "GET /runs/trend": [{"agent": agent, "metric": "rubric"}],
            "GET /alerts": [{}, {"agent": agent}],
            "GET /runs/page": self._searches(),
            "GET /runs/{run_id}": [{}],
            "GET /export/{subject}": [
                *({"subject": "runs"} | each for each in ({}, *self._searches())),
                {"subject": "cases"},
                {"subject": "users", "experiment": id},
            ],
            "GET /rubrics": [{}],
            "POST /rubrics": [self.rubric],
            "POST /judge": [{"runId": run}],
            "POST /judge/backfill": [{"agent": agent}],
            "GET /benchmarks": [{}, {"agent": agent}],
            "POST /benchmarks/run": [{"id": case}, {"agent": agent}],
            "POST /benchmarks": [
                {"action": "create", "run_id": run},
                {"action": "create", "agent": agent, "input_prompt": "Why?"},
                {"action": "update_rubric", "agent": agent, "criteria": CRITERIA},
                {"action": "update", "id": case, "title": "Why"},
                {"action": "delete", "id": case},
            ],
            "POST /benchmarks/import": [{"?": {"agent": agent, "filename": "cases.json"}}],
            "GET /reports": [{}, {"agent": agent}],
            "GET /reports/{id}": [{"id": self.report_id}],
            "POST /reports": [self.report],
            "GET /keys": [{}],
            "POST /keys": [{"name": f"{self.key}2", "role": "admin", "agents": [agent]}],
            "DELETE /keys": [{"name": self.key}],
            "GET /stalls": [{}],
        }
        pages = {
            "POST /v1/traces": [{}],
            "POST /ofrep/v1/evaluate/flags": [flags],
            "POST /ofrep/v1/evaluate/flags/{agent}": [flags],
            "POST /logout": [{}],
            "DELETE /sessions/{id}": [{}],
            **{f"GET /{each}": [{}] for each in ("", "review", "prompts", "agents", "keys")},
            "GET /system": [{}],
            "GET /experiments/{id}": [{}],
            "GET /experiments/{id}/variant": [{"label": "new"}],
            "GET /experiments/{id}/segments": [{"by": "plan"}],
            "GET /experiments/{id}/calibration": [{}],
            "GET /experiments/{id}/review": [{}, {"audit": self.audit}],
            "GET /new-experiment": [{}, {"agent": agent}, {"also": agent}],
            "GET /prompt": [{"agent": agent, "name": "old"}],
            "GET /assignments": [{}, {"user": user}, {"cursor": f"{id}/"}],
            "GET /agent": [{"name": agent}, {"name": agent, "tab": "benchmarks"}],
            "GET /runs": [{}, *self._searches()],
            "GET /run": [{"id": run}],
            "GET /case": [{"id": case}],
            "GET /thread": [{"id": user}, {"id": user, "run": run}],
            "GET /report": [{"id": self.report_id}],
        }
        every = pages | {name.replace(" ", " /api/eval"): each for name, each in routes.items()}
        return {name: [self._request(name, given) for given in every[name]] for name in every}

    def _searches(self):
        by = {"agent": self.agent, "experiment": self.id, "user_id": self.user}
        return [{name: each} for name, each in (by | {"thread_id": self.user}).items()]

    def _request(self, route, given):
        method, path = route.split()
        ids = {"id": self.id, "agent": self.agent, "run_id": self.run, "audit_id": self.audit}
        if method in ("GET", "DELETE"):
            query = {name: each for name, each in given.items() if f"{{{name}}}" not in path}
            return f"{path.format(**ids | given)}?{urlencode(query)}", None
        if "?" in given:
            return f"{path}?{urlencode(given['?'])}", [{"question": "Why?"}]
        return path.format(**ids), given
