"""One loopback server that plays a support agent's model, and keeps the traces that it is sent."""

import gzip
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "gpt-4o-mini-2024-07-18"
CLAUDE, GEMINI = "claude-sonnet-4-5-20250929", "gemini-2.5-flash"
THOUGHT = "I should be terse."
ARGUMENTS = '{"order_id": "A17"}'
CHAT_USAGE = {
    **{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    "prompt_tokens_details": {"cached_tokens": 40},
    "completion_tokens_details": {"reasoning_tokens": 4},
}
RESPONSE_USAGE = {
    **{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
    "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 4},
}


def answer_to(messages):
    """None stands for a call of the tool."""
    last = json.dumps(messages if isinstance(messages, str) else messages[-1])
    if "Where is my order?" in last:
        return None
    return "It arrives on Friday." if "When will it arrive?" in last else "Order A17 has shipped."


def chat(request):
    """The whole reply, and the events that stream it."""
    text = answer_to(request["messages"])
    message = {"role": "assistant", "content": text}
    if text is None:
        function = {"name": "find_order", "arguments": ARGUMENTS}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        message["tool_calls"] = [call]
    head = {"id": _id("chatcmpl"), "created": 1_700_000_000, "model": MODEL}
    end = {"index": 0, "finish_reason": "stop" if text else "tool_calls"}
    deltas = [message | {"content": text[:5]}, {"content": text[5:]}] if text else [message]
    events = [{"choices": [{"index": 0, "delta": each}]} for each in deltas]
    events.append({"choices": [end | {"delta": {}}]})
    if (request.get("stream_options") or {}).get("include_usage"):
        events.append({"choices": [], "usage": CHAT_USAGE})
    whole = {"object": "chat.completion", "choices": [end | {"message": message}]}
    chunk = head | {"object": "chat.completion.chunk"}
    return head | whole | {"usage": CHAT_USAGE}, [chunk | each for each in events]


def responses(request):
    text, name, arguments = answer_to(request["input"]), "find_order", ARGUMENTS
    # DSPy wants its answer by a tool, or between the tags of a field.
    if text and any(tool.get("name") == "submit" for tool in request.get("tools") or ()):
        text, name, arguments = None, "submit", json.dumps({"answer": text})
    elif text and "<answer>" in (request.get("instructions") or ""):
        text = f"<reasoning>\n{THOUGHT}\n</reasoning>\n<answer>\n{text}\n</answer>"
    if text:
        part = {"type": "output_text", "text": text, "annotations": []}
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": [part]}
        delta = {"type": "response.output_text.delta", "content_index": 0, "delta": text}
        begun = item | {"content": []}
    else:
        item = {"type": "function_call", "id": _id("fc"), "call_id": _id("call")}
        item |= {"name": name, "arguments": arguments}
        delta = {"type": "response.function_call_arguments.delta", "delta": arguments}
        begun = item | {"arguments": ""}
    item["status"] = "completed"
    head = {"id": _id("resp"), "object": "response", "created_at": 1_700_000_000, "model": MODEL}
    head |= {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    head["instructions"] = request.get("instructions")
    whole = head | {"status": "completed", "output": [item], "usage": RESPONSE_USAGE}
    events = [
        {"type": "response.created", "response": head | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": begun},
        delta | {"output_index": 0, "item_id": item["id"], "logprobs": []},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
    return whole, [each | {"sequence_number": number} for number, each in enumerate(events)]


def claude(request):
    text = answer_to(request["messages"])
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": "c2ln"}
    if text:
        block, blank = {"type": "text", "text": text}, {"text": ""}
        delta = {"type": "text_delta", "text": text}
    else:
        block = {"type": "tool_use", "id": _id("toolu"), "name": "find_order"}
        block["input"], blank = json.loads(ARGUMENTS), {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": ARGUMENTS}
    usage = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}
    head = {"id": _id("msg"), "type": "message", "role": "assistant", "model": CLAUDE}
    end = {"stop_reason": "end_turn" if text else "tool_use"}
    events = [
        {"type": "message_start", "message": head | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": thinking},
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": block | blank},
        {"type": "content_block_delta", "index": 1, "delta": delta},
        {"type": "content_block_stop", "index": 1},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]
    return head | end | {"content": [thinking, block], "usage": usage}, events


def gemini(request):
    text = answer_to(request["contents"])
    call = {"functionCall": {"name": "find_order", "args": json.loads(ARGUMENTS)}}
    parts = [{"text": THOUGHT, "thought": True}, {"text": text} if text else call]
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "totalTokenCount": 110}
    usage |= {"candidatesTokenCount": 6, "thoughtsTokenCount": 4}

    def reply(parts, **end):
        candidate = {"content": {"role": "model", "parts": parts}, **end}
        return {"candidates": [candidate], "modelVersion": GEMINI, "usageMetadata": usage}

    end = {"finishReason": "STOP"}
    return reply(parts, **end), [reply(parts[:1]), reply(parts[1:], **end)]


def _id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:8]}"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self._body()
        if self.path == "/v1/traces":
            self.server.exports.append(body)
            return self._send("application/x-protobuf", "")
        request = json.loads(body)
        apis = {"/responses": responses, "/messages": claude, "/models/": gemini, "/chat/": chat}
        [api] = (api for path, api in apis.items() if path in self.path)
        whole, events = api(request)
        if not (request.get("stream") or ":stream" in self.path):
            return self._send("application/json", json.dumps(whole))
        lines = [f"data: {json.dumps(event)}" for event in events]
        if api is claude:
            lines = [f"event: {e['type']}\n{line}" for e, line in zip(events, lines, strict=True)]
        elif api is not gemini:
            lines.append("data: [DONE]")
        self._send("text/event-stream", "".join(f"{line}\n\n" for line in lines))

    def _body(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.headers.get("transfer-encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        return gzip.decompress(body) if self.headers.get("content-encoding") == "gzip" else body

    def _send(self, media_type, text):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, format, *args):
        pass


@contextmanager
def loopback():
    """Yields its URL, and the list that the bodies of OTLP exports are added to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.exports = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.exports
        finally:
            server.shutdown()
