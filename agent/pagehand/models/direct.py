"""The direct route: post the request that LiteLLM would, and read the stream without it."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable

import aiohttp
import msgspec

from pagehand.core.data import well_formed
from pagehand.models.chunks import MOST_CHARS, Choice, Chunk
from pagehand.models.envelope import Envelope
from pagehand.models.failures import Failure
from pagehand.models.request import Request

REST_SECONDS = 0.08
"""How long a flowing stream is left unread. Waking for each token costs more than all the rest."""
_LINGER_SECONDS = 0.1
_BURST_BYTES = 100_000
_DONE = Chunk([Choice(finish_reason="stop")])
"""Some servers end a stream properly without ever giving a reason."""
_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)


class Direct:
    def __init__(self) -> None:
        self._sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}

    def _session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            self._sessions[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar(), timeout=_TIMEOUT
            )
        return self._sessions[loop]

    async def close(self) -> None:
        if session := self._sessions.pop(asyncio.get_running_loop(), None):
            await session.close()

    async def stream(self, envelope: Envelope, request: Request) -> AsyncGenerator[list[Chunk]]:
        try:
            async with self._session().post(
                envelope.url,
                data=aiohttp.BytesPayload(envelope.body(request), content_type="application/json"),
                headers=envelope.headers,
                proxy=envelope.proxy,
                ssl=envelope.ssl,
                allow_redirects=False,  # A redirect would take the key elsewhere.
            ) as response:
                if response.status != 200:
                    body = await response.content.read(20_000)
                    raise Failure.from_response(
                        response.status, body.decode(errors="replace"), response.headers
                    )
                if response.content_type == "text/html":
                    raise Failure("missing", "the answer was a web page")
                reading = _Reading(response, envelope.decoder())
                while (chunks := await reading.next()) is not None:
                    yield chunks
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Failure(
                "unreachable", str(error) if isinstance(error, aiohttp.ClientSSLError) else ""
            ) from None
        except (aiohttp.ClientError, OSError, ValueError, RecursionError) as error:
            raise Failure("broken", str(error)) from None


class _Reading:
    """One response's server-sent events. Providers put each on a single line."""

    def __init__(self, response: aiohttp.ClientResponse, decode: Callable[[bytes], Chunk]) -> None:
        self._response = response
        self._decode = decode
        self._rest = b""
        self._done = False
        self._flowing_since: float | None = None
        self._flowing = False

    async def next(self) -> list[Chunk] | None:
        content = self._response.content
        if self._done:
            if not content.at_eof():  # The connection can be used again only once the response has ended.
                with contextlib.suppress(TimeoutError, aiohttp.ClientError):
                    async with asyncio.timeout(_LINGER_SECONDS):
                        await content.readany()
            return None
        if self._flowing:
            self._pause()
        data = await content.readany()
        if len(data) > _BURST_BYTES:  # More is likely to be waiting, and would be read without a break.
            await asyncio.sleep(0)
        self._done = not data
        *lines, self._rest = (self._rest + (data or b"\n")).split(b"\n")
        if len(self._rest) > MOST_CHARS:
            raise Failure("broken", "a line of its stream has no end")
        chunks = self._chunks(lines)
        choices = chunks[-1].choices if chunks else None
        delta = choices[0].delta if choices else None
        self._flowing = bool(delta and (delta.content or delta.reasoning_content))
        return chunks

    def _chunks(self, lines: list[bytes]) -> list[Chunk]:
        chunks = []
        for line in lines:
            if line.startswith(b"data:"):
                try:
                    chunks.append(self._decode(line[5:]))
                except msgspec.DecodeError:
                    if (data := line[5:].strip()) == b"[DONE]":
                        self._done = True
                        chunks.append(_DONE)
                    elif data:
                        chunks.append(self._decode(well_formed(data)))
        return chunks

    def _pause(self) -> None:
        """A stream that is over within moments is never held up."""
        loop = asyncio.get_running_loop()
        now = loop.time()
        self._flowing_since = self._flowing_since or now
        connection = self._response.connection
        if now - self._flowing_since > REST_SECONDS and connection and (transport := connection.transport):
            transport.pause_reading()
            # To the nearest 10 ms, so that one waking of the process serves many streams.
            loop.call_at(round(now + REST_SECONDS, 2), _resume, transport)


def _resume(transport: asyncio.Transport) -> None:
    if not transport.is_closing():
        transport.resume_reading()
