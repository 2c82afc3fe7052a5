import json

import pytest
from playwright.sync_api import expect

from pagehand_playground.sites import SITES

CALL = """async ([name, input]) => {
  const tool = (await document.modelContext.getTools()).find((each) => each.name === name);
  return document.modelContext.executeTool(tool, input);
}"""
APPROVE = "Approve"
SUBMIT = "Request reservation"
# For each of a site's suggestions in order: the buttons that the visitor presses, then the reply.
EXCHANGES = {
    "dashboard": [
        ["Website redesign: 2 of 3 tasks done"],
        [APPROVE, "Created Spring launch."],
        [APPROVE, "Added “Write the FAQ” to Website redesign."],
        ["INV-1040"],
    ],
    "booking": [
        ["these times are free: "],
        [APPROVE, "Your confirmation is TP-"],
        [APPROVE, "is free again."],
    ],
    "restaurant": [
        [APPROVE, SUBMIT, "Your table for 4 is reserved under Ada"],
        [APPROVE, SUBMIT, "Your table for 2 is reserved under Guest"],
    ],
    "pizza": [
        ["Approve all", "A large barbecue pizza with 3 mushrooms and 5 olives, for $17.00."],
        [APPROVE, "and 4 peppers, for $18.00."],
        ["and 4 peppers, for $18.00."],
    ],
    "board": [["Press Start demo session"]],
    "probe": [["WebMCP is native here"]],
}


@pytest.mark.parametrize("name", [name for name in SITES if name != "shop"])  # test_shop.py has its own.
def test_every_suggestion_works_and_anything_else_gets_them_listed(chat, page, playground, name):
    page.goto(playground)
    page.get_by_role("link", name=name.title(), exact=True).click()
    page.wait_for_url(playground + SITES[name].path)
    chat.open()
    answers = chat.log.locator("[part~=answer]")
    for suggestion, (*buttons, reply) in zip(SITES[name].suggestions, EXCHANGES[name], strict=True):
        chat.say(suggestion)
        for button in buttons:
            page.get_by_role("button", name=button, exact=True).click()
        expect(answers.last).to_contain_text(reply)
        chat.expect_idle()
    chat.say("Tell me a joke")
    expect(answers.last.get_by_role("listitem")).to_have_text(list(SITES[name].suggestions))
    expect(page.locator("#no-webmcp")).to_be_hidden()


def test_the_assistant_renames_the_board_during_a_session(chat, page, playground):
    chat.open(f"{playground}/board/")
    page.get_by_role("button", name="Start demo session").click()
    chat.say("Rename the board to Launch week")
    chat.approve()
    chat.expect("The board is now called Launch week.")
    expect(page.locator("h1")).to_have_text("Launch week")


def test_the_board_checks_what_the_browser_does_not(page, playground):
    page.goto(f"{playground}/board/")
    page.get_by_role("button", name="Start demo session").click()
    longest = "🎉" * 80
    assert json.loads(page.evaluate(CALL, ["rename_board", {"title": longest}])) == {"title": longest}
    for arguments, fault in [
        ({"title": "x" * 81}, "The title can have at most 80 characters."),
        ({"title": 7}, "The title must be text."),
        ({"title": "Mine", "owner": "me"}, "Only the title can be set, not: owner."),
    ]:
        result = json.loads(page.evaluate(CALL, ["rename_board", arguments]))
        assert result == {"isError": True, "content": [{"type": "text", "text": fault}]}
    expect(page.locator("h1")).to_have_text(longest)


def test_the_probe_page_reports_each_area(page, playground):
    page.goto(f"{playground}/probe/")
    page.get_by_role("button", name="Run probe").click()
    expect(page.locator("#summary")).to_contain_text(" passed, 0 failed.")
    areas = set(page.locator("#findings td:first-child").all_text_contents())
    assert areas == {"api", "registration", "discovery", "execution", "events", "removal"}


def test_no_page_overflows_a_small_phone(page, playground):
    page.set_viewport_size({"width": 320, "height": 568})
    for path in [*(site.path for site in SITES.values()), "/shop/products/mug", "/shop/cart"]:
        page.goto(playground + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path
