"""Retries, fallbacks, and what the owner is told."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import traceback

import pytest

from pagehand.core.catalog import Toolset
from pagehand.core.errors import ModelError, SetupError
from pagehand.core.events import Message, Usage
from pagehand.core.limits import Limits
from pagehand.core.model import Progress, Prompt
from pagehand.models.provider import ProviderModel
from tests.models.harness import Chat
from tests.providers.server import MODELS, Provider, Reply

KEY = "plainlooking0secret0value"


async def failure_of(model):
    with pytest.raises(ModelError) as raised:
        await model.step(Prompt("", [Message(id="m", text="hi")], Toolset([], Limits())), Progress(print))
    assert "\n" not in str(raised.value)
    return raised.value


@pytest.fixture
def closed_port():
    """A port that is ours, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize("status", [429, 500, 503, 529])
async def test_a_passing_failure_is_retried(provider, connect, way, status):
    provider.play(Reply(status=status), Reply(status=status), "Here.")
    assert (await Chat(connect(way)).say()).reason == "done"
    assert len(provider.requests) == 3


async def test_retries_are_bounded_uncharged_and_never_repeat_a_call(provider, connect, way):
    provider.play(Reply(calls=[("look", {})]), Reply(status=500))
    chat = Chat(connect(way))
    ended = await chat.say()
    assert (ended.reason, ended.usage, len(provider.requests)) == ("error", Usage(), 4)
    provider.play("Here.")
    assert (await chat.retry()).reason == "done"
    assert len(chat.ran) == 1


async def test_retry_after_is_waited_for(provider, connect, way, monkeypatch):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    provider.play(Reply(status=429, headers={"Retry-After": "7"}), "Here.")
    assert (await Chat(connect(way)).say()).reason == "done"
    assert 7 in waits


@pytest.mark.parametrize("after", ["3600", "Fri, 01 Jan 2100 00:00:00 GMT"])
async def test_a_long_retry_after_goes_to_the_fallback_at_once(provider, connect, way, after):
    provider.play(Reply(status=429, headers={"Retry-After": after}), "Here.")
    spare = f"{way.split()[0]}/spare"
    chat = Chat(connect(way, fallbacks=[spare]))
    assert (await chat.say()).reason == "done"
    assert [request.model for request in provider.requests][1:] == ["spare"]
    assert chat.steps[0].model == spare


async def test_a_fallback_at_another_provider_gets_neither_key_nor_reasoning(provider, connect):
    with Provider() as other:
        spare = connect("gemini", api_base=other.api_base("gemini"), api_key="other-key")
        provider.play(Reply(reasoning="Private thought.", calls=[("look", {})]), Reply(status=401))
        assert (await Chat(connect("anthropic", fallbacks=[spare])).say()).reason == "done"
    assert other.requests[0].results == ["seen"]
    assert "loopback-key" not in repr(other.requests) and "Private" not in repr(other.requests)


async def test_a_refused_request_is_not_retried(provider, connect, way):
    provider.play(Reply(status=400, error="Unknown parameter: frobnicate."))
    assert "HTTP 400: Unknown parameter: frobnicate" in str(await failure_of(connect(way)))
    assert len(provider.requests) == 1


@pytest.mark.parametrize("error", ["Overloaded.", ""])
async def test_a_stream_that_breaks_before_any_text_is_retried_and_runs_nothing(
    provider, connect, way, error
):
    before_finish = {"openai": 3, "anthropic": 6, "gemini": 1}[way.split()[0]]
    provider.play(
        Reply(calls=[("look", {})], error=error, stop_after=None if error else before_finish), "Here."
    )
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert (chat.ran, chat.streamed) == ([], "Here.")


@pytest.mark.parametrize("fault", [{"error": "Overloaded."}, {"stop_after": 4}])
async def test_a_stream_that_breaks_after_text_keeps_it_and_is_an_error(provider, connect, way, fault):
    provider.play(Reply("One two three four five", **fault), "Again.")
    chat = Chat(connect(way, fallbacks=[MODELS[way.split()[0]]]))
    ended = await chat.say()
    assert (ended.reason, len(provider.requests)) == ("error", 1)
    assert ended.partial == chat.streamed and ended.partial.startswith("One")


async def test_a_stalled_stream_times_out_and_is_closed(provider, connect, way, monkeypatch):
    monkeypatch.setattr("pagehand.models.provider.BACKOFF_SECONDS", ())
    reply = Reply(stop_after=0, hang=True)
    provider.play(reply)
    assert "went silent" in str(await failure_of(connect(way, timeout=0.2)))
    assert not provider.requests or await asyncio.to_thread(reply.closed.wait, 20)


async def test_pings_do_not_keep_a_stalled_stream_alive(provider, connect):
    provider.decide = lambda request: Reply(events=iter(lambda: {"type": "ping"}, None), pace=0.01)
    assert "went silent" in str(await failure_of(connect("anthropic", timeout=0.1)))


async def test_a_wrong_model_name_says_what_to_check(provider, connect, way):
    provider.play(Reply(status=404, error="No such model."))
    assert "Check the model's name" in str(await failure_of(connect(way)))


@pytest.mark.parametrize("name", ["nonsense", "nobody/model", ""])
def test_a_name_with_no_provider_is_refused_at_once(name, capfd):
    with pytest.raises(SetupError, match="PROVIDER/MODEL"):
        ProviderModel(name)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "options",
    [
        {"api_base": "localhost:80"},
        {"api_base": "http://me:secret@127.0.0.1"},
        {"context_window": 10},
        {"fallbacks": "a/b"},
        {"timeout": 0},
        {"tools": []},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(SetupError, match=next(iter(options))):
        ProviderModel("openai/gpt-4o", **options)


async def test_a_missing_key_names_its_variable_and_sends_nothing(provider, protocol, monkeypatch):
    monkeypatch.setenv(f"{protocol.upper()}_API_BASE", provider.api_base(protocol))
    assert f"{protocol.upper()}_API_KEY" in str(await failure_of(ProviderModel(MODELS[protocol])))
    assert provider.requests == []


async def test_a_local_server_needs_no_key(provider, connect, way):
    name = f"{way.split()[0]}/smollm2"
    assert (await Chat(connect(way, name, api_key=None)).say()).reason == "done"


async def test_the_key_comes_from_the_environment(provider, connect, way, monkeypatch):
    monkeypatch.setenv(f"{way.split()[0].upper()}_API_KEY", KEY)
    await Chat(connect(way, api_key=None)).say()
    assert KEY in repr(provider.requests[0].headers)


async def test_an_unreachable_provider_is_named(connect, way, closed_port):
    address = f"http://127.0.0.1:{closed_port}/v1"
    assert f"cannot be reached at {address}" in str(await failure_of(connect(way, api_base=address)))


@pytest.mark.parametrize("status", [200, 400, 401, 500])
async def test_an_echoed_key_reaches_no_error_log_or_traceback(provider, connect, way, status, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    provider.play(Reply(status=status, error=f"Bad credential {KEY}, also known as plainl****alue."))
    model = connect(way, api_key=KEY, fallbacks=[MODELS[way.split()[0]]])
    error = await failure_of(model)
    assert error.__context__ is None
    everything = "".join([*traceback.format_exception(error), caplog.text, *capfd.readouterr(), repr(model)])
    assert "Bad credential [key]" in everything
    assert "plainl" not in everything


async def test_an_address_that_serves_a_web_page_says_so(provider, connect):
    provider.play(Reply(events=["<html>"], headers={"content-type": "text/html"}))
    assert "a web page). Check the model's name and api_base" in str(await failure_of(connect()))


async def test_a_redirect_is_not_followed(provider, connect):
    with Provider() as other:
        provider.play(Reply(status=307, headers={"Location": f"{other.api_base('anthropic')}/v1/messages"}))
        await failure_of(connect("anthropic"))
    assert other.requests == []


QUIET = """
import asyncio, os, sys
def audit(event, arguments):
    if event == "socket.connect" and arguments[1][:2] != ("127.0.0.1", int(sys.argv[1])):
        os._exit(71)
    if event == "socket.getaddrinfo" and arguments[0] not in ("127.0.0.1", b"127.0.0.1"):
        os._exit(72)
sys.addaudithook(audit)
from pagehand.models.provider import ProviderModel
from tests.models.harness import Chat
async def main():
    for name, path in [
        ("openai/smollm2", "/v1"), ("anthropic/claude-x", ""), ("gemini/gemini-3-flash-preview", "/v1beta"),
        ("hosted_vllm/meta-llama/llama-3-8b", "/v1"), ("mistral/unheard-of", "/v1"),
    ]:
        model = ProviderModel(name, api_base=f"http://127.0.0.1:{sys.argv[1]}{path}")
        assert (await Chat(model).say()).reason == "done", name
        await model.close()
asyncio.run(main())
assert "FROM_DOTENV" not in os.environ
"""


def test_litellm_fetches_nothing_loads_no_dotenv_and_prints_nothing(provider, tmp_path, pytestconfig):
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    provider.play(Reply("Hello.", usage=False))
    port = provider.api_base("anthropic").rpartition(":")[2]
    env = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM")}
    env["PYTHONPATH"] = str(pytestconfig.rootpath)
    done = subprocess.run(
        [sys.executable, "-c", QUIET, port], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
