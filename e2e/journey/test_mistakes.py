"""A first embedding that is not quite right either works, or says what to change."""

import pytest
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from e2e.journey.site import SCRIPT, site
from pagehand import Assistant, ScriptedModel


@pytest.fixture
def embed(chat, serve_app, errors):
    def embed(html):
        app = site()
        app.include_router(Assistant(ScriptedModel(**SCRIPT), anonymous=True).router, prefix="/pagehand")
        app.get("/mine")(lambda: HTMLResponse(html))
        chat.open(f"{serve_app(app)}/mine")

    return embed


def test_a_script_tag_without_type_module_works(chat, embed):
    embed('<script src="/pagehand/widget.js"></script><pagehand-chat></pagehand-chat>')
    chat.say("hi")
    chat.expect("Hello.")


def test_a_page_on_plain_http_is_told_to_use_https(chat, visit):
    url, name = visit(), "http://shop.test"
    chat.page.route(
        f"{name}/**",
        lambda route: route.fulfill(response=route.fetch(url=route.request.url.replace(name, url))),
    )
    chat.page.route("**/tools.js", lambda route: route.abort())
    chat.open(name)
    panel = chat.widget.locator("[part=unsupported]")
    expect(panel).to_contain_text("Serve this page over HTTPS")
    expect(panel).not_to_contain_text("browser is not supported")


@pytest.mark.parametrize(
    ("token", "cause"),
    [("() => 'anything'", "Its log says why"), ("() => { throw new Error('no session') }", "no session")],
    ids=["server", "token function"],
)
def test_the_console_says_why_the_widget_keeps_reconnecting(chat, visit, token, cause):
    visit(authenticate=lambda: {"name": "has no id"})
    with chat.page.expect_console_message(lambda message: cause in message.text):
        chat.widget.evaluate(f"chat => {{ chat.token = {token} }}")


def test_a_wrong_endpoint_is_named_and_nothing_seems_to_be_working(chat, embed):
    embed('<script type="module" src="/pagehand/widget.js"></script><pagehand-chat endpoint="/x">')
    chat.say("hi")
    chat.expect("hi")
    expect(chat.widget.locator("[part=note]")).to_contain_text("/x/ticket answered 404")
    expect(chat.widget.get_by_role("img", name="Working")).to_have_count(0)
