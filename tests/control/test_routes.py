"""Walks every route in the OpenAPI document."""

import json
import re

import httpx
import pytest

from splitjudge.control.admin.keys import create_key
from splitjudge.sinks.database import open_database
from tests.stack import in_own_loop, unique

OPEN = {"/healthz", "/readyz", "/metrics", "/login"}
FOR_INGEST = {
    *(f"POST /api/eval/{path}" for path in ("events", "feedback", "reports")),
    *("POST /api/eval/assignments/resolve", "GET /api/eval/config", "POST /v1/traces"),
}
ODD_VALUES = (None, True, -1, 1e308, 10**30, "", "\0", "\ud83d", "x" * 5000, [], [[]], {"a": {}})


@pytest.fixture(scope="module")
def document(stack):
    return stack.api.get(f"{stack.url}/openapi.json").json()


@pytest.fixture(scope="module")
def routes(stack, document):
    """(name, method, URL, description) of each."""
    return [
        (f"{method.upper()} {path}", method, stack.url + re.sub("{.*?}", "none", path), described)
        for path, methods in document["paths"].items()
        for method, described in methods.items()
        if path not in OPEN
    ]


def client_with(stack, role):
    async def create():
        async with open_database(stack.settings) as database, database.transaction() as db:
            return await create_key(db, "test", unique(role), role)

    return stack.client(in_own_loop(create()))


def bodies_of(document, described):
    """The models that a route's JSON body may be."""
    content = described.get("requestBody", {}).get("content", {})
    schema = content.get("application/json", {}).get("schema", {})
    names = [each["$ref"] for each in schema.get("oneOf", [schema]) if "$ref" in each]
    return [document["components"]["schemas"][name.rpartition("/")[2]] for name in names]


def test_without_a_key_only_the_probes_and_the_sign_in_page_answer(stack, routes):
    assert len(routes) >= 29
    for client in (stack.client(None), stack.client("wrong")):
        for name, method, url, _ in routes:
            assert client.request(method, url).status_code == 401, name
    for path in ("/", "/docs", "/openapi.json"):
        assert httpx.get(stack.url + path).status_code == 401
    assert {httpx.get(stack.url + path).status_code for path in OPEN} == {200}


def test_too_low_a_role_is_forbidden(stack, routes):
    reader, sender = client_with(stack, "read"), client_with(stack, "ingest")
    for name, method, url, _ in routes:
        is_change = (method != "get" or "/keys" in name) and not name.endswith("/forecasts")
        assert (reader.request(method, url).status_code == 403) == is_change, name
        is_open = name in FOR_INGEST or "/ofrep/" in name
        assert (sender.request(method, url).status_code == 403) != is_open, name
    rating = {"run_id": "r", "user_id": "u", "rating": 1, "source": "admin_manual"}
    assert sender.post("/feedback", json=rating).status_code == 403


def test_a_body_that_is_no_json_object_is_refused(stack, routes):
    headers = {"Content-Type": "application/json"}
    for name, method, url, described in routes:
        for body in (b"", b"{", b"\xff", b"7", b"[" * 100_000) * ("requestBody" in described):
            answer = stack.api.request(method, url, content=body, headers=headers)
            assert answer.is_client_error, (name, body[:9])
    assert stack.api.post("/events", content=b" " * 16_000_001).status_code == 413


def test_a_wrong_field_is_named(stack, document, routes):
    checked = 0
    for name, method, url, described in routes:
        for model in bodies_of(document, described):
            action = model["properties"].get("action", {})
            action = action.get("const") or action.get("enum", [None])[0]
            for field in model["properties"].keys() - {"action"}:
                # No field takes a list of lists.
                body = {field: [[1]]} | ({"action": action} if action else {})
                answer = stack.api.request(method, url, json=body)
                assert answer.is_client_error, (name, field)
                in_snake_case = re.sub("[A-Z]", lambda match: f"_{match[0].lower()}", field)
                assert in_snake_case in answer.json()["detail"], (name, field)
                checked += 1
    assert checked > 50


def test_no_query_value_is_a_server_error(stack, routes):
    for name, method, url, described in routes:
        queries = [each for each in described.get("parameters", []) if each["in"] == "query"]
        required = {each["name"]: "none" for each in queries if each["required"]}
        for each in queries:
            for value in ("", "\0", "-1", "9" * 30, "'/%", "x" * 5000):
                answer = stack.api.request(method, url, params=required | {each["name"]: value})
                assert answer.status_code < 500, (name, each["name"], value[:9])


def test_no_value_in_a_valid_body_is_a_server_error(stack, shop):
    shop.apply()
    about = {"user_id": "u", "agent": shop.agent}
    for path, body in [
        ("/feedback", {"run_id": "r", "user_id": "u", "rating": 1, "reason": "", "time": 0}),
        ("/assignments/resolve", about),
        ("/assignments", about | {"target_variant_id": f"{shop.id}/old"}),
        ("/prompts", {"action": "create_template", "note": ""} | shop.prompts[0]),
        ("/prompts", {"action": "update_variant_weight", "variant_id": "a/b", "weight": 1}),
        ("/experiments", shop.experiment | {"agent": "none", "min_duration": 0, "seed": "s"}),
        (f"/experiments/{shop.id}", {"action": "disable_variant", "variant": "none"}),
        ("/judge", {"run_id": "none"}),
        ("/audits", {"audit_id": "none", "value": 1}),
        ("/benchmarks/run", {"id": "none"}),
    ]:
        for field in body:
            for value in ODD_VALUES:
                content = json.dumps(body | {field: value})
                headers = {"Content-Type": "application/json"}
                answer = stack.api.post(path, content=content, headers=headers)
                assert answer.status_code < 500, (path, field, str(value)[:9])


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(stack):
    key = stack.cli("keys", "create", name := unique("key"), "--role", "read").stdout.strip()
    assert stack.client(key).get("/experiments").status_code == 200
    assert not stack.sql("SELECT FROM keys k WHERE strpos(k::text, %s) > 0", key)
    stack.cli("keys", "revoke", name)
    assert stack.client(key).get("/experiments").status_code == 401


def test_a_content_type_in_any_case_is_cleaned(stack):
    body = rb'{"run_id": "r", "user_id": "u", "rating": 1, "reason": "\ud83d"}'
    headers = {"Content-Type": "Application/JSON"}
    assert stack.api.post("/feedback", content=body, headers=headers).status_code == 200


def test_a_repeated_criterion_is_refused_on_both_routes(stack):
    criteria = {"criteria": [{"key": "a", "description": "x"}] * 2}
    bodies = {
        "/rubrics": {"id": "rubric_a"},
        "/benchmarks": {"action": "update_rubric", "agent": "a"},
    }
    for path, body in bodies.items():
        assert "appears 2 times" in stack.api.post(path, json=body | criteria).json()["detail"]
