"""The gate over a conversation that lives in memory, for the terminal and for MCP clients."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence

from pagehand.core.conversation import Conversation
from pagehand.core.data import Json
from pagehand.core.errors import Refused
from pagehand.core.events import Asked, Call, Event, Result, Step
from pagehand.core.gate import Gate, stamp
from pagehand.core.limits import Limits
from pagehand.core.loop import Agent
from pagehand.core.model import Model
from pagehand.core.page import Page
from pagehand.core.policy import Policy, Ruling, Visitor

logger = logging.getLogger(__name__)

Approve = Callable[[Asked, Json], Awaitable[bool]]
"""Puts a card and its call's arguments to a person. It is cancelled if the card is withdrawn."""

_AT_THIS_MACHINE = Visitor("local")


def allow_all(*_: object) -> Ruling:
    """The policy where the yes came beforehand: by naming the call, or by `--yes`."""
    return "allow"


class LocalGate:
    """Cards go to `approve`, one at a time. Without it they are denied."""

    def __init__(
        self,
        page: Page,
        limits: Limits,
        *,
        policy: Policy | None = None,
        approve: Approve | None = None,
        on_event: Callable[[Event], None] = lambda _: None,
        visitor: Visitor = _AT_THIS_MACHINE,
        events: Iterable[Event] = (),
    ) -> None:
        self.conversation = Conversation(self._record, events)
        self.gate = Gate(self.conversation, page, visitor, policy, limits)
        self._page = page
        self._limits = limits
        self._approve = approve
        self._on_event = on_event
        self._asking: dict[str, asyncio.Task[None]] = {}
        self._one_at_a_time = asyncio.Lock()

    async def call(self, call: Call) -> Result:
        """Settle one call outside a model's turn. Calls that overlap need a `LocalGate` each.

        `gate.halt("stopped")` signals the call and still gives its result; cancelling just abandons it.
        """
        await self.conversation.append(Step(calls=(stamp(call, self._page.catalog),)))
        try:
            await self.gate.settle()
        finally:
            self._withdraw(call.id)
        result = self.conversation.history[-1]
        assert isinstance(result, Result)
        return result

    def agent(self, model: Model, instructions: str, on_text: Callable[[str], None]) -> Agent:
        """The loop, behind this gate."""
        return Agent(
            self.conversation,
            self._page,
            self.gate,
            model,
            instructions=lambda: instructions,
            limits=self._limits,
            on_text=on_text,
        )

    async def _record(self, _position: int, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Asked | Result):
                self._withdraw(event.call)
            if isinstance(event, Asked):
                self._asking[event.call] = asyncio.create_task(self._ask(event))
            self._on_event(event)

    def _withdraw(self, call: str) -> None:
        if asking := self._asking.pop(call, None):
            asking.cancel()

    async def _ask(self, card: Asked) -> None:
        approved = False
        if self._approve:
            async with self._one_at_a_time:
                try:
                    approved = await self._approve(card, self.conversation.open_calls[card.call].arguments)
                except Exception:
                    logger.exception(
                        "Asking about the tool %r failed, so the call was denied", card.tool.name
                    )
        with contextlib.suppress(Refused):  # The card was withdrawn in the same instant.
            self.gate.decide(card.card, approved, self._page.catalog.revision)
