"""OpenAI's chat protocol, with the further rules of Mistral, DeepSeek and llama.cpp, which also speak it."""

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
    subschemas,
)

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
FIELDS = {"role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content"}
OVERFLOW = "This model's maximum context length is {window} tokens. Your messages have {tokens} tokens."


def read(body, path):
    require(body.get("tools") != [], "Invalid 'tools': empty array.")
    functions = [tool["function"] for tool in body.get("tools", [])]
    require(len(functions) <= 128, "Invalid 'tools': array too long. Expected maximum length 128.")
    tools = {function["name"]: _parameters(function) for function in functions}
    require(len(tools) == len(functions), "Tool names must be unique.")
    messages = list(body["messages"])
    system = _said(messages.pop(0)).text if messages[0]["role"] in ("system", "developer") else ""
    _check_order(messages, body["model"])
    return Request("openai", body["model"], body, system, tools, [_said(each) for each in messages])


def _parameters(function):
    require(NAME.fullmatch(function["name"]), "Invalid 'function.name': string does not match pattern.")
    schema = function["parameters"]
    require(schema.get("type") == "object", "Invalid schema: must be a JSON Schema of 'type: \"object\"'.")
    require("properties" in schema, "Invalid schema: object schema missing properties.")
    unions = {"oneOf", "anyOf", "allOf", "enum", "const", "not"} & set(schema)
    require(not unions, f"Invalid schema: must not have {unions} at the top level.")
    for each in subschemas(schema):
        require(each.get("type") != "array" or "items" in each, "Invalid schema: array schema missing items.")
        require(each.get("maxLength", 0) < 2000, "Failed to parse grammar: too many repetitions.")
        require(
            re.fullmatch(r"\^.*\$", each.get("pattern", "^$")), "Pattern must start with ^ and end with $."
        )
    return schema


def _check_order(messages, model):
    waiting, seen, previous = [], set(), None
    require(messages and messages[0]["role"] == "user", "The conversation must start with a user message.")
    for message in messages:
        role = message["role"]
        require(set(message) <= FIELDS, f"Unknown parameter in a message: {set(message) - FIELDS}.")
        require(message.get("content") or message.get("tool_calls"), "A message must have content.")
        if role == "tool":
            require(
                waiting and waiting.pop(0) == message["tool_call_id"], "A 'tool' message answers no call."
            )
        else:
            require(not waiting, "'tool_calls' must be followed by tool messages responding to each id.")
            require(role != previous, "Conversation roles must alternate.")
            require((previous, role) != ("tool", "user"), "Unexpected role 'user' after role 'tool'.")
        for call in message.get("tool_calls") or []:
            require(set(call) == {"id", "type", "function"}, "Unknown parameter in a tool call.")
            require(re.fullmatch(r"[a-zA-Z0-9]{9}", call["id"]), "Tool call id must be 9 letters or digits.")
            require(call["id"] not in seen, "Duplicate value for 'tool_call_id'.")
            require(NAME.fullmatch(call["function"]["name"]), "Invalid 'function.name' in a message.")
            require("deepseek" not in model or "reasoning_content" in message, "Missing `reasoning_content`.")
            seen.add(call["id"])
            waiting.append(call["id"])
        previous = role
    require(not waiting and previous != "assistant", "The last message must be a user's or a tool's.")


def _said(message):
    content = message.get("content") or ""
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
    require(not any("cache_control" in part for part in parts), "Unknown parameter: 'cache_control'.")
    images = sum(part["type"] == "image_url" for part in parts)
    require(not images or message["role"] == "user", "Image URLs are only allowed for role 'user'.")
    functions = [call["function"] for call in message.get("tool_calls") or []]
    calls = [(function["name"], json.loads(function["arguments"])) for function in functions]
    return Said(message["role"], "".join(part.get("text", "") for part in parts), calls, images)


def error(status, message):
    return {
        "error": {"message": message, "type": "invalid_request_error" if status < 500 else "server_error"}
    }


def chunk(delta=None, finish=None):
    choice = {"index": 0, "delta": delta or {}, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def events(request, reply):
    yield chunk({"role": "assistant", "content": ""})
    if reply.reasoning:
        yield chunk({"reasoning_content": reply.reasoning})
    for text in reply.chunks:
        yield chunk({"content": text})
    for index, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": ""}
        yield chunk(
            {"tool_calls": [{"index": index, "id": f"f:{index}", "type": "function", "function": function}]}
        )
        for piece in pieces(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    if reply.error:
        yield error(500, reply.error)
        return
    yield chunk(finish="length" if reply.cut_off else "tool_calls" if reply.calls else "stop")
    if reply.usage and request.body.get("stream_options", {}).get("include_usage"):
        usage = {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
        }
        yield chunk() | {"choices": [], "usage": usage}
    yield "[DONE]"
