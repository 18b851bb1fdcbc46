"""Google's Agent Development Kit, through OpenInference."""

import asyncio

from exporter import send_traces
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part
from openinference.instrumentation.google_adk import GoogleADKInstrumentor
from opentelemetry import trace
from shop import QUESTIONS, STREAM, find_order

send_traces()
GoogleADKInstrumentor().instrument()
agent = Agent(name="support", model="gemini-2.5-flash", instruction="Be brief.", tools=[find_order])
runner = InMemoryRunner(agent, app_name="shop")
config = RunConfig(streaming_mode=StreamingMode.SSE if STREAM else StreamingMode.NONE)
labels = {"user.id": "u1", "splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}


async def main() -> None:
    await runner.session_service.create_session(app_name="shop", user_id="u1", session_id="t1")
    for question in QUESTIONS:
        asked = {"new_message": Content(role="user", parts=[Part(text=question)])}
        with trace.get_tracer("shop").start_as_current_span("turn", attributes=labels):
            run = runner.run_async(user_id="u1", session_id="t1", run_config=config, **asked)
            events = [event async for event in run]
        print(events[-1].content.parts[-1].text)


asyncio.run(main())
