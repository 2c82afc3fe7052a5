"""One client's call at the tab's connection: a conversation of its own, behind the gate."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from pagehand.bridge.errands import Answer, Request, Waiting, answer_in, conversation_id
from pagehand.core.catalog import Tool
from pagehand.core.conversation import Conversation, OpenCall
from pagehand.core.errors import Conflict
from pagehand.core.events import Asked, Call, Event, Located, Sent
from pagehand.core.gate import Gate, stamp
from pagehand.core.policy import Visitor
from pagehand.server import wire
from pagehand.server.backend import Backend
from pagehand.server.link import Link
from pagehand.server.page import WidgetPage
from pagehand.server.session import shown
from pagehand.store import Store

CARD_SECONDS = 300.0
UNANSWERED = "Nobody answered within five minutes."


@dataclass
class Desk:
    """What the calls of one connection share."""

    backend: Backend
    store: Store
    link: Link
    visitor: Visitor
    page: WidgetPage
    calls: dict[str, "ClientCall"] = field(default_factory=dict)


class ClientCall:
    def __init__(self, desk: Desk, request: Request) -> None:
        self._desk = desk
        self._request = request
        self._name = conversation_id(request.call)
        self._conversation = Conversation(self._record)
        self._unrecorded: list[Event] = []
        self._withdrawn = ""
        self._expiry: asyncio.TimerHandle | None = None
        self.gate: Gate | None = None

    @property
    def state(self) -> OpenCall | None:
        return self._conversation.open_calls.get(self._request.call)

    def withdraw(self, why: str) -> None:
        self._withdrawn = self._withdrawn or why
        if self.gate:
            self.gate.halt("stopped", self._withdrawn)

    async def settle(self, tool: Tool | None) -> None:
        """Raises `PageLost`, after which the client's side takes the call to the tab's next connection."""
        desk, request = self._desk, self._request
        name, frame = (tool.name, tool.frame) if tool else (request.name, "?")
        call = stamp(
            Call(id=request.call, name=name, frame=frame, arguments=request.arguments), desk.page.catalog
        )
        # These wait for the gate's first append, which saves every call a write.
        events = self._unrecorded = [Located(context=desk.page.context), request.step(call)]
        try:
            while not await self._settle(events):
                self._unrecorded = []
                if not (events := await desk.store.load(self._name, desk.visitor.id)):
                    await self.reply(Answer("unknown", "The call's record was deleted."))
                    return
                self._show(events)
        finally:
            if self._expiry:
                self._expiry.cancel()
        await self.reply(answer_in(self._conversation))

    async def reply(self, news: Answer | Waiting) -> None:
        await self._desk.store.mail.send(self._request.reply_to, msgspec.json.encode(news))

    async def _settle(self, events: Sequence[Event]) -> bool:
        """False if another connection of the tab has recorded more than `events`."""
        desk = self._desk
        self._conversation = Conversation(self._record, events, self._name)
        self.gate = Gate(
            self._conversation, desk.page, desk.visitor, desk.backend.policy, desk.backend.limits
        )
        if self._withdrawn:
            self.withdraw(self._withdrawn)
        if self.state and self.state.card:
            self._asked()
        try:
            await self.gate.settle()
        except Conflict:
            return False
        return True

    async def _record(self, seq: int, events: Sequence[Event]) -> None:
        whole = [*self._unrecorded, *events]
        await self._desk.store.append(self._name, self._desk.visitor.id, seq - len(self._unrecorded), whole)
        self._unrecorded = []
        asyncio.get_running_loop().call_soon(self._show, whole)  # So that an order shares its frame.
        last = events[-1]
        if isinstance(last, Asked):
            self._asked()
            await self.reply(Waiting(True))
        elif isinstance(last, Sent) and last.basis == "approval":
            await self.reply(Waiting(last.deadline is None))

    def _show(self, events: Sequence[Event]) -> None:
        if isinstance(events[0], Located):
            self._desk.link.send(wire.Proposed(self._request.call, self._request.client))
        self._desk.link.send(wire.Recorded(shown(events)))

    def _asked(self) -> None:
        if self._expiry:
            self._expiry.cancel()
        left = self._conversation.history[0].at + CARD_SECONDS - time.time()
        self._expiry = asyncio.get_running_loop().call_later(left, self._expire)
        for other in self._desk.calls.values():
            if other is not self and other._repeats(self._request) and other.state:
                if other.state.sent:
                    self.withdraw("An identical call was approved and is still running.")
                elif other._conversation.history[0].at <= self._conversation.history[0].at:
                    other.withdraw("An identical request replaced it.")
                else:
                    self.withdraw("An identical request replaced it.")

    def _expire(self) -> None:
        if self.state and not self.state.sent:
            self.withdraw(UNANSWERED)

    def _repeats(self, other: Request) -> bool:
        mine = self._request
        same = (mine.token, mine.client, mine.name) == (other.token, other.client, other.name)
        return same and not self._withdrawn and _canonical(mine) == _canonical(other)


def _canonical(request: Request) -> bytes:
    return msgspec.json.encode(request.arguments, order="sorted")
