"""The events of a conversation. They are stored as JSON, so a change here is a change of format."""

import time
from typing import Literal

import msgspec

from pagehand.core.catalog import Tool
from pagehand.core.data import Data, Json, new_id

Status = Literal["ok", "error", "denied", "stale", "cancelled", "unknown"]
Basis = Literal["hint", "policy", "approval"]
"""Why a call may run: the page's read-only hint, the owner's policy, or a person's yes."""
Reason = Literal["done", "stopped", "interrupted", "steps", "spending", "error"]
"""Why a turn ended. `interrupted` means by a new message; `steps` and `spending` are limits."""


class Context(Data, frozen=True, kw_only=True):
    """Where the visitor is. All of it comes from the page."""

    language: str = ""
    time_zone: str = ""
    title: str = ""
    path: str = ""
    state: str = ""
    """Whatever the owner's page chooses to tell the model, as text."""


class Usage(Data, frozen=True, kw_only=True):
    input: int = 0
    """All prompt tokens, cached ones included."""
    cached: int = 0
    output: int = 0
    cost: float | None = None
    """In US dollars, where the model's price is known."""


class Outcome(Data, frozen=True):
    status: Status
    content: str = ""


class Call(Data, frozen=True, kw_only=True):
    """A model's or a client's proposal to run a tool."""

    id: str = msgspec.field(default_factory=new_id)
    name: str
    """The page's name for the tool, never an alias."""
    frame: str = ""
    arguments: Json = {}
    title: str = ""
    untrusted: bool = False
    fingerprint: str = ""
    """Of the tool as it was offered; empty if no such tool was."""
    outcome: Outcome | None = None
    """Set where the model layer already has the result, as for cut-off arguments. Nothing runs."""
    replay: Json = {}
    """What the provider needs back with this call. Only the model layer reads it."""


class _Event(Data, frozen=True, kw_only=True, tag_field="type", tag=str.lower):
    at: float = msgspec.field(default_factory=time.time)


class Message(_Event, frozen=True, kw_only=True):
    """The visitor's words, which start a turn."""

    id: str
    """Chosen by the sender, so that a message sent twice is recorded once."""
    text: str


class Located(_Event, frozen=True, kw_only=True):
    """The context differs from the one last recorded."""

    context: Context


class Step(_Event, frozen=True, kw_only=True):
    """One finished model request."""

    text: str = ""
    calls: tuple[Call, ...] = ()
    model: str = ""
    usage: Usage = Usage()
    replay: Json = {}
    """What the provider needs back with this step, such as signed reasoning."""


class Asked(_Event, frozen=True, kw_only=True):
    """A card is open. It voids any earlier card and yes for the call."""

    call: str
    card: str = msgspec.field(default_factory=new_id)
    tool: Tool
    revision: str
    changed: bool = False
    """The page changed between an earlier yes and its execution."""


class Edited(_Event, frozen=True, kw_only=True):
    """The visitor replaced a call's arguments."""

    call: str
    arguments: Json
    by: str


class Decided(_Event, frozen=True, kw_only=True):
    call: str
    card: str
    approved: bool
    revision: str
    """The catalog's revision at the click."""
    by: str


class Sent(_Event, frozen=True, kw_only=True):
    """Recorded before the call goes to the page."""

    call: str
    revision: str
    basis: Basis
    deadline: float | None
    """None while the call waits for a person."""


class Returned(_Event, frozen=True, kw_only=True):
    """The page had changed by the time the call arrived, and did not start it."""

    call: str


class Result(_Event, frozen=True, kw_only=True):
    call: str
    status: Status
    content: str = ""


class Ended(_Event, frozen=True, kw_only=True):
    reason: Reason
    detail: str = ""
    """For the visitor: the limit that was reached."""
    partial: str = ""
    """The text of a step that did not finish."""
    usage: Usage = Usage()
    """What that step is estimated to have used."""


class Retried(_Event, frozen=True, kw_only=True):
    """The turn is open again at its last model request. A final answer to that request is withdrawn."""


class Claimed(_Event, frozen=True, kw_only=True):
    """A connection took over the conversation. The previous owner's appends now conflict."""

    owner: str
    """The mail address of the connection."""
    tab: str


Event = (
    Message | Located | Step | Asked | Edited | Decided | Sent | Returned | Result | Ended | Retried | Claimed
)
