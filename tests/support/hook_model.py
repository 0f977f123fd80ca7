"""One headless turn of a real host against a scripted model. It runs inside the sandbox.

Standard input holds {"argv", "steps"}. Each step is one `[tool, arguments]` call; after the last the model says
"done". Standard output gets what the host printed, the tool results, and the last request that the model was sent.
"""

import json
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8099  # the sandbox has a network of its own


def anthropic(step, request):
    if step:
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step, _request):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if step:
        namespace, _, name = step[0].rpartition(".")
        item = {"call_id": f"call_{uuid.uuid4().hex}", "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(step[1], str):
            item |= {"type": "custom_tool_call", "input": step[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step[1])}
    response = {"id": f"resp_{uuid.uuid4().hex}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**response, "output": [item], "status": "completed"}},
    ]


def chat(step, request):
    delta = {"role": "assistant", "content": "done"}
    if step:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    head = {"id": f"chat_{uuid.uuid4().hex}", "object": "chat.completion.chunk", "model": request["model"]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if step else "stop"}
    return [
        {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**head, "choices": [end], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}},
    ]


def gemini(step, _request):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "done"}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


STREAMS = {"/messages": anthropic, "/responses": openai, "/chat/completions": chat, ":streamGenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def body(self):
        if "content-length" in self.headers:
            return self.rfile.read(int(self.headers["content-length"]))
        sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
        return b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)

    def do_POST(self):
        request = json.loads(self.body())
        stream = next((stream for end, stream in STREAMS.items() if self.path.partition("?")[0].endswith(end)), None)
        if not stream:
            self.send_error(404)
            return
        step = None
        if request.get("tools"):  # not a title, or another side request
            step = self.server.reply(request)
        body = "".join(
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in stream(step, request)
        ).encode()
        if stream is chat:
            body += b"data: [DONE]\n\n"
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def results(value):
    """Yield each tool result in a request, whichever the wire format."""
    if isinstance(value, list):
        for item in value:
            yield from results(item)
    elif isinstance(value, dict):
        is_result = "functionResponse" in value or "tool_call_id" in value
        if is_result or str(value.get("type")).endswith(("tool_result", "_call_output")):
            yield json.dumps(value, ensure_ascii=False)
        else:
            yield from results(list(value.values()))


def serve(reply):
    """Be the model from now on. `reply` takes a request, and returns the next call or None."""
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    server.reply = reply
    threading.Thread(target=server.serve_forever, daemon=True).start()


def main():
    job = json.load(sys.stdin)
    steps, requests = iter(job["steps"]), [{}]

    def reply(request):
        requests.append(request)
        return next(steps, None)

    serve(reply)
    done = subprocess.run(job["argv"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    seen = list(results(requests[-1]))
    told = json.dumps(requests[-1], ensure_ascii=False)
    ours = seen[len(seen) - len(job["steps"]) :]
    json.dump(
        {"status": done.returncode, "output": done.stdout + done.stderr, "results": ours, "told": told}, sys.stdout
    )


if __name__ == "__main__":
    main()
