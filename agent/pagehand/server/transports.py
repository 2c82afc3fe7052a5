"""The WebSocket, and the event stream with POSTs for where sockets are blocked. Both end in a `Link`."""

import asyncio
import logging
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

import anyio
import msgspec
from fastapi import HTTPException, Request, Response, WebSocket, WebSocketDisconnect
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import ClientDisconnect

from pagehand.core.errors import PageLost, Refused, StoreError
from pagehand.server.backend import Backend
from pagehand.server.identity import audience, digest
from pagehand.server.link import Link
from pagehand.server.origins import Origins
from pagehand.server.wire import Channel, largest_frame
from pagehand.store import Store

logger = logging.getLogger(__name__)

T = TypeVar("T")
Handler = Callable[[Link], Awaitable[None]]

SMALL_BODY_BYTES = 4096
"""For requests that come before the sender is known."""
STREAM_SECONDS = 86_400
SEND_SECONDS = 60
MOST_WAITING = 256
"""Posted frames that a connection has not read yet."""
UNBUFFERED = {"Cache-Control": "no-store, no-transform", "X-Accel-Buffering": "no"}
_POST_HEAD = re.compile(rb"([\w-]{1,64}) (\d{1,12})\n")
_GONE = (WebSocketDisconnect, RuntimeError, OSError)


async def read_body(request: Request, most: int) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise HTTPException(413, f"The request is larger than {most:,} bytes.")
    except ClientDisconnect:
        raise Refused("The request was cut off.") from None
    return bytes(body)


async def read_small(request: Request, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(await read_body(request, SMALL_BODY_BYTES) or b"{}", type=shape)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise Refused(f"The request is malformed: {error}") from None


async def serve_socket(socket: WebSocket, origins: Origins, handler: Handler) -> None:
    if fault := origins.fault(socket):
        logger.warning("%s", fault)
        await socket.close(1008)
        return

    async def read() -> bytes:
        message = await socket.receive()
        if message["type"] == "websocket.disconnect":
            raise PageLost
        frame: bytes = message.get("bytes") or (message.get("text") or "").encode()
        return frame

    async def write(frame: bytes) -> None:
        try:
            await socket.send_text(frame.decode())
        except _GONE:
            raise PageLost from None

    await socket.accept()
    await handler(Link(read, write, audience(socket)))
    with suppress(*_GONE):
        await socket.close()


class _Inbox:
    """Posted frames in their sender's order. Two that pass through different workers can swap on the way."""

    def __init__(self, hello: bytes, room: int) -> None:
        self._frames = {-1: hello}
        self._next = -1
        self._room = room
        self._arrived = asyncio.Event()
        self._ended = False

    def post(self, body: bytes) -> None:
        number, _, frame = body.partition(b"\n")
        self._frames[int(number)] = frame
        if len(self._frames) > MOST_WAITING or sum(map(len, self._frames.values())) > self._room:
            self.end()
        self._arrived.set()

    def end(self) -> None:
        self._ended = True
        self._frames.clear()
        self._arrived.set()

    async def read(self) -> bytes:
        while self._next not in self._frames:
            if self._ended:
                raise PageLost
            self._arrived.clear()
            await self._arrived.wait()
        self._next += 1
        return self._frames.pop(self._next - 1)


class _Stream:
    def __init__(self, store: Store, inbox: _Inbox, audience: str) -> None:
        self._store = store
        self._inbox = inbox
        self._outbox, self._frames = anyio.create_memory_object_stream[bytes]()
        self._secret = secrets.token_urlsafe()
        self._address = ""
        self._link = Link(inbox.read, self._write, audience, self._admit)

    async def _write(self, frame: bytes) -> None:
        try:
            await self._outbox.send(frame)
        except anyio.BrokenResourceError:
            raise PageLost from None

    async def _admit(self) -> None:
        self._address = self._store.mail.listen(self._inbox.post)
        await self._store.put("stream", digest(self._secret), self._address.encode(), seconds=STREAM_SECONDS)
        self._link.send(Channel(self._secret))

    async def _run(self, handler: Handler) -> None:
        try:
            await handler(self._link)
        finally:
            self._outbox.close()
            if self._address:
                self._store.mail.forget(self._address)
                with suppress(StoreError):
                    await self._store.take("stream", digest(self._secret))

    async def events(self, backend: Backend, handler: Handler) -> AsyncIterator[ServerSentEvent]:
        # A task of its own, since the response is cancelled the moment that its reader leaves.
        backend.spawn(self._run(handler))
        try:
            async for frame in self._frames:
                yield ServerSentEvent(frame.decode())
        finally:
            self._frames.close()
            self._inbox.end()


async def serve_stream(request: Request, backend: Backend, handler: Handler) -> Response:
    """The request's body is the first message. The rest come through `serve_post`, on any worker."""
    inbox = _Inbox(await read_body(request, SMALL_BODY_BYTES), 3 * largest_frame(backend.limits))
    stream = _Stream(await backend.store(), inbox, audience(request))
    return EventSourceResponse(stream.events(backend, handler), headers=UNBUFFERED, send_timeout=SEND_SECONDS)


async def serve_post(request: Request, backend: Backend) -> Response:
    """The body is the stream's secret, a space, the frame's number from 0, a line break and the frame."""
    body = await read_body(request, largest_frame(backend.limits) + SMALL_BODY_BYTES)
    if not (head := _POST_HEAD.match(body)):
        raise Refused("The body must start with the stream's secret and a number.")
    store = await backend.store()
    address = await store.get("stream", digest(head[1].decode()))
    if address is None:
        raise HTTPException(410, "That stream has ended.")
    await store.mail.send(address.decode(), body[head.start(2) :])
    return Response(status_code=202)
