"""The messages between widget and server. `scripts/wire_types.py` writes their TypeScript types."""

from typing import Annotated, Literal

import msgspec

from pagehand.core.data import Data, Json, well_formed
from pagehand.core.errors import Refused
from pagehand.core.events import Context, Event, Outcome
from pagehand.core.limits import Limits
from pagehand.core.page import Order
from pagehand.store import Summary

Id = Annotated[str, msgspec.Meta(pattern=r"\A[\w.-]{1,64}\Z")]


class TicketRequest(Data, frozen=True):
    device: Annotated[str, msgspec.Meta(min_length=20, max_length=200)] | None = None
    """A secret kept by the browser, which tells one anonymous visitor from another."""


class Grant(Data, frozen=True):
    ticket: str
    """Good for one `hello` or `renew`."""
    visitor: str
    """A digest that differs between visitors."""
    seconds: float
    """How long a connection lives on this ticket."""
    message_chars: int
    catalog_bytes: int
    result_bytes: int
    call_seconds: float


class PairingRequest(Data, frozen=True):
    ticket: str
    action: Literal["pair", "unpair", "list", "mint", "revoke"]
    value: str = ""
    """By action: a pairing token, a credential, nothing, a client's name, or a client token's id."""


class ClientToken(Data, frozen=True):
    id: str
    name: str
    created: float


class PairingReply(Data, frozen=True):
    secret: str
    """The credential or the client token that was made."""
    clients: list[ClientToken] | None
    """Null for a visitor who is not signed in, and so can have none."""


class _Message(Data, frozen=True, tag_field="type", tag=str.lower):
    pass


# From the widget. The server refuses one by naming its `id`.


class Hello(_Message, frozen=True):
    ticket: str
    conversation: Id
    """Chosen by the widget. An id that is not in the store starts a conversation."""
    tab: Id
    """The same for all connections of one browser tab."""
    peek: bool = False
    """Only read the transcript, and leave the conversation with the tab that has it."""


class Attach(_Message, frozen=True):
    """In place of a hello: this connection serves MCP clients."""

    ticket: str
    credential: str


class Renew(_Message, frozen=True):
    ticket: str


class Offer(_Message, frozen=True):
    """The page as it is now. Sent when it changes, and before whatever may lead to a step."""

    revision: Id
    addresses: Annotated[dict[str, Id], msgspec.Meta(max_length=2000)]
    context: Context
    tools: msgspec.Raw = msgspec.Raw()
    """A list of `Tool`, left out while the definitions are as last offered."""


class Say(_Message, frozen=True):
    id: Id
    text: str


class Decide(_Message, frozen=True):
    id: Id
    """The card."""
    approved: bool
    revision: Id


class Edit(_Message, frozen=True):
    id: Id
    """The card."""
    arguments: Json


class Report(_Message, frozen=True):
    id: Id
    """The call."""
    outcome: Outcome | None
    """Null if the page had changed and nothing was started."""


class Stop(_Message, frozen=True):
    pass


class Retry(_Message, frozen=True):
    id: Id


class Browse(_Message, frozen=True):
    """Ask for the visitor's conversations."""


class Survey(_Message, frozen=True):
    """Ask what the assistant can do here."""


class Delete(_Message, frozen=True):
    id: Id
    """The conversation."""


Inbound = (
    Hello | Attach | Renew | Offer | Say | Decide | Edit | Report | Stop | Retry | Browse | Survey | Delete
)


# From the server, as a JSON array of them in each frame.


class Welcome(_Message, frozen=True):
    conversation: str
    events: list[Event]
    scripted: bool


class Attached(_Message, frozen=True):
    label: str
    """What the names of this tab's tools start with."""


class Proposed(_Message, frozen=True):
    """An MCP client made a call, whose events follow from their start."""

    call: str
    client: str


class Recorded(_Message, frozen=True):
    """Events are now durable. This is the only acknowledgement."""

    events: list[Event]


class Delta(_Message, frozen=True):
    text: str


class Run(_Message, frozen=True):
    order: Order


class Recall(_Message, frozen=True):
    """Report on a call that was sent over an earlier connection."""

    call: str


class Cancel(_Message, frozen=True):
    call: str


class Conversations(_Message, frozen=True):
    conversations: list[Summary]


class Ability(Data, frozen=True):
    name: str
    title: str
    description: str
    asks: bool


class Abilities(_Message, frozen=True):
    """The live tools, the server's included, after the owner's policy."""

    abilities: list[Ability]


class Refusal(_Message, frozen=True):
    reason: str
    id: str = ""


class Notice(_Message, frozen=True):
    """For the owner, in the browser's console."""

    text: str


class Channel(_Message, frozen=True):
    """Opens an event stream: the secret under which the widget posts its messages."""

    secret: str


class Ping(_Message, frozen=True):
    pass


class Bye(_Message, frozen=True):
    """The server is closing the connection. After `elsewhere` the widget does not reconnect by itself."""

    cause: Literal["elsewhere", "deleted", "identity", "store", "protocol", "restart", "setup", "unpaired"]
    reason: str = ""


Outbound = (
    Welcome
    | Attached
    | Proposed
    | Recorded
    | Delta
    | Run
    | Recall
    | Cancel
    | Conversations
    | Abilities
    | Refusal
    | Notice
    | Channel
    | Ping
    | Bye
)


class _Head(Data, frozen=True):
    type: str
    id: Id = ""


class BadFrame(Refused):
    """A frame that could not be taken. `id` is its message's, where that could be read."""

    def __init__(self, reason: str, id: str = "") -> None:
        super().__init__(reason)
        self.id = id


_decoder: msgspec.json.Decoder[Inbound] = msgspec.json.Decoder(Inbound)
_ENVELOPE_BYTES = 100_000


def largest_frame(limits: Limits) -> int:
    """A result can grow sixfold when it is escaped as JSON."""
    return max(limits.catalog_bytes, 6 * limits.result_bytes, 12 * limits.message_chars) + _ENVELOPE_BYTES


def decode(frame: bytes, limits: Limits) -> Inbound:
    if len(frame) > largest_frame(limits):
        raise BadFrame("The message is too large (limits catalog_bytes and result_bytes).")
    frame = well_formed(frame)
    try:
        # Only two kinds may be large. The others are refused before they are built in memory.
        if len(frame) > 12 * limits.message_chars + _ENVELOPE_BYTES:
            head = msgspec.json.decode(frame, type=_Head)
            if head.type not in ("offer", "report"):
                most = limits.message_chars
                raise BadFrame(f"A message can have {most:,} characters (limit message_chars).", head.id)
        return _decoder.decode(frame)
    except RecursionError:
        raise BadFrame("The message is nested too deeply (limit schema_depth).") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadFrame(f"The message is malformed: {str(error)[:200]}") from None
