"""Spending, sizes and bad input."""

import asyncio
import json
import resource

import aiohttp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import ConnectionClosed

from pagehand import Limits
from tests.support.models import Puppet, calls, hang
from tests.support.servers import Worker
from tests.support.widget import TOOLS, Widget, tool


async def test_a_long_or_empty_message_is_refused_by_name_and_stops_nothing(start):
    widget = await start()
    await widget.say("write 1")
    card = await widget.event("asked")
    for number, text in enumerate(["x" * 32_001, "x" * 3_000_000, " \n"], start=1):
        id = await widget.say(text)
        refusal = await widget.message("refusal", number)
        assert refusal["id"] == id
        assert "message_chars" in refusal["reason"] or "empty" in refusal["reason"]
    await widget.decide(card)
    await widget.event("ended")
    assert (await widget.turn("😀" * 32_000))["reason"] == "done"


async def test_the_message_rate_holds_across_workers_and_new_anonymous_visitors(serve, connect, store_url):
    urls = [await serve(store=store_url, limits=Limits(messages_per_minute=2)) for _ in range(2)]
    for number, url in enumerate([*urls, urls[0]]):
        widget = await connect(url)
        widget.device = f"a-fresh-browser-number-{number}"
        await widget.connect()
        await widget.say("hi")
        await widget.until(lambda widget=widget: widget.recorded("ended") or widget.received("refusal"))
        assert bool(widget.received("refusal")) == (number == 2)
    assert "messages_per_minute" in widget.received("refusal")[0]["reason"]


@pytest.mark.parametrize("limit", ["visitor_tokens_per_day", "server_tokens_per_day"])
async def test_token_limits_end_a_turn_by_name(serve, connect, limit):
    users = iter(["ann", "ann", "bob"])
    url = await serve(Puppet(tokens=100), authenticate=lambda: next(users), limits=Limits(**{limit: 100}))
    assert (await (await connect(url)).turn("hi"))["reason"] == "done"
    ended = await (await connect(url)).turn("hi")
    assert (ended["reason"], limit in ended["detail"]) == ("spending", True)
    assert (await (await connect(url)).turn("hi"))["reason"] == ("done" if "visitor" in limit else "spending")


async def test_a_stopped_step_is_charged(start):
    model = Puppet(hang, tokens=100)
    widget = await start(model, limits=Limits(visitor_tokens_per_day=100))
    await widget.say("go")
    await model.hanging.wait()
    await widget.send("stop")
    await widget.event("ended")
    assert (await widget.turn("again"))["reason"] == "spending"


async def test_the_connection_rate_is_limited(start):
    widget = await start(limits=Limits(connections_per_minute=1))
    with pytest.raises(aiohttp.ClientResponseError, match="429"):
        await widget.ticket()


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"name": "bad", "schema": {"properties": {"a": {"type": "text"}}}}, "invalid at properties.a.type"),
        ({"name": "bad", "schema": [1]}, "Expected `object`"),
        ({"name": "bad", "read_only": "true"}, "Expected `bool`"),
        ({"name": "bad", "schema": nested(40)}, "schema_depth"),
        (TOOLS[0], "name is taken"),
    ],
)
async def test_one_bad_tool_is_left_out_with_a_warning_and_the_others_work(start, bad, cause):
    widget = await start()
    await widget.offer([*TOOLS, bad])
    assert cause in (await widget.message("notice"))["text"]
    await widget.turn("read")
    assert widget.statuses == ["ok"]


async def test_a_catalog_past_its_limits_names_them(start):
    model = Puppet()
    widget = await start(model)
    await widget.offer([tool(f"t{number}") for number in range(2001)])
    assert "catalog_tools" in (await widget.message("notice"))["text"]
    await widget.turn("hi")
    assert len(model.prompts[0].tools) == 2000
    await widget.offer([{"name": "huge", "description": "x" * 4_100_000}])
    assert "catalog_bytes" in (await widget.message("notice", 2))["text"]


async def test_a_reader_that_falls_behind_is_dropped(serve, monkeypatch):
    monkeypatch.setattr("pagehand.server.link.DELTA_SECONDS", 0)
    monkeypatch.setattr("pagehand.server.link.FAREWELL_SECONDS", 0)
    monkeypatch.setattr("pagehand.server.session.GRACE_SECONDS", 0)
    dropped = asyncio.Event()

    async def flood(model, progress):
        try:
            for _ in range(2000):
                progress.on_text("x" * 100_000)
                await asyncio.sleep(0)
        finally:
            dropped.set()
        return calls("all 200 MB were taken")

    url = await serve(Puppet(flood))
    async with Widget(url) as widget:
        hello = {"type": "hello", "ticket": await widget.ticket(), "conversation": "c", "tab": "t"}
    async with open_socket(f"ws{url[4:]}/socket", max_size=None, compression=None, proxy=None) as socket:
        socket.transport.pause_reading()
        offer = {"type": "offer", "revision": "r", "addresses": {}, "context": {}}
        for message in (hello, offer, {"type": "say", "id": "m", "text": "go"}):
            await socket.send(json.dumps(message))
        await dropped.wait()
        socket.transport.resume_reading()
        received = 0
        with pytest.raises(ConnectionClosed):
            while True:
                received += len(await socket.recv())
    assert received < 40_000_000


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)
kinds = st.sampled_from(["hello", "offer", "say", "decide", "edit", "report", "retry", "delete", "nonsense"])
fields = st.sampled_from(["id", "text", "arguments", "outcome", "tools", "context", "revision", "approved"])
malformed = st.binary(max_size=40) | st.builds(
    lambda kind, fields: json.dumps({**fields, "type": kind, "id": [1]}).encode(),
    kinds,
    st.dictionaries(fields, values),
)
deep = st.builds(
    lambda kind, field, opener, depth: (
        b'{"type":"%b","id":"x","%b":%b}' % (kind.encode(), field.encode(), opener * depth)
    ),
    kinds,
    fields,
    st.sampled_from([b"[", b'{"a":']),
    st.integers(1000, 1_000_000),
)
oversized = st.builds(
    lambda kind, item, size: (
        b'{"type":"%b","id":"x","arguments":{"a":[%b0]}}' % (kind, item * (size // len(item)))
    ),
    st.sampled_from([b"say", b"edit", b"decide"]),
    st.sampled_from([b"[],", b"{},", b'"\\ud83d",', b"1e9,"]),
    st.integers(500_000, 6_000_000),
)


@pytest.fixture
def capped_worker(script):
    with Worker("--model", script, "--limit", "messages_per_minute=9999") as worker:
        with open(f"/proc/{worker.process.pid}/status") as status:  # noqa: PTH123
            used = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmData"))
        resource.prlimit(worker.process.pid, resource.RLIMIT_DATA, (used + 200_000_000,) * 2)
        yield worker
    assert "Traceback" not in "".join(worker.log)


@pytest.fixture
async def neighbours(capped_worker, connect):
    return await connect(capped_worker.url), await connect(capped_worker.url)


@settings(max_examples=40)
@given(frame=malformed | deep | oversized)
async def test_bad_messages_are_refused_under_a_memory_cap_while_another_turn_proceeds(neighbours, frame):
    sender, neighbour = neighbours
    count = len(sender.received("refusal")) + 1
    _, ended = await asyncio.gather(sender.send_raw(frame), neighbour.turn("read"))
    assert ended["reason"] == "done"
    assert (await sender.message("refusal", count))["reason"]
    assert sender.events == []


async def test_a_frame_past_every_limit_is_refused(start, transport):
    widget = await start()
    if transport == "stream":
        with pytest.raises(aiohttp.ClientError):
            await widget.send_raw(b" " * 7_000_000)
    else:
        await widget.send_raw(b" " * 7_000_000)
        assert "too large" in (await widget.message("refusal"))["reason"]
