"""The model that every server talks to. It replays the test providers' events, and parses no request.

The answer's first chunk names the turn whose result it found, and the microseconds that the mock itself took.
"""

import asyncio
import functools
import json
import sys
import time

import httptools
import uvloop

from bench.turns.workload import ARGUMENTS, CALLED, words
from tests.providers import anthropic, gemini, openai
from tests.providers.exchange import Reply, Request

HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
PROTOCOLS = {b"completions": openai, b"messages": anthropic}
held = {}


@functools.cache
def script(protocol, chunks):
    """The events of an answer, or of the call if `chunks` is 0, and the place of the one that varies."""
    reply = Reply(["STAMP", *words(chunks)]) if chunks else Reply(calls=[(CALLED, ARGUMENTS)])
    request = Request("", "mock", {"stream_options": {"include_usage": True}}, "", {}, [])
    events = []
    for event in protocol.events(request, reply):
        name = f"event: {event['type']}\n" if protocol is anthropic else ""
        data = event if isinstance(event, str) else json.dumps(event, separators=(",", ":"))
        events.append(f"{name}data: {data}\n\n".replace("f:0", "STAMP").replace("toolu_0", "STAMP").encode())
    place = next((n for n, event in enumerate(events) if b"STAMP" in event), 0)
    return events, place


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
        self.parser = httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_url(self, url):
        self.protocol, self.body = PROTOCOLS.get(url.rpartition(b"/")[2], gemini), []

    def on_body(self, body):
        self.body.append(body)

    def on_message_complete(self):
        self.start, body = time.monotonic(), b"".join(self.body)
        mark = body.rindex(b"@@") + 2
        kind, self.turn, pace, chunks = body[mark : body.index(b"@", mark)].split(b",")
        assert b'"%b"' % CALLED.encode() in body, "The tool was not offered."
        self.calling, self.pace = kind == b"ask", int(pace) / 1000
        self.events, self.place = script(self.protocol, 0 if self.calling else int(chunks))
        self.write(0)

    def write(self, sent):
        """Send what is due as one HTTP chunk. Events before the first word and the last few take no time."""
        if self.transport.is_closing():
            return
        elapsed, count = time.monotonic() - self.start, len(self.events)
        due = self.place + 1 + round(elapsed / self.pace) if self.pace else count
        due = count if due > count - 3 else due
        parts = self.events[sent:due]
        if not sent:
            total = 0 if self.calling else held.pop(self.turn) + elapsed
            stamp = b"call_%b" % self.turn if self.calling else b"%b:%d" % (self.turn, total * 1e6)
            parts[self.place] = parts[self.place].replace(b"STAMP", stamp)
        data = b"".join(parts)
        data = b"%b%x\r\n%b\r\n" % (b"" if sent else HEAD, len(data), data) if data else b""
        if due < count:
            asyncio.get_running_loop().call_later(self.pace, self.write, due)
        else:
            data += b"0\r\n\r\n"
            if self.calling:
                held[self.turn] = elapsed
        self.transport.write(data)


async def main():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", 0, backlog=2048)
    print(f"serving http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", file=sys.stderr)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main())
