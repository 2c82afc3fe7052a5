"""pytest fixtures for driving your own app's assistant in a real browser, usually with a scripted model.

Switch them on in your conftest.py with `pytest_plugins = ["pagehand.testing"]`.
"""

import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright
from starlette.types import ASGIApp

from pagehand.browser.launch import browser_flags, find_browser

WAIT_MS = 20_000


class Chat:
    """The widget on a page, used as a visitor would: by its English accessible names."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.widget = page.locator("pagehand-chat")
        self.log = self.widget.get_by_role("log")
        self.composer = self.widget.get_by_role("textbox", name="Message")

    def button(self, name: str) -> Locator:
        return self.widget.get_by_role("button", name=name, exact=True)

    def open(self, url: str | None = None) -> None:
        """Go to `url`, if given, and open the panel."""
        if url:
            self.page.goto(url)
        self.button("Open assistant").click()

    def say(self, text: str) -> None:
        self.composer.fill(text)
        self.composer.press("Enter")

    def approve(self) -> None:
        self.button("Approve").first.click()

    def deny(self) -> None:
        self.button("Deny").first.click()

    def expect(self, text: str | re.Pattern[str]) -> None:
        """Wait until the transcript holds `text`."""
        expect(self.log).to_contain_text(text, timeout=WAIT_MS)

    def expect_calls(self, *calls: tuple[str, str]) -> None:
        """Wait until the transcript's calls are exactly these, each a tool's name and a state."""
        rows = self.log.locator("[data-tool]")
        expect(rows).to_have_count(len(calls), timeout=WAIT_MS)
        for index, (name, state) in enumerate(calls):
            expect(rows.nth(index)).to_have_attribute("data-tool", name, timeout=WAIT_MS)
            expect(rows.nth(index)).to_have_attribute("data-state", state, timeout=WAIT_MS)

    def expect_idle(self) -> None:
        """Wait until the widget is connected and no turn is open."""
        expect(self.widget.locator("[data-status=ready]:not([data-busy])")).to_be_attached(timeout=WAIT_MS)


@contextmanager
def running(app: ASGIApp) -> Iterator[str]:
    """Serve an app on a free loopback port, on a thread, and give its address."""
    settled = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            try:
                await super().startup(sockets)
            finally:
                settled.set()

    server = Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        settled.wait()
        if not server.started:
            pytest.fail("The app did not start. Its log says why.")
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve_app() -> Iterator[Callable[[ASGIApp], str]]:
    """Call it with an ASGI app to serve that app until the test ends. It returns the address."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(running(app))


@pytest.fixture(scope="module")
def webmcp_browser() -> Iterator[Browser]:
    """An installed Chrome, Chromium or Edge with WebMCP on.

    One to a module, because Playwright's loop holds the thread and would break other modules' async tests.
    """
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_browser(),
            args=browser_flags(),
            ignore_default_args=["--disable-back-forward-cache"],
        )


@pytest.fixture
def webmcp_page(webmcp_browser: Browser, serve_app: object) -> Iterator[Page]:
    """A page in a fresh profile. It closes before the test's apps stop."""
    with webmcp_browser.new_context() as context:
        context.set_default_timeout(WAIT_MS)
        yield context.new_page()


@pytest.fixture
def chat(webmcp_page: Page) -> Chat:
    return Chat(webmcp_page)
