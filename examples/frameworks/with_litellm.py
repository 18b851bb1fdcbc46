"""LiteLLM, with its own `otel` callback."""

import os
import time

import litellm
from exporter import send_traces
from openai_loop import answer
from opentelemetry import trace
from shop import QUESTIONS

os.environ["USE_OTEL_LITELLM_REQUEST_SPAN"] = "true"
send_traces()
litellm.callbacks = ["otel"]
labels = {"user.id": "u1", "session.id": "t1"}
labels |= {"splitjudge.experiment": "support-tone", "splitjudge.variant": "terse"}
messages = [{"role": "system", "content": "Be brief."}]


def create(**request):
    parent = {"litellm_parent_otel_span": trace.get_current_span()}
    return litellm.completion(**request, metadata=parent)


for question in QUESTIONS:
    with trace.get_tracer("shop").start_as_current_span("support", attributes=labels):
        messages.append({"role": "user", "content": question})
        print(answer(messages, create))
time.sleep(2)  # LiteLLM makes its spans in a thread of its own.
