"""Models for tests of the loop and the server."""

import asyncio

from pagehand import ScriptedModel
from pagehand.core.events import Call, Result, Step, Usage

RULES = [
    {"when": "^read$", "steps": [{"call": "read"}, {"say": "Read {{ result }}"}]},
    {
        "when": r"^write (?P<n>\d+)$",
        "steps": [{"call": "write", "arguments": {"n": "{{ n | int }}"}}, {"say": "Wrote {{ result.n }}"}],
    },
    {
        "when": "^both$",
        "steps": [
            {"calls": [{"call": "write", "arguments": {"n": 1}}, {"call": "write", "arguments": {"n": 2}}]},
            {"say": "Wrote both"},
        ],
    },
    {"when": "^(?:echo) (?P<text>[\\s\\S]*)", "steps": [{"say": "{{ text }}"}]},
]


def scripted():
    return ScriptedModel(RULES, otherwise="Hello.")


def calls(*pairs):
    """A step of calls, each a name or a name and arguments."""
    pairs = [(pair, {}) if isinstance(pair, str) else pair for pair in pairs]
    return Step(calls=tuple(Call(name=name, arguments=arguments) for name, arguments in pairs))


class Puppet:
    """Plays the given replies in turn, then says "Done.". A reply is text, a step, an error or a function."""

    name = "puppet/one"

    def __init__(self, *replies, tokens=0):
        self.replies = list(replies)
        self.usage = Usage(input=tokens)
        self.prompts = []
        self.histories = []
        self.hanging = asyncio.Event()
        self.abandoned = asyncio.Event()

    async def step(self, prompt, progress):
        self.prompts.append(prompt)
        self.histories.append(list(prompt.history))
        proposed = [call.id for step in prompt.history if isinstance(step, Step) for call in step.calls]
        answered = [event.call for event in prompt.history if isinstance(event, Result)]
        assert sorted(proposed) == sorted(answered), "a model must see exactly one result for each call"
        progress.usage = self.usage
        reply = self.replies.pop(0) if self.replies else "Done."
        if callable(reply):
            reply = await reply(self, progress)
        if isinstance(reply, Exception):
            raise reply
        if isinstance(reply, str):
            progress.write(reply)
            return Step(text=reply, usage=self.usage)
        return reply

    async def close(self):
        pass


async def hang(model, progress):
    """Streams a little and never finishes."""
    progress.write("Let me ")
    model.hanging.set()
    try:
        await asyncio.Event().wait()
    finally:
        model.abandoned.set()
