"""A conversation with pi in its RPC mode, as both the person and the model. It runs inside the sandbox.

A message is {"text", "steps"?, "answers"?, "meanwhile"?}: the model's calls, the person's answers to the questions that
come, and a message that they send once the first call is running. For each, the output has what they were asked and
told, and the results that the model saw.
"""

import json
import os
import subprocess
import sys

from tests.support import hook_model


def main():
    program, messages = json.load(sys.stdin)
    steps, requests = [], [{}]

    def reply(request):
        requests.append(request)
        return steps.pop(0) if steps else None

    hook_model.serve(reply)
    with subprocess.Popen([program, "--mode", "rpc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        seen = []
        for message in messages:
            steps[:] = message.get("steps", [])
            earlier = len(list(hook_model.results(requests[-1])))
            seen.append(_exchange(host, message) | {"results": list(hook_model.results(requests[-1]))[earlier:]})
    json.dump(seen, sys.stdout)


def _exchange(host, message):
    def send(**fields):
        host.stdin.write(json.dumps(fields).encode() + b"\n")
        host.stdin.flush()

    asked, told, answers = [], [], iter(message.get("answers", []))
    send(type="prompt", message=message["text"])
    for event in map(json.loads, host.stdout):
        if event.get("method") == "confirm":
            asked.append(event["message"])
            send(type="extension_ui_response", id=event["id"], confirmed=next(answers))
        elif event.get("method") == "notify":
            told.append(event["message"])
        elif event["type"] == "tool_execution_update" and "meanwhile" in message:
            send(type="prompt", message=message.pop("meanwhile"), streamingBehavior="steer", id="meanwhile")
        elif event.get("id") == "meanwhile":
            open(os.path.expanduser("~/sent"), "w").close()
        elif event["type"] == ("response" if message["text"].startswith("/") else "agent_settled"):
            return {"asked": asked, "told": "\n".join(told)}
    sys.exit("pi ended early")
