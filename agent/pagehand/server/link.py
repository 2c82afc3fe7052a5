"""One connection to a widget, whichever transport carries it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import msgspec

from pagehand.core.errors import PageLost
from pagehand.server.wire import Bye, Delta, Outbound, Ping

PING_SECONDS = 20.0
"""Well under the idle limits of proxies."""
DELTA_SECONDS = 0.04
"""A step's first text goes out at once, and the rest in batches at least this far apart."""
BACKLOG_BYTES = 4_000_000
"""A reader that falls this far behind is dropped. It loses nothing: it reconnects and reads the store."""
FAREWELL_SECONDS = 2

_encode = msgspec.json.Encoder().encode


class Link:
    def __init__(
        self,
        read: Callable[[], Awaitable[bytes]],
        write: Callable[[bytes], Awaitable[None]],
        audience: str,
        on_admit: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        """`read` and `write` carry one frame, and raise `PageLost` once the other side is gone."""
        self.read = read
        self._write = write
        self.audience = audience
        self._on_admit = on_admit
        self._loop = asyncio.get_running_loop()
        self._backlog: list[bytes] = []
        self._backlog_bytes = 0
        self._writer: asyncio.Task[None] | None = None
        self._text: list[str] = []
        self._text_due = 0.0
        self._pause: asyncio.TimerHandle | None = None
        self._heartbeat: asyncio.TimerHandle | None = None
        self._lease: asyncio.Timeout | None = None
        self._closed = False

    @asynccontextmanager
    async def leased(self, seconds: float) -> AsyncIterator[None]:
        """Run the body until the link closes or its lease runs out, then write what is left."""
        self._heartbeat = self._loop.call_later(PING_SECONDS, self._ping)
        try:
            with suppress(TimeoutError, PageLost):
                async with asyncio.timeout(seconds) as self._lease:
                    yield
        finally:
            self._lease = None
            self._heartbeat.cancel()
            self.close(Bye("identity", "The connection was not renewed in time."))
            if writer := self._writer:
                with suppress(TimeoutError):
                    await asyncio.wait_for(writer, FAREWELL_SECONDS)

    async def admit(self, seconds: float) -> None:
        """The sender has proved who they are, so the transport may now spend resources on them."""
        self.renew(seconds)
        if self._on_admit:
            await self._on_admit()

    def renew(self, seconds: float) -> None:
        if self._lease and not self._closed and not self._lease.expired():
            self._lease.reschedule(self._loop.time() + seconds)

    def close(self, bye: Bye | None = None) -> None:
        if bye:
            self.send(bye)
        self.renew(0)
        self._closed = True

    def send(self, message: Outbound) -> None:
        if self._pause:
            self._pause.cancel()
            self._push_text()
        self._text_due = 0
        self._push(message)

    def stream(self, text: str) -> None:
        self._text.append(text)
        if self._pause:
            return
        if (wait := self._text_due - self._loop.time()) > 0:
            self._pause = self._loop.call_later(wait, self._push_text)
        else:
            self._push_text()

    def _push_text(self) -> None:
        self._pause, self._text_due = None, self._loop.time() + DELTA_SECONDS
        self._push(Delta("".join(self._text)))
        self._text.clear()

    def _ping(self) -> None:
        self._push(Ping())
        self._heartbeat = self._loop.call_later(PING_SECONDS, self._ping)

    def _push(self, message: Outbound) -> None:
        if self._backlog_bytes > BACKLOG_BYTES:
            self._backlog.clear()
            self.close()
        if self._closed:
            return
        self._backlog.append(encoded := _encode(message))
        if self._writer:  # Otherwise it waits for nothing, and a long transcript is not a slow reader.
            self._backlog_bytes += len(encoded)
        # An idle connection holds no task of its own.
        self._writer = self._writer or self._loop.create_task(self._drain())

    async def _drain(self) -> None:
        try:
            while self._backlog:
                frame = b"[%b]" % b",".join(self._backlog)
                self._backlog, self._backlog_bytes = [], 0
                await self._write(frame)
        except PageLost:
            self.close()
        finally:
            self._writer = None
