"""`pagehand mcp --url`: one page reached through CDP. It has no widget, so the client asks the person."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from urllib.parse import urlsplit

from mcp import MCPError, types
from mcp.server.stdio import stdio_server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from pagehand.bridge import calls
from pagehand.bridge.errands import LOOK_SECONDS, Answer, answer_in
from pagehand.bridge.front import Context, Front, Reply, no_such_tool, progress_reporter
from pagehand.bridge.shapes import as_mcp_tool, named
from pagehand.bridge.stdin import stdin_lines
from pagehand.browser.forms import FormSubmitter
from pagehand.browser.page import CdpPage
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, new_id
from pagehand.core.errors import PageLost, Refused
from pagehand.core.events import Asked, Call
from pagehand.core.gate import UNKNOWN
from pagehand.core.local import LocalGate, allow_all

_QUESTION = "approval"
# A box to tick, so that neither a stray Enter nor a client that accepts empty forms counts as a yes.
_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "default": False}},
    "required": ["approve"],
}
_CANNOT_ASK = (
    "It needs approval, and this client cannot ask for it. `pagehand mcp --yes` approves every call."
)


class _Call:
    """It lasts across requests on the stateless revisions, where a question ends the request that met it."""

    def __init__(self, page: CdpPage, name: str, tool: Tool, arguments: Json, yes: bool) -> None:
        self.request = name, arguments
        self._page = page
        self._local = LocalGate(
            page,
            page.limits,
            policy=allow_all if yes else None,
            approve=self._ask,
            on_event=FormSubmitter(page).hear,
        )
        self.question: asyncio.Future[str] = asyncio.Future()
        self._decision: asyncio.Future[bool] = asyncio.Future()
        self.work = asyncio.create_task(
            self._run(Call(name=tool.name, frame=tool.frame, arguments=arguments))
        )

    def decide(self, answer: object) -> None:
        accepted = isinstance(answer, types.ElicitResult) and answer.action == "accept" and answer.content
        if not self._decision.done():
            self._decision.set_result(isinstance(accepted, dict) and accepted.get("approve") is True)
        self.question = asyncio.Future()

    def withdraw(self, why: str) -> None:
        self._local.gate.halt("stopped", why)
        self.question = asyncio.Future()

    async def _run(self, call: Call) -> Answer:
        try:
            await self._local.call(call)
        except PageLost as error:
            if self._local.conversation.open_calls[call.id].sent:
                return Answer("unknown", f"{error} {UNKNOWN}")
            return Answer("error", f"This call did not run. {error}")
        return answer_in(self._local.conversation)

    async def _ask(self, card: Asked, arguments: Json) -> bool:
        self._decision = asyncio.Future()
        self.question.set_result(_worded(card, arguments, _site(self._page)))
        expiry = asyncio.get_running_loop().call_later(calls.CARD_SECONDS, self.withdraw, calls.UNANSWERED)
        try:
            return await self._decision
        finally:
            expiry.cancel()


def _site(page: CdpPage) -> str:
    parts = urlsplit(page.frames.top.url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2] or parts.path}"


def _worded(card: Asked, arguments: Json, site: str) -> str:
    tool = card.tool
    lines = [
        "The page changed. Check that you still want this." * card.changed,
        f"Run {tool.title or tool.name} on {tool.origin or site}?",
        "It may be hard to undo." * tool.consequential,
        "This fills in the form and submits it." * bool(tool.form),
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items()),
    ]
    return "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines if line
    )


class OnePage:
    own_tools: Sequence[Tool] = ()

    def __init__(self, page: CdpPage, yes: bool) -> None:
        self._page = page
        self._yes = yes
        self._calls: set[_Call] = set()
        self._asking: dict[str, _Call] = {}
        """By the unguessable `requestState` that the client sends back with its answer."""

    async def pages(self, ctx: Context) -> list[tuple[Json, list[types.Tool]]]:
        page = self._page
        try:
            await page.refresh()
        except PageLost:
            return []
        about = {"origin": _site(page), "path": page.context.path, "title": page.context.title}
        return [(about, [as_mcp_tool(name, tool) for name, tool in named(page.catalog.tools).items()])]

    async def call(self, ctx: Context, name: str, arguments: Json) -> Reply:
        params = types.CallToolRequestParams.model_validate(ctx.params, by_name=False)
        if params.request_state:
            call = self._asking.pop(params.request_state, None)
            if call is None or call.request != (name, arguments):
                raise Refused("This call did not run. Its question has expired, or was about another call.")
            call.decide((params.input_responses or {}).get(_QUESTION))
        else:
            call = self._start(name, arguments)
        try:
            return await self._attend(ctx, call)
        except BaseException:
            call.withdraw("The client cancelled it.")
            raise

    @asynccontextmanager
    async def changes(self, ctx: Context) -> AsyncIterator[AsyncIterator[None]]:
        page, news = self._page, asyncio.Event()

        async def changes(before: list[Tool]) -> AsyncIterator[None]:
            while await news.wait():
                news.clear()
                try:
                    await page.quiet(time.monotonic() + 1)
                except PageLost:
                    yield
                    return
                if before != (before := list(page.catalog.tools)):
                    yield

        page.watchers.add(news.set)
        try:
            yield changes(list(page.catalog.tools))
        finally:
            page.watchers.discard(news.set)

    def _start(self, name: str, arguments: Json) -> _Call:
        if (tool := named(self._page.catalog.tools).get(name)) is None:
            raise no_such_tool(name)
        for other in self._calls:
            if other.request == (name, arguments) and other.question.done():
                other.withdraw("An identical request replaced it.")
        call = _Call(self._page, name, tool, arguments, self._yes)
        self._calls.add(call)
        call.work.add_done_callback(lambda _: self._calls.discard(call))
        return call

    async def _attend(self, ctx: Context, call: _Call) -> Reply:
        report = progress_reporter(ctx)
        while not call.work.done():
            if not call.question.done():
                awaited: list[asyncio.Future[str] | asyncio.Task[Answer]] = [call.work, call.question]
                if not (await asyncio.wait(awaited, timeout=LOOK_SECONDS, return_when="FIRST_COMPLETED"))[0]:
                    await report("Running")
            elif not _can_ask(ctx):
                call.withdraw(_CANNOT_ASK)
            elif ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                return self._input_required(call)
            else:
                await _elicit(ctx, call)
        return call.work.result()

    def _input_required(self, call: _Call) -> types.InputRequiredResult:
        self._asking[state := new_id()] = call
        call.work.add_done_callback(lambda _: self._asking.pop(state, None))
        question = types.ElicitRequestFormParams(message=call.question.result(), requested_schema=_FORM)
        return types.InputRequiredResult(
            input_requests={_QUESTION: types.ElicitRequest(params=question)}, request_state=state
        )


def _can_ask(ctx: Context) -> bool:
    capabilities = ctx.session.client_capabilities
    asks = capabilities.elicitation if capabilities else None
    return asks is not None and (asks.form is not None or asks.url is None)


async def _elicit(ctx: Context, call: _Call) -> None:
    asking = asyncio.create_task(ctx.session.elicit_form(call.question.result(), _FORM, ctx.request_id))
    report = progress_reporter(ctx)
    try:
        while not (asking.done() or call.work.done()):
            await report("Waiting for the person")
            await asyncio.wait([asking, call.work], timeout=1, return_when="FIRST_COMPLETED")
        if asking.done():
            call.decide(asking.result())
    except (MCPError, ValueError):
        call.withdraw(_CANNOT_ASK)
    finally:
        asking.cancel()


async def serve_stdio(opening: AbstractAsyncContextManager[CdpPage], yes: bool) -> None:
    async with opening as page:
        source = OnePage(page, yes)
        front = Front(source)

        async def tell_changes(ctx: Context, _: types.NotificationParams) -> None:
            """For the handshake revisions, whose clients hear of changes unasked."""
            with suppress(MCPError):
                async with source.changes(ctx) as changes:
                    async for _change in changes:
                        await ctx.session.send_tool_list_changed()

        front.add_notification_handler("notifications/initialized", types.NotificationParams, tell_changes)
        lines = (line.decode(errors="replace") async for line in stdin_lines())
        async with stdio_server(lines) as (reading, writing):  # type: ignore[arg-type]
            await front.run(reading, writing, front.create_initialization_options())
