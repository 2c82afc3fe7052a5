"""A turn outlives its page, its connection and its server, on both transports."""

import json
import signal
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from e2e.journey.site import SCRIPT, runs, site
from pagehand.testing import Chat, running
from tests.support.servers import Nginx, Worker


@pytest.fixture(scope="module", params=["socket", "stream"])
def servers(request, tmp_path_factory):
    """The pages on one origin, and `pagehand serve` behind nginx on another. That may pass no upgrade."""
    folder = tmp_path_factory.mktemp("servers")
    (folder / "script.json").write_text(json.dumps(SCRIPT))
    options = ["--model", f"scripted:{folder}/script.json", "--store", f"sqlite:///{folder}/store.db"]
    with (
        running(site(lambda: nginx.url)) as url,
        Worker(*options, "--allow-origin", url, "--limit", "messages_per_minute=999") as worker,
        Nginx(folder, [worker.port], sockets=request.param == "socket") as nginx,
    ):
        yield SimpleNamespace(url=url, worker=worker, nginx=nginx, transport=request.param)
    assert "Traceback" not in "".join(worker.log)


@pytest.fixture(autouse=True)
def opened(chat, servers, errors):
    chat.open(servers.url)


def start_slow_write(chat):
    chat.page.evaluate("register('write', slow)")
    chat.say("write 1")
    chat.approve()
    chat.page.wait_for_function("'finish' in window")


def test_after_a_reload_the_transcript_draft_and_card_are_back(chat, servers):
    streams = []
    chat.page.on("request", lambda request: request.url.endswith("/stream") and streams.append(request))
    chat.say("read")
    chat.expect("Read the reading")
    chat.say("write 1")
    chat.expect_calls(("read", "ok"), ("write", "asking"))
    chat.composer.fill("half a thought")
    chat.page.reload()
    chat.expect("Read the reading")
    expect(chat.composer).to_have_value("half a thought")
    chat.approve()
    chat.expect("Wrote 1")
    assert runs(chat.page) == ["read", "write"]
    assert bool(streams) == (servers.transport == "stream")


def test_a_reload_during_a_call_gives_unknown_and_no_second_run(chat):
    start_slow_write(chat)
    chat.page.reload()
    chat.expect_calls(("write", "unknown"))
    chat.expect_idle()
    assert runs(chat.page) == ["write"]


@pytest.mark.parametrize(
    ("handler", "statuses"),
    [
        ("() => { setTimeout(() => location.assign('/next')); return 'going' }", "ok ok"),
        ("() => { location.assign('/next'); return new Promise(() => {}) }", "unknown ok"),
    ],
    ids=["returns", "never returns"],
)
def test_a_turn_goes_on_with_the_tools_that_the_next_page_registers_late(chat, handler, statuses):
    chat.page.evaluate(f"register('write', {handler})")
    chat.say("write then late")
    chat.approve()
    chat.expect(f"Statuses: {statuses}")
    assert runs(chat.page) == ["write", "late"]


def test_a_turn_goes_on_when_its_navigation_is_abandoned(chat):
    chat.page.evaluate("register('write', (input) => { location.assign('/next'); stop(); return input })")
    chat.say("write 1")
    chat.approve()
    chat.expect("Wrote 1")


def test_back_from_the_cache_a_card_works_and_a_frozen_call_is_not_run_again(chat, servers):
    def leave_and_return():
        chat.page.evaluate("location.assign('/plain')")
        chat.page.wait_for_function("location.pathname === '/plain' && document.readyState === 'complete'")
        chat.page.evaluate("history.back()")
        chat.page.wait_for_function("window.restored")

    chat.page.evaluate("register('write', slow)")
    chat.say("write 1")
    chat.expect_calls(("write", "asking"))
    leave_and_return()
    chat.approve()
    chat.page.wait_for_function("'finish' in window")
    leave_and_return()
    chat.page.evaluate("finish()")
    chat.expect("Wrote 1")
    assert runs(chat.page) == ["write"]


@pytest.mark.parametrize("victim", ["nginx", "worker"])
def test_a_result_that_the_page_had_arrives_after_the_connection_or_server_is_killed(chat, servers, victim):
    start_slow_write(chat)
    getattr(servers, victim).stop(signal.SIGKILL)
    try:
        expect(chat.widget.locator("[data-status=reconnecting]")).to_be_attached()
        chat.page.evaluate("finish()")
        chat.composer.fill("typed meanwhile")
    finally:
        getattr(servers, victim).start()
    chat.expect("Wrote 1")
    expect(chat.composer).to_have_value("typed meanwhile")
    assert runs(chat.page) == ["write"]


def test_a_message_sent_while_offline_is_answered_once(chat, servers):
    chat.expect_idle()
    servers.nginx.stop(signal.SIGKILL)
    try:
        chat.say("read")
    finally:
        servers.nginx.start()
    chat.page.reload()
    chat.expect("Read the reading")
    assert runs(chat.page) == ["read"]


def test_new_chat_stops_the_turn_that_it_leaves(chat):
    chat.say("write 1")
    chat.expect_calls(("write", "asking"))
    chat.page.evaluate("""() => {
        const plain = fetch;
        const late = () => new Promise(resolve => setTimeout(resolve, 100));
        window.fetch = async (url, options) => (url.endsWith("/send") && await late(), plain(url, options));
    }""")
    chat.button("New chat").click()
    chat.say("hi")
    chat.expect("Hello.")
    chat.button("Earlier chats").click()
    chat.widget.get_by_role("button").filter(has_text="write 1").first.click()
    chat.expect_calls(("write", "cancelled"))


def test_a_duplicated_tab_leaves_the_running_call_to_the_first(chat):
    start_slow_write(chat)
    with chat.page.expect_popup() as opening:
        chat.page.evaluate("void open(location.href)")  # This copies sessionStorage, as duplicating does.
    copy = Chat(opening.value)
    copy.expect_calls(("write", "running"))
    expect(copy.button("Continue here")).to_be_visible()
    chat.page.evaluate("finish()")
    chat.expect("Wrote 1")
    copy.button("Continue here").click()
    copy.expect("Wrote 1")
    expect(chat.button("Continue here")).to_be_visible()
    assert runs(chat.page) == ["write"]
