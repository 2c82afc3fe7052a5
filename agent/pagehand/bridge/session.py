"""A paired tab's connection. It is apart from the chat's, and holds no conversation between calls."""

import asyncio
import logging
import time
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from pagehand.bridge import tokens
from pagehand.bridge.calls import ClientCall, Desk
from pagehand.bridge.errands import Dismissal, Request
from pagehand.bridge.shapes import named
from pagehand.bridge.tabs import Nearby, Tab, Tabs
from pagehand.core.catalog import Tool, Toolset
from pagehand.core.errors import PageLost, Refused, StoreError
from pagehand.core.policy import foresee
from pagehand.server import wire
from pagehand.server.backend import Backend
from pagehand.server.identity import Identity, digest
from pagehand.server.link import Link
from pagehand.server.page import WidgetPage
from pagehand.server.session import receive, renew
from pagehand.server.tools import SERVER_FRAME

logger = logging.getLogger(__name__)

MOST_CALLS = 32
"""Open at once in one tab."""
_mail: msgspec.json.Decoder[Request | Dismissal] = msgspec.json.Decoder(Request | Dismissal)


async def serve_tab(
    backend: Backend, nearby: Nearby, link: Link, identity: Identity, attach: wire.Attach
) -> None:
    store = await backend.store()
    pairing = await tokens.find_pairing(store, attach.credential, identity)
    if pairing is None:
        link.close(wire.Bye("unpaired"))
        return
    page = WidgetPage(link, backend, identity.visitor)
    await _Session(Desk(backend, store, link, identity.visitor, page), pairing).serve(nearby)


class _Session:
    _tab: Tab

    def __init__(self, desk: Desk, pairing: tokens.Pairing) -> None:
        self._desk = desk
        self._pairing = pairing
        self._tabs = Tabs(desk.store, pairing.user)
        self._toolset: Toolset | None = None
        self._tools: dict[str, Tool] = {}
        self._offered = asyncio.Event()
        self._unpaired = False

    async def serve(self, nearby: Nearby) -> None:
        desk = self._desk
        address = desk.store.mail.listen(self._take_mail)
        try:
            self._tab, displaced = await self._tabs.enter(self._pairing, address)
            key = self._pairing.user, self._tab.label
            try:
                nearby[key] = entered = self._tab
                if displaced:
                    await desk.store.mail.send(displaced.address, msgspec.json.encode(Dismissal("elsewhere")))
                self._pairing = replace(self._pairing, label=self._tab.label)
                await self._prolong()
                desk.link.send(wire.Attached(self._tab.label))
                while True:
                    await receive(desk.link, desk.backend.limits, self._handle)
            finally:
                if nearby.get(key) is entered:
                    del nearby[key]
                desk.backend.spawn(self._leave())
        finally:
            desk.store.mail.forget(address)
            desk.page.lose()
            self._offered.set()

    async def _handle(self, message: wire.Inbound) -> None:
        desk = self._desk
        match message:
            case wire.Offer():
                await desk.page.take_offer(message)
                await self._publish()
                self._offered.set()
            case wire.Report():
                desk.page.take_report(message)
            case wire.Decide():
                self._decide(message)
            case wire.Renew():
                await renew(desk.store, desk.link, desk.visitor, message.ticket)
                await self._prolong()
                await self._publish(renewing=True)
            case _:
                raise Refused("This connection serves MCP clients, and has no conversation.")

    def _decide(self, decide: wire.Decide) -> None:
        for call in self._desk.calls.values():
            if call.gate and call.state and call.state.card and call.state.card.card == decide.id:
                return call.gate.decide(decide.id, decide.approved, decide.revision)
        raise Refused("This request is no longer waiting for an answer.")

    async def _prolong(self) -> None:
        if not await tokens.prolong(self._desk.store, self._pairing):
            self._dismiss(Dismissal("unpaired"))

    async def _publish(self, renewing: bool = False) -> None:
        desk, before = self._desk, self._tab
        page, definitions = desk.page, None
        self._tab = replace(before, title=page.context.title, path=page.context.path)
        if renewing or page.catalog.tools is not self._toolset:
            self._toolset = page.catalog.tools
            own = [tool for tool in self._toolset if tool.frame != SERVER_FRAME]
            self._tools = named(own, before.label)
            definitions = msgspec.json.encode(
                [tool for tool in own if foresee(desk.backend.policy, tool, desk.visitor) != "deny"]
            )
            self._tab = replace(self._tab, tools=digest(definitions.decode()))
        if (definitions or self._tab != before) and not await self._tabs.update(self._tab, definitions):
            desk.link.close(wire.Bye("restart"))
        elif definitions:
            await self._tabs.announce()

    def _take_mail(self, body: bytes) -> None:
        message, desk = _mail.decode(body), self._desk
        if isinstance(message, Dismissal):
            self._dismiss(message)
            return
        if message.call not in desk.calls:
            desk.calls[message.call] = ClientCall(desk, message)
            desk.backend.spawn(self._settle(message, crowded=len(desk.calls) > MOST_CALLS))
        if message.withdrawn:
            desk.calls[message.call].withdraw(message.withdrawn)

    def _dismiss(self, dismissal: Dismissal) -> None:
        self._unpaired = dismissal.cause == "unpaired"
        self._desk.link.close(wire.Bye(dismissal.cause))

    async def _settle(self, request: Request, crowded: bool) -> None:
        desk = self._desk
        call = desk.calls[request.call]
        if crowded:
            call.withdraw(f"A tab takes {MOST_CALLS} calls at once.")
        try:
            await self._offered.wait()
            await desk.page.refresh()
            await call.settle(self._tools.get(request.name))
        except PageLost:
            pass
        except Exception as error:
            # The tab connects again, and the call is taken up from what was recorded.
            logger.error(
                "An MCP client's call was interrupted: %s", error, exc_info=not isinstance(error, StoreError)
            )
            desk.link.close(wire.Bye("restart"))
        finally:
            del desk.calls[request.call]

    async def _leave(self) -> None:
        with suppress(StoreError):  # The record runs out by itself.
            if self._unpaired:
                await self._tabs.remove(self._tab)
                await self._tabs.announce()
            elif await self._tabs.update(replace(self._tab, left=time.time())):
                await self._tabs.announce()
