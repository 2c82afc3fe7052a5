"""One connection's hold on one conversation."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from pagehand.core.conversation import Conversation
from pagehand.core.data import cut, new_id
from pagehand.core.errors import Conflict, PageLost, Refused, SetupError, StoreError
from pagehand.core.events import Claimed, Ended, Event, Located, Message, Result, Step, Usage
from pagehand.core.gate import Gate
from pagehand.core.limits import Limits
from pagehand.core.loop import Agent
from pagehand.core.model import Model
from pagehand.core.policy import Visitor, foresee
from pagehand.models.scripted import ScriptedModel
from pagehand.server import identity as tickets
from pagehand.server import wire
from pagehand.server.backend import GRACE_SECONDS, Backend
from pagehand.server.identity import Identity
from pagehand.server.link import Link
from pagehand.server.page import WidgetPage
from pagehand.server.spending import Meter
from pagehand.store import Store

logger = logging.getLogger(__name__)

HELLO_SECONDS = 10
SHOWN_BYTES = 8000
"""How much of a result the widget gets back, to show on demand."""
_NO_MODEL = 'This server has no model. Give it one, or use <pagehand-chat mcp="only">.'

ServeTab = Callable[[Link, Identity, wire.Attach], Awaitable[None]]
"""The MCP bridge's handler for a paired tab."""


async def converse(backend: Backend, serve_tab: ServeTab | None, link: Link) -> None:
    """Serve a connection from its hello to its end."""
    async with link.leased(HELLO_SECONDS):
        try:
            hello = wire.decode(await link.read(), backend.limits)
            if not isinstance(hello, wire.Hello | wire.Attach):
                raise Refused("The first message must be a hello.")
            store = await backend.store()
            identity = await tickets.redeem_ticket(store, hello.ticket, link.audience)
            await link.admit(tickets.LEASE_SECONDS)
            if isinstance(hello, wire.Hello) and backend.model:
                await Session(backend, backend.model, store, link, identity, hello.tab).serve(hello)
            elif isinstance(hello, wire.Attach) and serve_tab:
                await serve_tab(link, identity, hello)
            else:
                link.close(wire.Bye("unpaired") if backend.model else wire.Bye("setup", _NO_MODEL))
        except Refused as error:
            link.close(wire.Bye("protocol", str(error)))
        except (StoreError, SetupError) as error:
            _store_failed(link, error)


async def receive(link: Link, limits: Limits, handle: Callable[[wire.Inbound], Awaitable[None]]) -> None:
    """Handle the next message, or refuse it by its id."""
    try:
        message = wire.decode(await link.read(), limits)
    except wire.BadFrame as error:
        return link.send(wire.Refusal(str(error), error.id))
    try:
        await handle(message)
    except Refused as error:
        link.send(wire.Refusal(str(error), getattr(message, "id", "")))


async def renew(store: Store, link: Link, visitor: Visitor, ticket: str) -> None:
    with suppress(Refused):
        now = (await tickets.redeem_ticket(store, ticket, link.audience)).visitor
        if now.id == visitor.id:
            visitor.claims.clear()  # In place: the gate and the page hold this visitor too.
            visitor.claims.update(now.claims)
            link.renew(tickets.LEASE_SECONDS)
            return
    link.close(wire.Bye("identity", "The ticket is not valid, or the visitor has changed."))


def _store_failed(link: Link, error: Exception) -> None:
    logger.error("%s", error)
    link.close(wire.Bye("store", "The assistant cannot save this conversation right now, so it has paused."))


def shown(events: Sequence[Event]) -> list[Event]:
    """Events as the widget gets them: without the provider's state, the owner's costs or whole results."""
    kept: list[Event] = []
    for event in events:
        match event:
            case Claimed() | Located():
                continue
            case Step():
                calls = tuple(replace(call, replay={}, outcome=None, fingerprint="") for call in event.calls)
                event = Step(at=event.at, text=event.text, calls=calls)
            case Result():
                event = replace(event, content=cut(event.content, SHOWN_BYTES))
            case Ended():
                event = replace(event, usage=_NO_USAGE)
        kept.append(event)
    return kept


_NO_USAGE = Usage()


class Session:
    _conversation: Conversation
    _gate: Gate
    _agent: Agent

    def __init__(
        self, backend: Backend, model: Model, store: Store, link: Link, identity: Identity, tab: str
    ) -> None:
        self._backend = backend
        self._store = store
        self._link = link
        self._visitor = identity.visitor
        self._tab = tab
        self._page = WidgetPage(link, backend, identity.visitor)
        self._meter = Meter(model, store, identity.payer, backend.limits)
        self._work: asyncio.Task[None] | None = None
        self._address = store.mail.listen(lambda tab: self._yield_to(tab.decode()))

    async def serve(self, hello: wire.Hello) -> None:
        try:
            await self._open(hello)
            while True:
                await receive(self._link, self._backend.limits, self._handle)
                if self._page.offered and self._agent.has_work and not self._work:
                    self._work = asyncio.create_task(self._drive())
        except Conflict:
            await self._give_way()
        finally:
            self._page.lose()
            self._backend.spawn(self._wind_down())

    async def _open(self, hello: wire.Hello) -> None:
        name, backend = hello.conversation, self._backend
        while True:
            try:
                events = await self._store.load(name, self._visitor.id)
            except Refused:
                name, events = new_id(), []
            # On a thread, so that reopening a long conversation holds up nobody else.
            transcript = await asyncio.to_thread(self._fold, name, events) if events else self._fold(name, [])
            # The previous owner may append between our read and our claim.
            with suppress(Conflict):
                if events and not hello.peek:
                    await self._claim()
                break
        self._link.send(wire.Welcome(name, transcript, isinstance(backend.model, ScriptedModel)))
        if hello.peek:
            self._link.close(wire.Bye("elsewhere"))
            raise PageLost
        self._gate = Gate(self._conversation, self._page, self._visitor, backend.policy, backend.limits)
        self._agent = Agent(
            self._conversation,
            self._page,
            self._gate,
            self._meter,
            instructions=self._instructions,
            limits=backend.limits,
            on_text=self._link.stream,
        )

    def _fold(self, name: str, events: list[Event]) -> list[Event]:
        self._conversation = Conversation(self._record, events, name)
        return shown(events)

    async def _claim(self) -> None:
        previous = self._conversation.claim
        await self._conversation.append(Claimed(owner=self._address, tab=self._tab))
        if previous:
            await self._store.mail.send(previous.owner, self._tab.encode())

    def _instructions(self) -> str:
        instructions = self._backend.instructions
        return instructions if isinstance(instructions, str) else instructions(self._visitor)

    async def _record(self, seq: int, events: Sequence[Event]) -> None:
        await self._store.append(self._conversation.id, self._visitor.id, seq, events)
        if kept := shown(events):
            self._link.send(wire.Recorded(kept))
        if isinstance(last := events[-1], Ended):
            logger.info("A turn of conversation %s ended: %s", self._conversation.id, last.reason)

    async def _handle(self, message: wire.Inbound) -> None:
        match message:
            case wire.Offer():
                await self._page.take_offer(message)
            case wire.Report():
                self._page.take_report(message)
            case wire.Say():
                await self._say(message)
            case wire.Decide():
                self._gate.decide(message.id, message.approved, message.revision)
            case wire.Edit():
                self._gate.edit(message.id, message.arguments)
            case wire.Stop():
                self._agent.stop()
            case wire.Retry():
                await self._meter.admit_message()
                self._agent.retry()
            case wire.Survey():
                self._survey()
            case wire.Browse() | wire.Delete():
                await self._manage(message)
            case wire.Renew():
                await renew(self._store, self._link, self._visitor, message.ticket)
            case wire.Hello() | wire.Attach():
                raise Refused("This connection has already said hello.")

    async def _say(self, say: wire.Say) -> None:
        if self._agent.knows(say.id):
            return
        self._agent.check(say.text)
        await self._meter.admit_message()
        if not self._conversation.length:  # A conversation is not stored until it has a message.
            await self._claim()
        self._agent.say(Message(id=say.id, text=say.text))

    def _survey(self) -> None:
        policy = self._backend.policy
        abilities = [
            wire.Ability(tool.name, tool.title or tool.name, tool.description[:500], basis == "approval")
            for tool in self._page.catalog.tools
            if (basis := foresee(policy, tool, self._visitor)) != "deny"
        ]
        self._link.send(wire.Abilities(abilities))

    async def _manage(self, message: wire.Browse | wire.Delete) -> None:
        if isinstance(message, wire.Delete):
            await self._store.delete(message.id, self._visitor.id)
            if message.id == self._conversation.id:
                self._end(wire.Bye("deleted"))
        self._link.send(wire.Conversations(await self._store.conversations(self._visitor.id)))

    async def _drive(self) -> None:
        try:
            try:
                await self._agent.run()
            except Conflict:
                await self._give_way()
        except PageLost:
            pass
        except StoreError as error:
            _store_failed(self._link, error)
        except Exception:
            logger.exception("A turn of conversation %s failed", self._conversation.id)
            self._link.close(wire.Bye("restart"))
        finally:
            self._work = None

    async def _give_way(self) -> None:
        """Someone else wrote to the conversation, or deleted it."""
        claims = []
        with suppress(Refused):
            events = await self._store.load(self._conversation.id, self._visitor.id)
            claims = [event for event in events if isinstance(event, Claimed)]
        self._yield_to(claims[-1].tab if claims else self._tab)

    def _yield_to(self, tab: str) -> None:
        # A tab's dying connection can claim after its new one, which then simply comes back.
        self._end(wire.Bye("restart" if tab == self._tab else "elsewhere"))

    def _end(self, bye: wire.Bye) -> None:
        self._link.close(bye)
        if self._work:
            self._work.cancel()

    async def _wind_down(self) -> None:
        """Give an answer under way time to be recorded. With the page lost, nothing new starts."""
        try:
            if work := self._work:
                with suppress(TimeoutError):
                    await asyncio.wait_for(work, GRACE_SECONDS)
        finally:
            self._store.mail.forget(self._address)
            # Its parts refer back to it, so history and catalog would stay until a full garbage collection.
            vars(self).clear()
