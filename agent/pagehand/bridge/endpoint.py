"""`/mcp`: streamable HTTP on every revision, with nothing kept on a worker between requests.

The SDK keeps a handshake session in one process's memory. So it runs stateless here, and this module adds
what a session is for: the client's name, its cancellations, and the stream of list changes.
"""

import asyncio
import base64
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import Context

import msgspec
from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from mcp import types
from mcp.server.streamable_http_manager import DEFAULT_MAX_REQUEST_BODY_SIZE, StreamableHTTPSessionManager
from mcp.shared.inbound import (
    MCP_METHOD_HEADER,
    MCP_NAME_HEADER,
    MCP_PROTOCOL_VERSION_HEADER,
    encode_header_value,
)
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.datastructures import MutableHeaders
from starlette.types import Message, Receive, Scope, Send

from pagehand.bridge import tokens
from pagehand.bridge.front import Front
from pagehand.bridge.paired import Caller, PairedTabs, watch
from pagehand.bridge.tabs import Nearby
from pagehand.core.data import Data, Json, new_id
from pagehand.core.errors import Refused, SetupError, StoreError
from pagehand.server.backend import Backend
from pagehand.server.identity import digest
from pagehand.server.transports import UNBUFFERED, read_body

logger = logging.getLogger(__name__)

_SESSION = "mcp-session-id"
_STATELESS = "2026-07-28"
_EMPTY_STREAM: Json = {"status": 200, "headers": [(b"content-type", b"text/event-stream")]}
_CHANGED = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
_NO_TOKEN = "Send a client token as `Authorization: Bearer …`. `pagehand token --client NAME` makes one."


class _Info(Data, frozen=True):
    name: str = ""
    title: str | None = None


class _Params(Data, frozen=True, rename="camel"):
    client_info: _Info = _Info()
    request_id: int | str | None = None
    name: str = ""
    meta: Json = msgspec.field(default_factory=dict, name="_meta")


class _Head(Data, frozen=True):
    """As much of a message as a session needs. The SDK judges the rest."""

    method: str = ""
    params: _Params = _Params()


class Endpoint:
    _started: asyncio.Future[StreamableHTTPSessionManager]

    def __init__(self, backend: Backend, nearby: Nearby) -> None:
        self._backend = backend
        self._front = Front(PairedTabs(backend, nearby))
        self._running: asyncio.Task[None] | None = None
        self._open = 0
        self._last_used = time.monotonic()

    @property
    def idle_seconds(self) -> float:
        return 0 if self._open else time.monotonic() - self._last_used

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            caller = await self._admit(request)
            body = await read_body(request, DEFAULT_MAX_REQUEST_BODY_SIZE)
        except HTTPException as error:
            return await _failure(error.status_code, error.detail)(scope, receive, send)
        except Refused as error:
            return await _failure(400, str(error))(scope, receive, send)
        except (StoreError, SetupError) as error:
            logger.error("%s", error)
            return await _failure(503, "The bridge is not available. Its log says why.")(scope, receive, send)
        self._open += 1
        try:
            if request.method == "POST":
                await self._post(caller, body, scope, receive, send)
            elif request.method == "GET":
                await EventSourceResponse(_changes(caller), headers=UNBUFFERED)(scope, receive, send)
            else:
                await Response(status_code=204)(scope, receive, send)
        finally:
            self._open -= 1
            self._last_used = time.monotonic()

    async def _admit(self, request: Request) -> Caller:
        if request.headers.get("origin", "").lower().startswith(("http", "null")):
            raise HTTPException(403, "A web page may not be an MCP client of this server.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise HTTPException(401, _NO_TOKEN)
        store = await self._backend.store()
        client = await tokens.find_client(store, digest(token.strip()))
        if client is None:
            raise HTTPException(401, f"The token is unknown or revoked. {_NO_TOKEN}")
        return Caller(store, client, request.headers.get(_SESSION, ""))

    async def _post(self, caller: Caller, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        head, scope = _Head(), {**scope, "pagehand.caller": caller}
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            head = msgspec.json.decode(body, type=_Head)
            if head.method == "tools/call":
                body = _as_stateless(body, head, MutableHeaders(scope=scope))
        if head.method == "notifications/cancelled" and caller.session:
            await caller.cancel(head.params.request_id)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_in_session(message: Message) -> None:
            starting = message["type"] == "http.response.start"
            if starting and head.method == "initialize":
                MutableHeaders(scope=message)[_SESSION] = _new_session(head.params.client_info)
            if caller.cancelled:  # Its answer is a stream that ends with nothing more in it.
                message = {**message, **(_EMPTY_STREAM if starting else {"body": b""})}
            await send(message)

        await (await self._manager()).handle_request(scope, replay, send_in_session)

    async def _manager(self) -> StreamableHTTPSessionManager:
        """Started at first use, since a mounted sub-application gets no lifespan."""
        if self._running is None or self._running.done():
            self._started = asyncio.Future()
            self._running = asyncio.create_task(self._run_manager(), context=Context())
        return self._started.result() if self._started.done() else await asyncio.shield(self._started)

    async def _run_manager(self) -> None:
        manager = StreamableHTTPSessionManager(self._front, stateless=True)
        async with manager.run():
            self._started.set_result(manager)
            await asyncio.Future()

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if self._running:
                self._running.cancel()
                await asyncio.wait([self._running])


def _new_session(info: _Info) -> str:
    """It grants nothing and is stored nowhere. It carries what the client called itself."""
    name = tokens.one_line(info.title or info.name)
    return f"{new_id()}.{base64.urlsafe_b64encode(name.encode()).decode()}"


def _as_stateless(body: bytes, head: _Head, headers: MutableHeaders) -> bytes:
    """Put a handshake client's call in the stateless envelope. Its answer is valid on either revision.

    That way takes the SDK half the time, and gives a quick result as JSON, which no limit on events cuts off.
    """
    if headers.get(MCP_PROTOCOL_VERSION_HEADER, LATEST_HANDSHAKE_VERSION) not in HANDSHAKE_PROTOCOL_VERSIONS:
        return body
    message, name = msgspec.json.decode(body), ""
    with suppress(ValueError):
        name = base64.urlsafe_b64decode(headers.get(_SESSION, "").partition(".")[2]).decode()
    message.setdefault("params", {})["_meta"] = head.params.meta | {
        types.PROTOCOL_VERSION_META_KEY: _STATELESS,
        types.CLIENT_CAPABILITIES_META_KEY: {},
        types.CLIENT_INFO_META_KEY: {"name": name, "version": ""},
    }
    headers[MCP_PROTOCOL_VERSION_HEADER], headers[MCP_METHOD_HEADER] = _STATELESS, head.method
    headers[MCP_NAME_HEADER] = encode_header_value(head.params.name)
    return msgspec.json.encode(message)


async def _changes(caller: Caller) -> AsyncIterator[ServerSentEvent]:
    # The client may have listed before this stream opened, so any tool at all is news.
    async with watch(caller, from_empty=True) as changes:
        async for _ in changes:
            yield ServerSentEvent(_CHANGED, event="message")


def _failure(status: int, message: str) -> Response:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
