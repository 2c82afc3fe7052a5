import pytest
from playwright.sync_api import expect

from pagehand.testing import WAIT_MS
from pagehand_playground import create_app

expect.set_options(timeout=WAIT_MS)


@pytest.fixture
def playground(serve_app):
    return serve_app(create_app())


@pytest.fixture
def page(webmcp_page):
    """A page that must throw nothing, break no policy and ask no other host for anything."""
    faults = []
    webmcp_page.on("pageerror", faults.append)
    webmcp_page.on(
        "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
    )
    webmcp_page.on(
        "request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url)
    )
    yield webmcp_page
    assert faults == []
