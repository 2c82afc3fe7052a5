"""A host page for the widget, and a model that does what a test tells it, when it tells it."""

import asyncio
import itertools
from collections import deque
from pathlib import Path

from fastapi import FastAPI, Request, Response

from pagehand import Assistant, Limits, Visitor
from pagehand.core.errors import ModelError
from pagehand.core.events import Call, Result, Step

WIDGET = Path(__file__).parents[2] / "widget"
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Host</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="/empty">{head}
<main><h1>Host</h1>{body}</main>{element}
<script type="module" src="/pagehand/widget.js"></script><script type="module" src="/tools.js"></script>"""


class Puppet:
    """Plays its cues in order. A step stays open until a cue ends it."""

    name = "puppet"

    def __init__(self):
        self.prompts = []
        self._cues = deque()
        self._wake = lambda: None

    def write(self, *deltas):
        self._cue(*deltas)

    def answer(self, text=""):
        self._cue(text, [])

    def call(self, name, /, **arguments):
        self.calls(Call(name=name, arguments=arguments))

    def calls(self, *calls):
        self._cue(list(calls))

    def fail(self):
        self._cue(ModelError("The provider is down."))

    def reset(self):
        self._cues = deque()
        self.prompts = []

    @property
    def results(self):
        return [event for event in self.prompts[-1].history if isinstance(event, Result)]

    def _cue(self, *cues):
        self._cues.extend(cues)
        self._wake()

    async def step(self, prompt, progress):
        self.prompts.append(prompt)
        cues, cued, loop = self._cues, asyncio.Event(), asyncio.get_running_loop()
        self._wake = lambda: loop.call_soon_threadsafe(cued.set)
        while True:
            while not cues:
                await cued.wait()
                cued.clear()
            cue = cues.popleft()
            if isinstance(cue, Exception):
                raise cue
            if isinstance(cue, list):
                return Step(text="".join(progress.parts), calls=tuple(cue), model=self.name)
            progress.write(cue)
            await asyncio.sleep(0)

    async def close(self):
        pass


def signed_in(request: Request):
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    return Visitor(token) if token else None


class Stage:
    """Serves an assistant, and pages made to order."""

    def __init__(self, folder, model=None):
        self.model = model or Puppet()
        self.url = ""
        self.app = FastAPI()
        self._files = {}
        self._numbers = itertools.count()
        assistant = Assistant(
            self.model,
            authenticate=signed_in,
            anonymous=True,
            store=f"sqlite:///{folder}/store.db",
            limits=Limits(steps=4, messages_per_minute=10_000, connections_per_minute=10_000),
        )
        self.app.include_router(assistant.router, prefix="/pagehand")
        self.app.get("/{name}")(self._serve)
        self.add("empty", "", "image/x-icon")
        self.add("tools.js", Path(__file__).with_name("tools.js").read_text(), "text/javascript")

    def add(self, name, text, media_type, headers=None):
        self._files[name] = (text, media_type, headers)
        return f"{self.url}/{name}"

    def page(self, body="", *, head="", element="<pagehand-chat></pagehand-chat>", headers=None):
        """The address of a new page with the tools of tools.js."""
        html = PAGE.format(head=head, body=body, element=element)
        return self.add(f"page{next(self._numbers)}", html, "text/html", headers)

    async def _serve(self, name: str):
        if name not in self._files:
            return Response(status_code=404)
        text, media_type, headers = self._files[name]
        return Response(text, media_type=media_type, headers=headers)


RICH_ANSWER = """## Your projects
You have **two**, and `Apollo` is due first. See [the guide](/guide).

| Project | Status | Tasks |
|---|---|--:|
| Apollo | Active | 12 |

1. Review the plan
2. Invite the team
   - Ana and Bo

```js
const total = projects.reduce((sum, project) => sum + project.tasks, 0) + archived.length;
```
"""


def ask(chat, model, name, /, **arguments):
    """Have the model propose a call, and return its card."""
    chat.say(f"Use {name}")
    model.call(name, **arguments)
    card = chat.widget.locator("[part=card]")
    card.wait_for()
    return card


def reply(chat, model, text):
    """Have the model answer a message, and return the finished answer."""
    chat.say("Tell me")
    model.answer(text)
    chat.expect_idle()
    return chat.widget.locator("[part=answer]").last


def finish(chat, model):
    """End the turn, and return the results that the model was given."""
    model.answer("Finished.")
    chat.expect_idle()
    return model.results
