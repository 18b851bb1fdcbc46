"""Strands Agents, with its own telemetry. `--stream` streams the model's answers."""

from exporter import send_traces
from shop import QUESTIONS, STREAM, find_order
from strands import Agent, tool
from strands.models.openai import OpenAIModel

send_traces()
labels = {"user.id": "u1", "session.id": "t1"}
labels |= {"splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}
model, tools = OpenAIModel(model_id="gpt-4o-mini", stream=STREAM), [tool(find_order)]
agent = Agent(
    model, name="support", system_prompt="Be brief.", tools=tools, trace_attributes=labels
)

for question in QUESTIONS:
    agent(question)
