"""The messages between widget and server. `scripts/wire_types.py` writes their TypeScript types."""

from typing import Annotated, Literal

import msgspec

from pagehand.core.data import Data, Json, well_formed
from pagehand.core.errors import Refused
from pagehand.core.events import Context, Event, Outcome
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


class _Message(Data, frozen=True, tag_field="type", tag=str.lower):
    pass


# From the widget. The server refuses one by naming its `id`.


class Hello(_Message, frozen=True):
    ticket: str
    conversation: Id
    """Chosen by the widget. An id that is not in the store starts a conversation."""
    peek: bool = False
    """Only read the transcript, and leave the conversation with the tab that has it."""


class Renew(_Message, frozen=True):
    ticket: str


class Offer(_Message, frozen=True):
    """The page as it is now. Sent when it changes, and before whatever may lead to a step."""

    revision: Id
    addresses: dict[str, Id]
    context: Context
    tools: list[msgspec.Raw] | None = None
    """Left out while the definitions are as last offered. Each is read alone, so one bad tool costs one."""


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


Inbound = Hello | Renew | Offer | Say | Decide | Edit | Report | Stop | Retry | Browse | Survey | Delete


# From the server, as a JSON array of them in each frame.


class Welcome(_Message, frozen=True):
    conversation: str
    events: list[Event]
    scripted: bool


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

    cause: Literal["elsewhere", "deleted", "identity", "store", "protocol", "restart"]
    reason: str = ""


Outbound = (
    Welcome
    | Recorded
    | Delta
    | Run
    | Recall
    | Cancel
    | Conversations | Abilities
    | Refusal
    | Notice
    | Channel
    | Ping
    | Bye
)

_decoder: msgspec.json.Decoder[Inbound] = msgspec.json.Decoder(Inbound)


def decode(frame: bytes) -> Inbound:
    try:
        return _decoder.decode(well_formed(frame))
    except RecursionError:
        raise Refused("The message is nested too deeply.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Refused(f"The message is malformed: {str(error)[:200]}") from None
