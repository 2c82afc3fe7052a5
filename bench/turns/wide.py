"""Pagehand on its other protocols, transports and stores, and on large inputs."""

import asyncio
import http.client
import multiprocessing
import time
from collections import deque
from dataclasses import replace
from functools import partial
from operator import attrgetter

from bench.turns import load
from bench.turns.load import alone, alternate, compare, spread
from bench.turns.servers import Lab
from bench.turns.versus import CPU, WARM_TURNS
from bench.turns.workload import Turn
from pagehand.server.identity import LEASE_SECONDS
from tests.support.servers import Postgres

ADDED = attrgetter("added_ms")
IDLE = 10_000
SOAK_TURNS = 100_000


async def protocols(lab):
    for protocol in ("anthropic", "gemini"):
        servers = [lab.pagehand(protocol), lab.ai_sdk(protocol)]
        await alone(servers[0])
        await alone(servers[1], least=WARM_TURNS)
        compare(f"CPU ms per turn, unpaced, {protocol}", await alternate(servers, alone, 3), CPU)
        samples = await alternate(servers, partial(load.paced, conversations=20, turns=1), 3)
        compare(f"CPU ms per turn, paced, 20 one-turn conversations, {protocol}", samples, CPU)
        compare(f"Median ms added, one client, {protocol}", await alternate(servers, load.prompt, 3), ADDED)


async def setups(lab):
    postgres = lab.enter_context(Postgres())
    servers = []
    for kind, store in (("SQLite", lab.new_store()), ("PostgreSQL", postgres.new_database())):
        one, other = lab.pagehand(store=store), lab.pagehand(store=store)
        across = partial(one.client, "stream", post_url=other.url)
        servers += [
            replace(one, name=f"{kind}, socket"),
            replace(one, name=f"{kind}, stream", client=partial(one.client, "stream")),
            replace(
                one,
                name=f"{kind}, stream, posts to a second worker",
                client=across,
                pids=one.pids + other.pids,
            ),
        ]
    await alternate(servers, partial(alone, seconds=0.3), 1)
    cpu = await alternate(servers, partial(alone, seconds=0.5), 3)
    added = await alternate(servers, load.prompt, 3)
    print(f"{'Set-up':<48}{'CPU ms per turn, unpaced':<28}Median ms added, one client")
    for name in cpu:
        print(f"  {name:<46}{spread(map(CPU, cpu[name])):<28}{spread(map(ADDED, added[name]))}")


async def growth(lab):
    server = lab.pagehand()
    await alone(server)
    early, late = zip(*[await load.around(server, 50, 500) for _ in range(3)], strict=True)
    compare("CPU ms per turn", {"Turn 500": late, "Turn 50": early}, CPU, "at most 10")
    sizes = [
        replace(
            server, name=f"{count:,} tools", client=lambda count=count, **_: server.client(catalog=(count,))
        )
        for count in (2000, 200)
    ]

    async def known(sized):
        await load.converse(sized)
        return await alone(sized)

    compare("CPU ms per turn", await alternate(sizes, known, 3), CPU, "at most 10")
    samples = {
        f"{count:,} tools": [await alone(server, 0, 1, turns=1, catalog=(count - n,)) for n in (1, 2, 3)]
        for count in (2000, 200)
    }
    compare("CPU ms for the first turn on a new catalog", samples, CPU, "at most 10")


async def _long_conversation(server, turns, **turn):
    async with server.client() as client:
        await load.play(client, turns, **turn)
    return client.conversation


async def _reopen(server, conversation):
    """Milliseconds until the transcript has arrived, and those added to the next turn."""
    start = time.monotonic()
    async with server.client(conversation=conversation) as client:
        opened = (time.monotonic() - start) * 1000
        assert client.events
        return opened, (await client.play(Turn())).added_ms


async def reopen(lab):
    server = lab.pagehand()
    for turns in (50, 500):
        conversation = await _long_conversation(server, turns)
        opened, added = zip(*[await _reopen(server, conversation) for _ in range(5)], strict=True)
        print(f"Reopening {turns} turns: {spread(opened)} ms, then {spread(added)} ms added to the next turn")


async def startup(lab):
    for start in (Lab.pagehand, Lab.ai_sdk, Lab.plain):
        runs = []
        for _ in range(3):
            with Lab() as own:
                server = start(own)
                (turn,) = await load.converse(server, 1)
                runs.append((server.start_seconds, turn.added_ms, server.memory_kb() / 1000))
        ready, added, memory = map(spread, zip(*runs, strict=True))
        print(f"{server.name}: listening after {ready} s, {added} ms added to its first turn, {memory} MB")


def _bystander(url, pipe):
    """In a process of its own, which the client's work on large inputs cannot hold up."""
    connection, longest = http.client.HTTPConnection(url.removeprefix("http://")), 0
    pipe.send("ready")
    while not pipe.poll(0.001):
        start = time.monotonic()
        connection.request("GET", "/nothing")
        connection.getresponse().read()
        longest = max(longest, time.monotonic() - start)
    pipe.send(longest * 1000)


async def _longest_wait(server, work):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_bystander, args=(server.url, theirs))
    process.start()
    try:
        ours.recv()
        await work
    finally:
        ours.send("stop")
        process.join()
    return ours.recv()


async def stalls(lab):
    server = lab.pagehand()
    await alone(server)
    many, large = (
        await _long_conversation(server, 500),
        await _long_conversation(server, 30, result_bytes=999_000),
    )
    works = {
        "Ordinary turns": lambda _: alone(server, 0.3),
        "A new catalog of 2,000 tools, 3.6 MB": lambda n: load.converse(server, catalog=(2000 - n, 18)),
        "A new catalog of 12 tools, 3.6 MB": lambda n: load.converse(server, catalog=(12, 4000 - n)),
        "Results of 1 MB": lambda _: load.converse(server, result_bytes=999_000),
        "An answer of 20,000 chunks at once": lambda _: load.converse(server, 1, chunks=20_000),
        "Reopening 500 turns": lambda _: _reopen(server, many),
        "Reopening 30 results of 1 MB": lambda _: _reopen(server, large),
    }
    print("Longest ms that another visitor's request waits (target: 20)")
    for name, work in works.items():
        print(f"  {name:<44}{spread([await _longest_wait(server, work(n)) for n in range(3)])}", flush=True)


async def idle(lab):
    server = lab.pagehand()
    await alone(server)
    before, clients, leases = server.memory_kb(), [], deque()

    async def join():
        for _ in range(IDLE // 10):
            clients.append(client := server.client())
            await client.connect()
            leases.append((time.monotonic(), client))
            await client.play(Turn())
            while leases and time.monotonic() - leases[0][0] > LEASE_SECONDS * 0.75:
                _, client = leases.popleft()
                await client.send("renew", ticket=await client.ticket())
                leases.append((time.monotonic(), client))

    try:
        await asyncio.gather(*(join() for _ in range(10)))
        each_kb = (server.memory_kb() - before) / IDLE
        assert all(client.open for client in clients)
        print(f"{IDLE:,} idle sockets, each after one turn: {each_kb:.1f} KB each (target: under 60)")
    finally:
        for client in clients:
            await client.drop()


async def soak(lab):
    server, tenth = lab.pagehand(), SOAK_TURNS // 10
    print("Memory in MB, with 10 conversations of 10 turns at a time (target: flat)")
    for done in range(tenth, SOAK_TURNS + 1, tenth):
        await asyncio.gather(*(alone(server, 0, tenth // 10, turns=10) for _ in range(10)))
        print(f"  after {done:>7,} turns: {server.memory_kb() / 1000:.1f}", flush=True)


PARTS = [protocols, setups, growth, reopen, startup, stalls, idle]
