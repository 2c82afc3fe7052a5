"""The main journey on the playground's dashboard: with the scripted model, and through LiteLLM."""

import json
import re

import pytest
from playwright.sync_api import expect

from pagehand.browser.launch import browser_flags, find_browser
from pagehand.testing import Chat
from pagehand_playground import create_app
from tests.providers.server import Provider, Reply


class Planner:
    """What a language model would do, as a function of the OpenAI requests that it gets."""

    def __init__(self):
        self.offered = []

    def __call__(self, request):
        messages = request.body["messages"]
        start = max(i for i, each in enumerate(messages) if each["role"] == "user" and self.plan(each))
        results = [each["content"] for each in messages[start:] if each["role"] == "tool"]
        self.offered.append("list_invoices" in json.dumps(request.body["tools"]))
        plan = self.plan(messages[start])
        return (
            Reply(calls=[plan[len(results)]]) if len(results) < len(plan) else f"Results: {' '.join(results)}"
        )

    def plan(self, message):
        text = json.dumps(message["content"])
        if found := re.search(r"Create a project called (\w+)", text):
            return [("create_project", {"name": found[1]})]
        if "Delete Website redesign" in text:
            return [("delete_project", {"project": "Website redesign"})]
        if "Show my invoices" in text:
            return [
                ("show_view", {"view": "billing"}),
                ("list_invoices", {}),
                ("show_view", {"view": "projects"}),
            ]
        return [("list_projects", {})] if "List my projects" in text else None


@pytest.fixture(params=["scripted", "openai"])
def planner(request, chat, serve_app):
    if request.param == "scripted":
        chat.open(serve_app(create_app()))
        yield None
        return
    with Provider(planner := Planner()) as provider:
        chat.open(serve_app(create_app("openai/any", provider.api_base())))
        yield planner
    assert not provider.refusals


def project(chat, name):
    return chat.page.locator("#projects").get_by_role("heading", name=name)


def tool_names(chat):
    return chat.page.evaluate("async () => (await document.modelContext.getTools()).map(tool => tool.name)")


def test_reading_approving_denying_and_tools_that_come_and_go(chat, planner):
    assert "[native code]" in chat.page.evaluate("String(document.modelContext.getTools)")
    chat.say("List my projects")
    chat.expect_calls(done := ("list_projects", "ok"))
    chat.expect("Website redesign")
    expect(chat.widget.get_by_text("Scripted model")).to_have_count(0 if planner else 1)

    chat.say("Create a project called Apollo")
    chat.expect_calls(done, ("create_project", "asking"))
    expect(project(chat, "Apollo")).to_have_count(0)
    chat.approve()
    expect(project(chat, "Apollo")).to_be_visible()
    chat.expect_idle()

    chat.say("Delete Website redesign")
    chat.deny()
    chat.expect_calls(*(so_far := [done, ("create_project", "ok"), ("delete_project", "denied")]))
    chat.expect_idle()
    expect(project(chat, "Website redesign")).to_be_visible()

    assert "list_invoices" not in tool_names(chat)
    chat.say("Show my invoices")
    chat.expect_calls(*so_far, ("show_view", "ok"), ("list_invoices", "ok"), ("show_view", "ok"))
    chat.expect("Paid")
    assert "list_invoices" not in tool_names(chat)
    assert not planner or planner.offered[-4:] == [False, True, True, False]


REPLACE = """async () => {
    const { createProject } = await import("/static/dashboard/workspace.js");
    const { name, title, description, inputSchema } =
        (await document.modelContext.getTools()).find(tool => tool.name === "create_project");
    window.replace = () => {
        window.registrations.create_project.abort();
        document.modelContext.registerTool(
            { name, title, description, inputSchema, execute(input) {
                window.replacementRuns = (window.replacementRuns ?? 0) + 1;
                createProject(input);
                return { created: input.name };
            } },
            { signal: new AbortController().signal },
        );
    };
}"""
# The test stands in for the page's own code, which alone holds its registrations' signals.
HOLD_REGISTRATIONS = """
    window.registrations = {};
    const register = ModelContext.prototype.registerTool;
    ModelContext.prototype.registerTool = function (tool, options) {
        const { signal } = (window.registrations[tool.name] = new AbortController());
        return register.call(this, tool, { signal: AbortSignal.any([signal, options?.signal ?? signal]) });
    };
"""


@pytest.fixture
def replaceable(chat, request):
    chat.page.add_init_script(HOLD_REGISTRATIONS)
    request.getfixturevalue("planner")
    chat.page.evaluate(REPLACE)


@pytest.mark.parametrize("planner", ["scripted", "openai"], indirect=True)
def test_a_tool_replaced_under_a_card_does_not_run_on_the_old_yes(chat, replaceable, planner):
    chat.say("Create a project called Apollo")
    expect(chat.button("Approve")).to_be_enabled()
    chat.button("Approve").evaluate("button => { button.click(); window.replace(); }")
    chat.expect("The page changed")
    expect(chat.button("Approve")).to_be_enabled()
    assert chat.page.evaluate("window.replacementRuns") is None
    expect(project(chat, "Apollo")).to_have_count(0)
    assert not planner or len(planner.offered) == 1
    chat.approve()
    chat.expect_calls(("create_project", "ok"))
    assert chat.page.evaluate("window.replacementRuns") == 1


@pytest.mark.parametrize("planner", ["scripted", "openai"], indirect=True)
def test_a_page_that_registers_again_every_second_stays_usable(chat, replaceable, planner):
    chat.page.evaluate("setInterval(window.replace, 1000)")
    chat.say("List my projects")
    chat.expect_calls(("list_projects", "ok"))
    chat.say("Create a project called Apollo")
    chat.expect("The page changed")
    for _ in range(5):  # A change in the instant between a click and its execution rightly asks again.
        chat.approve()
        done = chat.log.locator("[data-tool=create_project][data-state=ok]")
        expect(
            done.or_(chat.button("Approve").and_(chat.widget.locator(":not([aria-disabled=true])")))
        ).to_be_visible()
        if done.count():
            break
    expect(project(chat, "Apollo")).to_have_count(1)
    assert chat.page.evaluate("window.replacementRuns") == 1


def test_without_the_flag_the_widget_says_that_the_browser_is_unsupported(webmcp_browser, serve_app):
    flags = [flag for flag in browser_flags() if "WebMCP" not in flag]
    with webmcp_browser.browser_type.launch(executable_path=find_browser(), args=flags) as browser:
        chat = Chat(browser.new_page())
        with chat.page.expect_console_message(lambda message: "--enable-features=WebMCP" in message.text):
            chat.open(serve_app(create_app()))
        expect(chat.widget.get_by_text("This browser is not supported").first).to_be_visible()
        expect(chat.widget.get_by_text("has not switched on").first).to_be_visible()


def test_a_provider_that_fails_gives_retry_and_keeps_its_key_and_words_from_the_page(
    chat, serve_app, monkeypatch, caplog
):
    monkeypatch.setenv("OPENAI_API_KEY", key := "sk-" + "secret" * 6)
    frames = []
    chat.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    with Provider() as provider:
        provider.play(
            Reply(calls=[("list_projects", {})]), Reply(status=401, error=f"Bad key {key}"), "Back again."
        )
        chat.open(serve_app(create_app("openai/any", provider.api_base())))
        with chat.page.expect_console_message(lambda message: "the server's log" in message.text):
            chat.say("List my projects")
        chat.expect("could not answer")
        chat.button("Retry").click()
        chat.expect("Back again.")
    chat.expect_calls(("list_projects", "ok"))
    assert "OPENAI_API_KEY" in caplog.text
    assert frames
    assert "secretsecret" not in caplog.text + "".join(frames)
