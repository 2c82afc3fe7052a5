"""The tools of the tabs that a client's user has paired."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from mcp import types
from sse_starlette.sse import AppStatus

from pagehand.bridge import tabs as directory
from pagehand.bridge import tokens
from pagehand.bridge.errands import LOOK_SECONDS, Answer, Errand
from pagehand.bridge.front import Context, no_such_tool, progress_reporter
from pagehand.bridge.shapes import as_mcp_tool, named
from pagehand.bridge.tabs import Nearby, Tabs, reaches
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, deeper_than
from pagehand.core.errors import Refused, SetupError, StoreError
from pagehand.server.backend import Backend
from pagehand.server.identity import digest
from pagehand.server.origins import parse_origin
from pagehand.store import Store

logger = logging.getLogger(__name__)

CANCEL_SECONDS = 60
_LEFT = "The client cancelled it or disconnected."

PAIR = Tool(
    name="pagehand_pair",
    title="Pair a page",
    description=(
        "Get a single-use token that connects one browser tab. Show it to the person, who pastes it into "
        "the page's assistant under “Connect an MCP client”. Give it to nobody else, and to no page tool."
    ),
    schema={
        "type": "object",
        "properties": {
            "origin": {"type": "string", "description": "Limits it to a site: https://example.com"}
        },
        "additionalProperties": False,
    },
)


@dataclass
class Caller:
    """Who made an HTTP request."""

    store: Store
    client: tokens.Client
    session: str
    """Empty on the stateless revisions."""
    cancelled: bool = False
    """The client cancelled this request with a notification, and so wants no answer."""

    @property
    def tabs(self) -> Tabs:
        return Tabs(self.store, self.client.user)

    async def cancel(self, request: object) -> None:
        """A record, since the cancellation may reach another worker, and may overtake its request."""
        await self.store.put("cancelled", self._key(request), b"1", seconds=CANCEL_SECONDS)

    async def reason_to_stop(self, request: object) -> str:
        if self.session and await self.store.get("cancelled", self._key(request)):
            self.cancelled = True
            return _LEFT
        return (
            "" if await tokens.find_client(self.store, self.client.key) else "The client's token was revoked."
        )

    def _key(self, request: object) -> str:
        return digest(f"{self.client.key} {self.session} {request!r}")


def caller_of(ctx: Context) -> Caller:
    assert ctx.request
    caller: Caller = ctx.request.scope["pagehand.caller"]
    return caller


class PairedTabs:
    own_tools: Sequence[Tool] = (PAIR,)

    def __init__(self, backend: Backend, nearby: Nearby) -> None:
        self._backend = backend
        self._nearby = nearby

    async def pages(self, ctx: Context) -> list[tuple[Json, list[types.Tool]]]:
        caller = caller_of(ctx)
        pages: list[tuple[Json, list[types.Tool]]] = []
        for tab in await caller.tabs.reached_by(caller.client):
            tools = named(await caller.tabs.tools(tab), tab.label)
            about = {"label": tab.label, "origin": tab.origin, "path": tab.path, "title": tab.title}
            pages.append((about, [as_mcp_tool(name, tool, tab.origin) for name, tool in tools.items()]))
        return pages

    async def call(self, ctx: Context, name: str, arguments: Json) -> Answer:
        caller = caller_of(ctx)
        if name == PAIR.name:
            return await _pairing_token(caller, arguments.get("origin", ""))
        if deeper_than(arguments, depth := self._backend.limits.schema_depth):
            raise Refused(f"The arguments are more than {depth} deep (limit schema_depth).")
        label = name.partition("_")[0]
        tab = self._nearby.get((caller.client.user, label)) or await caller.tabs.find(label)
        if tab is None or not reaches(caller.client, tab):
            raise no_such_tool(name)
        errand = Errand(caller.store, caller.tabs, tab, caller.client.id, _name(ctx), name, arguments)
        work, report = self._backend.spawn(errand.run()), progress_reporter(ctx)
        try:
            while not (await asyncio.wait([work], timeout=LOOK_SECONDS))[0]:
                if AppStatus.should_exit:
                    errand.waits_for_tab = False
                    errand.withdraw("The bridge is shutting down.")
                with suppress(StoreError):  # The errand meets it too, and says what it means for the call.
                    if why := await caller.reason_to_stop(ctx.request_id):
                        errand.withdraw(why)
                await report("Waiting for the person, in the page" if errand.waits_for_person else "Running")
        finally:
            errand.withdraw(_LEFT)
        work.result()
        return errand.answer

    @asynccontextmanager
    async def changes(self, ctx: Context) -> AsyncIterator[AsyncIterator[None]]:
        async with watch(caller_of(ctx)) as changes:
            yield changes


def _name(ctx: Context) -> str:
    """The token's name is always shown, since a client can call itself anything."""
    caller, given = caller_of(ctx), ctx.session.client_params
    says = tokens.one_line(given.client_info.title or given.client_info.name) if given else ""
    return f"{says} ({caller.client.name})" if says else caller.client.name


async def _pairing_token(caller: Caller, origin: str) -> Answer:
    client = caller.client
    try:
        origin = parse_origin(origin) if origin else client.origin
    except (SetupError, ValueError) as error:
        raise Refused(str(error)) from None
    if client.origin not in ("", origin):
        raise Refused(f"This client's token reaches only {client.origin}.")
    invitation = tokens.Invitation(user=client.user, origin=origin, personal=bool(client.origin))
    token = await tokens.invite(caller.store, invitation)
    return Answer(
        "ok", f"{token}\nPaste it under “Connect an MCP client” within five minutes. It works once."
    )


@asynccontextmanager
async def watch(caller: Caller, *, from_empty: bool = False) -> AsyncIterator[AsyncIterator[None]]:
    """Changes to the caller's tools: since entry, or with `from_empty` since there were none."""
    tabs = caller.tabs

    async def look() -> tuple[dict[str, str], float]:
        """The listed tools, and when they may change with no announcement."""
        listed = await tabs.reached_by(caller.client)
        ends = [tab.left + directory.LINGER_SECONDS for tab in listed if tab.left]
        state = {tab.label: tab.tools for tab in listed if tab.tools}
        return state, min([*ends, time.time() + directory.WATCH_SECONDS / 3])

    async def changes(before: dict[str, str]) -> AsyncIterator[None]:
        try:
            while not AppStatus.should_exit and await tokens.find_client(caller.store, caller.client.key):
                news.clear()
                await tabs.watch(address)
                now, due = await look()
                if now != before:
                    before = now
                    yield
                await _wait(news, due)
        except StoreError as error:
            logger.error("%s", error)

    with tabs.watching() as (address, news):
        yield changes({} if from_empty else (await look())[0])


async def _wait(news: asyncio.Event, until: float) -> None:
    """An open stream would hold up uvicorn's shutdown, of which there is only a flag."""
    while not (news.is_set() or AppStatus.should_exit) and (left := until - time.time()) > 0:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(left, 1)):
                await news.wait()
