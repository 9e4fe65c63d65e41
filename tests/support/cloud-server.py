#!/usr/bin/env -S python3.15 -B
"""model-server.py at the paths of Azure OpenAI, Vertex AI and Bedrock. It needs botocore.

The script's "secret" is the AWS secret key, against which botocore checks each signature.
A step's "exception" ends a Bedrock stream with an error of that message.
"""

import base64
import importlib
import json
import re
import struct
import sys
import zlib

import model_replies
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

model = importlib.import_module("model-server")
model.APIS[":rawPredict"] = model.APIS[":streamRawPredict"] = model_replies.messages


def frame(payload, **headers):
    head = b""
    for name, value in headers.items():
        name = ":" + name.replace("_", "-")
        head += struct.pack(
            f">B{len(name)}sBH{len(value)}s",
            *(len(name), name.encode(), 7, len(value), value.encode()),
        )
    body = json.dumps(payload).encode()
    data = struct.pack(">II", 16 + len(head) + len(body), len(head))
    data += struct.pack(">I", zlib.crc32(data)) + head + body
    return data + struct.pack(">I", zlib.crc32(data))


def invoke(step, request, serial):
    whole, events = model_replies.messages(step, request, serial)
    encoded = (base64.b64encode(json.dumps(event).encode()) for event in events)
    return whole, [("chunk", {"bytes": data.decode()}) for data in encoded]


def converse(step, _request, _serial):
    used = model_replies.counts(step)
    usage = {
        "inputTokens": used["input"],
        "outputTokens": used["output"],
        "cacheReadInputTokens": used["cache_read"],
        "totalTokens": used["total"],
    }
    text = {"text": step["text"]}
    whole = {"output": {"message": {"role": "assistant", "content": [text]}}}
    return whole | {"usage": usage}, [
        ("contentBlockDelta", {"contentBlockIndex": 0, "delta": text}),
        ("metadata", {"usage": usage}),
    ]


class Handler(model.Handler):
    def given_key(self):
        return self.headers.get("api-key") or super().given_key()

    def is_signed(self, body):
        given = re.fullmatch(
            r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/bedrock/aws4_request, ?"
            r"SignedHeaders=(\S+), ?Signature=(\w+)",
            self.headers.get("Authorization", ""),
        )
        if not given:
            return self.given_key() == self.server.script["key"]
        headers = {name: self.headers.get(name) for name in given[3].split(";")}
        if None in headers.values():
            return False
        url = f"http://{self.headers['Host']}{self.path}"
        request = AWSRequest("POST", url, headers, body)
        request.context["timestamp"] = self.headers["X-Amz-Date"]
        secret = Credentials(given[1], self.server.script["secret"])
        signer = SigV4Auth(secret, "bedrock", given[2])
        text = signer.string_to_sign(request, signer.canonical_request(request))
        return signer.signature(text, request) == given[4]

    def do_POST(self):
        if not self.path.startswith("/model/"):
            return super().do_POST()
        body = self.read_body()
        request = json.loads(body)
        self.note_request(request)
        if not self.is_signed(body):
            return self.answer({"status": 403, "body": {"message": "Bad signature"}})
        if request.keys() & {"model", "stream"}:
            return self.answer({"status": 400, "body": {"message": "Extra inputs"}})
        step, serial = self.server.take_step(request, body.decode())
        if "status" in step:
            return self.answer(step)
        api = converse if "/converse" in self.path else invoke
        whole, events = api(step, request, serial)
        if not self.path.endswith("-stream"):
            return self.answer({"body": whole})
        return self.answer_frames(events, step.get("exception"))

    def answer_frames(self, events, exception):
        frames = [frame(e, message_type="event", event_type=k) for k, e in events]
        if exception:
            frames[1:] = [
                frame(
                    {"message": exception},
                    message_type="exception",
                    exception_type="modelStreamErrorException",
                )
            ]
        kind = "application/vnd.amazon.eventstream"
        self.send_head(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        data = b"".join(frames)
        for at in range(0, len(data), 97):
            self.send_chunk(data[at : at + 97])
        self.send_chunk(b"")


if __name__ == "__main__":
    server = model.Model(sys.argv[1])
    server.RequestHandlerClass = Handler
    server.run()
