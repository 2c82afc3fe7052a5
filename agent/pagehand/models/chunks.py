"""A stream's chunks in OpenAI's form, which both routes deliver, and their assembly into an answer."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from pagehand.core.data import Json
from pagehand.models.failures import Failure
from pagehand.models.text import whole

MOST_CHARS = 2_000_000
"""The size of an answer, past which the provider is taken to be out of control."""


class _Part(msgspec.Struct, gc=False):
    pass


class FunctionDelta(_Part):
    name: str | None = None
    arguments: str | Json | None = None


class CallDelta(_Part):
    index: int | None = None
    id: str | None = None
    function: FunctionDelta | None = None
    provider_specific_fields: Json | None = None
    extra_content: Json | None = None


class Delta(_Part):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[CallDelta] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    thinking_blocks: list[Json] | None = None
    reasoning_items: list[Json] | None = None
    reasoning_details: list[Json] | None = None


class Choice(_Part):
    delta: Delta | None = None
    finish_reason: str | None = None


class PromptDetails(_Part):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class Counts(_Part):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None


class Chunk(_Part):
    choices: list[Choice] | None = None
    usage: Counts | None = None
    error: Any = None


@dataclass
class Draft:
    """A call as the model wrote it."""

    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    fields: Json = field(default_factory=dict)
    """What the provider wants back with it."""
    echo: bool = False
    """It repeats the heading of the call before it, so it is a call only if arguments follow."""


class Answer:
    def __init__(self, write: Callable[[str], None]) -> None:
        self._write = write
        self._open: dict[int | None, Draft] = {}
        self._unwritten: list[str] = []
        self._reasoning: list[str] = []
        self._thinking: list[Json] = []
        self._lists: dict[str, list[Json]] = {}
        self.text: list[str] = []
        self.drafts: list[Draft] = []
        self.finish: str | None = None
        self.counts: Counts | None = None
        self.size = 0
        """Grows with everything that the model produces."""

    def take(self, chunks: Iterable[Chunk]) -> None:
        try:
            for chunk in chunks:
                if chunk.error:
                    raise Failure.in_stream(chunk.error)
                self.counts = chunk.usage or self.counts
                for choice in chunk.choices or ():
                    self.finish = self.finish or choice.finish_reason
                    if choice.delta:
                        self._add(choice.delta)
        finally:
            # Leading whitespace waits, so that an answer of nothing else can still be asked for again.
            if (text := "".join(self._unwritten)) and (self.text or not text.isspace()):
                self._unwritten.clear()
                self.text.append(whole(text))
                self._write(self.text[-1])
        if self.size > MOST_CHARS:
            raise Failure("rejected", f"its answer passed {MOST_CHARS:,} characters")

    def _add(self, delta: Delta) -> None:
        if text := delta.content or delta.refusal:
            self._unwritten.append(text)
            self.size += len(text)
        if thought := delta.reasoning_content or delta.reasoning:
            self._reasoning.append(thought)
            self.size += len(thought)
        if delta.tool_calls:
            for call in delta.tool_calls:
                self._add_call(call)
        if delta.thinking_blocks:
            self._thinking += delta.thinking_blocks
        if delta.reasoning_items:
            self._lists.setdefault("reasoning_items", []).extend(delta.reasoning_items)
        if delta.reasoning_details:
            self._lists.setdefault("reasoning_details", []).extend(delta.reasoning_details)

    def _add_call(self, delta: CallDelta) -> None:
        function = delta.function or FunctionDelta()
        arguments = function.arguments or ""
        arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
        draft = self._open.get(delta.index or 0)
        if draft is None or _starts_another(draft, delta.id, function.name):
            echo = bool(draft and (draft.id, draft.name) == (delta.id or draft.id, function.name))
            draft = self._open[delta.index or 0] = Draft(delta.id, echo=echo)
            self.drafts.append(draft)
            self.size += 20
        draft.name = draft.name or function.name or ""
        if arguments:
            draft.arguments.append(arguments)
            self.size += len(arguments)
        if delta.provider_specific_fields:
            draft.fields["provider_specific_fields"] = delta.provider_specific_fields
        if delta.extra_content:
            draft.fields["extra_content"] = delta.extra_content

    def reasoning(self, plain: bool) -> Json:
        """The fields to send back with this step. `plain` allows reasoning that is mere text."""
        blocks, thoughts = [], []
        for part in self._thinking:
            thoughts.append(part.get("thinking") or "")
            if part.get("type") == "redacted_thinking":
                blocks.append({"type": "redacted_thinking", "data": part.get("data")})
            elif signature := part.get("signature"):
                blocks.append(
                    {"type": "thinking", "thinking": whole("".join(thoughts)), "signature": signature}
                )
                thoughts = []
        if blocks:
            return self._lists | {"thinking_blocks": blocks}
        if plain and self._reasoning and not self._lists:
            return {"reasoning_content": whole("".join(self._reasoning))}
        return self._lists


def _starts_another(draft: Draft, id: str | None, name: str | None) -> bool:
    """Some servers give every call one index or one id, and others repeat the name in every delta."""
    if not (name and draft.name):
        return False
    if name != draft.name or (id and draft.id and id != draft.id):
        return True
    if not (draft.arguments and draft.arguments[-1].rstrip().endswith("}")):
        return False
    try:
        msgspec.json.decode("".join(draft.arguments), type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True
