"""A plain `litellm.acompletion` loop on FastAPI, which shares the AI SDK's protocol and client."""

import json
import sys

from fastapi import FastAPI, Request
from fastapi.responses import StreamingResponse

from pagehand.models.sdk import litellm
from pagehand.server.runner import run

app = FastAPI()


def converted(messages):
    for message in messages:
        for part in message["parts"]:
            if part["type"] == "text":
                yield {"role": message["role"], "content": part["text"]}
            elif id := part.get("toolCallId"):
                function = {
                    "name": part["type"].removeprefix("tool-"),
                    "arguments": json.dumps(part["input"]),
                }
                yield {
                    "role": "assistant",
                    "tool_calls": [{"id": id, "type": "function", "function": function}],
                }
                yield {"role": "tool", "tool_call_id": id, "content": part["output"]}


async def events(body):
    functions = [
        {"name": tool["name"], "description": tool["description"], "parameters": tool["schema"]}
        for tool in body["tools"]
    ]
    stream = await litellm.acompletion(
        sys.argv[1],
        api_base=sys.argv[2],
        api_key="none",
        messages=list(converted(body["messages"])),
        tools=[{"type": "function", "function": function} for function in functions],
        stream=True,
    )
    calls = {}
    async for chunk in stream:
        delta = chunk.choices[0].delta
        if delta.content:
            yield {"type": "text-delta", "delta": delta.content}
        for call in delta.tool_calls or ():
            calls.setdefault(call.index, (call.id, call.function.name, []))[2].append(call.function.arguments)
    for id, name, pieces in calls.values():
        arguments = json.loads("".join(pieces))
        yield {"type": "tool-input-available", "toolCallId": id, "toolName": name, "input": arguments}


@app.post("/")
async def chat(request: Request):
    lines = (f"data: {json.dumps(event)}\n\n" async for event in events(await request.json()))
    return StreamingResponse(lines, media_type="text/event-stream")


if __name__ == "__main__":
    run(app, "127.0.0.1", 0, lambda url: print(f"serving {url}/", file=sys.stderr))
