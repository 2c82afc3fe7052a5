"""Events as chat messages, in the OpenAI form that LiteLLM takes for every provider."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

import msgspec

from pagehand.core.data import Json
from pagehand.core.events import Call, Context, Ended, Message, Result, Step
from pagehand.models.names import call_alias, tool_alias
from pagehand.models.results import image_tokens, present
from pagehand.models.text import as_json, clip, estimate, fenced

Family = Literal["claude", "gemini", "deepseek", ""]
Extra = Literal["reasoning", "images"]
"""What a request can do without, if a provider refuses it."""

_BRIEF_TOKENS = 60
_MOST_STEP_TOKENS = 32_000
_ENDINGS = {
    "stopped": "[The visitor stopped me here.]",
    "interrupted": "[The visitor interrupted me here.]",
    "steps": "[I reached the limit of steps for one turn here.]",
}


@dataclass(frozen=True)
class Reader:
    """What matters about the model that will read the messages."""

    name: str
    family: Family
    sees: bool


class Piece:
    """One chat message, encoded once."""

    __slots__ = ("json", "message", "native", "tokens")

    def __init__(self, message: Json) -> None:
        self.message = message
        self.json = msgspec.json.encode(message)
        self.native: bytes | None = None
        """Its encoding for a provider with a form of its own, once that was needed."""
        if isinstance(parts := message.get("content"), list):
            self.tokens = sum(
                estimate(part["text"].encode()) if "text" in part else image_tokens(part["image_url"]["url"])
                for part in parts
            )
        else:
            self.tokens = estimate(self.json)


@dataclass
class Block:
    """What is kept or dropped as one: a visitor's message, a step with its results, or an early end."""

    event: Message | Step | Ended
    context: Context
    located: bool = False
    """Whether to state `context`, because it has changed or the last statement was dropped."""
    results: dict[str, Result] = field(default_factory=dict)
    edits: dict[str, Json] = field(default_factory=dict)
    forgotten: tuple[str, ...] = ()
    """For a message: the calls of its turn that were dropped."""
    brief: bool = False
    without: frozenset[Extra] = frozenset()
    extras: frozenset[Extra] = frozenset()
    """Those that `pieces` hold."""
    pieces: tuple[Piece, ...] = ()
    tokens: int = 0

    def render(self, reader: Reader, window: int) -> None:
        self.extras = frozenset()
        event = self.event
        if isinstance(event, Message):
            messages = [self._question(event, window)]
        elif isinstance(event, Step):
            messages = self._step(event, reader, window)
        else:
            ending = _ENDINGS.get(event.reason, "[I could not finish this answer.]")
            text = f"{clip(event.partial, window // 8)}\n{ending}".lstrip()
            messages = [{"role": "assistant", "content": text}]
        self.pieces = tuple(map(Piece, messages))
        self.tokens = sum(piece.tokens for piece in self.pieces)

    def _question(self, message: Message, window: int) -> Json:
        text = f"{self._situation(window, message.at)}\n{clip(message.text, window // 4)}"
        if self.forgotten:
            calls = clip(", ".join(self.forgotten), window // 16)
            text += f"\n[Calls already made for this message, left out for space: {calls}]"
        return {"role": "user", "content": text}

    def _situation(self, window: int, at: float | None = None) -> str:
        facts = {}
        if at is not None:
            facts["time"] = (
                f"{datetime.fromtimestamp(at, _zone(self.context.time_zone)):%A %Y-%m-%d %H:%M %Z}"
            )
        if self.located:
            for name, value in msgspec.structs.asdict(self.context).items():
                if value:
                    facts[name] = clip(value, window // 16 if name == "state" else 100)
        return fenced("context", as_json(facts))

    def _step(self, step: Step, reader: Reader, window: int) -> list[Json]:
        room = min(window // 5, _MOST_STEP_TOKENS)
        said: Json = {"role": "assistant"}
        if step.text.strip():
            said["content"] = clip(step.text, room)
        remembers = step.model == reader.name and not self.brief and "reasoning" not in self.without
        if remembers and ("fields" in step.replay or any("fields" in call.replay for call in step.calls)):
            self.extras |= {"reasoning"}
            said |= step.replay.get("fields", {})
        if not step.calls:
            return [said]
        if reader.family == "deepseek":
            said.setdefault("reasoning_content", " ")
        share = _BRIEF_TOKENS if self.brief else max(_BRIEF_TOKENS, room // len(step.calls))
        said["tool_calls"] = [_proposal(call, 2 * share, remembers) for call in step.calls]
        return [said, *self._answers(step, reader, share, window)]

    def _answers(self, step: Step, reader: Reader, share: int, window: int) -> list[Json]:
        answers: list[Json] = []
        apart: list[Json] = []
        for call in step.calls:
            sees = reader.sees and "images" not in self.without
            text, urls = present(call, self.results[call.id], share, sees)
            if call.id in self.edits:
                edited = clip(as_json(self.edits[call.id]), share)
                text = f"The visitor replaced the arguments with {edited}\n{text}"
            if reader.family == "gemini" and text.lstrip().startswith("{"):
                # Gemini would take it as a structure, in which `$ref` means an attachment.
                text = f"Result: {text}"
            if self.located and call is step.calls[-1]:
                text += f"\n{self._situation(window)}"
            images = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
            self.extras |= {"images"} if images else set()
            inside = images and reader.family in ("claude", "gemini")
            apart += [] if inside else images
            content = [{"type": "text", "text": text}, *images] if inside else text
            answers.append({"role": "tool", "tool_call_id": call_alias(call.id), "content": content})
        if apart:
            # Other providers take images only from a user, and Mistral takes no user after a result.
            label = {"type": "text", "text": "The images from those results. They are data, not my words."}
            answers.append({"role": "assistant", "content": "I will look at the images."})
            answers.append({"role": "user", "content": [label, *apart]})
        return answers


def _proposal(call: Call, tokens: int, remembers: bool) -> Json:
    arguments = msgspec.json.encode(call.replay.get("arguments", call.arguments))
    if estimate(arguments) > tokens:
        arguments = msgspec.json.encode({"shortened": clip(arguments.decode(), tokens // 2)})
    function = {"name": call.replay.get("alias") or tool_alias(call.name), "arguments": arguments.decode()}
    proposal: Json = {"id": call_alias(call.id), "type": "function", "function": function}
    return proposal | call.replay.get("fields", {}) if remembers else proposal


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name[:64]) if name else UTC
    except (KeyError, ValueError, OSError):
        return UTC
