"""One WebSocket to a browser: commands, their replies, and events."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

import msgspec
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from pagehand.core.data import Json, well_formed
from pagehand.core.errors import PagehandError, PageLost

Listener = Callable[[str, Json, str], None]
"""Takes an event's name, its parameters and its session."""


class CdpError(PagehandError):
    """The browser refused a command. Usually its document has gone."""


class ScriptError(CdpError):
    """A script of ours threw."""


class Connection:
    """Commands leave in the order of `send`. Whoever awaits a reply runs before any later event is heard."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._ids = itertools.count(1)
        self._replies: dict[int, tuple[str, asyncio.Future[Json]]] = {}
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._news = asyncio.Event()
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._write())]
        self.listeners: list[Listener] = []
        self.on_lost: Callable[[], None] = lambda: None
        self.lost = ""
        """Why nothing more can be done; empty until then."""

    def send(self, method: str, session: str = "", /, **params: Any) -> asyncio.Future[Json]:
        """The reply need not be awaited."""
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        reply.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.lost:
            reply.set_exception(PageLost(self.lost))
            return reply
        command = {"id": (number := next(self._ids)), "method": method, "params": params}
        self._outbox.put_nowait(msgspec.json.encode(command | {"sessionId": session} if session else command))
        self._replies[number] = session, reply
        return reply

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Whether `condition` came to hold in time. It is tried after each message and each `wake`."""
        try:
            async with asyncio.timeout(timeout):
                while not condition():
                    if self.lost:
                        raise PageLost(self.lost)
                    await self._news.wait()
        except TimeoutError:
            return False
        return True

    def wake(self) -> None:
        self._news.set()
        self._news.clear()

    def lose(self, why: str) -> None:
        if not self.lost:
            self.lost = why
            for _, reply in self._replies.values():
                if not reply.done():
                    reply.set_exception(PageLost(why))
            self.wake()
            self.on_lost()

    async def close(self) -> None:
        self.lose("The page was closed.")
        for task in self._tasks:
            task.cancel()
        self._socket.transport.abort()
        await asyncio.wait(self._tasks)

    async def _write(self) -> None:
        try:
            while True:
                await self._socket.send(await self._outbox.get(), text=True)
        except ConnectionClosed:
            pass  # The reader reports it.

    async def _read(self) -> None:
        try:
            while True:
                message = msgspec.json.decode(well_formed(await self._socket.recv(decode=False)))
                if "id" in message:
                    self._answer(message)
                    await asyncio.sleep(0)
                else:
                    self._hear(message["method"], message.get("params", {}), message.get("sessionId", ""))
                self.wake()
        except ConnectionClosed:
            pass
        finally:
            self.lose("The browser closed, or the connection to it ended.")

    def _answer(self, message: Json) -> None:
        _, reply = self._replies.pop(message["id"], ("", None))
        if reply is None or reply.done():
            return
        if "error" in message:
            reply.set_exception(CdpError(message["error"]["message"]))
        else:
            reply.set_result(message["result"])

    def _hear(self, event: str, params: Json, session: str) -> None:
        for listener in self.listeners:
            listener(event, params, session)
        if event == "Target.detachedFromTarget":  # A session that has gone answers nothing.
            for number in [n for n, (owner, _) in self._replies.items() if owner == params["sessionId"]]:
                self._answer({"id": number, "error": {"message": "The frame has gone."}})
