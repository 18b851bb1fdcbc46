"""OpenAI's Responses API in a loop, through OpenInference."""

import json

from exporter import send_traces
from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry import trace
from shop import QUESTIONS, STREAM, find_order

send_traces()
OpenAIInstrumentor().instrument()
labels = {"user.id": "u1", "session.id": "t1"}
labels |= {"splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}
schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
request = {"model": "gpt-4o-mini", "instructions": "Be brief.", "stream": STREAM}
request["tools"] = [{"type": "function", "name": "find_order", "parameters": schema}]
client, items = OpenAI(), []


def answer(new: list) -> str:
    items.extend(new)
    reply = client.responses.create(**request, input=items)
    reply = list(reply)[-1].response if STREAM else reply
    items.extend(item.model_dump(exclude_none=True) for item in reply.output)
    results = [
        {"type": "function_call_output", "call_id": item.call_id}
        | {"output": find_order(**json.loads(item.arguments))}
        for item in reply.output
        if item.type == "function_call"
    ]
    return answer(results) if results else reply.output_text


for question in QUESTIONS:
    with trace.get_tracer("shop").start_as_current_span("support", attributes=labels):
        print(answer([{"role": "user", "content": question}]))
