"""The right conversation for the right person, while an answer streams and when the visitor changes."""

import asyncio
from typing import Annotated

import pytest
from fastapi import Cookie, Header
from playwright.sync_api import expect

from e2e.journey.site import site
from tests.support.models import Puppet, hang


def by_cookie(user: Annotated[str | None, Cookie()] = None):
    return user


def sign_in(chat, user):
    chat.page.context.add_cookies([{"name": "user", "value": user, "domain": "127.0.0.1", "path": "/"}])


def test_an_answer_interrupted_by_a_reload_is_generated_again(chat, visit):
    visit(Puppet(hang, "The whole answer."))
    chat.say("go")
    chat.expect("Let me")
    chat.page.reload()
    chat.expect("The whole answer.")
    expect(chat.log).not_to_contain_text("Let me")


def test_hiding_and_showing_the_tab_mid_answer_makes_one_request(chat, visit):
    loop_and_gate = []

    async def pause(model, progress):
        loop_and_gate.extend([asyncio.get_running_loop(), asyncio.Event()])
        progress.write("Let me ")
        await loop_and_gate[1].wait()
        return "finish."

    visit(model := Puppet(pause))
    chat.say("go")
    chat.expect("Let me")
    with chat.page.expect_response("**/ticket"):
        for state in ("hidden", "visible"):
            chat.page.evaluate(
                """value => {
                    Object.defineProperty(document, "visibilityState", { value, configurable: true });
                    document.dispatchEvent(new Event("visibilitychange"));
                }""",
                state,
            )
    loop_and_gate[0].call_soon_threadsafe(loop_and_gate[1].set)
    chat.expect("finish.")
    assert len(model.prompts) == 1


def test_retry_and_stop_while_offline_leave_the_turn_stopped(chat, visit):
    visit(Puppet("The first answer.", hang))
    chat.say("go")
    chat.expect("The first answer.")
    chat.expect_idle()
    chat.page.route("**/ticket", lambda route: route.abort())
    chat.widget.evaluate("chat => void chat.checkVisitor()")
    expect(chat.widget.locator("[data-status=reconnecting]")).to_be_attached()
    chat.button("Retry").click()
    chat.button("Stop").click()
    chat.page.unroute("**/ticket")
    chat.expect("Stopped.")


def test_new_chat_mid_answer_shows_nothing_of_the_old_one_which_can_be_reopened(chat, visit):
    visit(Puppet(hang, "A fresh answer."))
    chat.say("the first question")
    chat.expect("Let me")
    chat.button("New chat").click()
    chat.say("the second question")
    chat.expect("A fresh answer.")
    expect(chat.log).not_to_contain_text("Let me")
    chat.button("Earlier chats").click()
    chat.widget.get_by_text("the first question").click()
    chat.expect("the first question")
    expect(chat.log).not_to_contain_text("A fresh answer.")


@pytest.mark.parametrize("reload", [True, False])
def test_after_signing_in_as_someone_else_nothing_of_the_first_is_shown(chat, visit, reload):
    sign_in(chat, "ann")
    visit(authenticate=by_cookie)
    chat.say("echo private to Ann")
    chat.expect_idle()
    chat.composer.fill("a draft by Ann")
    chat.page.get_by_role("button", name="Of the page").click()
    sign_in(chat, "bob")
    with chat.page.expect_websocket():
        chat.page.reload() if reload else chat.composer.click()
    chat.expect_idle()
    expect(chat.composer).to_have_value("")
    chat.say("echo from Bob")
    chat.expect_idle()
    expect(chat.widget).not_to_contain_text("Ann")
    chat.button("Earlier chats").click()
    expect(chat.widget.get_by_role("button").filter(has_text="from Bob")).to_be_visible()
    expect(chat.widget.get_by_text("Ann")).to_have_count(0)


def test_after_signing_out_the_transcript_goes(chat, visit):
    sign_in(chat, "ann")
    visit(authenticate=by_cookie)
    chat.say("echo private to Ann")
    chat.expect_idle()
    chat.page.get_by_role("button", name="Of the page").click()
    chat.page.context.clear_cookies()
    chat.composer.click()
    expect(chat.widget.get_by_text("Sign in to use the assistant.").first).to_be_visible()
    expect(chat.widget.get_by_text("Ann")).to_have_count(0)


def test_the_token_function_is_asked_again_for_each_renewal(chat, visit, monkeypatch):
    monkeypatch.setattr("pagehand.server.link.PING_SECONDS", 0.05)
    monkeypatch.setattr("pagehand.server.identity.LEASE_SECONDS", 1)
    seen = []

    def by_token(authorization: Annotated[str | None, Header()] = None):
        seen.append(authorization)
        return authorization and "ann"

    visit(authenticate=by_token)
    chat.widget.evaluate("chat => { window.issued = 0; chat.token = async () => `token-${++window.issued}` }")
    chat.page.wait_for_function("window.issued > 3")
    chat.say("hi")
    chat.expect("Hello.")
    assert "Bearer token-3" in seen


@pytest.mark.parametrize("token", [False, True])
def test_an_origin_that_is_not_listed_is_told_what_to_do(chat, visit, serve_app, token):
    backend = visit()
    chat.page.goto(serve_app(site(lambda: f"{backend}/pagehand")))
    if token:
        chat.widget.evaluate("chat => { chat.token = () => 'anything' }")
    with chat.page.expect_console_message(lambda message: "--allow-origin" in message.text):
        chat.open()
    expect(chat.widget.get_by_text("not available on this page").first).to_be_visible()
