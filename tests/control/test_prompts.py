"""Chat prompts, and edits that meet one another."""

from splitjudge.sdk import Client

CHAT = [
    {"role": "system", "content": " You help {{ customer }}.\r\n"},
    {"role": "user", "content": "{{question}}"},
]


def with_a_chat(shop):
    shop.prompts[1] = {"agent": shop.agent, "name": "new", "messages": CHAT}
    return shop.apply()


def test_a_chat_prompt_is_served_as_typed_and_shipped(shop, stack):
    assert with_a_chat(shop)["warnings"] == [
        f"{shop.id}/new needs {{{{customer}}}}, {{{{question}}}}, which the control does not;"
        f" check that {shop.agent} renders its prompt with that"
    ]
    assert shop.apply()["changes"] == []
    for experiment in (shop.id, None):
        with Client(stack.url, stack.key, deadline=60) as client:
            prompt = client.prompt(shop.agent, "u1")
        assert (prompt.experiment, prompt.messages) == (experiment, CHAT)
        assert prompt.content == CHAT[0]["content"]
        if experiment:
            shop.act("ship", "new")


def test_a_change_to_any_message_is_a_new_version(shop, stack):
    with_a_chat(shop)
    named = {"agent": shop.agent, "name": "new"}
    for version, text in (
        (1, {"messages": CHAT}),
        (2, {"messages": [CHAT[0], CHAT[1] | {"role": "assistant"}]}),
        (3, {"content": CHAT[0]["content"]}),
    ):
        assert stack.api.put("/prompts", json=named | text).json()["version"] == version
    both = stack.api.put("/prompts", json=named | {"content": "other", "messages": CHAT})
    assert "not both" in both.text


def test_a_second_editor_is_told_of_the_first(shop, stack):
    shop.apply()
    edit = {"agent": shop.agent, "name": "new", "base_version": 1}
    saves = [stack.api.put("/prompts", json=edit | {"content": text}) for text in "ab"]
    assert [each.status_code for each in saves] == [200, 409]
    weigh = {"action": "batch_update_weights", "base_epoch": 1}
    saves = [
        stack.api.post("/prompts", json=weigh | {"weights": {f"{shop.id}/old": weight}})
        for weight in (10, 20)
    ]
    assert [each.status_code for each in saves] == [200, 409]
    assert shop.weights()["old"] == 10


def test_any_version_can_be_the_default_after_a_ship_or_none(shop, stack):
    shop.apply()
    named = {"agent": shop.agent, "name": "new"}
    stack.api.put("/prompts", json=named | {"content": "NEWER"})
    shop.act("ship", "new")
    for version, content in ((2, "NEWER"), (1, "NEW")):
        stack.post("/prompts", named | {"action": "set_default", "version": version})
        assert shop.served("u1") == (None, None, content)
    stack.post("/prompts", named | {"action": "set_default", "version": None})
    assert not stack.post("/assignments/resolve", {"user_id": "u1", "agent": shop.agent})["prompt"]


def test_stray_spaces_make_no_twin(shop, stack):
    shop.apply()
    for twin in ({"name": "new "}, {"agent": f" {shop.agent}"}):
        body = shop.prompts[1] | twin | {"action": "create_template"}
        assert stack.api.post("/prompts", json=body).status_code == 409
