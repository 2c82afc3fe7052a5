import pytest
from playwright.async_api import expect

from e2e.bridge.driver import chromium
from pagehand.testing import WAIT_MS, running
from pagehand_playground import create_app

expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture
async def context(browser):
    """A fresh profile, in which any uncaught error fails the test."""
    errors = []
    async with await browser.new_context() as context:
        context.set_default_timeout(WAIT_MS)
        context.on("weberror", lambda each: errors.append(each.error))
        yield context
    assert not errors


@pytest.fixture
def playground():
    with running(create_app(mcp=True)) as url:
        yield url
