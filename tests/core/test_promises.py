"""Promises 2 to 5, over random orders of approval, denial, edit, stop, change, result and reconnection."""

import asyncio
from collections import Counter
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from pagehand import Limits, Tool, Visitor
from pagehand.core.catalog import Catalog, Toolset
from pagehand.core.conversation import Conversation
from pagehand.core.data import new_id
from pagehand.core.errors import Refused
from pagehand.core.events import Context, Message, Outcome, Result, Sent, Step
from pagehand.core.gate import Gate
from pagehand.core.loop import Agent
from tests.support.models import Puppet, calls

SCHEMA = {"properties": {"n": {"type": "integer"}}}
READ = Tool(name="read", read_only=True, schema=SCHEMA)
WRITE = Tool(name="write", schema=SCHEMA)
RISKY = Tool(name="risky", read_only=True, consequential=True, schema=SCHEMA)
PAGES = [
    [READ, WRITE, RISKY],
    [READ, WRITE, RISKY],
    [Tool(name="read", schema=SCHEMA), WRITE, RISKY],
    [READ, Tool(name="write", description="Another", schema=SCHEMA)],
]


class World:
    """A page, a store and a visitor that check each promise at the moment that it could be broken."""

    context = Context()

    def __init__(self, steps):
        self.model = Puppet(*(calls(*step) for step in steps))
        self.catalog = Catalog("0", Toolset(PAGES[0], Limits()))
        self.watchers = set()
        self.log = []
        self.yeses = set()
        self.started = Counter()
        self.running = {}
        self.finished = {}
        self.task = None
        self.connect()

    def connect(self):
        self.conversation = Conversation(self.record, self.log)
        self.gate = Gate(self.conversation, self, Visitor("v"), None, Limits())
        options = {"instructions": str, "limits": Limits(), "on_text": lambda text: None}
        self.agent = Agent(self.conversation, self, self.gate, self.model, **options)

    async def record(self, seq, events):
        await asyncio.sleep(0)
        assert seq == len(self.log)
        self.log += events
        await asyncio.sleep(0)

    async def refresh(self):
        await asyncio.sleep(0)

    async def run(self, order):
        assert any(isinstance(event, Sent) and event.call == order.call for event in self.log), "not recorded"
        if order.revision != self.catalog.revision:
            return None
        tool = self.catalog.tools.get(order.name)
        assert isinstance(order.arguments["n"], int), "invalid arguments"
        assert (
            tool.harmless
            or (order.call, order.arguments["n"], tool.description, order.revision) in self.yeses
        )
        assert all(other.harmless and tool.harmless for other, _ in self.running.values()), "not in order"
        self.started[order.call] += 1
        self.running[order.call] = tool, asyncio.Future()
        return await self.outcome(order.call)

    async def recall(self, call):
        return await self.outcome(call.id)

    async def outcome(self, call):
        if call in self.running:
            await asyncio.shield(self.running[call][1])
        return self.finished.get(call, Outcome("unknown"))

    def cancel(self, call):
        self.finish(call, "unknown")

    def finish(self, call, status):
        if call in self.running:
            self.finished[call] = Outcome(status)
            self.running.pop(call)[1].set_result(None)

    async def act(self, action, pick):
        cards = [state for state in self.conversation.open_calls.values() if state.card]
        state = cards[pick % len(cards)] if cards else None
        with suppress(Refused):
            if action == "approve" and state:
                self.gate.decide(state.card.card, True, self.catalog.revision)
                self.yeses.add(
                    (state.call.id, state.arguments["n"], state.card.tool.description, self.catalog.revision)
                )
            elif action == "deny" and state:
                self.gate.decide(state.card.card, False, self.catalog.revision)
            elif action == "edit" and state:
                self.gate.edit(state.card.card, {"n": [7, 8, "bad", 9][pick]})
            elif action == "finish" and self.running:
                self.finish(list(self.running)[pick % len(self.running)], ["ok", "error"][pick % 2])
            elif action == "change":
                self.catalog = Catalog(new_id(), Toolset(PAGES[pick], Limits()))
                for watcher in self.watchers:
                    watcher()
            elif action == "say":
                self.agent.say(Message(id=new_id(), text="go"))
            elif action == "stop":
                self.agent.stop()
            elif action == "retry":
                self.agent.retry()
            elif action == "crash" and self.task:
                self.task.cancel()
                await asyncio.wait([self.task])
                self.connect()
        if self.task and self.task.done() and not self.task.cancelled():
            self.task.result()
        if not self.task or self.task.done():
            self.task = asyncio.create_task(self.agent.run())


proposals = st.tuples(
    st.sampled_from(["read", "write", "write", "risky", "nope"]),
    st.sampled_from([{"n": 1}, {"n": 2}, {"n": 3}, {"n": ""}]),
)
ACTIONS = [
    *["approve", "finish"] * 6,
    "deny",
    "edit",
    "edit",
    "change",
    "change",
    "say",
    "stop",
    "retry",
    "crash",
]
moves = st.tuples(
    st.sampled_from(ACTIONS), st.integers(0, 3), st.sampled_from([0, 1, 2, 3, 5, 8, 25, 25, 25])
)


@settings(max_examples=600)
@given(
    st.lists(st.lists(proposals, min_size=1, max_size=4), min_size=2, max_size=5),
    st.lists(moves, min_size=12, max_size=40),
)
def test_nothing_runs_without_its_yes_or_twice_and_every_call_gets_one_result(steps, moves):
    async def play():
        world = World(steps)
        for action, pick, turns_of_the_loop in [("say", 0, 25), *moves, ("stop", 0, 0)]:
            await world.act(action, pick)
            for _ in range(turns_of_the_loop):
                await asyncio.sleep(0)
        await world.task
        return world

    world = asyncio.run(play())
    proposed = [call.id for step in world.log if isinstance(step, Step) for call in step.calls]
    results = [event for event in world.log if isinstance(event, Result)]
    assert sorted(result.call for result in results) == sorted(proposed)
    assert set(world.started.values()) <= {1}
    for result in results:
        if result.call in world.started:
            assert result.status == world.finished[result.call].status
        else:
            assert result.status != "ok"
    assert not world.conversation.turn_open
