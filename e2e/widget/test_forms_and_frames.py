"""Declarative forms, and tools in frames."""

import pytest
from playwright.sync_api import expect

from e2e.widget.stage import ask, finish
from pagehand.core.events import Call

FORM = """<form toolname="book" tooltitle="Book a table" tooldescription="Books a table." {attributes}
  onsubmit="event.preventDefault(); {handler}">
  <label>Guest <input name="guest"></label><input type="hidden" name="branch" value="Soho">
  <label>Secret <input type="password" name="secret" value="hunter2"></label>
  <button type="reset">Clear</button><button>Book</button></form>"""
RESPOND = "event.respondWith(Promise.resolve('Booked for ' + this.guest.value))"
FRAME = """<script>document.modelContext.registerTool(
  {{name: "list_projects", description: "Framed.", execute: () => "from " + origin}}, {options})</script>"""


def form(attributes="", handler=RESPOND):
    return FORM.format(attributes=attributes, handler=handler)


def fill(chat, model):
    ask(chat, model, "book", guest="Ana")
    chat.approve()
    expect(chat.page.get_by_label("Guest")).to_have_value("Ana")


@pytest.mark.parametrize("size", [(1280, 800), (320, 568)])
@pytest.mark.parametrize("place", ["top: 0", "bottom: 24px"])
def test_the_panel_makes_way_for_the_visitors_own_submit(chat, page, stage, model, size, place):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    chat.open(stage.page(form(f'style="position: fixed; right: 40px; {place}"')))
    fill(chat, model)
    expect(chat.widget.get_by_role("dialog").get_by_text("submit it yourself")).to_be_visible()
    expect(chat.log).to_be_hidden()
    page.get_by_role("button", name="Book").click()
    assert [(each.status, each.content) for each in finish(chat, model)] == [("ok", "Booked for Ana")]
    expect(chat.log).to_be_visible()


def test_a_reset_or_a_cancel_before_submitting_settles_the_call_as_cancelled(chat, page, stage, model):
    chat.open(stage.page(form()))
    fill(chat, model)
    page.get_by_role("button", name="Clear").click()
    finish(chat, model)
    fill(chat, model)
    chat.button("Back to chat").click()
    expect(chat.log).to_be_visible()
    chat.button("Cancel").click()
    chat.expect_calls(("book", "cancelled"), ("book", "cancelled"))


def test_a_submitted_form_that_gives_no_answer_is_unknown(chat, page, stage, model):
    chat.open(stage.page(form("toolautosubmit", handler="")))
    fill(chat, model)
    chat.expect_calls(("book", "unknown"))


@pytest.mark.parametrize("wrap", ["{}", '<div><template shadowrootmode="open">{}</template></div>'])
def test_a_password_never_reaches_the_model_and_other_values_reach_the_card(chat, page, stage, model, wrap):
    chat.open(stage.page(wrap.format(form("toolautosubmit"))))
    chat.say("Set the password")
    model.call("book", guest="Ana", secret="guess")
    model.call("book", guest="Ana")
    chat.expect("GuestAnaThe form also submitsBranchSohoSecret••••••••")
    chat.approve()
    assert [result.status for result in finish(chat, model)] == ["error", "ok"]
    assert list(model.prompts[0].tools.get("book", "").schema["properties"]) == ["guest"]
    expect(page.get_by_label("Secret")).to_have_value("hunter2")


def test_a_name_repeated_in_a_same_origin_frame_is_another_tool(chat, page, stage, model):
    child = stage.add("child", FRAME.format(options="{}"), "text/html")
    chat.open(stage.page(f'<iframe src="{child}"></iframe>'))
    chat.say("Both")
    model.calls(Call(name="list_projects"), Call(name="list_projects", frame="f1"))
    chat.approve()
    assert [each.content for each in finish(chat, model)] == ['["Apollo","Borealis"]', f"from {stage.url}"]


@pytest.mark.parametrize("listed", [True, False])
def test_another_origins_frame_counts_only_when_listed(chat, page, stage, model, listed):
    other = stage.url.replace("127.0.0.1", "localhost")
    stage.add("foreign", FRAME.format(options=f'{{exposedTo: ["{stage.url}"]}}'), "text/html")
    element = f'<pagehand-chat frame-origins="{other if listed else ""}"></pagehand-chat>'
    chat.open(stage.page(f'<iframe allow="tools" src="{other}/foreign"></iframe>', element=element))
    page.wait_for_function(
        "async o => (await document.modelContext.getTools({fromOrigins: [o]})).length > 5", arg=other
    )
    chat.say("Theirs")
    model.calls(Call(name="list_projects", frame="f1"))
    if listed:
        chat.expect(f"From {other}")
        chat.approve()
    assert [each.status for each in finish(chat, model)] == ["ok" if listed else "error"]
