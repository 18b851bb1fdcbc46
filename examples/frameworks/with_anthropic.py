"""Anthropic's SDK in a loop, through OpenInference."""

from anthropic import Anthropic
from exporter import send_traces
from openinference.instrumentation.anthropic import AnthropicInstrumentor
from opentelemetry import trace
from shop import QUESTIONS, STREAM, find_order

send_traces()
AnthropicInstrumentor().instrument()
labels = {"user.id": "u1", "session.id": "t1"}
labels |= {"splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}
schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
request = {"model": "claude-sonnet-4-5", "max_tokens": 2000, "system": "Be brief."}
request["tools"] = [{"name": "find_order", "input_schema": schema}]
client, messages = Anthropic(), []


def ask() -> list:
    if not STREAM:
        return client.messages.create(**request, messages=messages).content
    with client.messages.stream(**request, messages=messages) as stream:
        return stream.get_final_message().content


def answer(content: str | list) -> str:
    messages.append({"role": "user", "content": content})
    messages.append({"role": "assistant", "content": (blocks := ask())})
    results = [
        {"type": "tool_result", "tool_use_id": block.id, "content": find_order(**block.input)}
        for block in blocks
        if block.type == "tool_use"
    ]
    return answer(results) if results else blocks[-1].text


for question in QUESTIONS:
    with trace.get_tracer("shop").start_as_current_span("support", attributes=labels):
        print(answer(question))
