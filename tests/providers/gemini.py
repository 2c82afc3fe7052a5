"""Gemini's generateContent protocol, with Vertex's rule for property names."""

import base64
import json
import re

from tests.providers.exchange import (
    CACHED_TOKENS,
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    Request,
    Said,
    require,
    subschemas,
)

NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_.:-]{0,63}")
KEYWORDS = {
    *("type", "format", "title", "description", "nullable", "enum", "default", "example", "anyOf", "pattern"),
    *("items", "minItems", "maxItems", "minimum", "maximum", "minLength", "maxLength"),
    *("properties", "required", "minProperties", "maxProperties", "propertyOrdering"),
}
TYPES = {"string", "number", "integer", "boolean", "array", "object", "null"}
OVERFLOW = "The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window})."
SIGNATURE = base64.b64encode(b"\xfb\xff signed by the model " * 20).decode()
NO_SIGNATURE = base64.b64encode(b"skip_thought_signature_validator").decode()


def _field(holder, name, default=None):
    """The protocol takes a field's name in camel case or in snake case."""
    return holder.get(name, holder.get(re.sub("([A-Z])", r"_\1", name).lower(), default))


def read(body, path):
    functions = [each for tool in body.get("tools", []) for each in _field(tool, "functionDeclarations")]
    require(len(functions) <= 512, "At most 512 function declarations can be specified.")
    tools = {function["name"]: _parameters(function) for function in functions}
    require(len(tools) == len(functions), "Duplicate function declaration found.")
    require(not _field(body, "cachedContent"), "No such cached content.")
    _check_order(body["contents"])
    system = "".join(part["text"] for part in _field(body, "systemInstruction", {"parts": []})["parts"])
    said = [one for content in body["contents"] for one in _said(content)]
    return Request("gemini", re.search(r"models/([^:]+)", path)[1], body, system, tools, said)


def _parameters(function):
    require(NAME.fullmatch(function["name"]), "Invalid function name.")
    schema = function.get("parameters", {"type": "object"})
    require(str(schema.get("type")).lower() == "object", "parameters: schema should be of type OBJECT.")
    for each in subschemas(schema):
        kind = str(each.get("type")).lower()
        require(set(each) <= KEYWORDS, f"Unknown name {set(each) - KEYWORDS}: Cannot find field.")
        require(kind in TYPES or ("anyOf" in each and "type" not in each), f"Invalid value at 'type': {each}")
        require(kind != "array" or each.get("items"), "items: missing field.")
        require("properties" not in each or kind == "object", "properties: only allowed for OBJECT type.")
        require(each.get("properties") != {}, "properties: should be non-empty for OBJECT type.")
        require("enum" not in each or kind == "string", "enum: only allowed for STRING type.")
        require(all(value and isinstance(value, str) for value in each.get("enum", [])), "enum: bad value.")
        require(each.get("format") in (None, "enum", "date-time"), "format: not supported.")
        require(set(each.get("required", [])) <= set(each.get("properties", {})), "property is not defined.")
        for key in each.get("properties", {}):
            require(re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]{0,63}", key), "Invalid property name.")
    return schema


def _parts(content, name):
    return [_field(part, name) for part in content["parts"] if _field(part, name)]


def _check_order(contents):
    waiting = []
    require(
        contents[0]["role"] == contents[-1].get("role", "user") == "user", "Start and end with a user turn."
    )
    for content in contents:
        require(content["parts"], "contents.parts must not be empty.")
        require(all(part.get("text") != "" for part in content["parts"]), "text must not be empty.")
        answered = [response["name"] for response in _parts(content, "functionResponse")]
        require(
            answered == waiting, "Function response parts must match the function call parts before them."
        )
        waiting = [call["name"] for call in _parts(content, "functionCall")]
        require(all(map(NAME.fullmatch, waiting)), "Invalid function name in a function call.")
        if waiting:
            first = next(part for part in content["parts"] if _field(part, "functionCall"))
            signed = _field(first, "thoughtSignature") in (SIGNATURE, NO_SIGNATURE)
            require(signed, "Function call is missing a valid thought_signature.")


def _said(content):
    for part in _parts(content, "functionResponse"):
        response = part["response"]
        text = response["content"] if isinstance(response.get("content"), str) else json.dumps(response)
        yield Said("tool", text, images=len(part.get("parts", [])))
    text = "".join(part.get("text", "") for part in content["parts"] if not part.get("thought"))
    calls = [(call["name"], call["args"]) for call in _parts(content, "functionCall")]
    images = len(_parts(content, "inlineData"))
    if text or calls or images:
        yield Said("assistant" if content.get("role") == "model" else "user", text, calls, images)


def error(status, message):
    names = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
    return {"error": {"code": status, "message": message, "status": names.get(status, "UNAVAILABLE")}}


def chunk(*parts, **candidate):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, "index": 0, **candidate}]}


def events(request, reply):
    if reply.reasoning:
        yield chunk({"text": reply.reasoning, "thought": True})
    for text in reply.chunks:
        yield chunk({"text": text})
    for index, (name, arguments) in enumerate(reply.calls):
        signed = {} if index else {"thoughtSignature": SIGNATURE}
        yield chunk({"functionCall": {"name": name, "args": arguments or {}}, **signed})
    if reply.error:
        yield error(503, reply.error)
        return
    usage = {
        "promptTokenCount": INPUT_TOKENS,
        "cachedContentTokenCount": CACHED_TOKENS,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    yield chunk({"text": ""}, finishReason="MAX_TOKENS" if reply.cut_off else "STOP") | {
        "usageMetadata": usage
    }
