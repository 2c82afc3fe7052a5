"""The CDP page: a tab's tools, reached with no widget in it."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from pagehand.browser.cdp import CdpError, ScriptError
from pagehand.browser.discovery import read_tools
from pagehand.browser.frames import Frame, Frames, describe, script_result
from pagehand.browser.invocation import Invocation
from pagehand.browser.options import BrowserOptions
from pagehand.core.catalog import Catalog, Tool, Toolset
from pagehand.core.data import Json, new_id
from pagehand.core.errors import PageLost, Refused, SetupError
from pagehand.core.events import Call, Context, Outcome
from pagehand.core.limits import Limits
from pagehand.core.page import Order

logger = logging.getLogger(__name__)

QUIET_SECONDS = 0.25
"""A catalog that has not changed for this long is taken to be complete."""
STRAGGLER_SECONDS = 5.0
"""How long a parsed document's images and frames may hold up its load before we go on."""

_CONTEXT = """() => ({
  language: navigator.language,
  time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
  title: document.title,
  path: location.pathname,
})"""
_API_FAULT = """(async (context) => {
  if (!isSecureContext) return "it is not a secure context. Use https, localhost or a file";
  const advice = "Use a current Chrome or Chromium, started with --enable-features=WebMCP";
  if (!context) return `document.modelContext is absent. ${advice}`;
  if (!String(context.getTools).includes("[native code]")) {
    return `document.modelContext is a polyfill, whose tools the browser cannot see. ${advice}`;
  }
  return context.getTools().then(() => "", (error) => `the page's headers turn it off (${error})`);
})(document.modelContext)"""
_HTTP_STATUS = '() => performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0'


class CdpPage:
    """Implements `core.page.Page`. Get one from `open_page`."""

    def __init__(self, top: Frame, options: BrowserOptions, *, withhold: bool) -> None:
        self.options = options
        self.limits = Limits(call_seconds=options.timeout)
        self.connection = top.connection
        self.frames = Frames(top, self._changed)
        self.watchers: set[Callable[[], None]] = set()
        self.context = Context()
        self.tools: list[Tool] = []
        """Every tool, by frame and name, including those that `catalog` leaves out as unusable."""
        self.catalog = Catalog("", Toolset([], self.limits))
        self._withhold = withhold
        self._id = new_id()
        self._changes = self._published = self._awaited_document = 0
        self._changed_at = time.monotonic()
        self._loading = False
        self._stragglers: asyncio.TimerHandle | None = None
        self._reader: asyncio.Task[None] | None = None
        self._running: dict[str, Invocation] = {}
        self.connection.listeners.append(self._hear)
        self.connection.on_lost = self._notify

    async def navigate(self, url: str) -> None:
        """Load `url`. Raises `SetupError` if it cannot be had."""
        top = self.frames.top
        before = top.documents
        try:
            async with asyncio.timeout(self.options.timeout):
                reply = await top.send("Page.navigate", url=url)
                if reply.get("errorText"):
                    raise CdpError(reply["errorText"])
                if "loaderId" in reply:
                    await self.connection.until(lambda: top.documents > before and not self._loading)
        except CdpError as error:
            raise SetupError(f"Cannot open {url}: {error}") from None
        except TimeoutError:
            raise SetupError(f"{url} did not load within {self.options.timeout:g} s (--timeout).") from None
        self._awaited_document = top.documents
        await self.catch_up()

    async def refresh(self) -> None:
        await self.catch_up()
        if self._awaited_document != self.frames.top.documents:
            await self.wait_for_tools()

    async def catch_up(self) -> None:
        """Like `refresh`, without giving a new document time to register its tools."""
        try:
            async with asyncio.timeout(self.options.timeout):
                await self._catch_up()
        except TimeoutError:
            raise PageLost(
                f"The page gave no answer within {self.options.timeout:g} s (--timeout)."
            ) from None

    async def wait_for_tools(self) -> None:
        """Return once there are tools and they are quiet, or `wait_for_tools` seconds have passed."""
        self._awaited_document = self.frames.top.documents
        end = time.monotonic() + self.options.wait_for_tools
        while await self.connection.until(lambda: self.tools, end - time.monotonic()):
            await self.quiet(end)
            if self.tools:
                return

    async def quiet(self, end: float) -> None:
        """Return once the catalog has not changed for `QUIET_SECONDS`, or at the monotonic time `end`."""
        while (left := min(self._changed_at + QUIET_SECONDS, end) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)
        await self.catch_up()

    async def require_api(self) -> None:
        """Raise `SetupError` if the page has no tools and could not show us any."""
        if not self.tools and (fault := await self.evaluate_in_page(_API_FAULT)):
            raise SetupError(f"WebMCP is not available at {self.frames.top.url}: {fault}.")

    async def explain_emptiness(self) -> None:
        """Like `require_api`, once all waiting for tools is over. An error page is no site without tools."""
        await self.require_api()
        if not self.tools and (status := await self.frames.top.evaluate(_HTTP_STATUS)) >= 400:
            raise SetupError(f"{self.frames.top.url} answered with HTTP {status}.")

    async def evaluate_in_page(self, expression: str) -> Any:
        """Run a script in the top frame's own world, where it sees what the page's scripts see."""
        top = self.frames.top
        reply = await top.send(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        return script_result(reply).get("value")

    def tools_in(self, frame: str | None) -> list[Tool]:
        """The tools of the frame that a person names, or of all frames."""
        if frame is None:
            return self.tools
        found = self.frames.find(frame)
        return [tool for tool in self.tools if found and tool.frame == found.id]

    def frame(self, wanted: str) -> Frame:
        if found := self.frames.find(wanted):
            return found
        raise Refused(
            f"There is no frame {wanted!r}. Choose from: {describe(list(self.frames.all.values()))}"
        )

    async def find_tool(self, name: str, frame: str | None, wait: float) -> Tool | None:
        """Wait for the tool that a person names. Raises `Refused` if that could mean several."""

        def named() -> list[Tool]:
            return [tool for tool in self.tools_in(frame) if tool.name == name]

        end = time.monotonic() + wait
        await self.catch_up()
        await self.connection.until(named, wait)
        if frame is not None:
            self.frame(frame)
        elif len(self.frames.all) > 1:
            await self.quiet(end)  # Another frame may be about to register the same name.
        if len(found := named()) > 1:
            owners = [owner for tool in found if (owner := self.frames.of(tool))]
            raise Refused(f"Several frames have a tool named {name!r}. Choose a frame: {describe(owners)}")
        return found[0] if found else None

    async def run(self, order: Order) -> Outcome | None:
        tool = self.catalog.tools.get(order.name, order.frame)
        return await self.invoke(order.call, tool, order.arguments, order.revision) if tool else None

    async def invoke(
        self, call: str, tool: Tool, arguments: Json, revision: str | None = None
    ) -> Outcome | None:
        """What lies behind the gate. Only checks of the page or the browser come here directly."""
        if not (frame := self.frames.of(tool)):
            return None
        if tool.form and any(each.tool == tool for each in self._running.values()):
            # The browser would overwrite the fields and leave the first call pending for ever.
            return Outcome("error", "This call did not run. An earlier call is still using the form.")
        self._running[call] = invocation = Invocation(frame, tool)
        try:
            if not await invocation.prepare() or revision not in (None, self._revision()):
                return None
            return await invocation.run(arguments, self.options.timeout)
        finally:
            del self._running[call]

    async def recall(self, call: Call) -> Outcome | None:
        return Outcome("unknown", "It was sent over an earlier connection.")

    def cancel(self, call: str) -> None:
        if invocation := self._running.get(call):
            invocation.cancel()

    async def begun(self, call: str, answer: asyncio.Future[Any]) -> Invocation | None:
        """Wait until the page has the call, so that its form is filled. None if `answer` comes first."""
        answer.add_done_callback(lambda _: self.connection.wake())
        await self.connection.until(
            lambda: answer.done() or (call in self._running and self._running[call].begun)
        )
        return self._running.get(call)

    def close(self) -> None:
        """Cancel the calls that still run."""
        for invocation in self._running.values():
            invocation.cancel()
        if self._reader:
            self._reader.cancel()

    def _revision(self) -> str:
        return f"{self._id}.{self._changes}"

    async def _catch_up(self) -> None:
        top = self.frames.top
        while True:
            await self.connection.until(lambda: not self._loading and self.frames.complete)
            document = top.documents
            try:
                # Its reply also comes after every event that the top frame has caused so far.
                self.context = msgspec.convert(await top.evaluate(_CONTEXT), Context)
            except CdpError:
                await self.connection.until(lambda: self._loading or top.documents != document, QUIET_SECONDS)  # noqa: B023
                continue
            changes = self._changes
            await self.connection.until(lambda: self._published >= changes)  # noqa: B023
            if not self._loading and top.documents == document:
                return

    def _changed(self) -> None:
        self._changes += 1
        self._changed_at = time.monotonic()
        if not self._reader or self._reader.done():
            self._reader = asyncio.create_task(self._read())

    async def _read(self) -> None:
        try:
            while self._published < (changes := self._changes):
                revision = self._revision()
                unread, self.frames.unread = self.frames.unread, set()
                for frame in unread:
                    await self._read_frame(frame)
                self._publish(revision)
                self._published = changes
                self._notify()
        except Exception as error:  # Or all who wait for the catalog would wait until their timeouts.
            self.connection.lose(f"The page's tools could not be read: {error!r}")

    async def _read_frame(self, frame: Frame) -> None:
        document = frame.documents
        try:
            tools = await read_tools(frame, withhold=self._withhold)
        except ScriptError as error:
            if frame.announced:  # Otherwise it is a frame that may not use WebMCP.
                logger.warning("Cannot read the tools of %s: %s", frame.url, error)
        except CdpError:
            pass  # The document or a form went meanwhile, and an event for that follows.
        else:
            if frame.documents == document:
                frame.tools = tools

    def _publish(self, revision: str) -> None:
        top = self.frames.top
        owners = sorted((each for each in self.frames.all.values() if each.tools), key=lambda each: each.id)
        self.tools = [
            tool if frame.origin == top.origin else replace(tool, origin=frame.origin)
            for frame in owners
            for tool in frame.tools
        ]
        addresses = {each.id: hashlib.sha256(f"{top.url} {each.url}".encode()).hexdigest() for each in owners}
        self.catalog = Catalog(revision, Toolset(self.tools, self.limits), addresses)

    def _notify(self) -> None:
        self.connection.wake()
        for watcher in list(self.watchers):
            watcher()

    def _set_loading(self, loading: bool) -> None:
        if self._stragglers:
            self._stragglers.cancel()
        self._loading = loading
        self.connection.wake()

    def _hear(self, event: str, params: Json, session: str) -> None:
        top = self.frames.top
        match event:
            case "Page.frameStartedLoading" | "Page.frameStoppedLoading" if (
                params["frameId"] == top.native_id
            ):
                self._set_loading(event == "Page.frameStartedLoading")
            case "Page.domContentEventFired" if session == top.session:
                self._stragglers = asyncio.get_running_loop().call_later(
                    STRAGGLER_SECONDS, self._set_loading, False
                )
            case "Inspector.targetCrashed" if session == top.session:
                self.connection.lose("The page crashed.")
            case "Target.detachedFromTarget" if params["sessionId"] == top.session:
                self.connection.lose("The page was closed.")
