"""A conversation: an append-only list of events, and the state that folds out of it."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from pagehand.core.data import Json, new_id
from pagehand.core.events import (
    Asked,
    Call,
    Claimed,
    Context,
    Decided,
    Edited,
    Ended,
    Event,
    Located,
    Message,
    Result,
    Retried,
    Returned,
    Sent,
    Step,
)

History = Sequence[Message | Located | Step | Edited | Result | Ended]
"""The events that a model needs. A step's results follow it in the order that they came."""

Record = Callable[[int, Sequence[Event]], Awaitable[None]]
"""Makes events durable, starting at a sequence number. Raises `Conflict` if that number is taken."""


@dataclass
class OpenCall:
    """A call with no result yet."""

    call: Call
    arguments: Json
    cards: int = 0
    card: Asked | None = None
    approval: Decided | None = None
    sent: Sent | None = None
    returns: int = 0


class Conversation:
    """Only one task appends at a time, so a check of this state holds until that task's next append."""

    def __init__(self, record: Record, events: Iterable[Event] = (), id: str | None = None) -> None:
        self._record = record
        self.id = id or new_id()
        self.length = 0
        self.history: list[Message | Located | Step | Edited | Result | Ended] = []
        self.open_calls: dict[str, OpenCall] = {}
        self.message_ids: set[str] = set()
        self.turn_open = False
        self.steps = 0
        """Steps since the turn started or was retried."""
        self.context = Context()
        self.claim: Claimed | None = None
        for event in events:
            self._apply(event)

    async def append(self, *events: Event) -> None:
        await self._record(self.length, events)
        for event in events:
            self._apply(event)

    def _apply(self, event: Event) -> None:
        self.length += 1
        match event:
            case Message():
                self.message_ids.add(event.id)
                self.turn_open, self.steps = True, 0
            case Located():
                self.context = event.context
            case Step():
                self.steps += 1
                self.open_calls = {call.id: OpenCall(call, call.arguments) for call in event.calls}
            case Ended():
                self.turn_open = False
            case Retried():
                self.turn_open, self.steps = True, 0
                ended = self.history.pop()
                if isinstance(ended, Ended) and ended.reason == "done":
                    self.history.pop()
            case Claimed():
                self.claim = event
            case _:
                self._advance(self.open_calls[event.call], event)
        if isinstance(event, Message | Located | Step | Edited | Result | Ended):
            self.history.append(event)

    def _advance(self, state: OpenCall, event: Asked | Edited | Decided | Sent | Returned | Result) -> None:
        match event:
            case Asked():
                state.card, state.approval = event, None
                state.cards += 1
            case Edited():
                state.arguments, state.card, state.approval = event.arguments, None, None
            case Decided():
                state.card, state.approval = None, event if event.approved else None
            case Sent():
                state.sent = event
            case Returned():
                state.sent, state.approval = None, None
                state.returns += 1
            case Result():
                del self.open_calls[event.call]
