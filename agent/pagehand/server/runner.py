"""Running an app on uvicorn for the command line, with start-up faults as one line."""

import asyncio
import errno
import gc
import inspect
import ipaddress
import logging
import signal
import socket
import sys
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

import uvicorn
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from pagehand.core.errors import SetupError
from pagehand.server.backend import GRACE_SECONDS

logger = logging.getLogger(__name__)

SWITCH_SECONDS = 0.001
"""While a thread compiles a catalog, the event loop waits this long after each read or write."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def run(
    app: FastAPI, host: str, port: int, on_ready: Callable[[str], object], origins: Iterable[str] = ()
) -> None:
    """Serve until a signal, then drain. On loopback, `origins` name the other hosts that a proxy may pass."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("pagehand").setLevel(logging.INFO)
    config = uvicorn.Config(
        _check_host(app, origins) if is_loopback(host) else app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        ws_per_message_deflate=False,  # It doubles the memory of an idle connection.
        timeout_graceful_shutdown=round(GRACE_SECONDS),
    )
    with _listen(host, port) as listener, asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        runner.run(_serve(app, uvicorn.Server(config), listener, lambda: on_ready(url)))


async def _serve(
    app: FastAPI, server: uvicorn.Server, listener: socket.socket, ready: Callable[[], object]
) -> None:
    # Entered here and not by uvicorn, which would turn a SetupError into a traceback.
    async with app.router.lifespan_context(app):
        # uvicorn raises the signal again once it has stopped, which must not cut the drain short.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        gc.freeze()
        sys.setswitchinterval(SWITCH_SECONDS)
        if inspect.isawaitable(starting := ready()):
            await starting
        await server.serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is in use. Stop what holds it, or choose another with --port."
            ) from None
        raise SetupError(f"Cannot listen on {host} port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _check_host(app: ASGIApp, origins: Iterable[str]) -> ASGIApp:
    """Without this, any site could point its own name at 127.0.0.1 and count as the server's own origin."""
    listed = {urlsplit(origin).hostname for origin in origins}

    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        header = Headers(scope=scope).get("host", "").lower()
        host = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
        if is_loopback(host) or host in listed:
            return await app(scope, receive, send)
        fault = (
            f"The host {host[:200]!r} is not this server's. Behind a proxy, list its origin: --allow-origin."
        )
        logger.warning("%s", fault)
        return await JSONResponse({"detail": fault}, 400)(scope, receive, send)

    return checked
