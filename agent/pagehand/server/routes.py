"""The assistant's HTTP and WebSocket routes."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Path, Request, Response, WebSocket
from fastapi.responses import JSONResponse

from pagehand.core.errors import SetupError, StoreError
from pagehand.server import identity as tickets
from pagehand.server.assets import ENTRY, serve_asset
from pagehand.server.backend import Backend
from pagehand.server.origins import Origins, preflight
from pagehand.server.session import ServeTab, converse
from pagehand.server.spending import admit_connection
from pagehand.server.transports import read_small, serve_post, serve_socket, serve_stream
from pagehand.server.wire import Grant, TicketRequest

logger = logging.getLogger(__name__)


async def _nobody() -> None:
    pass


def build_router(
    backend: Backend,
    origins: Origins,
    authenticate: Callable[..., Any] | None,
    anonymous: bool,
    serve_tab: ServeTab | None,
) -> APIRouter:
    router = APIRouter(lifespan=backend.lifespan, include_in_schema=False)
    guarded = partial(router.add_api_route, methods=["POST"], route_class_override=origins.route_class())
    chat = partial(converse, backend, serve_tab)

    async def ticket(request: Request, user: Annotated[object, Depends(authenticate or _nobody)]) -> Response:
        return await _grant(request, backend, user, anonymous)

    async def stream(request: Request) -> Response:
        return await serve_stream(request, backend, chat)

    async def send(request: Request) -> Response:
        return await serve_post(request, backend)

    for endpoint in (ticket, stream, send):
        guarded(f"/{endpoint.__name__}", endpoint)
    guarded("/ticket", preflight, methods=["OPTIONS"])

    @router.websocket("/socket")
    async def socket(socket: WebSocket) -> None:
        await serve_socket(socket, origins, chat)

    @router.get("/healthz")
    async def health() -> Response:
        try:
            # A write, since a full disk still reads.
            await (await backend.store()).count({"health": (1, 60)})
        except (StoreError, SetupError) as error:
            logger.error("%s", error)
            return JSONResponse({"status": "store unavailable"}, 503)
        return JSONResponse({"status": "ok"})

    @router.get(f"/{ENTRY}")
    async def entry(request: Request) -> Response:
        return serve_asset(request, ENTRY)

    @router.get("/widget-{name}.js")
    async def chunk(request: Request, name: Annotated[str, Path(pattern=r"^[\w-]+$")]) -> Response:
        return serve_asset(request, f"widget-{name}.js")

    return router


async def _grant(request: Request, backend: Backend, user: object, anonymous: bool) -> Response:
    asked = await read_small(request, TicketRequest)
    identity = tickets.identify(user, request, asked.device, anonymous=anonymous)
    store, limits = await backend.store(), backend.limits
    await admit_connection(store, identity.payer, limits)
    grant = Grant(
        ticket=await tickets.issue_ticket(store, identity, tickets.audience(request)),
        visitor=tickets.digest(identity.visitor.id),
        seconds=tickets.LEASE_SECONDS,
        message_chars=limits.message_chars,
        catalog_bytes=limits.catalog_bytes,
        result_bytes=limits.result_bytes,
        call_seconds=limits.call_seconds,
    )
    headers = {"Cache-Control": "no-store"}
    return Response(msgspec.json.encode(grant), media_type="application/json", headers=headers)
