"""Turns under seeded faults: dropped connections, repeated messages and `kill -9` of either of two workers.

The long run, on each store and transport: `python -m tests.server.fault_run 1000`
"""

import asyncio
import json
import random
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import aiohttp

from pagehand.core.data import new_id
from tests.support.models import RULES
from tests.support.servers import Nginx, Postgres, Worker
from tests.support.widget import TRANSPORTS, Closed, Widget

VISITORS = 10
TURNS_PER_KILL = 25
STUCK_SECONDS = 90
LIMITS = ["--limit", "messages_per_minute=1000000", "--limit", "connections_per_minute=1000000"]


class Visitor:
    def __init__(self, widget, seed, tally):
        self.widget, self.random, self.tally = widget, random.Random(seed), tally
        self.approved = set()
        self.verdicts = {}
        widget.handlers = {"read": self.handle, "write": self.handle}

    async def handle(self, order):
        if order["name"] == "write" and order["call"] not in self.approved:
            self.tally["writes run unapproved"] += 1
        if sum(each["call"] == order["call"] for each in self.widget.ran) > 1:
            self.tally["handlers run twice"] += 1
        await asyncio.sleep(self.random.random() / 100)
        return {"status": "ok", "content": json.dumps(order["arguments"])}

    async def turn(self):
        id, text = new_id(), self.random.choice(["hi", "read", "write 3", "both"])
        async with asyncio.timeout(STUCK_SECONDS):
            while True:
                try:
                    return await self.attempt(id, text)
                except (Closed, aiohttp.ClientError, OSError):
                    await self.widget.drop()
                    await asyncio.sleep(0.02)

    async def attempt(self, id, text):
        widget, answered = self.widget, set()
        if not widget.open:
            await self.reconnect()
        await self.perhaps_twice(lambda: widget.say(text, id))
        while not (
            widget.recorded("message")[-1:] and widget.recorded("message")[-1]["id"] == id and self.idle
        ):
            seen = len(widget.events)
            if self.random.random() < 0.1:
                self.tally["dropped connections"] += 1
                raise Closed
            done = {event["card"] for event in widget.recorded("decided")} | answered
            for card in [card for card in widget.recorded("asked") if card["card"] not in done]:
                answered.add(card["card"])
                if yes := self.verdicts.setdefault(card["call"], self.random.random() < 0.7):
                    self.approved.add(card["call"])
                await self.perhaps_twice(lambda card=card, yes=yes: widget.decide(card, yes))
            await widget.until(lambda seen=seen: len(widget.events) > seen)
        assert widget.events[-1]["reason"] == "done"

    @property
    def idle(self):
        return self.widget.events[-1]["type"] == "ended"

    async def perhaps_twice(self, send):
        await send()
        if self.random.random() < 0.2:
            self.tally["repeated messages"] += 1
            await send()

    async def reconnect(self):
        acknowledged = self.widget.events
        try:
            await self.widget.connect()
        finally:
            if self.widget.events[: len(acknowledged)] != acknowledged:
                self.tally["acknowledged events lost"] += 1

    def audit(self, turns):
        widget = self.widget
        assert len(widget.recorded("message")) == len(widget.recorded("ended")) == turns
        assert len(widget.recorded("result")) == len(widget.statuses) and None not in widget.statuses
        for result in widget.recorded("result"):
            assert (result["status"] == "ok") == (result["call"] in widget.outcomes), result
        self.tally.update(f"calls {status}" for status in widget.statuses)


async def fault_run(folder, store_url, transport, turns, seed=1):
    """Returns a tally of what happened."""
    (folder / "script.json").write_text(json.dumps({"rules": RULES}))
    arguments = ["--model", f"scripted:{folder}/script.json", "--store", store_url, *LIMITS]
    tally, chance, progress = Counter(), random.Random(seed), asyncio.Event()
    with Worker(*arguments) as one, Worker(*arguments) as two, Nginx(folder, [one.port, two.port]) as nginx:

        async def visit(number):
            async with Widget(nginx.url, transport) as widget:
                visitor = Visitor(widget, f"{seed} {number}", tally)
                await connected.wait()
                for _ in range(turns // VISITORS):
                    await alive.wait()
                    await visitor.turn()
                    tally["turns"] += 1
                    progress.set()
                visitor.audit(turns // VISITORS)

        async def kill():
            for start in range(0, turns - TURNS_PER_KILL, TURNS_PER_KILL):
                moment = start + chance.randrange(1, TURNS_PER_KILL)
                while tally["turns"] < moment:
                    progress.clear()
                    await progress.wait()
                await asyncio.sleep(chance.random() / 100)
                victim = chance.choice([one, two])
                alive.clear()  # Turns under way go on; new ones wait, so that kills keep pace with turns.
                await asyncio.to_thread(victim.stop, signal.SIGKILL)
                await asyncio.to_thread(victim.start)
                tally["kills"] += 1
                alive.set()

        connected, alive = asyncio.Barrier(VISITORS), asyncio.Event()
        alive.set()
        async with asyncio.TaskGroup() as group:
            for work in [kill(), *map(visit, range(VISITORS))]:
                group.create_task(work)
    assert "Traceback" not in "".join(one.log + two.log), "".join(one.log + two.log)[-3000:]
    assert not {"writes run unapproved", "handlers run twice", "acknowledged events lost"} & set(tally), tally
    return tally


if __name__ == "__main__":
    with Postgres() as postgres:
        for store in ("sqlite", "postgresql"):
            for transport in TRANSPORTS:
                with tempfile.TemporaryDirectory() as folder:
                    url = f"sqlite:///{folder}/store.db" if store == "sqlite" else postgres.new_database()
                    tally = asyncio.run(fault_run(Path(folder), url, transport, int(sys.argv[1])))
                    print(store, transport, dict(sorted(tally.items())), flush=True)
