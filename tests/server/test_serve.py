"""`pagehand serve` as a process: start-up, JWTs, proxies, failures of the store, and what it records."""

import asyncio
import json
import logging
import os
import resource
import socket
import subprocess
import time

import aiohttp
import asyncpg
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from fastapi import FastAPI
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from pagehand.testing import running
from tests.support.models import Puppet, calls, hang
from tests.support.servers import PAGEHAND, Nginx, Worker
from tests.support.widget import Widget

SECRET = "s" * 64


def command(*arguments):
    return subprocess.run([*PAGEHAND, *map(str, arguments)], capture_output=True, text=True)


def port_of(url):
    return int(url.split(":")[2].split("/")[0])


async def status(url, headers, path="ticket"):
    async with aiohttp.ClientSession() as http:
        return (
            await http.request("POST" if path == "ticket" else "GET", f"{url}/{path}", headers=headers)
        ).status


def bearer(key, algorithm="HS256", **claims):
    claims = {"sub": "ann", "exp": time.time() + 600, "aud": "chat", **claims}
    token = jwt.encode({name: value for name, value in claims.items() if value}, key, algorithm, {"kid": "1"})
    return {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["--host", "0.0.0.0"], "--anonymous"),
        (["--jwt-secret", "short"], "32 bytes"),
        (["--jwt-key", "missing.pem"], "PEM public key"),
        (["--allow-origin", "example.com"], "like https://"),
        (["--store", f"sqlite:///{__file__}/store.db"], "Make it writable"),
        (["--model", "scripted:missing.yaml"], "missing.yaml"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_mistake_at_start_up_is_one_line_that_says_what_to_do(script, arguments, advice):
    result = command("serve", "--model", script, "--port", 0, *arguments)
    assert (result.returncode, len(result.stderr.splitlines())) == (3, 1)
    assert advice in result.stderr


def test_a_port_in_use_is_named(script):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = command("serve", "--model", script, "--port", taken.getsockname()[1])
    assert "is in use" in result.stderr


async def test_on_loopback_only_its_own_and_listed_hosts_are_served(script):
    env = {
        **os.environ,
        "PAGEHAND_MODEL": script,
        "PAGEHAND_ALLOW_ORIGIN": "https://a.example,https://b.example",
    }
    with Worker(env=env) as worker:
        assert worker.url.startswith("http://127.0.0.1:")
        hosts = ["localhost:1", "[::1]:1", "b.example", "rebound.example", "127.0.0.1.example"]
        statuses = [await status(worker.url, {"Host": host}) for host in hosts]
    assert statuses == [200, 200, 200, 400, 400]


async def test_a_jwt_is_verified_and_the_export_says_who_approved_what(script):
    with Worker("--model", script, "--jwt-secret", SECRET, "--jwt-audience", "chat") as worker:
        bad = [
            {},
            bearer("x" * 64),
            bearer(None, "none"),
            *(bearer(SECRET, **{name: None}) for name in ("sub", "exp")),
        ]
        for headers in [*bad, bearer(SECRET, exp=1), bearer(SECRET, aud="other")]:
            assert await status(worker.url, headers) == 401
        async with Widget(worker.url, headers=bearer(SECRET)) as widget:
            await widget.say("write 41")
            await widget.decide(await widget.event("asked"))
            await widget.event("ended")
        assert worker.stop() == 0
    assert "write 41" not in "".join(worker.log)
    lines = [json.loads(line) for line in command("export", "--visitor", "ann").stdout.splitlines()]
    [decided] = [line["event"] for line in lines if line["event"]["type"] == "decided"]
    assert (decided["by"], decided["approved"], decided["call"]) == ("ann", True, widget.ran[0]["call"])


@pytest.mark.parametrize("source", ["file", "jwks"])
async def test_a_jwt_is_verified_with_a_public_key(script, tmp_path, source):
    key, other = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    (tmp_path / "key.pem").write_bytes(
        key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    )
    keys = FastAPI()
    keys.get("/")(
        lambda: {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), True) | {"kid": "1"}]}
    )
    with running(keys) as jwks:
        where = tmp_path / "key.pem" if source == "file" else jwks
        with Worker("--model", script, "--jwt-key", where, "--jwt-audience", "chat") as worker:
            tries = [bearer(key, "ES256"), bearer(other, "ES256"), bearer(SECRET)]
            assert [await status(worker.url, headers) for headers in tries] == [200, 401, 401]


async def test_two_workers_behind_nginx_continue_each_others_turns(script, store_url, transport, tmp_path):
    arguments = ("--model", script, "--store", store_url)
    with Worker(*arguments) as one, Worker(*arguments) as two, Nginx(tmp_path, [one.port, two.port]) as nginx:
        async with Widget(one.url, transport, post_url=two.url) as first:
            await first.say("both")
            await first.decide(await first.event("asked"))
            await first.event("result")
            async with Widget(two.url, transport, conversation=first.conversation) as second:
                assert [bye["cause"] for bye in await first.closed()] == ["elsewhere"]
                second.url = second.post_url = nginx.url
                await second.connect()
                await second.decide(second.recorded("asked")[1])
                await second.event("ended")
    assert (second.statuses, len(first.ran), len(second.ran)) == (["ok", "ok"], 1, 1)


async def test_the_first_text_passes_a_buffering_gzipping_proxy_at_once(serve, tmp_path):
    url = await serve(Puppet(hang))
    with Nginx(tmp_path, [port_of(url)]) as nginx:
        async with Widget(f"{nginx.url}/pagehand", "stream", headers={"Accept-Encoding": "gzip"}) as widget:
            await widget.say("go")
            assert (await widget.message("delta"))["text"] == "Let me "
            assert "no-transform" in widget.response.headers["Cache-Control"]


async def test_when_the_store_fails_nothing_unrecorded_runs_and_the_turn_resumes_later(script, store_url):
    async def set_working(working):
        if store_url.startswith("sqlite"):  # No file may grow or change, as on a full disk.
            size = resource.RLIM_INFINITY if working else 0
            return resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
        server, _, name = store_url.rpartition("/")
        admin = await asyncpg.connect(f"{server}/postgres")
        await admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS {working}")
        await admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name
        )
        return await admin.close()

    with Worker("--model", script, "--store", store_url) as worker:
        async with Widget(worker.url) as widget:
            await widget.say("write 1")
            card = await widget.event("asked")
            await set_working(False)
            await widget.decide(card)
            assert [bye["cause"] for bye in await widget.closed()] == ["store"]
            assert not widget.ran
            assert await status(worker.url, {}) == await status(worker.url, {}, "healthz") == 503
            await set_working(True)
            await widget.connect()
            await widget.decide(card)
            await widget.event("ended")
    assert widget.statuses == ["ok"]
    assert "store failed" in "".join(worker.log)
    assert "Traceback" not in "".join(worker.log)


async def test_shutdown_lets_an_answer_under_way_be_recorded(stack, serve, connect, monkeypatch):
    monkeypatch.setattr("pagehand.server.session.GRACE_SECONDS", 600)
    closed = asyncio.Event()

    async def finish_late(model, progress):
        model.hanging.set()
        await closed.wait()
        return "Just in time."

    model = Puppet(finish_late)
    widget = await connect(await serve(model))
    await widget.say("go")
    await model.hanging.wait()
    shutdown = asyncio.create_task(stack.aclose())
    await widget.closed()
    closed.set()
    await shutdown
    again = await connect(await serve(Puppet("Generated again.")), conversation=widget.conversation)
    assert (await again.event("step"))["text"] == "Just in time."


async def test_spans_follow_the_genai_conventions_and_hold_no_text(serve, caplog):
    caplog.set_level(logging.DEBUG, "pagehand")
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    async with Widget(await serve(Puppet(calls("read"), "private answer", tokens=12))) as widget:
        await widget.turn("private question")
        await widget.turn("again")
    provider.shutdown()
    spans = [span for span in exporter.get_finished_spans() if span.instrumentation_scope.name == "pagehand"]
    *children, turn = spans[:4]
    assert [span.name for span in children] == ["chat puppet/one", "execute_tool read", "chat puppet/one"]
    assert (turn.name, turn.attributes["gen_ai.conversation.id"]) == (
        "invoke_agent pagehand",
        widget.conversation,
    )
    assert {span.parent.span_id for span in children} == {turn.context.span_id}
    assert children[2].attributes["gen_ai.usage.input_tokens"] == 12
    assert "private" not in caplog.text + "".join(span.to_json() for span in spans)
