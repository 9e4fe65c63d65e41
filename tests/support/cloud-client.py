#!/usr/bin/env -S python3.15 -B
"""cloud-client.py MODEL CLIENT...: asks through each vendor's SDK, plainly and as a stream.

The SDKs are set up by the environment alone. It prints each answer on a line.
"""

import importlib
import os
import sys

MESSAGES = [{"role": "user", "content": "Hello"}]


def claude(model, name, **options):
    client = getattr(importlib.import_module("anthropic"), name)(**options)
    ask = {"model": model, "max_tokens": 9, "messages": MESSAGES}
    yield client.messages.create(**ask).content[0].text
    with client.beta.messages.stream(betas=["one", "two"], **ask) as stream:
        yield "".join(stream.text_stream)


def gpt(model, name):
    client = getattr(importlib.import_module("openai"), name)()
    reply = client.chat.completions.create(model=model, messages=MESSAGES)
    yield reply.choices[0].message.content
    with client.responses.stream(model=model, input="Hello") as stream:
        yield stream.get_final_response().output_text


def converse(model):
    client = importlib.import_module("boto3").client("bedrock-runtime")
    messages = [{"role": "user", "content": [{"text": "Hello"}]}]
    reply = client.converse(modelId=model, messages=messages)
    yield reply["output"]["message"]["content"][0]["text"]
    for event in client.converse_stream(modelId=model, messages=messages)["stream"]:
        if "contentBlockDelta" in event:
            yield event["contentBlockDelta"]["delta"]["text"]


def gemini(model):
    client = importlib.import_module("google.genai").Client()
    ask = {"model": model, "contents": "Hello"}
    yield client.models.generate_content(**ask).text
    yield "".join(part.text for part in client.models.generate_content_stream(**ask))


def answers(model, name):
    if name == "AnthropicVertex":
        token = os.environ.get("CLOUDSDK_AUTH_ACCESS_TOKEN", "none")
        return claude(model, name, access_token=token)
    if name.startswith("Anthropic"):
        return claude(model, name)
    if name.endswith("OpenAI"):
        return gpt(model, name)
    return {"boto3": converse, "genai": gemini}[name](model)


for name in sys.argv[2:]:
    print(*answers(sys.argv[1], name), sep="\n")
