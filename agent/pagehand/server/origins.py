"""Which pages may talk to the server."""

import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from starlette.requests import HTTPConnection

from pagehand.core.errors import OverLimit, Refused, SetupError, StoreError

logger = logging.getLogger(__name__)

_REFUSED_HEADER = "Pagehand-Origin-Refused"
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def parse_origin(text: str) -> str:
    """An origin as a browser writes it."""
    parts = urlsplit(text.strip().lower())
    if parts.scheme not in _DEFAULT_PORTS or not parts.netloc or parts.path.strip("/") or "*" in text:
        raise SetupError(f"{text!r} is not an origin. List each one in full, like https://app.example.com")
    return f"{parts.scheme}://{parts.netloc.removesuffix(_DEFAULT_PORTS[parts.scheme])}"


class Origins:
    """The server's own origin and those that the owner lists."""

    def __init__(self, listed: Iterable[str]) -> None:
        self.listed = {parse_origin(origin) for origin in ([listed] if isinstance(listed, str) else listed)}

    def fault(self, connection: HTTPConnection) -> str:
        """Why a request may not come in; empty if it may."""
        headers = connection.headers
        origin = headers.get("origin")
        if origin is None:
            return "A request with cookies must carry an Origin header." if "cookie" in headers else ""
        host = headers.get("host", "").lower()
        # Behind a proxy that ends TLS, an https page reaches us over http. The reverse is never our own page.
        plain = connection.scope["scheme"] in ("http", "ws")
        if origin in self.listed or origin == f"https://{host}" or (plain and origin == f"http://{host}"):
            return ""
        return (
            f"The origin {origin[:200]} may not use this assistant. "
            "List it with --allow-origin or Assistant(allow_origins=[...])."
        )

    def route_class(self) -> type[APIRoute]:
        """Routes that check the origin before any dependency runs, and speak CORS without middleware."""
        guard = self._guard

        class GuardedRoute(APIRoute):
            def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
                handler = super().get_route_handler()
                return partial(guard, handler=handler)

        return GuardedRoute

    async def _guard(self, request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Response:
        if fault := self.fault(request):
            logger.warning("%s", fault)
            # The refusal alone is readable by the page, so that the widget can show it.
            headers = {_REFUSED_HEADER: "1", "Access-Control-Expose-Headers": _REFUSED_HEADER}
            response: Response = JSONResponse({"detail": fault}, 403, headers)
        else:
            response = await _answer(request, handler)
        if origin := request.headers.get("origin"):
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Allow-Credentials"] = "true"
        return response


async def _answer(request: Request, handler: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        return await handler(request)
    except HTTPException as error:
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    except Refused as error:
        return JSONResponse({"detail": str(error)}, 429 if isinstance(error, OverLimit) else 400)
    except (StoreError, SetupError) as error:
        logger.error("%s", error)
        return JSONResponse({"detail": "The assistant is not available. Its log says why."}, 503)


async def preflight() -> Response:
    headers = {"Access-Control-Allow-Headers": "Authorization", "Access-Control-Max-Age": "3600"}
    return Response(status_code=204, headers=headers)
