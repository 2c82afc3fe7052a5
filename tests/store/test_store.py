"""One contract for both stores."""

import asyncio
import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import asyncpg
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagehand.core.conversation import Conversation
from pagehand.core.errors import Conflict, Refused, SetupError
from pagehand.core.events import Ended, Event, Message, Step
from pagehand.store import Store

HERE = Path(__file__).parent


def message(text="hi", **fields):
    return Message(id="m", text=text, **fields)


@pytest.fixture
async def workers(store_url):
    """Two stores opened at the same moment on one new database."""
    both = await asyncio.gather(Store.open(store_url), Store.open(store_url))
    yield both
    for store in both:
        await store.close()


@pytest.fixture
def store(workers):
    return workers[0]


async def execute(url, sql):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            return connection.executescript(sql)
    connection = await asyncpg.connect(url)
    await connection.execute(sql)
    return await connection.close()


@settings(max_examples=25)
@given(texts=st.lists(st.text(), min_size=1, max_size=4))
async def test_any_text_comes_back_whole(store, texts):
    name = os.urandom(8).hex()
    events = [message(text + "\0'$1?") for text in texts]
    await store.append(name, "ann", 0, events)
    assert await store.load(name, "ann") == events


async def test_a_long_conversation_loads_and_exports_in_order(store):
    events = [Step(text=str(number)) for number in range(600)]
    await store.append("c", "ann", 0, events)
    await store.append("d", "bob", 0, [message()])
    assert await store.load("c", "ann") == events
    lines = [json.loads(line) async for line in store.export("ann")]
    assert [(line["seq"], line["event"]["text"]) for line in lines] == [(n, str(n)) for n in range(600)]
    assert len([line async for line in store.export()]) == 601


async def test_of_two_appends_at_one_number_one_is_recorded_whole(workers):
    await workers[0].append("c", "ann", 0, [message()])
    tries = [
        store.append("c", "ann", 1, [Step(text=str(n)), Ended(reason="done")])
        for n, store in enumerate(workers)
    ]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {Conflict, type(None)}
    assert [type(event) for event in await workers[1].load("c", "ann")] == [Message, Step, Ended]


async def test_a_conversation_belongs_to_one_visitor(store):
    await store.append("c", "ann", 0, [message()])
    with pytest.raises(Refused):
        await store.load("c", "bob")
    for seq in (0, 1):
        with pytest.raises(Conflict):
            await store.append("c", "bob", seq, [Step()])
    await store.delete("c", "bob")
    assert await store.conversations("bob") == []
    assert len(await store.load("c", "ann")) == 1


async def test_a_conversation_deleted_and_begun_again_takes_nothing_from_its_old_writer(store):
    await store.append("c", "ann", 0, [message(), Step(), Ended(reason="done")])
    await store.delete("c", "ann")
    await store.append("c", "ann", 0, [message()])
    with pytest.raises(Conflict):
        await store.append("c", "ann", 3, [Step()])
    assert len(await store.load("c", "ann")) == 1


async def test_a_deleted_conversation_takes_no_more_events(store):
    await store.append("c", "ann", 0, [message()])
    await store.delete("c", "ann")
    with pytest.raises(Conflict):
        await store.append("c", "ann", 1, [Step()])
    assert [line async for line in store.export()] == []


async def test_retention_goes_by_the_last_message(store):
    long_ago = time.time() - 1000
    for name in ("old", "revived"):
        await store.append(name, "ann", 0, [message(at=long_ago)])
    await store.append("revived", "ann", 1, [message()])
    await store.sweep(None)
    assert len(await store.conversations("ann")) == 2
    await store.sweep(500)
    assert [each.id for each in await store.conversations("ann")] == ["revived"]
    assert await store.load("old", "ann") == []


async def test_a_record_is_taken_once_and_not_after_it_expires(workers):
    await workers[0].put("kind", "live", b"1", seconds=600)
    await workers[0].put("kind", "dead", b"2", seconds=-1)
    assert await workers[1].get("kind", "live") == b"1"
    assert set(await asyncio.gather(*(store.take("kind", "live") for store in workers))) == {b"1", None}
    assert await workers[1].get("kind", "dead") is await workers[1].take("kind", "dead") is None


async def test_counters_add_up_across_workers_and_start_again(workers):
    await asyncio.gather(*(store.count({"a": (1, 600), "b": (2, -1)}) for store in workers * 10))
    assert await workers[0].count({"a": (2**33, 600), "b": (5, 600)}) == {"a": 20 + 2**33, "b": 5}


async def test_mail_reaches_another_worker_in_order(workers):
    received = asyncio.Queue()
    address = workers[0].mail.listen(received.put_nowait)
    bodies = [b"1", b"x" * 1_000_000, b"3"]
    for body in bodies:
        await workers[1].mail.send(address, body)
    assert [await received.get() for _ in bodies] == bodies


async def test_a_newer_format_is_refused_untouched(store_url):
    await execute(
        store_url, "CREATE TABLE pagehand_format (version INTEGER); INSERT INTO pagehand_format VALUES (2)"
    )
    file = Path(store_url.removeprefix("sqlite:///"))
    before = file.read_bytes() if store_url.startswith("sqlite") else None
    with pytest.raises(SetupError, match=r"format 2.*upgrade"):
        await Store.open(store_url)
    assert before is None or file.read_bytes() == before
    await execute(store_url, "CREATE TABLE pagehand_events (name_is_still_free INTEGER)")


async def test_a_format_1_store_opens_whole(store_url):
    """The dumps were written by release 0.1.0. They never change: a later format migrates them."""
    await execute(store_url, (HERE / f"format-1.{store_url.partition(':')[0]}.sql").read_text())
    expected = [json.loads(line) for line in (HERE / "format-1.jsonl").read_text().splitlines()]
    store = await Store.open(store_url)
    try:
        assert [json.loads(line) async for line in store.export()] == expected
        [summary] = await store.conversations("ann")
        events = await store.load(summary.id, "ann")
        assert json.loads(msgspec.json.encode(events)) == [line["event"] for line in expected]
        assert {type(event) for event in events} == set(Event.__args__)
        assert len(Conversation(None, events).open_calls) == 1
        await store.append(summary.id, "ann", len(events), [message()])
    finally:
        await store.close()


async def test_the_default_store_is_private_and_in_the_data_folder(tmp_path):
    await (await Store.open()).close()
    assert (tmp_path / "data/pagehand/pagehand.db").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("mysql://ann:hunter2@127.0.0.1/x", "sqlite:///FILE"),
        ("postgresql://ann:hunter2/@127.0.0.1/x", "Percent-encode"),
        (f"sqlite:///{__file__}/store.db", "Make it writable"),
    ],
    ids=["scheme", "password", "folder"],
)
async def test_a_store_that_cannot_open_says_what_to_do_and_no_password(url, advice):
    with pytest.raises(SetupError, match=advice) as raised:
        await Store.open(url)
    assert "hunter2" not in str(raised.value)
