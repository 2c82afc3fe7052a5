"""Turns that outlive their connection, their tab and their server."""

import asyncio

import pytest

from pagehand.core.events import Step
from tests.support.models import Puppet, calls, hang


async def test_a_card_works_after_a_reconnect(start):
    widget = await start()
    await widget.say("write 1")
    card = await widget.event("asked")
    before = list(widget.events)
    await widget.connect()
    assert widget.events == before
    await widget.decide(card)
    await widget.event("ended")
    assert (widget.statuses, len(widget.ran)) == (["ok"], 1)


@pytest.mark.parametrize(("saved", "status"), [(True, "ok"), (False, "unknown")])
async def test_a_lost_result_is_recalled_and_the_call_never_runs_again(start, monkeypatch, saved, status):
    monkeypatch.setattr("pagehand.core.gate.ANSWER_SECONDS", 60)
    widget = await start()
    dropped = asyncio.Event()

    async def drop(order):
        await widget.drop()
        dropped.set()
        return {"status": "ok", "content": '{"n": 1}'}

    widget.handlers["write"] = drop
    await widget.say("write 1")
    await widget.decide(await widget.event("asked"))
    await dropped.wait()
    if not saved:
        widget.outcomes.clear()
    await widget.connect()
    await widget.event("ended")
    assert (widget.statuses, len(widget.ran)) == ([status], 1)


async def test_a_second_tab_takes_the_turn_and_only_one_result_counts(serve, connect):
    url = await serve()
    first = await connect(url)
    first.handlers["read"] = lambda order: asyncio.Event().wait()
    await first.say("read")
    await first.until(lambda: first.ran)
    second = await connect(url, conversation=first.conversation)
    assert [bye["cause"] for bye in await first.closed()] == ["elsewhere"]
    await second.event("ended")
    await second.send("report", id=first.ran[0]["call"], outcome={"status": "ok"})
    await second.message("refusal")
    assert (second.statuses, second.ran) == (["unknown"], [])


async def test_a_peek_reads_the_transcript_and_leaves_the_turn_alone(serve, connect):
    url = await serve()
    first, copy = await connect(url), await connect(url)
    await first.say("write 1")
    card = await first.event("asked")
    await copy.connect(offer=False, conversation=first.conversation, peek=True)
    assert [bye["cause"] for bye in await copy.closed()] == ["elsewhere"]
    assert copy.events == first.events
    await first.decide(card)
    assert (await first.event("ended"))["reason"] == "done"


async def test_a_peek_gets_a_transcript_larger_than_the_backlog(start, monkeypatch):
    widget = await start()
    await widget.turn("echo " + "x" * 1000)
    monkeypatch.setattr("pagehand.server.link.BACKLOG_BYTES", 1000)
    await widget.connect(offer=False, peek=True)
    assert [bye["cause"] for bye in await widget.closed()] == ["elsewhere"]


async def test_a_message_sent_twice_is_answered_once(start):
    model = Puppet()
    widget = await start(model)
    for _ in range(2):
        await widget.say("hi", id="same")
    await widget.event("ended")
    await widget.connect()
    await widget.say("hi", id="same")
    await widget.turn("next")
    assert [message["text"] for message in widget.recorded("message")] == ["hi", "next"]
    assert len(model.prompts) == 2


async def silent(model, progress):
    progress.write = lambda text: None
    await hang(model, progress)


@pytest.mark.parametrize("reply", [silent, hang], ids=["before the first byte", "mid-stream"])
async def test_with_nobody_listening_the_stream_closes_and_the_answer_comes_on_return(start, reply):
    model = Puppet(reply, "The whole answer.")
    widget = await start(model)
    await widget.say("go")
    await model.hanging.wait()
    await widget.drop()
    await model.abandoned.wait()
    await widget.connect()
    assert (await widget.event("step"))["text"] == "The whole answer."


async def test_a_reconnect_mid_answer_closes_the_old_stream_at_once(start, monkeypatch):
    monkeypatch.setattr("pagehand.server.session.GRACE_SECONDS", 600)
    model = Puppet(hang)
    widget = await start(model)
    await widget.say("go")
    await model.hanging.wait()
    await widget.connect()
    await model.abandoned.wait()
    assert (await widget.event("ended"))["reason"] == "done"


async def test_no_call_is_sent_while_nobody_listens(start, monkeypatch):
    monkeypatch.setattr("pagehand.server.session.GRACE_SECONDS", 600)
    gone = asyncio.Event()

    async def after_the_drop(model, progress):
        model.hanging.set()
        await gone.wait()
        return calls("read")

    model = Puppet(after_the_drop, calls("read"))
    widget = await start(model)
    await widget.say("go")
    await model.hanging.wait()
    await widget.drop()
    gone.set()
    await widget.connect()
    await widget.event("ended")
    assert len(widget.ran) == len({order["call"] for order in widget.ran}) == widget.statuses.count("ok") > 0


async def test_pings_keep_an_idle_connection_in_use(start, monkeypatch):
    monkeypatch.setattr("pagehand.server.link.PING_SECONDS", 0.01)
    widget = await start()
    await widget.say("write 1")
    await widget.message("ping", 5)
    await widget.decide(await widget.event("asked"))
    assert (await widget.event("ended"))["reason"] == "done"


async def test_an_answer_arrives_whole_through_a_proxy_that_passes_one_byte_at_a_time(serve, connect):
    text = "日本語の答え 😀\r\nsecond\u2028line"

    async def answer(model, progress):
        for character in text:
            progress.write(character)
        return Step(text=text)

    port = int((await serve(Puppet(answer))).split(":")[2].split("/")[0])

    async def relay(reader, writer, size):
        while data := await reader.read(size):
            writer.write(data)
            await writer.drain()
            await asyncio.sleep(0)
        writer.close()

    async def proxy(reader, writer):
        upstream = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(
            relay(reader, upstream[1], 65536), relay(upstream[0], writer, 1), return_exceptions=True
        )

    server = await asyncio.start_server(proxy, "127.0.0.1", 0)
    widget = await connect(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/pagehand")
    await widget.turn("go")
    await widget.drop()
    server.close()
    assert "".join(delta["text"] for delta in widget.received("delta")) == text


async def test_visitors_list_reopen_and_delete_their_conversations(serve, connect):
    url = await serve()
    old, new = await connect(url), await connect(url)
    await old.turn("echo  the first\nquestion")
    await old.turn("more")
    await new.turn("echo second")
    await new.send("browse")
    listed = (await new.message("conversations"))["conversations"]
    assert [each["title"] for each in listed] == ["echo second", "echo the first question"]
    await new.send("delete", id=old.conversation)
    assert len((await new.message("conversations", 2))["conversations"]) == 1
    await old.say("still there?")
    assert [bye["cause"] for bye in await old.closed()] == ["restart"]
    await old.connect()
    assert old.events == []
    await new.send("delete", id=new.conversation)
    assert [bye["cause"] for bye in await new.closed()] == ["deleted"]
