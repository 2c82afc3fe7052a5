"""Anthropic's Messages protocol."""

import base64
import hashlib
import json
import re

from tests.providers.exchange import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Request,
    Said,
    pieces,
    require,
)

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
OVERFLOW = "prompt is too long: {tokens} tokens > {window} maximum"


def read(body, path):
    require("max_tokens" in body, "max_tokens: Field required")
    tools = {tool["name"]: _input_schema(tool) for tool in body.get("tools", [])}
    require(len(tools) == len(body.get("tools", [])), "tools: Tool names must be unique.")
    require(json.dumps(body).count('"cache_control": {') <= 4, "A maximum of 4 blocks with cache_control.")
    messages = [each | {"content": _blocks(each["content"])} for each in body["messages"]]
    require(
        messages[0]["role"] == messages[-1]["role"] == "user", "The first and last message must be a user's."
    )
    _check_pairs(messages)
    require(tools or not any(_of(each, "tool_use") for each in messages), "`tool_use` needs `tools`.")
    _check_thinking(body, messages)
    system = "".join(block["text"] for block in _blocks(body.get("system", [])))
    said = [one for each in messages for one in _said(each)]
    return Request("anthropic", body["model"], body, system, tools, said)


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _of(message, kind):
    return [block for block in message["content"] if block["type"] == kind]


def _input_schema(tool):
    require(NAME.fullmatch(tool["name"]), "tools.name: String should match pattern")
    schema = tool["input_schema"]
    require(schema.get("type") == "object", "input_schema.type: Input should be 'object'")
    unions = {"oneOf", "anyOf", "allOf"} & set(schema)
    require(not unions, "input_schema does not support oneOf, allOf, or anyOf at the top level")
    for key in schema.get("properties", {}):
        require(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key), "Property keys should match pattern")
    return schema


def _check_pairs(messages):
    waiting, seen = [], set()
    for message in messages:
        require(message["content"], "messages: all messages must have non-empty content")
        require(all(block["text"].strip() for block in _of(message, "text")), "text blocks must be non-empty")
        answered = [block.get("tool_use_id") for block in message["content"][: len(waiting)]]
        require(
            answered == waiting, "`tool_use` ids were found without `tool_result` blocks immediately after"
        )
        require(len(_of(message, "tool_result")) == len(waiting), "unexpected `tool_use_id` in `tool_result`")
        waiting = [block["id"] for block in _of(message, "tool_use")]
        for block in _of(message, "tool_use"):
            require(NAME.fullmatch(block["id"]) and block["id"] not in seen, "`tool_use` ids must be unique")
            require(NAME.fullmatch(block["name"]), "tool_use.name: String should match pattern")
            require(isinstance(block["input"], dict), "tool_use.input: Input should be a valid dictionary")
            seen.add(block["id"])


def signature(body, messages, thinking):
    """Newer models tie thinking to the tools, the system prompt and the messages before it."""
    bound = [body.get("tools"), body.get("system"), [one for each in messages for one in _said(each)]]
    signed = json.dumps(
        [body["model"], thinking, "5-5" in body["model"] and bound], sort_keys=True, default=repr
    )
    return hashlib.sha256(signed.encode()).hexdigest()


def _check_thinking(body, messages):
    for index, message in enumerate(messages):
        for block in _of(message, "thinking"):
            right = signature(body, messages[:index], block["thinking"])
            require(block.get("signature") == right, "Invalid `signature` in `thinking` block")
    if body.get("thinking", {}).get("type") == "enabled":
        require(body["max_tokens"] > body["thinking"]["budget_tokens"], "max_tokens must exceed the budget")
        if _of(messages[-1], "tool_result"):
            turn = max(
                i
                for i, each in enumerate(messages)
                if each["role"] == "user" and not _of(each, "tool_result")
            )
            thought = any(_of(each, "thinking") for each in messages[turn:])
            require(thought, "Expected `thinking` or `redacted_thinking`, but found `tool_use`")


def _said(message):
    message = message | {"content": _blocks(message["content"])}
    for block in _of(message, "tool_result"):
        yield from _said({"role": "tool", "content": block["content"]})
    for block in _of(message, "image"):
        require(
            base64.b64decode(block["source"]["data"]).endswith(b"IEND\xaeB`\x82"), "Could not process image"
        )
    text = "".join(block["text"] for block in _of(message, "text"))
    calls = [(block["name"], block["input"]) for block in _of(message, "tool_use")]
    if text or calls:
        yield Said(message["role"], text, calls, len(_of(message, "image")))


def error(status, message):
    kinds = {
        400: "invalid_request_error",
        401: "authentication_error",
        404: "not_found_error",
        429: "rate_limit_error",
    }
    return {"type": "error", "error": {"type": kinds.get(status, "overloaded_error"), "message": message}}


def _content(request, reply):
    if reply.reasoning:
        signed = signature(request.body, request.body["messages"], reply.reasoning)
        thought = reply.reasoning
        deltas = [{"type": "thinking_delta", "thinking": part} for part in (thought[:3], thought[3:])]
        yield (
            {"type": "thinking", "thinking": ""},
            [*deltas, {"type": "signature_delta", "signature": signed}],
        )
    if reply.chunks:
        yield {"type": "text", "text": ""}, [{"type": "text_delta", "text": text} for text in reply.chunks]
    for index, (name, arguments) in enumerate(reply.calls):
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in ["", *pieces(arguments)]]
        yield {"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}, deltas


def events(request, reply):
    usage = {
        "input_tokens": INPUT_TOKENS - CACHED_TOKENS - 100,
        "cache_read_input_tokens": CACHED_TOKENS,
        "cache_creation_input_tokens": 100,
        "output_tokens": 1,
    }
    message = {"id": "m", "type": "message", "role": "assistant", "model": request.model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "ping"}
    for index, (block, deltas) in enumerate(_content(request, reply)):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if reply.error:
        yield error(529, reply.error)
        return
    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": OUTPUT_TOKENS},
    }
    yield {"type": "message_stop"}
