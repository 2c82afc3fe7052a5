"""WCAG 2.2 AA, the keyboard, announcements, and the layout at each size."""

import pytest
from playwright.sync_api import expect

from e2e.widget.stage import RICH_ANSWER, WIDGET, ask, finish, reply

SIZES = [(1280, 800), (640, 568), (320, 568)]
AXE = """async () => {
  const { violations } = await axe.run("pagehand-chat", {
    resultTypes: ["violations"], preload: false, rules: { "target-size": { enabled: true } },
  });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html, node.failureSummary]));
}"""
LISTEN = """heard = []; new MutationObserver((changes) => {
  heard.push(...changes.flatMap((change) => [...change.addedNodes]).map((node) => node.textContent));
}).observe(widget.shadowRoot.querySelector("[aria-live=polite]"), { childList: true, subtree: true })"""
FOCUSED = """() => {
  const element = widget.shadowRoot.activeElement;
  if (!element) return null;
  return element.checkVisibility({opacityProperty: true}) ? element.ariaLabel ?? element.innerText : "hidden";
}"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


def audit(page, state, sizes=SIZES):
    for size in sizes:
        resize(page, *size)
        assert page.evaluate(AXE) == [], f"{state} at {size}"


def tab_to(page, name, key="Shift+Tab"):
    for _ in range(12):
        page.keyboard.press(key)
        if page.evaluate(FOCUSED) == name:
            return
    pytest.fail(f"{key} does not reach {name}")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_in_any_state(chat, webmcp_page, stage, model, scheme):
    page = webmcp_page
    page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
    page.add_init_script(path=WIDGET / "node_modules/axe-core/axe.min.js")
    page.goto(stage.page(element="""<pagehand-chat suggestions='["List projects"]'></pagehand-chat>"""))
    audit(page, "closed")
    chat.open()
    chat.expect_idle()
    audit(page, "empty")
    chat.say("List")
    model.call("list_projects")
    model.write(RICH_ANSWER)
    chat.expect("const total")
    audit(page, "streaming")
    model.answer()
    chat.expect_idle()
    for view in ["What can I do here?", "Earlier chats"]:
        chat.button(view).click()
        chat.widget.locator(".list").wait_for()
        audit(page, view, SIZES[-1:])
        chat.button("Back to chat").click()
    chat.button("New chat").click()
    card = ask(chat, model, "create_project", name="Apo\u202ello", tags=["a"])
    page.evaluate("register('change')")
    chat.expect("The page changed")
    expect(chat.button("Approve")).to_be_enabled()
    audit(page, "card")
    chat.button("Edit").click()
    card.get_by_label("Seats").fill("99")
    chat.button("Save").click()
    card.get_by_role("alert").wait_for()
    audit(page, "editing")
    chat.button("Cancel").click()
    chat.deny()
    model.call("broken")
    model.fail()
    chat.log.get_by_text("Sync calendar").click()
    chat.expect_idle()
    audit(page, "error")
    page.goto(stage.page(headers={"Permissions-Policy": "tools=()"}))
    chat.widget.locator("[part=unsupported]").wait_for()
    audit(page, "unsupported")


def test_the_journey_works_by_keyboard_alone(chat, page, stage, model):
    page.goto(stage.page())
    keys = page.keyboard
    tab_to(page, "Open assistant", "Tab")
    keys.press("Enter")
    expect(chat.composer).to_be_focused()
    keys.type("Create")
    keys.press("Shift+Enter")
    keys.type("Apollo")
    expect(chat.composer).to_have_value("Create\nApollo")
    keys.press("Enter")
    model.call("create_project", name="Apollo")
    expect(chat.button("Edit")).to_be_enabled()
    tab_to(page, "Edit")
    keys.press("Enter")
    expect(page.get_by_label("Name")).to_be_focused()
    keys.press("End")
    keys.type(" 2\n")
    chat.expect("Edited by you")
    expect(chat.button("Approve")).to_be_enabled()
    tab_to(page, "Approve", "Tab")
    keys.press("Space")
    finish(chat, model)
    assert page.evaluate("ran") == [["create_project", {"name": "Apollo 2"}]]
    expect(chat.composer).to_be_focused()
    keys.press("Escape")
    expect(chat.button("Open assistant")).to_be_focused()
    expect(chat.log).to_be_hidden()


def test_tab_reaches_nothing_hidden(chat, page, stage, model):
    def stops():
        page.get_by_role("link", name="Start").focus()
        found = []
        while page.keyboard.press("Tab") or (name := page.evaluate(FOCUSED)):
            found.append(name)
        return found

    page.emulate_media(reduced_motion="reduce")
    chat.open(stage.page('<a href="#">Start</a>'))
    reply(chat, model, "One")
    reply(chat, model, "Two")
    header = ["What can I do here?", "Earlier chats", "New chat", "Close assistant"]
    assert stops() == [*header, "Conversation", "Copy", "Copy", "Retry", "Message", "Send"]
    chat.button("Close assistant").click()
    assert stops() == ["Open assistant"]


def test_an_answer_a_card_and_an_error_are_each_announced_once(opened, page, model):
    expect(opened.log).to_have_attribute("aria-live", "off")
    page.evaluate(LISTEN)
    opened.say("Write")
    model.write("**Many**", *[" words"] * 200)
    model.answer()
    opened.expect_idle()
    ask(opened, model, "delete_project")
    opened.deny()
    model.fail()
    opened.expect_idle()
    assert page.evaluate("heard") == [
        "Many" + " words" * 200,
        "Needs your approval: Delete project.",
        "The assistant could not answer.",
    ]


def test_the_panel_fits_each_size_and_200_percent_zoom(opened, page, model):
    page.emulate_media(reduced_motion="reduce")
    reply(opened, model, RICH_ANSWER + "x" * 300)
    ask(opened, model, "delete_project", **{"y" * 100: "z" * 300})
    for width, height in [*SIZES, (640, 400)]:
        resize(page, width, height)
        box = page.get_by_role("dialog").bounding_box()
        assert box["x"] >= 0 and box["y"] >= 0
        if width > 640:
            assert 360 <= box["width"] <= 400
            assert box["x"] + box["width"] < width and box["y"] + box["height"] < height
        else:
            assert (box["width"], box["y"] + box["height"]) == (width, height)
        expect(opened.composer).to_be_in_viewport(ratio=1)
        expect(opened.button("Approve")).to_be_in_viewport(ratio=1)
        for part in (page.locator("html"), opened.log):
            assert part.evaluate("part => part.scrollWidth - part.clientWidth") <= 1


def test_reduced_motion_turns_every_animation_and_transition_off(opened, page):
    moving = """[...widget.shadowRoot.querySelectorAll("*")].map((each) => getComputedStyle(each))
      .filter((style) => style.animationName !== "none" || style.transitionDuration !== "0s").length"""
    opened.say("Wait")
    assert page.evaluate(moving) > 0
    page.emulate_media(reduced_motion="reduce")
    assert page.evaluate(moving) == 0


def test_right_to_left_mirrors_the_panel(opened, page, model):
    reply(opened, model, "مرحبا")
    page.evaluate("document.dir = 'rtl'")
    assert page.get_by_role("dialog").bounding_box()["x"] == 20
    assert opened.button("Send").bounding_box()["x"] < opened.composer.bounding_box()["x"]


def test_forced_colours_leave_controls_and_messages_their_outlines(opened, page, model):
    page.emulate_media(forced_colors="active", reduced_motion="reduce")
    card = ask(opened, model, "delete_project")
    for part in (card, opened.button("Approve"), opened.widget.locator("[part=message]")):
        expect(part).to_have_css("border-top-width", "1px")
        expect(part).to_have_css("border-top-color", "rgb(0, 0, 0)")
