"""A visitor's page, reached through the widget."""

import asyncio
import logging
from collections.abc import Callable

from pagehand.core.catalog import Catalog, Toolset
from pagehand.core.data import cut
from pagehand.core.errors import PageLost, Refused
from pagehand.core.events import Call, Context, Outcome
from pagehand.core.page import Order
from pagehand.core.policy import Visitor
from pagehand.server.backend import Backend
from pagehand.server.link import Link
from pagehand.server.tools import SERVER_FRAME
from pagehand.server.wire import Cancel, Notice, Offer, Recall, Report, Run

logger = logging.getLogger(__name__)

STATE_BYTES = 16_000
LABEL_CHARS = 300


class WidgetPage:
    """The widget offers its catalog before anything that can lead to a step, so ours is always current."""

    def __init__(self, link: Link, backend: Backend, visitor: Visitor) -> None:
        self._link = link
        self._backend = backend
        self._visitor = visitor
        self._reports: dict[str, asyncio.Future[Outcome | None]] = {}
        self._on_server: dict[str, asyncio.Task[Outcome]] = {}
        self._lost = False
        self.offered = False
        self.catalog = Catalog("", Toolset((), backend.limits))
        self.context = Context()
        self.watchers: set[Callable[[], None]] = set()

    async def take_offer(self, offer: Offer) -> None:
        tools = await self._backend.toolsets.get(offer.tools) if offer.tools else self.catalog.tools
        for warning in tools.warnings:
            if warning not in self.catalog.tools.warnings:
                logger.warning("%r", warning)
                self._link.send(Notice(warning))
        self.catalog = Catalog(offer.revision, tools, offer.addresses)
        given = offer.context
        self.context = Context(
            language=given.language[:LABEL_CHARS],
            time_zone=given.time_zone[:LABEL_CHARS],
            title=given.title[:LABEL_CHARS],
            path=given.path[:LABEL_CHARS],
            state=cut(given.state, STATE_BYTES),
        )
        self.offered = True
        self._notify()

    def take_report(self, report: Report) -> None:
        answer = self._reports.pop(report.id, None)
        if answer is None or answer.done():
            raise Refused("No call is waiting for this result.")
        answer.set_result(report.outcome)

    def lose(self) -> None:
        self._lost = True
        for answer in self._reports.values():
            if not answer.done():
                answer.set_exception(PageLost())
        self._notify()

    async def refresh(self) -> None:
        if self._lost:
            raise PageLost

    async def run(self, order: Order) -> Outcome | None:
        if order.frame == SERVER_FRAME:
            return await self._run_on_server(order)
        # Lost between recording and sending: it certainly did not start, so the next page may have it.
        return None if self._lost else await self._ask(order.call, Run(order))

    async def recall(self, call: Call) -> Outcome | None:
        if call.frame == SERVER_FRAME:  # The page cannot know, and its "not started" would run it again.
            return Outcome("unknown", "The connection ended while it ran.")
        await self.refresh()
        return await self._ask(call.id, Recall(call.id))

    def cancel(self, call: str) -> None:
        if task := self._on_server.get(call):
            task.cancel()
        else:
            self._link.send(Cancel(call))

    async def _ask(self, call: str, message: Run | Recall) -> Outcome | None:
        self._reports[call] = answer = asyncio.Future[Outcome | None]()
        self._link.send(message)
        try:
            return await answer
        finally:
            self._reports.pop(call, None)

    async def _run_on_server(self, order: Order) -> Outcome:
        work = self._backend.tools.run(order.name, order.arguments, self._visitor)
        self._on_server[order.call] = task = self._backend.spawn(work)
        # Only Stop and the deadline cut it short. A reload must not leave the owner's work half done.
        deadline = task.get_loop().call_later(self._backend.limits.call_seconds, task.cancel)
        task.add_done_callback(lambda _: deadline.cancel())
        try:
            await asyncio.wait([task])
        finally:
            del self._on_server[order.call]
        return (
            Outcome("unknown", "It was stopped after it had started.") if task.cancelled() else task.result()
        )

    def _notify(self) -> None:
        for watcher in self.watchers:
            watcher()
