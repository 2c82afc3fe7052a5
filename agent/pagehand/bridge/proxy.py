"""`pagehand mcp`: each line of stdin becomes a POST to the bridge, and what comes back goes to stdout.

It is no MCP server or client of its own, so it speaks whatever revision they do, and starts without the SDK.
"""

import asyncio
import base64
import logging
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
import msgspec

from pagehand.bridge.stdin import stdin_lines
from pagehand.core.data import Data, Json
from pagehand.core.errors import PagehandError, SetupError

logger = logging.getLogger(__name__)

Reach = Callable[[], Awaitable[tuple[str, str]]]
"""Gives the bridge's address and a token, afresh for each request."""

RETRY_SECONDS = 1
LAST_RETRY_SECONDS = 30
MOST_REFUSALS = 3
SILENCE_SECONDS = 60
"""The bridge sends something on every open stream well within this."""
_LINE_BYTES = 2**24
_VERSION = "io.modelcontextprotocol/protocolVersion"
_CHANGED = b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
_FAILURES = (aiohttp.ClientError, OSError, PagehandError)


class _Message(Data, frozen=True):
    id: int | str | None = None
    method: str = ""
    params: Json = {}
    result: msgspec.Raw = msgspec.Raw()
    error: Json | None = None


class _Proxy:
    def __init__(self, http: aiohttp.ClientSession, reach: Reach) -> None:
        self._http = http
        self._reach = reach
        self._session: dict[str, str] = {}
        """The headers that follow from a handshake."""
        self._requests: dict[int | str | None, asyncio.Task[None]] = {}
        self._initialized = False

    def take(self, line: bytes) -> None:
        try:
            message = msgspec.json.decode(line, type=_Message)
        except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
            code = -32600 if isinstance(error, msgspec.ValidationError) else -32700
            _fail(None, f"This is not a JSON-RPC message: {error}", code)
            return
        if message.method == "notifications/initialized":
            self._initialized = True
        elif message.method == "notifications/cancelled":
            # The bridge withdraws a call whose request is closed, on every revision.
            with suppress(KeyError, TypeError):
                self._requests[message.params["requestId"]].cancel()
        elif message.method and message.id is not None:
            task = self._requests[message.id] = asyncio.create_task(self._relay(message, line))
            task.add_done_callback(lambda _: self._requests.pop(message.id, None))

    async def close(self) -> None:
        for task in (tasks := list(self._requests.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def stay(self) -> None:
        """Hold the stream of list changes open. It also tells a background bridge that it is in use."""
        pause, returning = RETRY_SECONDS, False
        while True:
            try:
                async with await self._send("GET", {}) as response:
                    if not response.ok:
                        raise SetupError(_refusal(response.status, await response.read()))
                    if returning and self._initialized:
                        _write(_CHANGED)
                    pause, returning = RETRY_SECONDS, True
                    async for data in _events(response):
                        if self._initialized:
                            _write(data)
            except _FAILURES as error:
                logger.warning("No connection to the bridge: %s", error)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LAST_RETRY_SECONDS)

    async def _send(
        self, method: str, headers: dict[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        refusals = 0
        while True:
            url, token = await self._reach()
            headers = headers | {"Authorization": f"Bearer {token}"}
            try:
                return await self._http.request(
                    method, url, data=body, headers=headers, allow_redirects=False
                )
            except aiohttp.ClientConnectorError:
                # Nothing was sent. The bridge may be ending or restarting just now.
                if (refusals := refusals + 1) > MOST_REFUSALS:
                    raise
            await asyncio.sleep(RETRY_SECONDS)

    async def _relay(self, request: _Message, line: bytes) -> None:
        """Nothing is sent twice: a request whose answer was lost may have run."""
        try:
            async with await self._send(
                "POST", _stateless_headers(request) or self._session, line
            ) as response:
                if response.content_type != "text/event-stream":
                    return self._answer(request, response, await response.read())
                answered = False
                async for data in _events(response):
                    if msgspec.json.decode(data, type=_Message).method:
                        _write(data)
                    else:
                        self._answer(request, response, data)
                        answered = True
                if not answered:
                    _fail(
                        request.id, "The bridge went away before it answered. A call may or may not have run."
                    )
        except (*_FAILURES, ValueError) as error:
            _fail(request.id, f"The request to the bridge failed: {error}")

    def _answer(self, request: _Message, response: aiohttp.ClientResponse, data: bytes) -> None:
        with suppress(msgspec.DecodeError):
            if (reply := msgspec.json.decode(data, type=_Message)).id == request.id:
                if request.method == "initialize" and reply.result:
                    self._session = {
                        "Mcp-Session-Id": response.headers.get("Mcp-Session-Id", ""),
                        "MCP-Protocol-Version": msgspec.json.decode(reply.result)["protocolVersion"],
                    }
                return _write(data)
        return _fail(request.id, _refusal(response.status, data))


def _refusal(status: int, body: bytes) -> str:
    with suppress(msgspec.DecodeError):
        if error := msgspec.json.decode(body, type=_Message).error:
            return str(error.get("message"))
    return f"The server answered with HTTP {status}. Check its address, and that it runs with --mcp."


def _stateless_headers(request: _Message) -> dict[str, str]:
    """The stateless revisions repeat parts of the body in headers."""
    meta, name = request.params.get("_meta"), request.params.get("name")
    if not (isinstance(meta, dict) and _VERSION in meta):
        return {}
    headers = {"MCP-Protocol-Version": str(meta[_VERSION]), "Mcp-Method": request.method}
    if isinstance(name, str):
        plain = name.isascii() and name.replace("-", "_").isidentifier()
        headers["Mcp-Name"] = name if plain else f"=?base64?{base64.b64encode(name.encode()).decode()}?="
    return headers


async def _events(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """The bridge writes each message as one `data` line."""
    async for line in response.content:
        if line.startswith(b"data:") and (data := line[5:].strip()):
            yield data


def _write(message: bytes) -> None:
    with suppress(BrokenPipeError):  # The client has gone, and the end of stdin follows.
        sys.stdout.buffer.write(message + b"\n")
        sys.stdout.buffer.flush()


def _fail(request: Any, message: str, code: int = -32000) -> None:
    _write(
        msgspec.json.encode({"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}})
    )


async def relay_stdio(reach: Reach) -> None:
    """Until stdin ends. Raises `SetupError` if there is no bridge to start with."""
    await reach()
    async with aiohttp.ClientSession(
        headers={"Accept": "application/json, text/event-stream", "Content-Type": "application/json"},
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=2),  # Under uvicorn's 5 s.
        timeout=aiohttp.ClientTimeout(connect=SILENCE_SECONDS, sock_read=SILENCE_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        read_bufsize=_LINE_BYTES,
    ) as http:
        proxy = _Proxy(http, reach)
        staying = asyncio.create_task(proxy.stay())
        try:
            async for line in stdin_lines():
                proxy.take(line)
        finally:
            staying.cancel()
            await proxy.close()
