"""The widget in someone else's page."""

import pytest
from playwright.sync_api import expect

from e2e.widget.stage import RICH_ANSWER, ask, finish, reply

STRICT = "default-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
HOSTILE_CSS = """<style>html { font-size: 10px } button, dialog, div, textarea { display: none !important }
* { box-sizing: content-box; font: italic 30px/3 serif; color: red; letter-spacing: 4px;
    text-transform: uppercase; text-align: right; white-space: nowrap; text-indent: 2em }</style>"""
NATIVE_MODAL = "<dialog id=modal><button>Theirs</button></dialog>", "modal.showModal()"
SCRIPTED_MODAL = (
    """<div id=modal hidden style="position: fixed; inset: 0; z-index: 2147483647; pointer-events: auto">
    <button id=theirs>Theirs</button></div>""",
    """modal.hidden = false; theirs.focus(); document.body.style.pointerEvents = "none";
    document.addEventListener("focusin", (event) => modal.contains(event.target) || theirs.focus())""",
)


def test_a_page_loads_4_kb_and_connects_to_nothing_and_the_chat_is_32_kb(chat, page, stage, model):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    loaded = """performance.getEntriesByType("resource").filter(({name}) => name.includes("/pagehand/"))
      .map(({name, encodedBodySize}) => [name.split("/").pop(), encodedBodySize])"""
    page.goto(stage.page())
    expect(chat.button("Open assistant")).to_be_visible()
    [(name, size)] = page.evaluate(loaded)
    assert (name, sockets) == ("widget.js", [])
    assert 0 < size <= 4000
    chat.open()
    reply(chat, model, RICH_ANSWER)
    ask(chat, model, "create_project", name="Apollo")
    assert sum(size for name, size in page.evaluate(loaded) if name.endswith(".js")) <= 32_000


def test_a_strict_csp_with_trusted_types_sees_no_violation(chat, page, stage, model):
    page.add_init_script(
        "violations = []; addEventListener('securitypolicyviolation', (e) => violations.push(e.sample))"
    )
    chat.open(stage.page(headers={"Content-Security-Policy": STRICT}))
    reply(chat, model, RICH_ANSWER)
    card = ask(chat, model, "create_project", name="Apollo")
    chat.button("Edit").click()
    card.get_by_label("Seats").fill("3")
    chat.button("Save").click()
    chat.approve()
    finish(chat, model)
    chat.button("Earlier chats").click()
    expect(chat.button("Back to chat")).to_be_visible()  # The answer has lists too.
    expect(chat.widget.get_by_role("list")).to_have_css("display", "grid")
    assert page.evaluate("violations") == []


def test_the_hosts_styles_change_no_pixel(chat, page, stage, model):
    page.emulate_media(reduced_motion="reduce")
    chat.open(stage.page(head="<style>main { display: none }</style>"))
    reply(chat, model, RICH_ANSWER)
    panel = chat.widget.get_by_role("dialog")
    before = panel.screenshot()
    page.evaluate("css => document.head.insertAdjacentHTML('beforeend', css)", HOSTILE_CSS)
    assert panel.screenshot() == before


def test_the_hosts_shortcuts_do_not_hear_typing(opened, page):
    page.evaluate("""heard = []; for (const type of ["keydown", "keypress", "keyup"])
      addEventListener(type, (event) => { heard.push(event.key); event.preventDefault() })""")
    opened.composer.press_sequentially("s/")
    expect(opened.composer).to_have_value("s/")
    assert page.evaluate("heard") == []


@pytest.mark.parametrize(("markup", "script"), [NATIVE_MODAL, SCRIPTED_MODAL], ids=["native", "scripted"])
def test_a_card_can_be_answered_over_a_modal_that_a_tool_opened(chat, page, stage, model, markup, script):
    chat.open(stage.page(markup))
    page.evaluate(f"register('show', {{annotations: {{readOnlyHint: true}}, execute() {{ {script} }}}})")
    chat.say("Show and delete")
    model.call("show")
    model.call("delete_project")
    expect(chat.widget.locator("[part=card]")).to_be_focused()
    chat.approve()
    assert [result.status for result in finish(chat, model)] == ["ok", "ok"]
    expect(page.get_by_role("button", name="Theirs")).to_be_focused()


def test_an_element_mounted_again_during_a_call_keeps_its_connection_and_the_call(chat, page, stage, model):
    sockets = []
    page.on("websocket", lambda socket: sockets.append(socket))
    chat.open(stage.page())
    chat.say("Report")
    model.call("slow")
    page.wait_for_function("window.finish !== undefined")
    page.evaluate("""widget.remove(); const next = document.createElement("pagehand-chat");
      document.body.append(next); next.remove(); document.body.append(next); finish("ready")""")
    assert [result.content for result in finish(chat, model)] == ["ready"]
    assert (len(sockets), len(page.evaluate("ran"))) == (1, 1)


def test_the_next_page_reopens_the_panel_and_leaves_the_focus_alone(opened, page, stage, model):
    reply(opened, model, "Remembered")
    page.goto(stage.page("<input aria-label=Search autofocus>"))
    opened.expect("Remembered")
    expect(page.get_by_label("Search")).to_be_focused()


def test_a_turn_goes_on_behind_a_closed_panel_on_the_next_page(opened, page, stage, model):
    opened.say("List")
    opened.button("Close assistant").click()
    page.goto(stage.page())
    expect(opened.widget.locator("[data-status=ready]")).to_be_attached()
    model.call("list_projects")
    page.wait_for_function("ran.length")
    expect(opened.log).to_be_hidden()


def test_a_lost_connection_is_shown_and_the_draft_kept(opened, page):
    opened.composer.fill("Half a thought")
    page.context.set_offline(True)
    page.evaluate("widget.checkVisitor()")
    expect(opened.widget.locator("[part=note]")).to_have_text("Reconnecting…")
    page.context.set_offline(False)
    opened.expect_idle()
    expect(opened.composer).to_have_value("Half a thought")


def test_a_chat_taken_by_another_tab_can_be_brought_back(opened, page, model):
    reply(opened, model, "Shared")
    with page.context.expect_page() as popup:
        page.evaluate("void open(location.href)")
    copy = type(opened)(popup.value)
    copy.expect("Shared")
    reply(copy, model, "From the copy")
    opened.button("Continue here").click()
    opened.expect("From the copy")


def test_on_a_phone_the_panel_follows_the_keyboard_and_nothing_zooms(webmcp_browser, stage):
    with webmcp_browser.new_context(
        viewport={"width": 390, "height": 800}, is_mobile=True, has_touch=True
    ) as phone:
        page = phone.new_page()
        page.goto(stage.page())
        head = page.locator("head").inner_html()
        page.get_by_role("button", name="Open assistant").tap()
        composer = page.get_by_role("textbox", name="Message")
        composer.tap()
        expect(composer).to_have_css("font-size", "16px")
        # No emulator has a keyboard. This is all that iOS tells a page about one.
        page.evaluate("""Object.defineProperty(visualViewport, "height", {value: 450});
          visualViewport.dispatchEvent(new Event("resize"))""")
        expect(page.get_by_role("dialog")).to_have_css("bottom", "350px")
        assert page.get_by_role("dialog").bounding_box()["y"] >= 0
        assert page.locator("head").inner_html() == head


def test_a_blocked_api_is_reported_with_its_reason(chat, stage):
    chat.open(stage.page(headers={"Permissions-Policy": "tools=()"}))
    expect(chat.widget.locator("[part=unsupported]")).to_contain_text("blocked on this page.NotAllowedError")


def test_a_wrong_endpoint_is_named(chat, page, stage):
    chat.open(stage.page(element='<pagehand-chat endpoint="/no/such"></pagehand-chat>'))
    expect(chat.widget.locator("[part=note]")).to_contain_text(f"{stage.url}/no/such/ticket answered 404")
