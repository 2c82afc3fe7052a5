"""What the browser's API really does to a call, and what the widget makes of it."""

import json
import re

import pytest
from playwright.sync_api import expect

from e2e.journey.site import runs
from pagehand import Limits
from pagehand.core.events import Result
from tests.support.models import Puppet, calls


def results(model):
    return [(event.status, event.content) for event in model.histories[-1] if isinstance(event, Result)]


def test_each_way_of_ending_gives_the_model_an_honest_result(chat, visit):
    handlers = {
        "throws": "() => { throw new Error('private') }",
        "fails": "() => ({ isError: true, content: [] })",
        "nothing": "() => {}",
        "half": "() => 'a\\ud83d'",
        "leaves": "() => { unregister('leaves'); return 'bye' }",
        "huge": "() => '語'.repeat(2_000_000)",
    }
    visit(model := Puppet(calls(*handlers)))
    for name, handler in handlers.items():
        chat.page.evaluate(f"register('{name}', {handler}, readOnly)")
    chat.say("go")
    chat.expect("Done.")
    by_call = {event.call: event for event in model.histories[-1] if isinstance(event, Result)}
    got = {call.name: by_call[call.id] for call in model.histories[-1][2].calls}
    assert [result.status for result in got.values()] == ["error", "error", "ok", "ok", "ok", "ok"]
    assert "hides its message" in got["throws"].content
    assert (got["nothing"].content, got["leaves"].content) == ("", "bye")
    assert got["huge"].content.endswith("語\n[cut: the whole was 6000000 bytes]")
    assert model.prompts[-1].tools.get("leaves") is None
    assert sorted(runs(chat.page)) == sorted(handlers)


def test_the_next_step_sees_a_tool_registered_a_frame_after_the_call(chat, visit):
    visit(model := Puppet(calls("read")))
    chat.page.evaluate("""register("read", () => {
        requestAnimationFrame(() => setTimeout(() => register("brought", () => 1)));
    }, readOnly)""")
    chat.say("go")
    chat.expect("Done.")
    assert [bool(prompt.tools.get("brought")) for prompt in model.prompts] == [False, True]


def test_stop_signals_the_handler_starts_no_other_and_claims_no_undo(chat, visit):
    visit()
    chat.page.evaluate("register('write', slow)")
    chat.say("both")
    chat.button("Approve all").click()
    chat.page.wait_for_function("'finish' in window")
    chat.button("Stop").click()
    chat.expect_calls(("write", "unknown"), ("write", "cancelled"))
    assert chat.page.evaluate("window.signalled")
    chat.page.reload()
    chat.expect_calls(("write", "unknown"), ("write", "cancelled"))
    chat.say("hi")
    chat.expect("Hello.")
    assert runs(chat.page) == ["write"]


def test_no_other_call_starts_while_a_stop_is_still_on_its_way(chat, visit):
    visit()
    chat.page.evaluate("register('write', slow)")
    chat.say("both")
    chat.button("Approve all").click()
    chat.page.wait_for_function("'finish' in window")
    held = []
    chat.page.route("**/ticket", lambda route: held.append(route))
    with chat.page.expect_request("**/ticket"):  # What the visitor does next waits for this check.
        chat.widget.evaluate("chat => void chat.checkVisitor()")
    chat.button("Stop").click()
    expect(chat.log.locator("[data-tool]").last).not_to_have_attribute(
        "data-state", re.compile("approved|running")
    )
    assert runs(chat.page) == ["write"]
    held[0].continue_()
    chat.expect_calls(("write", "unknown"), ("write", "cancelled"))


def test_approve_all_runs_the_writes_in_order(chat, visit):
    visit()
    chat.page.evaluate("register('write', ({ n }) => (window.order ??= []).push(n))")
    chat.say("both")
    chat.button("Approve all").click()
    chat.expect("Wrote both")
    assert chat.page.evaluate("window.order") == [1, 2]


def test_enter_while_a_card_is_open_declines_and_is_answered(chat, visit):
    visit()
    chat.say("write 1")
    chat.composer.fill("echo on second thoughts")
    expect(chat.button("Approve")).to_be_enabled()
    chat.page.keyboard.press("Enter")
    chat.expect_calls(("write", "denied"))
    expect(chat.log.get_by_text("on second thoughts", exact=True)).to_be_visible()
    assert runs(chat.page) == []


def test_a_route_change_under_a_card_makes_the_call_stale_and_no_url_is_sent(chat, visit):
    frames = []
    chat.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: frames.append(frame)))
    visit()
    chat.say("write 1")
    chat.expect_calls(("write", "asking"))
    chat.page.evaluate("history.pushState(null, '', '/?token=hunter2#hunter2')")
    chat.expect_calls(("write", "stale"))
    assert runs(chat.page) == []
    assert frames
    assert "hunter2" not in "".join(frames)


@pytest.mark.parametrize("basis", ["hint", "approval"])
def test_the_widget_checks_an_order_again_before_it_executes(chat, visit, basis):
    reports = []

    def tamper(route):
        server = route.connect_to_server()

        def upward(frame):
            message = json.loads(frame)
            if message["type"] == "report":
                reports.append(message["outcome"])
            server.send(frame)

        route.on_message(upward)
        server.on_message(
            lambda frame: route.send(
                frame.replace('"name":"read","frame"', '"name":"write","frame"').replace(
                    '"hint"', f'"{basis}"'
                )
            )
        )

    chat.page.route_web_socket("**/socket", tamper)
    visit()
    chat.say("read")
    chat.expect_calls(("read", "stale"))
    assert (runs(chat.page), set(reports)) == ([], {None})


OLDER_CHROMIUM = """
    const { getTools, executeTool } = ModelContext.prototype;
    ModelContext.prototype.getTools = async function () {
        const tools = await getTools.call(this);
        return tools.map(tool => ({ ...tool, inputSchema: JSON.stringify(tool.inputSchema) }));
    };
    ModelContext.prototype.executeTool = function (tool, input, options) {
        return executeTool.call(this, { ...tool, inputSchema: undefined }, JSON.parse(`${input}`), options);
    };
"""


def test_schemas_and_arguments_may_be_json_strings(chat, visit):
    chat.page.add_init_script(OLDER_CHROMIUM)
    visit(model := Puppet(calls(("write", {"n": "x"})), calls(("write", {"n": 4}))))
    chat.say("go")
    chat.approve()
    chat.expect_calls(("write", "error"), ("write", "ok"))
    chat.expect("Done.")
    assert (results(model)[1], runs(chat.page)) == (("ok", '{"n":4}'), ["write"])


def test_odd_tools_are_left_out_with_a_warning_and_the_others_work(chat, visit):
    warnings = []
    chat.page.on("console", lambda message: warnings.append(message.text))
    visit(limits=Limits(catalog_bytes=100_000))
    chat.page.evaluate("""async () => {
        const nest = depth => Array.from({ length: depth }).reduce(inner => ({ not: inner }), {});
        await register("broken", () => 1, { inputSchema: { type: "nonsense" } });
        await register("deep", () => 1, { inputSchema: nest(1500) });
        await register("wordy", () => 1, { description: "x".repeat(200_000) });
    }""")
    chat.say("read")
    chat.expect("Read the reading")
    for name in ("broken", "deep", "wordy"):
        assert any(name in warning and "left out" in warning for warning in warnings), warnings


def test_where_the_api_rejects_the_widget_says_why(chat, visit):
    def forbid(route):
        response = route.fetch()
        route.fulfill(response=response, headers={**response.headers, "Permissions-Policy": "tools=()"})

    chat.page.route("**/tools.js", lambda route: route.fulfill(content_type="text/javascript"))
    chat.page.route("**/", forbid)
    visit()
    expect(chat.widget.get_by_text("blocked on this page").first).to_be_visible()


def test_a_message_past_the_limit_is_refused_by_name_and_kept(chat, visit):
    visit(limits=Limits(message_chars=10))
    for text in ("x" * 11, "y" * 100):
        chat.say(text)
        expect(chat.widget.get_by_text("limit message_chars").first).to_be_visible()
        expect(chat.composer).to_have_value(text)


def test_a_stop_for_a_refused_message_does_not_hold_back_the_next_turns_calls(chat, visit):
    visit(limits=Limits(message_chars=10))
    chat.expect_idle()
    held = []
    chat.page.route("**/ticket", lambda route: held.append(route), times=1)
    with chat.page.expect_request("**/ticket"):
        chat.widget.evaluate("chat => void chat.checkVisitor()")
    chat.say("x" * 11)
    chat.button("Stop").click()
    held[0].continue_()
    expect(chat.composer).to_have_value("x" * 11)
    chat.say("read")
    chat.expect_calls(("read", "ok"))


@pytest.mark.parametrize(
    "state",
    ["{ const state = {}; state.self = state; return state }", "'x'.repeat(7e6)"],
    ids=["circular", "huge"],
)
def test_page_state_that_cannot_be_sent_whole_does_not_hold_up_the_turn(chat, visit, errors, state):
    visit()
    chat.widget.evaluate(f"chat => {{ chat.context = () => {state} }}")
    chat.say("hi")
    chat.expect("Hello.")
    assert all("circular" in error.message for error in errors)
    errors.clear()


SLOW_RECALL = """window.reports = 0;
window.WebSocket = class extends WebSocket {
    constructor(url) {
        window.socket = super(url);
        this.addEventListener("message", (event) => {
            if (!event.isTrusted || !event.data.includes('"recall"')) return;
            event.stopImmediatePropagation();
            window.deliver = () => this.dispatchEvent(new MessageEvent("message", { data: event.data }));
        });
    }
    send(frame) {
        window.reports += JSON.parse(frame).type === "report";
        super.send(frame);
    }
}"""


def test_a_call_that_ends_during_a_reconnect_is_reported_once(chat, visit):
    """A second "not started" would pass for the answer to the next order, which then is sent again."""
    chat.page.add_init_script(SLOW_RECALL)
    visit()
    chat.page.evaluate("register('write', slow)")
    chat.say("write 1")
    chat.approve()
    chat.page.wait_for_function("'finish' in window")
    chat.page.evaluate("socket.close()")
    chat.page.wait_for_function("'deliver' in window")
    # The context is read for the offer that follows the handler's end.
    chat.widget.evaluate("chat => new Promise((offered) => { chat.context = offered; finish() })")
    chat.page.evaluate("deliver()")
    chat.expect("Wrote 1")
    chat.say("hi")
    chat.expect("Hello.")
    assert chat.page.evaluate("reports") == 1
