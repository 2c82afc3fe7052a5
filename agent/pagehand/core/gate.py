"""The one way from a proposed call to the page: validate, apply policy, ask, run."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Literal

from msgspec.structs import replace

from pagehand.core import tracing
from pagehand.core.catalog import Catalog, Tool
from pagehand.core.conversation import Conversation, OpenCall
from pagehand.core.data import Json, cut
from pagehand.core.errors import PageLost, Refused
from pagehand.core.events import (
    Asked,
    Basis,
    Call,
    Decided,
    Edited,
    Event,
    Outcome,
    Result,
    Returned,
    Sent,
    Status,
)
from pagehand.core.limits import Limits
from pagehand.core.page import Order, Page
from pagehand.core.policy import Policy, Visitor, classify

Halt = Literal["stopped", "interrupted"]

ANSWER_SECONDS = 3.0
"""How long a page has to say what became of a call that was stopped, or that is past its deadline."""
MOST_RETURNS = 3
"""How often a page may hand back an unasked call before the model plans again."""
MOST_CARDS = 20
"""For one call. Each edit or late yes records another, at no cost in messages or tokens."""

UNKNOWN = "The outcome is unknown: the action may or may not have happened. Check before repeating it."


def stamp(call: Call, catalog: Catalog) -> Call:
    """Tie a call to its tool as `catalog` offered it."""
    tool = catalog.tools.get(call.name, call.frame)
    if tool is None:
        return call
    return replace(call, title=tool.title, untrusted=tool.untrusted, fingerprint=catalog.fingerprint(tool))


def _not_run(state: OpenCall, status: Status, why: str) -> Result:
    return Result(call=state.call.id, status=status, content=f"This call did not run. {why}")


class Gate:
    """Gives each open call of a conversation exactly one result.

    `decide`, `edit` and `halt` only leave word for `settle`, which alone appends.
    """

    def __init__(
        self, conversation: Conversation, page: Page, visitor: Visitor, policy: Policy | None, limits: Limits
    ) -> None:
        self._conversation = conversation
        self._page = page
        self._visitor = visitor
        self._policy = policy
        self._limits = limits
        self._answers: dict[str, Decided | Edited] = {}
        self._running: dict[str, asyncio.Task[Result | Returned]] = {}
        self._timeouts: dict[str, asyncio.Timeout] = {}
        self._wake = asyncio.Event()
        self.halted: Halt | None = None
        self._halt_reason = ""

    def decide(self, card: str, approved: bool, revision: str) -> None:
        """Answer an open card. `revision` is the catalog's at the click."""
        call = self._call_behind(card).call.id
        self._answers[card] = Decided(
            call=call, card=card, approved=approved, revision=revision, by=self._visitor.id
        )
        self._wake.set()

    def edit(self, card: str, arguments: Json) -> None:
        """Replace the arguments on an open card. They are judged afresh and need a yes of their own."""
        call = self._call_behind(card).call
        tools = self._page.catalog.tools
        if (tool := tools.get(call.name, call.frame)) and (faults := tools.faults(tool, arguments)):
            raise Refused(faults)
        self._answers[card] = Edited(call=call.id, arguments=arguments, by=self._visitor.id)
        self._wake.set()

    def halt(self, why: Halt, reason: str = "The visitor stopped the turn.") -> None:
        """Signal the running calls and start no other, until `halted` is cleared."""
        self.halted, self._halt_reason = why, reason
        for call in self._timeouts:
            self._signal(call)
        self._wake.set()

    async def settle(self) -> None:
        """Return once no call is open. After `PageLost`, the next connection's gate takes up the rest."""
        self._page.watchers.add(self._wake.set)
        try:
            while self._conversation.open_calls:
                self._wake.clear()
                if not await self._advance():
                    await self._wake.wait()
        finally:
            self._page.watchers.discard(self._wake.set)
            for task in self._running.values():
                task.cancel()
            await asyncio.gather(*self._running.values(), return_exceptions=True)
            self._running.clear()
            self._answers.clear()

    def _call_behind(self, card: str) -> OpenCall:
        for state in self._conversation.open_calls.values():
            if state.card and state.card.card == card and card not in self._answers:
                return state
        raise Refused("This request is no longer waiting for an answer.")

    async def _advance(self) -> bool:
        """Record what can be recorded now, and say whether there was anything."""
        finished = [call for call, task in self._running.items() if task.done()]
        events: list[Event] = [self._running.pop(call).result() for call in finished]
        if events := events or self._answered():
            await self._conversation.append(*events)
            return True
        states = list(self._conversation.open_calls.values())
        for state in states:
            if state.sent and state.call.id not in self._running:
                self._follow(state, self._page.recall(state.call))
        waiting = [state for state in states if not state.sent]
        if self.halted:
            events = [self._withdraw(state) for state in waiting]
        elif waiting:
            await self._page.refresh()
            if self.halted:
                return True
            return await self._judge(waiting)
        if events:
            await self._conversation.append(*events)
        return bool(events)

    def _answered(self) -> list[Event]:
        events: list[Event] = []
        for state in self._conversation.open_calls.values():
            if state.card and (answer := self._answers.get(state.card.card)):
                events.append(answer)
                if isinstance(answer, Decided) and not answer.approved:
                    events.append(_not_run(state, "denied", "The visitor denied it."))
        return events

    def _withdraw(self, state: OpenCall) -> Result:
        if self.halted == "interrupted" and state.card:
            return _not_run(state, "denied", "The visitor declined it and wrote a new message instead.")
        return _not_run(state, "cancelled", self._halt_reason)

    async def _judge(self, waiting: list[OpenCall]) -> bool:
        catalog = self._page.catalog
        verdicts = [self._verdict(state, catalog) for state in waiting]
        if news := [verdict for verdict in verdicts if isinstance(verdict, Result | Asked)]:
            await self._conversation.append(*news)
            return True
        if self._running:
            return False
        batch: list[tuple[OpenCall, Sent]] = []
        together = True
        for state, verdict in zip(waiting, verdicts, strict=True):
            if not isinstance(verdict, tuple):
                break
            tool, basis = verdict
            together = together and tool.harmless
            if batch and not together:
                break
            deadline = None if tool.form == "manual" else time.time() + self._limits.call_seconds
            batch.append(
                (state, Sent(call=state.call.id, revision=catalog.revision, basis=basis, deadline=deadline))
            )
        if batch:
            await self._conversation.append(*(sent for _, sent in batch))
            for state, sent in batch:
                self._follow(state, self._send(state, sent))
        return bool(batch)

    def _verdict(self, state: OpenCall, catalog: Catalog) -> Result | Asked | tuple[Tool, Basis] | None:
        """A result, a card to open, leave to run, or None while a card is open."""
        call = state.call
        if call.outcome:
            return Result(call=call.id, status=call.outcome.status, content=call.outcome.content)
        if not call.fingerprint:
            return _not_run(state, "error", f"The page has no tool named {call.name!r}.")
        tool = catalog.tools.get(call.name, call.frame)
        if tool is None or catalog.fingerprint(tool) != call.fingerprint:
            return _not_run(
                state, "stale", "The tool or the page changed first. Plan again with its current tools."
            )
        if state.card:
            return None
        if faults := catalog.tools.faults(tool, state.arguments):
            return _not_run(state, "error", f"The arguments are invalid:\n{faults}")
        basis = classify(self._policy, tool, state.arguments, self._visitor)
        if basis == "deny":
            return _not_run(state, "denied", "The site does not allow it.")
        if basis != "approval" and not state.cards:
            if state.returns >= MOST_RETURNS:
                return _not_run(state, "stale", "The page keeps changing.")
            return tool, basis
        if state.approval and state.approval.revision == catalog.revision:
            return tool, "approval"
        if state.cards >= MOST_CARDS:
            return _not_run(state, "stale", "The page or the arguments keep changing.")
        changed = bool(state.approval or state.returns)
        return Asked(call=call.id, tool=tool, revision=catalog.revision, changed=changed)

    async def _send(self, state: OpenCall, sent: Sent) -> Outcome | None:
        if self.halted:  # Stop came while `sent` was being recorded.
            return Outcome("cancelled", self._withdraw(state).content)
        call = state.call
        return await self._page.run(
            Order(
                call=call.id,
                name=call.name,
                frame=call.frame,
                arguments=state.arguments,
                revision=sent.revision,
                basis=sent.basis,
            )
        )

    def _follow(self, state: OpenCall, answer: Awaitable[Outcome | None]) -> None:
        task = asyncio.create_task(self._result(state, answer))
        task.add_done_callback(lambda _: self._wake.set())
        self._running[state.call.id] = task

    def _signal(self, call: str) -> None:
        self._page.cancel(call)
        timeout, soon = self._timeouts[call], asyncio.get_running_loop().time() + ANSWER_SECONDS
        if not timeout.expired():
            timeout.reschedule(min(timeout.when() or soon, soon))

    async def _result(self, state: OpenCall, answer: Awaitable[Outcome | None]) -> Result | Returned:
        assert state.sent
        call, deadline = state.call.id, state.sent.deadline
        # A page that comes back near or past the deadline still gets to say what it has.
        left = deadline and max(deadline - time.time(), min(ANSWER_SECONDS, self._limits.call_seconds))
        with tracing.call_span(state.call) as span:
            try:
                async with asyncio.timeout(left) as self._timeouts[call]:
                    if self.halted:
                        self._signal(call)
                    outcome = await answer
            except TimeoutError:
                self._page.cancel(call)
                why = "It was stopped." if self.halted else "It gave no answer in time (limit call_seconds)."
                outcome = Outcome("unknown", why)
            except PageLost:
                if not self.halted:
                    raise
                outcome = Outcome("unknown", "It was stopped.")
            finally:
                del self._timeouts[call]
            if outcome is None:
                return Returned(call=call)
            if outcome.status != "ok":
                tracing.note_failure(span, outcome.status)
        content = cut(outcome.content, self._limits.result_bytes)
        if outcome.status == "unknown":
            content = f"{content} {UNKNOWN}".lstrip()
        return Result(call=call, status=outcome.status, content=content)
