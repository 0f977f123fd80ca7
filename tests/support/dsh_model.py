"""A scripted model on loopback, for DSH.

It keeps no position. Each prompt carries its own script, and the next step is the number of assistant messages
that follow that prompt. So a sub-agent is scripted by giving it `prompt_for(...)` as its prompt.
"""

import base64
import itertools
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SCRIPT = re.compile(r"SCRIPT:([A-Za-z0-9_=-]+);")


@dataclass(frozen=True)
class Result:
    """A tool's result, as the model was shown it."""

    tool: str
    arguments: object
    failed: bool
    text: str


def call(tool, /, **arguments):
    return {"name": tool, "input": arguments}


def prompt_for(*steps):
    """A step is one call, or a list of calls that are sent in one message."""
    return f"Do as the script says.\nSCRIPT:{base64.urlsafe_b64encode(json.dumps(steps).encode()).decode()};"


def text_of(content):
    return "".join(block.get("text", "") for block in content) if isinstance(content, list) else content or ""


def next_calls(request):
    if not request.get("tools"):  # a title, or another side request
        return []
    done = 0
    for message in reversed(request["messages"]):
        if message["role"] == "assistant":
            done += 1
        elif found := SCRIPT.search(text_of(message["content"])):
            steps = json.loads(base64.urlsafe_b64decode(found[1]))
            step = steps[done] if done < len(steps) else []
            return step if isinstance(step, list) else [step]
    return []


def stream(calls):
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 1, "output_tokens": 0}}}
    for index, block in enumerate(calls or [{"type": "text", "text": "done"}]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}}
    yield {"type": "message_stop"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        calls = self.server.advance(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in stream(calls)).encode())


class Model(ThreadingHTTPServer):
    """`requests` is all that DSH sent, and `results` each tool result in it. `before_step` sees each call first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.results = [], []
        self.before_step = lambda step: None
        self._open, self._ids, self._lock = {}, itertools.count(1), threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def advance(self, request):
        with self._lock:
            self.requests.append(request)
            blocks = (b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"])
            for block in blocks:
                if made := self._open.pop(block.get("tool_use_id"), None):
                    text = text_of(block.get("content"))
                    self.results.append(Result(made["name"], made["input"], bool(block.get("is_error")), text))
            calls = []
            for step in next_calls(request):
                self.before_step(step)
                calls.append({"type": "tool_use", "id": f"call_{self.server_port}_{next(self._ids)}", **step})
            self._open |= {made["id"]: made for made in calls}
            return calls
