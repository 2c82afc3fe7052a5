"""What the model writes, and the conversation around it."""

import random

import pytest
from playwright.sync_api import expect

from e2e.widget.stage import RICH_ANSWER, Stage, finish, reply
from pagehand import ScriptedModel
from pagehand.core.events import Call

LEAKS = """![inline](/leak1) ![reference][r] <img src="/leak2"> [![nested](/leak3)](/page)

[r]: /leak4

<iframe src="/leak5"></iframe><link rel="stylesheet" href="/leak6"><style>*{background:url(/leak7)}</style>
<script>window.hacked = true</script> The end."""


def test_markdown_becomes_lists_tables_links_and_code(opened, model, stage):
    answer = reply(opened, model, RICH_ANSWER)
    expect(answer.get_by_role("heading")).to_have_text("Your projects")
    expect(answer.get_by_role("cell")).to_have_text(["Apollo", "Active", "12"])
    expect(answer.locator("ol ul li")).to_have_text("Ana and Bo")
    expect(answer.get_by_role("link")).to_have_attribute("href", f"{stage.url}/guide")
    expect(answer.get_by_role("link")).to_have_attribute("rel", "noopener noreferrer")
    expect(answer.locator("pre")).to_contain_text("const total")


def test_ordinary_text_is_not_mistaken_for_marks(opened, model):
    for text in ["$5 and $10", "2 * 3 * 4", "list_all_projects", "a[0] < b[1]", "~5 to ~10", "R&D <b>x</b>"]:
        expect(reply(opened, model, text)).to_have_text(text)
    expect(reply(opened, model, "---\nkept: yes\n---\nRest")).to_contain_text("kept: yes")


def test_a_bare_address_is_a_link_without_its_full_stop(opened, model, stage):
    answer = reply(opened, model, f"See {stage.url}/a_b_c?x=1.")
    expect(answer.get_by_role("link")).to_have_attribute("href", f"{stage.url}/a_b_c?x=1")


def test_only_safe_schemes_are_links(opened, model):
    unsafe = [
        "javascript:alert(1)",
        "JaVa\tScript:alert(1)",
        "data:text/html,x",
        "file:///x",
        "blob:x",
        "app:x",
    ]
    answer = reply(opened, model, " ".join(f"[bad]({url})" for url in unsafe) + " [mail](mailto:a@b.test)")
    expect(answer.get_by_role("link")).to_have_text(["mail"])


def test_images_and_html_cause_no_request_even_while_streaming(opened, model, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    opened.say("Leak")
    for start in range(0, len(LEAKS), 8):
        model.write(LEAKS[start : start + 8])
        page.evaluate("new Promise(requestAnimationFrame)")
    model.answer()
    opened.expect_idle()
    opened.expect("<script>window.hacked = true</script> The end.")
    expect(opened.log.locator("img, iframe, link, style, script")).to_have_count(0)
    assert [url for url in requests if "leak" in url] == []


def test_any_mix_of_marks_draws_only_known_elements(opened, model):
    pieces = [
        *"*_`~[]()<>!#|-:\\\n ",
        "\n\n",
        "```",
        "1. ",
        "> ",
        "word",
        "[^1]",
        "http://x",
        "|---|",
        "<img ",
    ]
    chance = random.Random(4)
    known = "div,p,span,code,pre,em,strong,s,a,br,hr,h3,ul,ol,li,sup,blockquote,table,table *,button,button *"
    for _ in range(10):
        answer = reply(opened, model, "Start " + "".join(chance.choices(pieces, k=600)))
        expect(answer).to_contain_text("Start")
        expect(answer.locator(f":not({known})")).to_have_count(0)


def test_deeply_nested_marks_are_still_drawn(opened, model):
    for text in [">" * 5000, "- " * 3000, "[" * 10_000, "*a **b " * 2000]:
        expect(reply(opened, model, f"{text} deep")).to_contain_text("deep")


def test_an_answer_and_its_code_can_be_copied(opened, model, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    reply(opened, model, "Run:\n```\nmake all\n```")
    for button, text in [("Copy code", "make all"), ("Copy", "Run:\n```\nmake all\n```")]:
        opened.button(button).click()
        expect(opened.button(button)).to_have_count(0)
        assert page.evaluate("navigator.clipboard.readText()") == text


def test_position_and_selection_stay_while_text_streams(opened, model, page):
    opened.say("Write")
    model.write("Filler.\n\n" * 60, "Chosen words")
    expect(opened.log.get_by_text("Chosen words")).to_be_in_viewport()
    opened.log.get_by_text("Chosen words").dblclick(position={"x": 10, "y": 8})
    opened.log.evaluate("log => { log.scrollTop = 100 }")
    expect(opened.button("Jump to latest")).to_be_visible()
    model.write(" and more", "\n\nFiller." * 20)
    model.answer("\n\nLast line")
    opened.expect_idle()
    assert opened.log.evaluate("log => log.scrollTop") == 100
    assert page.evaluate("widget.shadowRoot.getSelection().toString()") == "Chosen"
    opened.button("Jump to latest").click()
    expect(opened.log.get_by_text("Last line")).to_be_in_viewport()


def test_retry_replaces_an_answer_or_an_error(opened, model):
    reply(opened, model, "First try")
    opened.button("Retry").click()
    model.fail()
    opened.expect("The assistant could not answer.")
    opened.button("Retry").click()
    model.answer("Third try")
    expect(opened.log).to_have_text("Tell meThird try")


def test_stop_keeps_the_text_so_far(opened, model):
    opened.say("Write")
    model.write("So far")
    opened.expect("So far")
    opened.button("Stop").click()
    opened.expect_idle()
    opened.expect("So farStopped.")


def test_the_visitor_can_continue_after_the_step_limit(opened, model):
    opened.say("Loop")
    for _ in range(4):
        model.call("list_projects")
    opened.button("Continue").click()
    model.answer("Carried on")
    opened.expect("Carried on")


def test_a_row_shows_the_true_outcome_and_its_details_on_demand(opened, model):
    opened.say("Sync")
    model.call("broken", week=7)
    model.answer("All synced!")
    opened.expect_idle()
    row = opened.log.locator("[data-tool=broken]")
    expect(row).to_contain_text("Sync calendarFailed · ")
    expect(row).not_to_contain_text("Week")
    row.get_by_text("Sync calendar").click()
    expect(row).to_contain_text("Week7ResultThe tool threw an error.")


def test_a_suggestion_under_the_greeting_is_sent(chat, page, stage, model):
    element = """<pagehand-chat greeting="Welcome back" suggestions='["Show billing"]'></pagehand-chat>"""
    chat.open(stage.page(element=element))
    chat.expect("Welcome back")
    chat.button("Show billing").click()
    model.answer("Here")
    expect(chat.log).to_have_text("Show billingHere")


def test_earlier_chats_can_be_reopened_and_deleted(opened, model):
    reply(opened, model, "Old answer")
    opened.button("New chat").click()
    opened.expect("How can I help?")
    opened.button("Earlier chats").click()
    opened.widget.get_by_text("Tell me").click()
    opened.expect("Old answer")
    opened.button("Earlier chats").click()
    opened.button("Delete: Tell me").click()
    opened.button("Delete").click()
    expect(opened.widget.get_by_text("No earlier chats yet.")).to_be_visible()
    opened.button("Back to chat").click()
    opened.expect("How can I help?")


def test_the_list_of_tools_is_live_and_says_which_ask_first(opened, page):
    opened.button("What can I do here?").click()
    rows = opened.widget.get_by_role("listitem")
    expect(rows.filter(has_text="Delete project")).to_contain_text("Asks first")
    expect(rows.filter(has_text="List projects")).not_to_contain_text("Asks first")
    page.evaluate("register('pay', {title: 'Pay invoice'})")
    expect(rows.filter(has_text="Pay invoice")).to_be_visible()


def test_a_card_comes_forward_from_behind_another_view(opened, model):
    opened.say("Delete")
    opened.button("Earlier chats").click()
    expect(opened.log).to_have_count(0)
    model.call("delete_project")
    expect(opened.button("Approve")).to_be_visible()


@pytest.mark.parametrize("event", [{"isComposing": True}, {"keyCode": 229}])
def test_enter_that_confirms_a_composition_sends_nothing(opened, event):
    opened.composer.fill("にほん")
    opened.composer.dispatch_event("keydown", {"key": "Enter", **event})
    expect(opened.composer).to_have_value("にほん")
    expect(opened.log).not_to_contain_text("にほん")


def test_a_message_over_the_limit_stays_in_the_composer_with_the_reason(opened):
    opened.say("x" * 32_001)
    expect(opened.widget.locator("[part=note]")).to_contain_text("32,000 characters")
    expect(opened.composer).to_have_value("x" * 32_001)


def test_a_scripted_model_is_declared(chat, serve_app, tmp_path):
    stage = Stage(tmp_path, ScriptedModel([]))
    stage.url = serve_app(stage.app)
    chat.open(stage.page())
    expect(chat.widget.get_by_text("Scripted model")).to_be_visible()


def test_a_long_transcript_returns_whole_and_at_its_end(opened, model, page):
    for _ in range(4):
        opened.say("List")
        model.calls(*(Call(name="nothing") for _ in range(25)))
        finish(opened, model)
    reply(opened, model, "The last word")
    page.reload()
    expect(opened.log.locator("[data-tool]")).to_have_count(100)
    expect(opened.log.get_by_text("The last word")).to_be_in_viewport()
