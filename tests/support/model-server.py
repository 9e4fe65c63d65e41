#!/usr/bin/env -S python3.15 -B
"""A scripted model: Anthropic Messages, OpenAI Chat Completions and Responses, and Gemini.

    model-server.py FOLDER

prints its port, answers from FOLDER/script.json and logs to FOLDER/requests, a JSON object a
line: {method, path, headers, body}. The script is a list of steps, or

    {"steps": [...],
     "key": "any other key gets a 401 that quotes it",
     "aside": STEP for requests that offer no tools, such as for a title}

Each model call takes the first step that is left and fits; with none left it gets a 400.

    text, tools     what the model says; a tool is {name, input} or {name, arguments: "raw text"}
    usage           {input: 100, output: 20, cache_read: 0, cache_write: 0}; input is the uncached
    cost, stop      the provider's own figure in dollars; another stop reason
    when            fits only a request whose body has this text
    repeat          a number of times, or true for ever
    pad             this many more bytes of text
    status, body    a reply as it stands (JSON, or a string); with `headers` for any step
    events          a stream as it stands
    cut             break the connection after this many events, or bytes of a whole reply
    delay, pause    seconds before the reply, and after each event
    drop, gzip      close without a word; compress a whole reply, asked or not
"""

import gzip
import json
import sys
import time

import model_replies
import serving

APIS = {
    "/messages": model_replies.messages,
    "/chat/completions": model_replies.chat,
    "/responses": model_replies.responses,
    ":generateContent": model_replies.gemini,
    ":streamGenerateContent": model_replies.gemini,
}
FREE_ROUTES = {
    "/count_tokens": {"input_tokens": 100},
    ":countTokens": {"totalTokens": 100},
    "/models": {"object": "list", "data": [], "models": []},
}


def failure(status, kind, message):
    return {
        "status": status,
        "body": {"type": "error", "error": {"type": kind, "message": message}},
    }


def by_suffix(table, path):
    return next(
        (value for suffix, value in table.items() if path.endswith(suffix)), None
    )


class Model(serving.Server):
    def __init__(self, folder):
        super().__init__(Handler, folder)
        script = json.loads((self.folder / "script.json").read_text())
        self.script = {"steps": script} if isinstance(script, list) else script
        self.serial = 0

    def take_step(self, request, text):
        with self.lock:
            self.serial += 1
            if "aside" in self.script and not request.get("tools"):
                return self.script["aside"], self.serial
            for step in self.script["steps"]:
                left = step.get("repeat", 1)
                if left and step.get("when", "") in text:
                    step["repeat"] = left is True or left - 1
                    return step, self.serial
            return failure(
                400, "invalid_request_error", "the script has ended"
            ), self.serial


class Handler(serving.Handler):
    def do_POST(self):
        text = self.read_body().decode()
        request = json.loads(text or "{}")
        path = self.path.partition("?")[0]
        self.note_request(request)
        key = self.given_key()
        if key != self.server.script.get("key", key):
            self.answer(
                failure(
                    401, "authentication_error", f"Incorrect API key provided: {key}"
                )
            )
        elif api := by_suffix(APIS, path):
            step, serial = self.server.take_step(request, text)
            if "pad" in step:
                step = step | {"text": step.get("text", "") + "x" * step["pad"]}
            whole, events = api(step, request, serial)
            streamed = request.get("stream") or path.endswith(":streamGenerateContent")
            made = {"events": events} if streamed else {"body": whole}
            self.answer(
                step if step.keys() & {"status", "body", "events"} else made | step
            )
        elif body := by_suffix(FREE_ROUTES, path):
            self.answer({"body": body})
        else:
            self.answer(failure(404, "not_found_error", f"no route {path}"))

    do_GET = do_POST

    def given_key(self):
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        return (
            self.headers.get("x-api-key")
            or self.headers.get("x-goog-api-key")
            or bearer
        )

    def answer(self, step):
        time.sleep(step.get("delay", 0))
        if step.get("drop"):
            self.close_connection = True
            return
        self.close_connection |= "cut" in step
        if "events" in step:
            self.answer_stream(step)
        else:
            self.answer_whole(step)

    def answer_whole(self, step):
        body = step.get("body", "")
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        headers = {"Content-Type": "application/json"} | step.get("headers", {})
        if step.get("gzip"):
            data, headers["Content-Encoding"] = gzip.compress(data), "gzip"
        self.send_head(step.get("status", 200), headers | {"Content-Length": len(data)})
        self.wfile.write(data[: step.get("cut")])

    def answer_stream(self, step):
        headers = {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"}
        self.send_head(200, headers | step.get("headers", {}))
        for event in step["events"][: step.get("cut")]:
            plain = isinstance(event, str)
            name = "" if plain or "type" not in event else f"event: {event['type']}\n"
            self.send_chunk(
                f"{name}data: {event if plain else json.dumps(event)}\n\n".encode()
            )
            time.sleep(step.get("pause", 0))
        if "cut" not in step:
            self.send_chunk(b"")


if __name__ == "__main__":
    Model(sys.argv[1]).run()
