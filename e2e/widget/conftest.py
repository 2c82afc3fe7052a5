import pytest
from playwright.sync_api import expect

from e2e.widget.stage import Stage
from pagehand.testing import WAIT_MS, running

# Playwright's five seconds are too few on a loaded machine.
expect.set_options(timeout=WAIT_MS)


@pytest.fixture(scope="module")
def served_stage(tmp_path_factory):
    stage = Stage(tmp_path_factory.mktemp("stage"))
    with running(stage.app) as stage.url:
        yield stage


@pytest.fixture
def stage(served_stage):
    served_stage.model.reset()
    return served_stage


@pytest.fixture
def model(stage):
    return stage.model


@pytest.fixture
def page(webmcp_page):
    """A page on which any uncaught error fails the test."""
    errors = []
    webmcp_page.on("pageerror", lambda error: errors.append(error))
    yield webmcp_page
    assert not errors


@pytest.fixture
def opened(chat, page, stage):
    """The widget, open and connected on a plain page."""
    chat.open(stage.page())
    chat.expect_idle()
    return chat
