"""`pagehand mcp` and `pagehand token`, and `pagehand serve --mcp` on several workers."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import tomllib
from contextlib import AsyncExitStack

import pytest
from click.testing import CliRunner

from pagehand.bridge.announcement import Slot
from pagehand.bridge.configs import PLACES
from pagehand.cli import main
from tests.bridge.support import (
    REVISIONS,
    SITE,
    Tab,
    client_token,
    listening,
    over_http,
    over_stdio,
    status,
    text,
)
from tests.support.servers import PAGEHAND, Nginx, Worker, free_port
from tests.support.widget import TOOLS, tool


def pagehand(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


async def until(check):
    while not (found := check()):  # noqa: ASYNC110
        await asyncio.sleep(0.05)
    return found


@pytest.fixture
def slot():
    slot = Slot(free_port())
    yield slot
    assert pagehand("mcp", "--stop", "--port", slot.port).exit_code == 0
    assert slot.read() is None


async def test_proxies_share_one_background_bridge_that_comes_back_and_ends_when_idle(slot):
    command = over_stdio(
        "--port", slot.port, "--allow-origin", SITE, "--idle-seconds", 3, PAGEHAND_HOST="bad."
    )
    url = f"http://127.0.0.1:{slot.port}"
    async with AsyncExitStack() as stack:
        staying = await stack.enter_async_context(listening(command, "handshake"))
        first = slot.read()
        assert slot.log.with_suffix(".json").stat().st_mode & 0o077 == 0
        async with listening(command, "stateless", "Leaving") as leaving:
            token = await asyncio.to_thread(lambda: pagehand("token").stdout.strip())
            tab = await stack.enter_async_context(await Tab(url).pair(token))
            call = leaving.start(await leaving.find("_write"), n=1)
            await tab.event("asked")
        await asyncio.gather(call, return_exceptions=True)
        assert (await tab.event("result"))["status"] == "cancelled"
        assert status(await staying.call(await staying.find("_read"))) == "ok" and slot.read() == first

        os.kill(first.pid, signal.SIGKILL)
        await until(lambda: slot.read() not in (None, first))
        await tab.connect()
        assert status(await staying.call(tab.name("read"))) == "ok"
        assert len((await asyncio.to_thread(pagehand, "token", "--list")).stdout.splitlines()) == 1
    await until(lambda: slot.read() is None)
    assert first.token not in slot.log.read_text()


def test_a_stranger_on_the_port_is_sent_nothing(monkeypatch):
    monkeypatch.setattr("pagehand.bridge.launcher.RIVAL_SECONDS", 0)
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        slot = Slot(stranger.getsockname()[1])
        left = {"url": f"http://127.0.0.1:{slot.port}/mcp", "token": "left by a crash", "pid": 0}
        slot.log.with_suffix(".json").write_text(json.dumps(left))
        ended = pagehand("mcp", "--port", slot.port)
        assert ended.exit_code == 3 and "is in use" in ended.stderr and not ended.stdout
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.accept()


async def test_the_proxy_answers_bad_lines_and_a_refused_token_with_errors(bridge):
    async with bridge() as rig:
        proxy = await asyncio.create_subprocess_exec(
            *PAGEHAND,
            *("mcp", "--server", rig.url),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PAGEHAND_TOKEN": "wrong"},
        )
        proxy.stdin.write(b'{"cut\n\n[]\n{"jsonrpc":"2.0","id":"a","method":"ping"}\n')
        replies = [json.loads(await proxy.stdout.readline()) for _ in range(3)]
        proxy.stdin.close()
        assert await proxy.wait() == 0
    assert [(reply["id"], reply["error"]["code"]) for reply in replies] == [
        (None, -32700),
        (None, -32600),
        ("a", -32000),
    ]
    assert "unknown or revoked" in replies[2]["error"]["message"]


async def test_client_and_page_on_different_workers_with_no_stickiness(postgres, tmp_path):
    store = postgres.new_database()
    async with AsyncExitStack() as stack:
        homeless = os.environ | {"XDG_DATA_HOME": os.devnull}  # As for a service's user.
        workers = [Worker("--mcp", "--store", store, "--allow-origin", SITE, env=homeless) for _ in range(3)]
        await asyncio.gather(*(asyncio.to_thread(stack.enter_context, worker) for worker in workers))
        front = stack.enter_context(Nginx(tmp_path, [worker.port for worker in workers[:2]]))
        token = await client_token(store)
        for revision in REVISIONS:
            async with listening(over_http(front.url, token), revision) as client:
                tab = await Tab(workers[2].url).pair(await client.pairing_token())
                async with tab:
                    await tab.offer([*TOOLS, tool(revision, True)], "doc.2")
                    assert status(await client.call(await client.find(f"_{revision}"))) == "ok"
                    call = client.start(tab.name("write"), n=1)
                    await tab.event("asked")
                    call.cancel()
                    assert (await tab.event("result", 2))["status"] == "cancelled"
                    call = client.start(tab.name("write"), n=2)
                    await tab.event("asked", 2)
                    tab.url = tab.post_url = workers[0].url
                    await tab.connect()
                    await tab.decide(await tab.event("asked"))
                    assert text(await call) == '{"n": 2}'
                    assert tab.received("proposed")[0]["client"] == "Test client (laptop)"
        async with listening(over_http(workers[1].url, token), "stateless") as client:
            tab = await stack.enter_async_context(
                await Tab(workers[2].url).pair(await client.pairing_token())
            )
            call = client.start(tab.name("write"), n=1)
            await tab.event("asked")
            assert await asyncio.to_thread(workers[1].stop) == 0
            assert "shutting down" in text(await call) and await tab.event("result")
        assert not [line for worker in workers for line in worker.log if "ERROR" in line]


def test_client_tokens_are_made_listed_and_revoked():
    assert pagehand("token", "--client", "Cursor", "--user", "ada").stdout.startswith("pagehand_client_")
    assert pagehand("token", "--list").stdout == ""
    listed = pagehand("token", "--list", "--user", "ada").stdout.split()
    assert listed[-1] == "Cursor"
    assert pagehand("token", "--revoke", listed[0]).exit_code == 3
    assert pagehand("token", "--revoke", listed[0], "--user", "ada").exit_code == 0
    assert pagehand("token", "--list", "--user", "ada").stdout == ""


@pytest.mark.parametrize("client", PLACES)
def test_a_clients_configuration_repeats_the_options(client):
    arguments = ["mcp", "--port", "9", "--allow-origin", SITE]
    printed = pagehand(*arguments, "--config", client).stdout
    if client == "claude-code":
        assert printed.split()[-5:] == arguments
    else:
        [servers] = (tomllib if client == "codex" else json).loads(printed).values()
        assert servers["pagehand"]["args"] == arguments and servers["pagehand"]["command"].startswith("/")


def test_wrong_usage_is_named(tmp_path, monkeypatch):
    monkeypatch.delenv("PAGEHAND_TOKEN", raising=False)
    server = f"http://127.0.0.1:{free_port()}"
    (shared := tmp_path / "token").write_text("secret")
    shared.chmod(0o644)
    for arguments, words in [
        (["mcp", "--yes", "--config", "cursor"], "--yes needs --url"),
        (["mcp", "--server", server, "--port", 9], "--port does not go with --server"),
        (["mcp", "--server", "nonsense"], "must start with http"),
        (["mcp", "--server", server], "needs a client token"),
        (["mcp", "--server", server, "--token-file", shared], "chmod 600"),
        (["token", "--list", "--client", "x"], "only one"),
        (["token", "--client", " "], "a name"),
        (["token", "--origin", "site.example"], "not an origin"),
        (["serve", "--port", 0], "--model"),
    ]:
        result = pagehand(*arguments)
        assert result.exit_code in (2, 3) and words in result.stderr, arguments
