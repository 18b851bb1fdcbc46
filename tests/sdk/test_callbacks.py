import asyncio
import runpy
from pathlib import Path

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command

from splitjudge.schemas.config.served import Variant
from splitjudge.sdk import AsyncClient, EvalCallbackHandler

example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "langgraph_agent.py"))
model = example["StandInModel"](reply="hello")
ASKED = {"messages": [HumanMessage("hi", id="m1")], "user_id": "u1"}


def graph_of(**nodes):
    graph = StateGraph(MessagesState)
    for name, node in nodes.items():
        graph.add_node(name, node)
        graph.add_edge(START, name)
    return graph.compile()


@pytest.fixture
def handler(client, caplog):
    made = EvalCallbackHandler(client, user_id="u1", agents=["approve"])
    yield made
    assert made._steps == {}
    assert [each.getMessage() for each in caplog.get_records("call")] == []


@pytest.fixture
def turns(server, client):
    def sent():
        assert client.flush(30)
        return server.of_type("turn")

    return sent


@pytest.mark.parametrize("how", ["invoke", "stream", "ainvoke", "astream_events"])
async def test_each_run_of_an_agent_node_is_one_turn(server, client, handler, turns, how):
    graph = example["build_graph"](client)
    config = {"callbacks": [handler], "configurable": {"thread_id": "t"}}
    for given in (ASKED, Command(resume=True)):
        result = getattr(graph, how)(given, config)
        if how == "ainvoke":
            await result
        elif how == "astream_events":
            [_ async for _ in result]
        else:
            list(result)
    label = server.stored["u1"]
    assert [
        (t["agent"], t["status"], t.get("variant"), t.get("input_tokens"), "contexts" in t)
        for t in turns()
    ] == [
        ("router", "ok", label, 100, False),
        ("support", "ok", label, 100, True),
        ("support", "ok", label, 100, True),
        ("approve", "interrupted", None, None, True),
        ("approve", "ok", None, None, False),
    ]
    assert {(t["input"], t["parent_message_id"]) for t in turns()} == {("hi", "m1")}
    assert [t.get("output") for t in turns()[:3]] == [
        '{"route": "support"}',
        None,
        "Your refund will arrive within five working days.",
    ]
    parents = [span["parent_span_id"] for span in server.of_type("span")]
    assert parents == [t["span_id"] for t in turns()[:3]]


def test_calls_in_a_subgraph_are_summed_but_not_those_of_a_nested_agent(client, handler, turns):
    def inner_agent(state):
        client.prompt("router", "u1")
        return {"messages": [model.invoke("x")]}

    def support(state):
        RunnableLambda(lambda _: client.prompt("support", "u1"), name="support").invoke(0)
        example["find_order"].invoke({"number": 1})
        model.invoke("x")
        inner = graph_of(plain=lambda _: {"messages": [model.invoke("x")]}, router=inner_agent)
        return inner.invoke(state)

    graph_of(support=support).invoke(ASKED, {"callbacks": [handler]})
    assert [(t["agent"], t["input_tokens"], t["model"]) for t in turns()] == [
        ("router", 100, "stand-in"),
        ("support", 200, "stand-in"),
    ]


def test_tokens_counted_apart_are_added_and_a_repeated_name_is_one(handler, turns):
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 175}
    usage |= {"input_token_details": {"cache_read": 60}, "output_token_details": {"reasoning": 5}}
    reply = AIMessage("", usage_metadata=usage, response_metadata={"model_name": "smallsmall"})
    asked = GenericFakeChatModel(messages=iter([reply]))
    graph = graph_of(approve=lambda state: {"messages": asked.invoke("hi")})
    graph.invoke(ASKED, {"callbacks": [handler]})
    [turn] = turns()
    assert (turn["model"], turn["input_tokens"], turn["output_tokens"]) == ("small", 160, 15)


def test_one_call_without_usage_makes_the_sum_unknown(client, handler, turns):
    from langchain_core.language_models import FakeListChatModel

    def support(state):
        client.prompt("support", "u1")
        model.invoke("x")
        return {"messages": [FakeListChatModel(responses=["done"]).invoke("x")]}

    graph_of(support=support).invoke(ASKED, {"callbacks": [handler]})
    [turn] = turns()
    assert (turn["output"], turn.get("input_tokens"), turn.get("model")) == ("done", None, None)


def test_a_node_that_reports_its_own_turn_is_not_reported_twice(client, handler, turns):
    def support(state):
        with client.turn(client.prompt("support", "u1"), output="mine"):
            return {"messages": [AIMessage("theirs")]}

    graph_of(support=support).invoke(ASKED, {"callbacks": [handler]})
    assert [turn["output"] for turn in turns()] == ["mine"]


def test_a_node_that_returns_its_whole_state_claims_no_earlier_answer(client, handler, turns):
    class State(MessagesState):
        answer: str
        route: str

    def router(state):
        client.prompt("router", "u1")
        state["route"] = "chat"
        return state

    graph = StateGraph(State).add_node(router).add_edge(START, "router").compile()
    messages = [HumanMessage("first"), AIMessage("earlier", id="a1"), HumanMessage("second")]
    graph.invoke({"messages": messages, "answer": "earlier"}, {"callbacks": [handler]})
    [turn] = turns()
    assert (turn["input"], turn["output"]) == ("second", '{"route": "chat"}')
    assert "message_id" not in turn


def test_a_plain_chain_is_one_turn_and_its_failure_an_error(client, handler, turns):
    chain = RunnableLambda(lambda _: client.prompt("support", "u1").content) | model
    chain.invoke({"question": "why?"}, {"callbacks": [handler]})
    with pytest.raises(ZeroDivisionError):
        (chain | (lambda _: 1 / 0)).invoke("how?", {"callbacks": [handler]})
    assert [(t["input"], t.get("output"), t["status"]) for t in turns()] == [
        ("why?", "hello", "ok"),
        ("how?", None, "error"),
    ]


async def test_a_cancelled_graph_reports_a_cancelled_turn(server, connect):
    client, reached = connect(AsyncClient), asyncio.Event()

    async def support(state):
        await client.prompt("support", "u1")
        reached.set()
        await asyncio.Event().wait()

    handler = EvalCallbackHandler(client, message_id="m9")
    task = asyncio.create_task(graph_of(support=support).ainvoke(ASKED, {"callbacks": [handler]}))
    await reached.wait()
    task.cancel()
    await asyncio.wait([task])
    await client.flush(30)
    assert [(t["status"], t["message_id"]) for t in server.events] == [("cancelled", "m9")]
    assert handler._steps == {}


def test_a_turn_has_the_group_the_guest_and_every_experiment(server, connect):
    variants = [Variant(label="small", weight=1, params={"model": "small"})]
    more = {"id": "model", "rank": 1, "variants": variants, "leaves_prompts": ["support"]}
    server.config.more_experiments = [server.split.model_copy(update=more)]
    server.draws = {"tone": {"variant": "terse"}, "model": {"variant": "small"}}
    client = connect()

    def support(_):
        client.prompt("support", "u1", group_id="acme", guest_id="g1")

    handler = EvalCallbackHandler(client, experiments={"menu": "new"})
    graph_of(support=support).invoke(ASKED, {"callbacks": [handler]})
    assert client.flush(30)
    [turn] = server.of_type("turn")
    assert turn["experiments"] == {"tone": "terse", "model": "small", "menu": "new"}
    assert (turn["group_id"], turn["guest_id"]) == ("acme", "g1")
