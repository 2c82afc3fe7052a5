"""As much of OpenAI's Responses protocol as LiteLLM uses when it reroutes a chat request."""

import json

from tests.providers.exchange import INPUT_TOKENS, OUTPUT_TOKENS, Request, Said, pieces, require
from tests.providers.openai import OVERFLOW, error

__all__ = ["OVERFLOW", "error", "events", "read"]


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def read(body, path):
    said, waiting = [], set()
    for item in body["input"]:
        if item.get("type") == "function_call":
            waiting.add(item["call_id"])
            said.append(Said("assistant", calls=[(item["name"], json.loads(item["arguments"]))]))
        elif item.get("type") == "function_call_output":
            waiting.remove(item["call_id"])
            said.append(Said("tool", _text(item["output"])))
        elif "role" in item:
            said.append(Said(item["role"], _text(item["content"])))
    require(not waiting, "No tool output found for function call.")
    tools = {tool["name"]: tool["parameters"] for tool in body.get("tools", [])}
    return Request("responses", body["model"], body, body.get("instructions", ""), tools, said)


def _items(reply):
    """Each item as it starts, its deltas, and what it has gained when it is done."""
    if reply.reasoning:
        yield {"type": "reasoning", "summary": []}, "", [], {"encrypted_content": reply.reasoning}
    if reply.chunks:
        content = [{"type": "output_text", "text": "".join(reply.chunks), "annotations": []}]
        yield (
            {"type": "message", "role": "assistant", "content": []},
            "output_text",
            reply.chunks,
            {"content": content},
        )
    for index, (name, arguments) in enumerate(reply.calls):
        call = {"type": "function_call", "call_id": f"call_{index}", "name": name, "arguments": ""}
        yield call, "function_call_arguments", pieces(arguments), {"arguments": "".join(pieces(arguments))}


def events(request, reply):
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": request.model, "output": []}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    output = []
    for index, (item, kind, deltas, gained) in enumerate(_items(reply)):
        item["id"], place = f"item_{index}", {"output_index": index}
        yield {"type": "response.output_item.added", "item": item, **place}
        for delta in deltas:
            yield {
                "type": f"response.{kind}.delta",
                "item_id": item["id"],
                "content_index": 0,
                "delta": delta,
                **place,
            }
        output.append(item | gained)
        yield {"type": "response.output_item.done", "item": output[-1], **place}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield {
        "type": "response.completed",
        "response": response | {"status": "completed", "output": output, "usage": usage},
    }
