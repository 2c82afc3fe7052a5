"""One conversation in two tabs."""

from playwright.sync_api import expect

from pagehand.testing import Chat


def duplicate(chat):
    with chat.page.expect_popup() as opening:
        chat.page.evaluate("void open(location.href)")  # This copies sessionStorage, as duplicating does.
    return Chat(opening.value)


def test_tabs_duplicated_while_the_chat_was_closed_do_not_take_it_from_each_other_for_ever(chat, visit):
    visit()
    chat.say("hi")
    chat.expect("Hello.")
    chat.expect_idle()
    chat.page.keyboard.press("Escape")
    chat.page.reload()
    copy = duplicate(chat)
    chat.open()
    chat.expect_idle()
    copy.open()
    expect(copy.button("Continue here")).to_be_visible()
    chat.expect_idle()


def test_stop_works_in_a_copied_tab(chat, visit):
    visit()
    chat.say("write 1")
    chat.expect_calls(("write", "asking"))
    copy = duplicate(chat)
    expect(copy.button("Continue here")).to_be_visible()
    copy.button("Stop").click()
    copy.expect_calls(("write", "cancelled"))


def test_a_message_on_its_way_returns_to_the_composer_when_another_tab_takes_over(chat, visit):
    visit()
    chat.say("hi")
    chat.expect("Hello.")
    copy = duplicate(chat)
    chat.page.route("**/ticket", lambda route: None)
    with chat.page.expect_request("**/ticket"):  # What the visitor does next waits for this check.
        chat.widget.evaluate("chat => void chat.checkVisitor()")
    chat.say("not yet recorded")
    copy.button("Continue here").click()
    expect(chat.button("Continue here")).to_be_visible()
    expect(chat.composer).to_have_value("not yet recorded")
