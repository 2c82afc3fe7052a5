"""Which browser to use, and how long to wait for it."""

from dataclasses import dataclass

from pagehand.browser.launch import Browser

PREPARED = "-"
"""In place of a URL: a page that is already open, which is neither navigated nor closed."""


@dataclass(frozen=True, kw_only=True)
class BrowserOptions:
    browser: str | None = None
    headed: bool = False
    http_proxy: str | None = None
    cdp_endpoint: str | None = None
    """A running browser's `http://HOST:PORT` or WebSocket address. Without it, a browser is started."""
    target_id: str | None = None
    timeout: float = 60
    """Seconds for a page to load, and for a call to answer."""
    startup_timeout: float = 30
    wait_for_tools: float = 2

    def start(self) -> Browser:
        # Left alone, the browser would send loopback requests past the proxy.
        proxy = [f"--proxy-server={self.http_proxy}", "--proxy-bypass-list=<-loopback>"]
        return Browser(
            executable=self.browser, headed=self.headed, cdp=True, flags=proxy if self.http_proxy else ()
        )
