"""The approval card and its editor."""

import json

from playwright.sync_api import expect

from e2e.widget.stage import ask, finish
from pagehand.core.events import Call, Edited

# Clicks Approve in the same task in which `text` first shows, and gives the button's state.
CLICK_AT_ONCE = """text => {
  window.clicked = new Promise((resolve) => {
    const root = widget.shadowRoot;
    const watcher = new MutationObserver(() => {
      if (!root.querySelector("[part=card]")?.textContent.includes(text)) return;
      watcher.disconnect();
      const approve = root.querySelector("[part=card] .primary");
      resolve(approve.ariaDisabled);
      approve.click();
    });
    watcher.observe(root, { childList: true, subtree: true });
  });
}"""


def test_every_argument_is_a_labelled_value(opened, model):
    card = ask(
        opened, model, "delete_project", projectId=7, options={"keep_files": False, "note": ""}, ids=[1, 2]
    )
    expect(card.locator("dt")).to_have_text(["Project id", "Options", "Keep files", "Note", "Ids"])
    expect(card.locator("dd:not(:has(dl))")).to_have_text(["7", "No", "Empty", "12"])
    expect(card).to_contain_text("May be hard to undo")


def test_invisible_and_direction_changing_characters_are_shown(opened, model):
    family = "👨\u200d👩\u200d👧 ❤\ufe0f"
    arguments = {"to\u200b": "a\u202eb\u2066c\U000e0041d\u00a0e\u3164f\rg\u200dh\ufe0f", "emoji": family}
    card = ask(opened, model, "delete_project", **arguments)
    codes = ["200B", "202E", "2066", "E0041", "00A0", "3164", "000D", "200D", "FE0F"]
    expect(card.locator("mark")).to_have_text([f"U+{code}" for code in codes])
    expect(card).to_contain_text(family)


def test_a_tools_own_words_stay_text(opened, model, page):
    page.evaluate("register('odd', {title: '<img src=/x>', description: '<b>[a](/b)</b>'})")
    card = ask(opened, model, "odd", value="<i>c</i>")
    expect(card).to_contain_text("<img src=/x><b>[a](/b)</b>Value<i>c</i>")


def test_a_click_is_ignored_as_the_card_appears_and_as_it_first_reports_a_change(opened, model, page):
    page.evaluate(CLICK_AT_ONCE, "Delete project")
    card = ask(opened, model, "delete_project")
    assert page.evaluate("clicked") == "true"
    expect(opened.button("Approve")).to_be_enabled()
    page.evaluate(CLICK_AT_ONCE, "The page changed")
    page.evaluate("register('first')")
    assert page.evaluate("clicked") == "true"
    expect(opened.button("Approve")).to_be_enabled()
    page.evaluate("register('second')")
    expect(card).to_contain_text("The page changed")
    expect(opened.composer).to_be_focused()
    opened.deny()
    assert [result.status for result in finish(opened, model)] == ["denied"]
    assert page.evaluate("ran") == []


def test_approve_all_approves_each_open_card(opened, model, page):
    opened.say("Delete both")
    model.calls(*(Call(name="delete_project", arguments={"id": each}) for each in (1, 2)))
    opened.button("Approve all").click()
    finish(opened, model)
    assert page.evaluate("ran") == [["delete_project", {"id": 1}], ["delete_project", {"id": 2}]]


def test_edited_arguments_need_their_own_yes_and_are_what_runs(opened, model, page):
    card = ask(
        opened, model, "create_project", name="Apollo", seats=5, plan="free", tags=["a"], extra={"k": 1}
    )
    opened.button("Edit").click()
    expect(card.get_by_label("Name")).to_be_focused()
    card.get_by_label("Name").fill("Artemis")
    card.get_by_label("Seats").fill("")
    card.get_by_label("Plan").select_option("team")
    card.get_by_label("Is private").select_option("No")
    card.get_by_label("Due date").fill("2030-01-31")
    card.get_by_label("Tags").fill("a\nb\n")
    opened.button("Save").click()
    expect(card).to_contain_text("Edited by you")
    assert page.evaluate("ran") == []
    opened.approve()
    finish(opened, model)
    edited = {"name": "Artemis", "plan": "team", "isPrivate": False, "due_date": "2030-01-31"}
    edited |= {"tags": ["a", "b"], "extra": {"k": 1}}
    assert page.evaluate("ran") == [["create_project", edited]]
    assert [event.arguments for event in model.prompts[-1].history if isinstance(event, Edited)] == [edited]


def test_an_invalid_edit_is_refused_with_the_reason_and_can_be_put_right(opened, model):
    card = ask(opened, model, "create_project", name="Apollo")
    opened.button("Edit").click()
    card.get_by_label("Seats").fill("99")
    opened.button("Save").click()
    expect(card.get_by_role("alert")).to_contain_text("maximum of 50")
    expect(card.get_by_label("Seats")).to_have_value("99")
    card.get_by_label("Seats").fill("9")
    card.get_by_label("Seats").press("Enter")
    expect(card).to_contain_text("Seats9")
    expect(card).to_be_focused()


def test_nested_objects_get_fields_and_anything_else_is_edited_as_json(opened, model, page):
    address = {"type": "object", "properties": {"city": {"type": "string"}, "zip": {"type": "string"}}}
    schema = {"type": "object", "properties": {"address": address, "rows": {"type": "array"}, "any": True}}
    page.evaluate("inputSchema => register('ship', {inputSchema})", schema)
    card = ask(opened, model, "ship", address={"city": "Oslo", "zip": "0150"}, rows=[{"n": 1}])
    opened.button("Edit").click()
    card.get_by_label("City").fill("Bergen")
    card.get_by_label("Rows").fill("[{")
    opened.button("Save").click()
    assert card.get_by_label("Rows").evaluate("field => field.validationMessage") == "This is not valid JSON."
    card.get_by_label("Rows").fill(json.dumps([{"n": 2}]))
    opened.button("Save").click()
    opened.approve()
    finish(opened, model)
    assert page.evaluate("ran") == [
        ["ship", {"address": {"city": "Bergen", "zip": "0150"}, "rows": [{"n": 2}]}]
    ]


def test_escape_leaves_the_editor_and_drops_the_edit(opened, model, page):
    card = ask(opened, model, "create_project", name="Apollo")
    opened.button("Edit").click()
    card.get_by_label("Name").fill("Other")
    page.keyboard.press("Escape")
    expect(card).to_contain_text("NameApollo")


def test_a_closed_panel_shows_on_its_launcher_that_a_card_waits(opened, model):
    opened.say("Delete")
    opened.button("Close assistant").click()
    model.call("delete_project")
    expect(opened.button("Open assistant")).to_have_accessible_description("Needs your approval")
