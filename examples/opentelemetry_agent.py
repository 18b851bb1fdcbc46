"""Report a turn with OpenTelemetry alone, and rate it over HTTP.

Needs `pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http httpx`,
SPLITJUDGE_URL and SPLITJUDGE_API_KEY.
"""

import json
import os
import uuid

import httpx
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

url = os.environ["SPLITJUDGE_URL"]
headers = {"Authorization": f"Bearer {os.environ['SPLITJUDGE_API_KEY']}"}

provider = TracerProvider()
exporter = OTLPSpanExporter(f"{url}/v1/traces", headers=headers, compression=Compression.Gzip)
provider.add_span_processor(BatchSpanProcessor(exporter))
tracer = provider.get_tracer("support-service")


def messages(role: str, text: str) -> str:
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


message_id = str(uuid.uuid4())
turn = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "billing",
    "gen_ai.input.messages": messages("user", "When is my invoice due?"),
    "user.id": "u1",
    "feature_flag.key": "billing-model",
    "feature_flag.result.variant": "small",
    "splitjudge.message_id": message_id,
}
model_call = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o-mini",
    "gen_ai.usage.input_tokens": 120,
    "gen_ai.usage.output_tokens": 15,
}
with tracer.start_as_current_span("invoke_agent billing", attributes=turn) as span:
    with tracer.start_as_current_span("chat gpt-4o-mini", attributes=model_call):
        pass  # The model asks for a tool.
    with tracer.start_as_current_span("execute_tool find_invoice"):
        pass
    with tracer.start_as_current_span("chat gpt-4o-mini", attributes=model_call):
        answer = "On the first of next month."
    span.set_attribute("gen_ai.output.messages", messages("assistant", answer))
provider.shutdown()

rating = {"message_id": message_id, "user_id": "u1", "rating": "up"}
httpx.post(f"{url}/api/eval/feedback", json=rating, headers=headers).raise_for_status()
print(f"message {message_id}")
