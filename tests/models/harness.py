"""A conversation between a fake page and a model, through the real loop and gate."""

import json

import msgspec

from pagehand.core.catalog import Catalog, Tool, Toolset
from pagehand.core.conversation import Conversation
from pagehand.core.data import new_id
from pagehand.core.events import Context, Event, Message, Outcome, Result, Step
from pagehand.core.gate import Gate
from pagehand.core.limits import Limits
from pagehand.core.loop import Agent
from pagehand.core.policy import Visitor

LOOK = Tool(name="look", description="Look at something.", schema={"type": "object"})


class FakePage:
    def __init__(self, tools):
        self.show(tools)
        self.context = Context()
        self.watchers = set()
        self.orders = []
        self.answer = lambda order: "seen"

    def show(self, tools):
        self.catalog = Catalog(new_id(), Toolset(tools, Limits()))

    async def refresh(self):
        pass

    async def run(self, order):
        self.orders.append(order)
        answer = self.answer(order)
        if isinstance(answer, Outcome):
            return answer
        return Outcome("ok", answer if isinstance(answer, str) else json.dumps(answer))

    def cancel(self, call):
        pass


class Chat:
    """Every call is allowed. `reload` keeps nothing but what a store would."""

    def __init__(self, model, tools=(LOOK,), instructions="", limits=None):
        self.model, self.instructions, self.limits = model, instructions, limits or Limits()
        self.page = FakePage(tools)
        self.stored = []
        self.on_text = lambda text: None
        self.streamed = ""
        self.reload()

    def reload(self):
        events = [msgspec.json.decode(each, type=Event) for each in self.stored]
        self.conversation = Conversation(self._record, events)
        gate = Gate(self.conversation, self.page, Visitor("v"), lambda *_: "allow", self.limits)
        self.agent = Agent(
            self.conversation,
            self.page,
            gate,
            self.model,
            instructions=lambda: self.instructions,
            limits=self.limits,
            on_text=self._write,
        )

    async def _record(self, position, events):
        self.stored += map(msgspec.json.encode, events)

    def _write(self, text):
        self.streamed += text
        self.on_text(text)

    async def say(self, text="Go.", **message):
        """Run a turn, and return how it ended."""
        self.agent.say(Message(id=new_id(), text=text, **message))
        await self.agent.run()
        return self.conversation.history[-1]

    async def retry(self):
        self.agent.retry()
        await self.agent.run()
        return self.conversation.history[-1]

    @property
    def steps(self):
        return [event for event in self.conversation.history if isinstance(event, Step)]

    @property
    def results(self):
        return [event for event in self.conversation.history if isinstance(event, Result)]

    @property
    def ran(self):
        return [(order.name, order.arguments) for order in self.page.orders]
