"""Microsoft's Agent Framework, with its own telemetry."""

import asyncio

from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatCompletionClient
from exporter import send_traces
from opentelemetry import trace
from shop import QUESTIONS, STREAM, find_order

send_traces()
enable_instrumentation(enable_sensitive_data=True)
model = OpenAIChatCompletionClient(model="gpt-4o-mini")
agent = Agent(model, name="support", instructions="Be brief.", tools=[find_order])
labels = {"user.id": "u1", "session.id": "t1"}
labels |= {"splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}


async def main() -> None:
    session = agent.create_session()
    for question in QUESTIONS:
        with trace.get_tracer("shop").start_as_current_span("turn", attributes=labels):
            run = agent.run(question, session=session, stream=STREAM)
            print((await (run.get_final_response() if STREAM else run)).text)


asyncio.run(main())
