import pytest

from e2e.journey.site import SCRIPT, site
from pagehand import Assistant, ScriptedModel


@pytest.fixture
def errors(webmcp_page):
    """No test may leave an uncaught error in the page."""
    found = []
    webmcp_page.on("pageerror", found.append)
    yield found
    assert not found


@pytest.fixture
def visit(chat, serve_app, errors):
    """Open the panel on a page whose own app has the assistant."""

    def visit(model=None, **options):
        options.setdefault("anonymous", "authenticate" not in options)
        app = site()
        app.include_router(Assistant(model or ScriptedModel(**SCRIPT), **options).router, prefix="/pagehand")
        url = serve_app(app)
        chat.open(url)
        return url

    return visit
