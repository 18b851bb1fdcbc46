"""A support graph: a router, a retriever, a tool loop, and a pause for approval.

Needs `pip install 'splitjudge[langchain]' langgraph`, SPLITJUDGE_URL and SPLITJUDGE_API_KEY.
The model and the retriever are stand-ins, so that it runs without an account: put yours there.
"""

import uuid

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from splitjudge.sdk import Client, EvalCallbackHandler


class StandInModel(BaseChatModel):
    """Says `reply`; with `tool_call`, only after it has seen that tool's result."""

    reply: str
    tool_call: dict | None = None

    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def _generate(self, messages, stop=None, run_manager=None, **_) -> ChatResult:
        calling = self.tool_call and not isinstance(messages[-1], ToolMessage)
        message = AIMessage(
            "" if calling else self.reply,
            tool_calls=[self.tool_call] if calling else [],
            usage_metadata={"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
            response_metadata={"model_name": "stand-in"},
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


class Policies(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager) -> list[Document]:
        return [Document("Damaged orders are refunded within five working days.")]


@tool
def find_order(number: int) -> str:
    """Looks up an order."""
    return f"Order {number} was delivered damaged."


class State(MessagesState):
    user_id: str
    route: str
    policies: str


def build_graph(client: Client):
    routing_model = StandInModel(reply="support")
    support_model = StandInModel(
        reply="Your refund will arrive within five working days.",
        tool_call={"name": "find_order", "args": {"number": 7}, "id": "call-1"},
    )

    def router(state: State):
        prompt = client.prompt("router", state["user_id"], fallback="Say support or other.")
        reply = routing_model.invoke([SystemMessage(prompt.content), *state["messages"]])
        return {"route": reply.content}

    def retrieve(state: State):
        documents = Policies().invoke(state["messages"][-1].content)
        return {"policies": "\n".join(each.page_content for each in documents)}

    def support(state: State):
        prompt = client.prompt("support", state["user_id"], fallback="You are a support agent.")
        system = SystemMessage(f"{prompt.content}\n\n{state['policies']}")
        return {"messages": [support_model.invoke([system, *state["messages"]])]}

    def approve(state: State):
        approved = interrupt("Pay this refund?")
        return {"messages": [AIMessage("Refund paid." if approved else "Refund declined.")]}

    graph = StateGraph(State)
    for node in (router, retrieve, support, approve):
        graph.add_node(node)
    graph.add_node("tools", ToolNode([find_order]))
    graph.add_edge(START, "router")
    graph.add_conditional_edges("router", lambda s: "retrieve" if s["route"] == "support" else END)
    graph.add_edge("retrieve", "support")
    graph.add_conditional_edges(
        "support", lambda s: "tools" if s["messages"][-1].tool_calls else "approve"
    )
    graph.add_edge("tools", "support")
    return graph.compile(checkpointer=InMemorySaver())


def main() -> None:
    user_id, message_id = "u1", str(uuid.uuid4())
    with Client() as client:
        graph = build_graph(client)
        # `router` and `support` are reported because they call client.prompt().
        handler = EvalCallbackHandler(
            client, user_id=user_id, message_id=message_id, agents=["approve"]
        )
        config = {"callbacks": [handler], "configurable": {"thread_id": "thread-1"}}
        question = HumanMessage("Order 7 came broken. Can I have my money back?")
        graph.invoke({"messages": [question], "user_id": user_id}, config)
        graph.invoke(Command(resume=True), config)
        # One thumb rates every run behind the message.
        client.feedback(message_id=message_id, user_id=user_id, rating="up")
    print(f"message {message_id}")


if __name__ == "__main__":
    main()
