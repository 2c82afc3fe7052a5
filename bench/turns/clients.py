"""One conversation with a server, as its own browser client would hold it."""

import asyncio
import functools

import aiohttp
import msgspec

from bench.turns import workload
from tests.support.widget import Widget


class PagehandClient(Widget):
    def __init__(self, url, transport="socket", *, catalog=(20,), **options):
        super().__init__(url, transport, tools=workload.tools(*catalog), **options)
        self.context = {
            "language": "en",
            "time_zone": "Europe/Paris",
            "title": "Invoices",
            "path": "/invoices",
        }
        self.handlers[workload.CALLED] = self._call
        self._turn = self._ended = None

    async def play(self, turn):
        self._turn, self._ended = turn, asyncio.get_running_loop().create_future()
        await self.say(turn.ask())
        await asyncio.wait([self._ended, self._reader], return_when=asyncio.FIRST_COMPLETED)
        assert self._ended.done() and self._ended.result()["reason"] == "done", (self._ended, self.messages)
        return turn.finish()

    async def drop(self):
        if self.open and self.transport == "socket":
            await self._socket.close()
        await super().drop()

    async def send_raw(self, frame):
        if self._turn:
            self._turn.uploads.append(len(frame))
        if self.transport == "socket":  # Browsers send text frames, which cost the server more.
            return await self._socket.send_frame(frame, aiohttp.WSMsgType.TEXT)
        return await super().send_raw(frame)

    async def _call(self, order):
        return {"status": "ok", "content": self._turn.run(order["name"], order["arguments"])}

    def _take(self, message):
        if message["type"] == "delta":
            self._turn.hear(message["text"])
        elif message["type"] != "recorded":
            super()._take(message)
        elif message["events"][-1]["type"] == "ended":
            self._ended.set_result(message["events"][-1])


@functools.cache
def _encoded(catalog):
    return msgspec.Raw(msgspec.json.encode(workload.tools(*catalog)))


class PeerClient:
    """Like the AI SDK's `useChat`: each step posts the conversation, here with the page's tools."""

    def __init__(self, url, *, catalog=(20,)):
        self._url, self._tools, self._messages = url, _encoded(catalog), []

    async def __aenter__(self):
        self._http = aiohttp.ClientSession()
        return self

    async def __aexit__(self, *_):
        await self._http.close()

    async def play(self, turn):
        self._messages.append({"id": f"u{turn.id}", "role": "user", "parts": [_text(turn.ask())]})
        (call,) = await self._step(turn)
        part = {
            "type": f"tool-{call['toolName']}",
            "toolCallId": call["toolCallId"],
            "state": "output-available",
            "input": call["input"],
            "output": turn.run(call["toolName"], call["input"]),
            "callProviderMetadata": call.get("providerMetadata", {}),
        }
        parts = [{"type": "step-start"}, part]
        self._messages.append({"id": f"a{turn.id}", "role": "assistant", "parts": parts})
        assert not await self._step(turn)
        parts += [{"type": "step-start"}, _text(turn.finish().answer)]
        return turn

    async def _step(self, turn):
        body = msgspec.json.encode({"messages": self._messages, "tools": self._tools})
        turn.uploads.append(len(body))
        calls, rest = [], b""
        async with self._http.post(self._url, data=aiohttp.BytesPayload(body)) as response:
            response.raise_for_status()
            async for data in response.content.iter_any():
                *lines, rest = (rest + data).split(b"\n\n")
                for event in (msgspec.json.decode(line[5:]) for line in lines if line != b"data: [DONE]"):
                    if event["type"] == "text-delta":
                        turn.hear(event["delta"])
                    elif event["type"] == "tool-input-available":
                        calls.append(event)
        return calls


def _text(text):
    return {"type": "text", "text": text}
