"""Installs each framework apart, runs its example, and keeps what it exports in captures/.

python -m tests.events.traces.frameworks.capture [--into FOLDER] [NAME...]
"""

import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.json_format import MessageToDict

from splitjudge.events.traces.otlp import from_protobuf
from tests.events.traces.frameworks.servers import loopback

EXAMPLES = Path(__file__).parents[4] / "examples" / "frameworks"
CAPTURES = Path(__file__).parent / "captures"
MODES = {"plain": [], "streamed": ["--stream"]}

_OFFLINE = ("CREWAI_DISABLE_TELEMETRY", "MASTRA_TELEMETRY_DISABLED", "LITELLM_LOCAL_MODEL_COST_MAP")
_PYTHON = (
    "opentelemetry-sdk==1.45.2 opentelemetry-instrumentation==0.66b2"
    " opentelemetry-exporter-otlp-proto-http==1.45.2"
)
_OPENAI = "openai==3.76.1"
_NODE = (
    "zod@4.6.7 @opentelemetry/api@1.9.1 @opentelemetry/sdk-trace-node@2.12.2"
    " @opentelemetry/exporter-trace-otlp-proto@0.223.3"
)
PACKAGES = {
    "pydantic_ai": "pydantic-ai-slim[openai]==2.82.0",
    "openai_agents": "openai-agents==0.28.0 openinference-instrumentation-openai-agents==2.6.0",
    "llamaindex": "llama-index-core==0.14.26 llama-index-llms-openai==0.9.1"
    " openinference-instrumentation-llama-index==4.6.1",
    # These two import httpx, which `openai` no longer brings.
    "openllmetry": "traceloop-sdk==0.62.4 httpx==0.28.1",
    "opentelemetry": "opentelemetry-instrumentation-openai-v2==2.4b0 httpx==0.28.1"
    " opentelemetry-util-genai==0.4b0",
    "google_adk": "google-adk==2.17.1 openinference-instrumentation-google-adk==1.1.2",
    "crewai": "crewai==1.15.44 openinference-instrumentation-crewai==1.1.21"
    " openinference-instrumentation-openai==0.1.81 openai==2.54.0",
    "dspy": "dspy==3.5.1 openinference-instrumentation-dspy==0.1.48",
    "litellm": "litellm==1.115.1",
    "strands": "strands-agents[openai]==1.70.0",
    "anthropic": "anthropic==2.25.0 openinference-instrumentation-anthropic==3.1.0",
    "openai_responses": "openai==3.77.0 openinference-instrumentation-openai==0.1.81",
    "agent_framework": "agent-framework-core==1.26.0 agent-framework-openai==1.18.2",
    "mastra": "@mastra/core@1.85.0 @mastra/observability@1.23.1 @mastra/otel-exporter@1.5.1"
    " @ai-sdk/openai@3.0.141",
    "vercel_ai_6": "ai@6.0.347 @ai-sdk/openai@3.0.141",
    "vercel_ai_7": "ai@7.1.5 @ai-sdk/openai@4.0.133 @ai-sdk/otel@1.0.185",
}


def install(name, folder):
    """Returns the command that runs the example."""
    folder.mkdir(parents=True, exist_ok=True)
    packages = PACKAGES[name].split()
    if (EXAMPLES / f"with_{name}.mjs").exists():
        npm = ["npm", "install", "--silent", "--prefix", folder]
        subprocess.run([*npm, *_NODE.split(), *packages], check=True)
        # Node looks for packages beside the program.
        return ["node", shutil.copy(EXAMPLES / f"with_{name}.mjs", folder)]
    if not any(each.startswith("openai==") for each in packages):
        packages.append(_OPENAI)
    uv, python = [sys.executable, "-m", "uv", "--quiet"], folder / "bin" / "python"
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "-p", python, *_PYTHON.split(), *packages], check=True)
    return [python, "-B", EXAMPLES / f"with_{name}.py"]


def environment_for(url):
    """Nothing of the developer's own, and no way out but to the loopback server."""
    return {
        "PATH": os.environ["PATH"],
        **dict.fromkeys(("SPLITJUDGE_URL", "TRACELOOP_BASE_URL", "HTTPS_PROXY"), url),
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), f"{url}/v1"),
        **dict.fromkeys(("SPLITJUDGE_API_KEY", "OPENAI_API_KEY"), "scripted"),
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "GOOGLE_API_KEY"), "scripted"),
        **dict.fromkeys(_OFFLINE, "true"),
    }


def exports_of(command):
    """Each export as a line of OTLP/JSON."""
    with loopback() as (url, exports), TemporaryDirectory() as home:
        environment = environment_for(url) | {"HOME": home}
        subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=True, timeout=300)
        return "".join(json.dumps(_as_json(body)) + "\n" for body in exports)


def _as_json(body):
    export = MessageToDict(from_protobuf(body), use_integers_for_enums=True)
    for resource in export["resourceSpans"]:
        # These tell of the machine.
        told = resource["resource"]["attributes"]
        told[:] = [each for each in told if not each["key"].startswith(("process.", "host."))]
        for span in (span for scope in resource["scopeSpans"] for span in scope["spans"]):
            for name in span.keys() & {"traceId", "spanId", "parentSpanId"}:
                span[name] = base64.b64decode(span[name]).hex()
    return export


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=PACKAGES)
    parser.add_argument("--into", type=Path, default=Path.home() / ".cache/splitjudge/frameworks")
    options = parser.parse_args()
    for name in options.names:
        command = install(name, options.into / name)
        for mode, arguments in MODES.items():
            (CAPTURES / f"{name}.{mode}.jsonl").write_text(exports_of([*command, *arguments]))
