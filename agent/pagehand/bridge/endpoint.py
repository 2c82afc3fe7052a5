"""`/mcp`: streamable HTTP on every revision, with nothing kept on a worker between requests.

The SDK keeps a handshake session in one process's memory. So it runs stateless here, and this module adds
what a session is for: the client's name, its cancellations, and the stream of list changes.
"""

import base64
import logging
import time
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from mcp.server.streamable_http_manager import DEFAULT_MAX_REQUEST_BODY_SIZE, StreamableHTTPSessionManager
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.types import Message, Receive, Scope, Send

from pagehand.bridge import tokens
from pagehand.bridge.front import Front
from pagehand.bridge.paired import Caller, PairedTabs, watch
from pagehand.core.data import Data, new_id
from pagehand.core.errors import Refused, SetupError, StoreError
from pagehand.server.backend import Backend
from pagehand.server.identity import digest
from pagehand.server.transports import UNBUFFERED, read_body

logger = logging.getLogger(__name__)

_SESSION = "mcp-session-id"
_CHANGED = '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'
_NO_TOKEN = "Send a client token as `Authorization: Bearer …`. `pagehand token --client NAME` makes one."


class _Info(Data, frozen=True):
    name: str = ""
    title: str | None = None


class _Params(Data, frozen=True, rename="camel"):
    client_info: _Info = _Info()
    request_id: int | str | None = None


class _Head(Data, frozen=True):
    """As much of a message as a session needs. The SDK judges the rest."""

    method: str = ""
    params: _Params = _Params()


class Endpoint:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._front = Front(PairedTabs(backend))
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
        session, says = request.headers.get(_SESSION, ""), ""
        with suppress(ValueError):
            says = tokens.one_line(base64.urlsafe_b64decode(session.partition(".")[2]).decode())
        return Caller(store, client, session, says)

    async def _post(self, caller: Caller, body: bytes, scope: Scope, receive: Receive, send: Send) -> None:
        head = _Head()
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            head = msgspec.json.decode(body, type=_Head)
        if head.method == "notifications/cancelled" and caller.session:
            await caller.cancel(head.params.request_id)
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        async def send_session(message: Message) -> None:
            if message["type"] == "http.response.start":
                info = head.params.client_info
                name = base64.urlsafe_b64encode(tokens.one_line(info.title or info.name).encode())
                message["headers"] = [
                    *message["headers"],
                    (_SESSION.encode(), b"%b.%b" % (new_id().encode(), name)),
                ]
            await send(message)

        # One for each request, which costs little and needs no lifespan: a mounted sub-application gets none.
        manager = StreamableHTTPSessionManager(self._front, stateless=True)
        async with manager.run():
            await manager.handle_request(
                {**scope, "pagehand.caller": caller},
                replay,
                send_session if head.method == "initialize" else send,
            )


async def _changes(caller: Caller) -> AsyncIterator[ServerSentEvent]:
    # The client may have listed before this stream opened, so any tool at all is news.
    async with watch(caller, from_empty=True) as changes:
        async for _ in changes:
            yield ServerSentEvent(_CHANGED, event="message")


def _failure(status: int, message: str) -> Response:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": message}}
    return JSONResponse(body, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)
