"""Anthropic's form of messages and of a stream, for the direct route."""

from itertools import groupby
from typing import Any

import msgspec

from pagehand.core.data import Json
from pagehand.models.chunks import CallDelta, Choice, Chunk, Counts, Delta, FunctionDelta, PromptDetails
from pagehand.models.messages import Piece
from pagehand.models.request import Request

_FINISHES = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


def conversation(request: Request) -> bytes:
    """The members of a request's body that change from step to step."""
    system, *pieces = request.pieces
    turns = groupby(pieces, lambda piece: b"assistant" if piece.message["role"] == "assistant" else b"user")
    messages = (b'{"role":"%b","content":[%b]}' % (role, b",".join(map(_native, run))) for role, run in turns)
    members = b'"system":[%b],"messages":[%b]' % (_native(system), b",".join(messages))
    tools = b",".join(function.anthropic for function in request.offer.functions)
    return b'"tools":[%b],%b' % (tools, members) if tools else members


def _native(piece: Piece) -> bytes:
    if piece.native is None:
        message = piece.message
        content = message.get("content", "")
        if message["role"] == "tool":
            content = content if isinstance(content, str) else list(map(_part, content))
            blocks = [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}]
        else:
            blocks = [
                *message.get("thinking_blocks", ()),
                *([{"type": "text", "text": content}] if content else ()),
                *map(_tool_use, message.get("tool_calls", ())),
            ]
        if "cache_control" in message:
            blocks[-1] |= {"cache_control": message["cache_control"]}
        piece.native = msgspec.json.encode(blocks)[1:-1]
    return piece.native


def _part(part: Json) -> Json:
    if part["type"] == "text":
        return part
    kind, _, data = part["image_url"]["url"].removeprefix("data:").partition(";base64,")
    return {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}


def _tool_use(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    return {"type": "tool_use", "id": call["id"], "name": name, "input": msgspec.Raw(arguments)}


class _Content(msgspec.Struct, gc=False):
    """The start of a block, or an addition to one."""

    type: str = ""
    text: str | None = None
    id: str | None = None
    name: str | None = None
    partial_json: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None
    stop_reason: str | None = None


class _Event(msgspec.Struct, gc=False):
    index: int = 0
    delta: _Content | None = None
    content_block: _Content | None = None
    message: Json | None = None
    usage: Json | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Event).decode


class Events:
    """Turns the events of one stream into chunks."""

    def __init__(self) -> None:
        self._usage: dict[str, int] = {}

    def decode(self, data: bytes) -> Chunk:
        event = _decode(data)
        part = event.delta or event.content_block
        if part and part.text:
            return Chunk([Choice(Delta(part.text))])
        chunk = Chunk(error=event.error)
        if usage := event.usage or (event.message or {}).get("usage"):
            self._usage |= {name: count for name, count in usage.items() if isinstance(count, int)}
            chunk.usage = self._counts()
        if part:
            finish = part.stop_reason and _FINISHES.get(part.stop_reason, "stop")
            chunk.choices = [Choice(_delta(event.index, part), finish)]
        return chunk

    def _counts(self) -> Counts:
        fresh, read, written, output = (
            self._usage.get(f"{name}_tokens", 0)
            for name in ("input", "cache_read_input", "cache_creation_input", "output")
        )
        return Counts(fresh + read + written, output, PromptDetails(read, written))


def _delta(index: int, part: _Content) -> Delta | None:
    if part.type in ("tool_use", "input_json_delta"):
        return Delta(tool_calls=[CallDelta(index, part.id, FunctionDelta(part.name, part.partial_json))])
    if part.thinking or part.signature or part.data:
        block = {"type": part.type, "thinking": part.thinking, "signature": part.signature, "data": part.data}
        return Delta(reasoning_content=part.thinking, thinking_blocks=[block])
    return None
