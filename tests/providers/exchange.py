"""A request and its reply, in terms that every protocol shares."""

import json
import re
import threading
from dataclasses import dataclass, field


class Refusal(Exception):
    """The provider would answer this request with a 400."""


def require(condition, message):
    if not condition:
        raise Refusal(message)


def subschemas(schema):
    """`schema` and every schema inside it."""
    yield schema
    children = [
        *schema.get("properties", {}).values(),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    for keyword in ("anyOf", "oneOf", "allOf"):
        children += schema.get(keyword, [])
    for child in children:
        if isinstance(child, dict):
            yield from subschemas(child)


@dataclass
class Said:
    """One message. `role` is user, assistant or tool."""

    role: str
    text: str = ""
    calls: list = field(default_factory=list)
    """Pairs of a name and its arguments."""
    images: int = 0


@dataclass
class Request:
    """What a provider accepted."""

    protocol: str
    model: str
    body: dict
    system: str
    tools: dict
    """Each offered name with its schema."""
    messages: list[Said]
    headers: dict = field(default_factory=dict)
    path: str = ""

    @property
    def text(self):
        """The visitor's latest words, without the context before them."""
        said = next(each for each in reversed(self.messages) if each.text.startswith("<context>"))
        return said.text.partition("</context>")[2].strip()

    @property
    def results(self):
        """The text of each result since the visitor's latest words."""
        found = []
        for each in self.messages:
            if each.role == "user" and each.text.startswith("<context>"):
                found = []
            elif each.role == "tool":
                found.append(each.text)
        return found

    @property
    def tokens(self):
        """A harsh count: a token for every four letters, every digit, and every two signs."""
        said = [(each.text, each.calls) for each in self.messages]
        text = json.dumps([self.system, self.body.get("tools"), said], ensure_ascii=False)
        return len(re.findall(r"[A-Za-z]{1,4}|[!-/:-@\[-`{-~]{1,2}|\S", text))


@dataclass
class Reply:
    """What the model says, or how the provider fails."""

    text: str | list[str] = ""
    """A list gives the chunks."""
    calls: list = field(default_factory=list)
    """Pairs of a name and its arguments: a dict, or the very text to stream."""
    reasoning: str = ""
    cut_off: bool = False
    """Finish as if the output limit had been reached."""
    usage: bool = True
    status: int = 200
    error: str = ""
    """The message of a failing status, or with 200 of an error event that ends the stream."""
    headers: dict = field(default_factory=dict)
    events: list | None = None
    """The protocol's own events, sent in place of the above."""
    stop_after: int | None = None
    """Send only this many events, then end the response or `hang`."""
    hang: bool = False
    """Hold the connection until the client closes it, then set `closed`."""
    closed: threading.Event = field(default_factory=threading.Event)
    bytewise: bool = False
    pace: float = 0
    """Seconds between events."""

    @property
    def chunks(self):
        return re.findall(r"\s*\S+\s*|\s+", self.text) if isinstance(self.text, str) else self.text


def pieces(arguments):
    """A call's arguments as the fragments of a stream."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return [text[start : start + 7] for start in range(0, len(text), 7)]


INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 1000, 400, 50
"""The usage that every reply reports."""
