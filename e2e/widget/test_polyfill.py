"""Browsers without WebMCP, with and without the published polyfill."""

import pytest
from playwright.sync_api import expect

from e2e.widget.firefox import firefox
from e2e.widget.stage import WIDGET, ask, finish
from pagehand.browser.launch import browser_flags, find_browser
from pagehand.testing import Chat

FORM = """<form toolname="book" tooldescription="Books a table."
  onsubmit="event.preventDefault(); event.respondWith(Promise.resolve('Booked'))">
  <label>Guest <input name="guest"></label><input type="password" name="secret">
  <button type="reset">Clear</button><button>Book</button></form>"""


@pytest.fixture
def polyfill(stage):
    script = (WIDGET / "node_modules/@mcp-b/webmcp-polyfill/dist/index.iife.js").read_text()
    return f'<script src="{stage.add("polyfill.js", script, "text/javascript")}"></script>'


@pytest.fixture(scope="module")
def plain_browser(webmcp_browser):
    flags = [flag for flag in browser_flags() if "WebMCP" not in flag]
    return webmcp_browser.browser_type.launch(executable_path=find_browser(), args=flags)


@pytest.fixture
def chat(plain_browser):
    with plain_browser.new_context() as context:
        yield Chat(context.new_page())


def test_without_the_api_the_widget_says_why(chat, stage):
    chat.open(stage.page())
    expect(chat.widget.locator("[part=unsupported]")).to_contain_text("lacks or has not switched on")


def test_chromium_with_the_polyfill_reads_writes_and_reports_errors(chat, stage, model, polyfill):
    chat.open(stage.page(head=polyfill))
    chat.say("Go")
    model.call("list_projects")
    model.call("broken")
    model.call("create_project", name="Apollo")
    chat.approve()
    results = finish(chat, model)
    assert [each.status for each in results] == ["ok", "error", "ok"]
    assert results[1].content == "No calendar"
    assert chat.page.evaluate("ran") == [
        ["list_projects", {}],
        ["broken", {}],
        ["create_project", {"name": "Apollo"}],
    ]


@pytest.mark.parametrize(("button", "status"), [("Book", "ok"), ("Clear", "cancelled")])
def test_chromium_with_the_polyfill_fills_a_form(chat, stage, model, polyfill, button, status):
    chat.open(stage.page(FORM, head=polyfill))
    ask(chat, model, "book", guest="Ana")
    chat.approve()
    expect(chat.page.get_by_label("Guest")).to_have_value("Ana")
    chat.page.get_by_role("button", name=button).click()
    assert [each.status for each in finish(chat, model)] == [status]
    assert list(model.prompts[0].tools.get("book", "").schema["properties"]) == ["guest"]


def test_firefox_is_unsupported_alone_and_works_with_the_polyfill(stage, model, polyfill, tmp_path):
    with firefox(tmp_path) as browser:
        browser.goto(stage.page())
        browser.click("[part=launcher]")
        browser.find("[data-status=unsupported]")
        browser.goto(
            stage.page(head=polyfill, headers={"Origin-Agent-Cluster": "?1"}).replace(
                "127.0.0.1", "localhost"
            )
        )
        browser.click("[part=launcher]")
        browser.say("Go")
        model.call("list_projects")
        model.call("broken")
        model.call("create_project", name="Apollo")
        model.answer("Finished.")
        browser.click("[part=card] .primary:not([aria-disabled])")
        browser.find("[part=answer]")
        assert [each.status for each in model.results] == ["ok", "error", "ok"]
        assert (
            browser.until("JSON.stringify(ran.slice(2))")["value"] == '[["create_project",{"name":"Apollo"}]]'
        )


def test_schemas_that_arrive_as_json_text_are_read(chat, stage, model, polyfill):
    older = """<script>const read = document.modelContext.getTools.bind(document.modelContext);
      document.modelContext.getTools = async () =>
        (await read()).map((tool) => ({...tool, inputSchema: JSON.stringify(tool.inputSchema)}))</script>"""
    chat.open(stage.page(head=polyfill + older))
    chat.say("Go")
    model.call("create_project", name="Apollo", seats="five")
    model.call("create_project", name="Apollo", seats=5)
    chat.approve()
    assert [each.status for each in finish(chat, model)] == ["error", "ok"]
    assert chat.page.evaluate("ran") == [["create_project", {"name": "Apollo", "seats": 5}]]
