"""From an address to a CDP page: start or reach a browser, pick a tab, and tidy up afterwards."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator

import msgspec
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from pagehand.browser.cdp import Connection
from pagehand.browser.frames import Frame
from pagehand.browser.launch import Browser
from pagehand.browser.options import PREPARED, BrowserOptions
from pagehand.browser.page import CdpPage
from pagehand.core.data import Json
from pagehand.core.errors import PagehandError, SetupError

logger = logging.getLogger(__name__)

_PARTING_SECONDS = 3.0
"""How long someone else's browser gets to take our last commands."""


@contextlib.asynccontextmanager
async def open_page(
    url: str, options: BrowserOptions, *, withhold: bool = True, browser: Browser | None = None
) -> AsyncIterator[CdpPage]:
    """The loaded page at `url`, or the prepared page for `-`. Raises `SetupError` if it has no WebMCP.

    `withhold` keeps the password fields of forms out of the catalog, as is right wherever a model calls.
    `browser` is one that the caller has already had from `options.start()`, and closes.
    """
    async with open_tab(options, prepared=url == PREPARED, withhold=withhold, browser=browser) as page:
        await (page.refresh() if url == PREPARED else page.navigate(url))
        await page.require_api()
        yield page


@contextlib.asynccontextmanager
async def open_tab(
    options: BrowserOptions, *, prepared: bool = False, withhold: bool = True, browser: Browser | None = None
) -> AsyncIterator[CdpPage]:
    """Like `open_page`, but nothing is loaded or required of the page."""
    async with contextlib.AsyncExitStack() as stack:
        if not (endpoint := options.cdp_endpoint):
            browser = browser or stack.enter_context(options.start())
            endpoint = await asyncio.to_thread(browser.endpoint, options.startup_timeout)
        try:
            async with asyncio.timeout(options.startup_timeout):
                connection = await _connect(endpoint, options.startup_timeout)
                stack.push_async_callback(connection.close)
                target = await _choose(connection, options, prepared)
                if options.cdp_endpoint and not prepared:
                    stack.push_async_callback(_part, connection, "Target.closeTarget", targetId=target)
                session = (await connection.send("Target.attachToTarget", targetId=target, flatten=True))[
                    "sessionId"
                ]
                tree = await connection.send("Page.getFrameTree", session)
                top = Frame(connection, session, tree["frameTree"]["frame"]["id"], "")
                page = CdpPage(top, options, withhold=withhold)
                await page.frames.join(top)
        except TimeoutError:
            seconds = options.startup_timeout
            raise SetupError(
                f"The browser gave no answer within {seconds:g} s (--startup-timeout)."
            ) from None
        if options.cdp_endpoint:
            # The reply to this comes once the page has taken the cancellations sent before it.
            stack.push_async_callback(_part, connection, "WebMCP.disable", session)
        stack.callback(page.close)
        if not prepared:
            _make_unattended(top, options)
        yield page


async def _connect(endpoint: str, timeout: float) -> Connection:
    try:
        address = (
            await asyncio.to_thread(_socket_address, endpoint, timeout)
            if endpoint.startswith("http")
            else endpoint
        )
        socket = await connect(
            address, proxy=None, max_size=None, compression=None, ping_interval=None, open_timeout=None
        )
    except (OSError, ValueError, KeyError, WebSocketException) as error:
        raise SetupError(
            f"Cannot reach a browser at {endpoint} ({error}). "
            "Give the http://HOST:PORT of one that was started with --remote-debugging-port."
        ) from None
    return Connection(socket)


def _socket_address(endpoint: str, timeout: float) -> str:
    from urllib.request import ProxyHandler, build_opener  # Slow to import, and only needed here.

    with build_opener(ProxyHandler({})).open(
        f"{endpoint.rstrip('/')}/json/version", timeout=timeout
    ) as reply:
        return msgspec.json.decode(reply.read(), type=dict[str, str])["webSocketDebuggerUrl"]


async def _choose(connection: Connection, options: BrowserOptions, prepared: bool) -> str:
    targets = (await connection.send("Target.getTargets"))["targetInfos"]
    pages: dict[str, str] = {each["targetId"]: each["url"] for each in targets if each["type"] == "page"}
    if prepared:
        if options.target_id in pages or (not options.target_id and len(pages) == 1):
            return options.target_id or next(iter(pages))
        choices = ", ".join(f"{target} ({url})" for target, url in pages.items()) or "no page is open"
        fault = f"There is no page {options.target_id!r}. " if options.target_id else ""
        raise SetupError(f"{fault}Choose a page with --target-id: {choices}")
    if pages and not options.cdp_endpoint:
        return next(iter(pages))
    return str((await connection.send("Target.createTarget", url="about:blank"))["targetId"])


def _make_unattended(top: Frame, options: BrowserOptions) -> None:
    """Let a tab of ours act as if it were in front, and not wait for a person who cannot see it."""

    def dismiss(event: str, params: Json, session: str) -> None:
        if event == "Page.javascriptDialogOpening":
            logger.warning("Dismissed the page's %s dialog: %s", params["type"], params["message"])
            top.connection.send(
                "Page.handleJavaScriptDialog", session, accept=params["type"] == "beforeunload"
            )

    top.send("Emulation.setFocusEmulationEnabled", enabled=True)
    if not options.headed:
        top.connection.listeners.append(dismiss)


async def _part(connection: Connection, method: str, session: str = "", **params: str) -> None:
    with contextlib.suppress(PagehandError, TimeoutError):
        await asyncio.wait_for(connection.send(method, session, **params), _PARTING_SECONDS)
