"""A stand-in for the widget that speaks the wire protocol. It runs whatever it is told, as often as told."""

import asyncio
import json
from contextlib import suppress

import aiohttp

from pagehand.core.data import new_id

TRANSPORTS = ["socket", "stream"]
DEVICE = "a-device-secret-of-some-length"


def tool(name, read_only=False, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"name": name, "description": f"Does {name}", "schema": schema, "read_only": read_only}


TOOLS = [tool("read", read_only=True), tool("write", n={"type": "integer"})]


class Closed(Exception):
    pass


class Widget:
    def __init__(
        self, url, transport="socket", *, tools=TOOLS, conversation=None, headers=None, post_url=None
    ):
        self.url, self.transport, self.tools = url, transport, tools
        self.post_url = post_url or url
        self.conversation = conversation or new_id()
        self.tab = new_id()
        self.device = DEVICE
        self.headers = headers or {}
        self.revision = "doc.1"
        self.context = {}
        self.handlers = {}
        self.ran = []
        self.outcomes = {}
        self.cancelled = []
        self.events = []
        self.messages = []
        self.open = False
        self._running = {}
        self._changed = asyncio.Event()
        self._posting = asyncio.Lock()
        self._http = self._reader = self.response = None

    async def __aenter__(self):
        try:
            await self.connect()
        except BaseException:
            await self.drop()
            raise
        return self

    async def __aexit__(self, *_):
        await self.drop()
        for task in self._running.values():
            task.cancel()

    async def ticket(self):
        async with self._http.post(f"{self.url}/ticket", json={"device": self.device}) as response:
            response.raise_for_status()
            return (await response.json())["ticket"]

    async def connect(self, offer=True, **changes):
        await self.drop()
        self._http = aiohttp.ClientSession(headers=self.headers, read_bufsize=2**24)
        self.messages, self._posts = [], 0
        hello = {"type": "hello", "conversation": self.conversation, "tab": self.tab}
        hello |= {"ticket": changes.get("ticket") or await self.ticket()} | changes
        if self.transport == "socket":
            self._socket = await self._http.ws_connect(f"{self.url}/socket", max_msg_size=0)
            await self._socket.send_json(hello)
            frames = (frame.data async for frame in self._socket if frame.type == aiohttp.WSMsgType.TEXT)
        else:
            self.response = await self._http.post(f"{self.url}/stream", json=hello)
            self.response.raise_for_status()
            frames = (line[5:] async for line in self.response.content if line.startswith(b"data:"))
        self.open = True
        self._reader = asyncio.create_task(self._read(frames))
        await self.message("welcome")
        if offer:
            await self.offer()

    async def drop(self):
        self.open = False
        if self._reader:
            self._reader.cancel()
            await asyncio.wait([self._reader])
        if self.response:
            self.response.close()
        if self._http:
            await self._http.close()
        self._http = self._reader = None

    async def send(self, type, **fields):
        await self.send_raw(json.dumps({"type": type, **fields}).encode())

    async def send_raw(self, frame):
        if not self.open:
            raise Closed
        if self.transport == "socket":
            return await self._socket.send_bytes(frame)
        http, secret = self._http, self.received("channel")[0]["secret"]
        body = f"{secret} {self._posts}\n".encode() + frame
        self._posts += 1
        async with self._posting:
            if http.closed:
                raise Closed
            try:
                async with http.post(f"{self.post_url}/send", data=body) as response:
                    response.raise_for_status()
            except (aiohttp.ClientError, OSError):
                if http is self._http:  # As in the widget, a failed POST ends the connection.
                    self._reader.cancel()
                raise

    async def offer(self, tools=None, revision=None, address="here"):
        self.tools = self.tools if tools is None else tools
        self.revision = revision or self.revision
        await self.send(
            "offer", revision=self.revision, addresses={"": address}, context=self.context, tools=self.tools
        )

    async def say(self, text, id=None):
        await self.send("say", id=(id := id or new_id()), text=text)
        return id

    async def turn(self, text):
        """Say something that needs no approval, and return how the turn ended."""
        count = len(self.recorded("ended")) + 1
        await self.say(text)
        return await self.event("ended", count)

    async def decide(self, asked, approved=True):
        await self.send("decide", id=asked["card"], approved=approved, revision=self.revision)

    def recorded(self, type):
        return [event for event in self.events if event["type"] == type]

    def received(self, type):
        return [message for message in self.messages if message["type"] == type]

    @property
    def statuses(self):
        """Each call's status, in the order that the calls were made."""
        results = {result["call"]: result["status"] for result in self.recorded("result")}
        return [results.get(call["id"]) for step in self.recorded("step") for call in step.get("calls", [])]

    async def event(self, type, count=1):
        return await self.until(lambda: self.recorded(type)[count - 1 : count], 0)

    async def message(self, type, count=1):
        return await self.until(lambda: self.received(type)[count - 1 : count], 0)

    async def until(self, check, index=None):
        while not (found := check()):
            if not self.open:
                raise Closed(self.received("bye"))
            self._changed.clear()
            await self._changed.wait()
        return found if index is None else found[index]

    async def closed(self):
        await self.until(lambda: not self.open)
        return self.received("bye")

    async def _read(self, frames):
        try:
            with suppress(aiohttp.ClientError, OSError):
                async for frame in frames:
                    for message in json.loads(frame):
                        self._take(message)
                    self._changed.set()
        finally:
            self.open = False
            self._changed.set()

    def _take(self, message):
        self.messages.append(message)
        match message:
            case {"type": "welcome", "events": events, "conversation": conversation}:
                self.events, self.conversation = list(events), conversation
            case {"type": "recorded", "events": events}:
                self.events += events
            case {"type": "run", "order": order}:
                self.ran.append(order)
                self._start(order["call"], self._run(order))
            case {"type": "recall", "call": call} if call not in self._running:
                self._start(f"recall {call}", self._report(call))
            case {"type": "cancel", "call": call}:
                self.cancelled.append(call)

    def _start(self, key, work):
        self._running[key] = task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._running.pop(key, None))

    async def _run(self, order):
        handler = self.handlers.get(order["name"])
        outcome = (
            await handler(order) if handler else {"status": "ok", "content": json.dumps(order["arguments"])}
        )
        self.outcomes[order["call"]] = outcome
        self._running.pop(order["call"], None)
        await self._report(order["call"])

    async def _report(self, call):
        with suppress(Closed, aiohttp.ClientError, OSError):
            await self.send("report", id=call, outcome=self.outcomes.get(call, {"status": "unknown"}))
