"""A bridge on loopback, which its user's `pagehand mcp` reaches with no set-up."""

import asyncio
import logging
import os
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from fastapi import APIRouter, FastAPI

from pagehand.bridge import tokens
from pagehand.bridge.announcement import Announcement, Slot
from pagehand.core.errors import SetupError, StoreError

if TYPE_CHECKING:
    from pagehand.bridge.routes import Bridge

logger = logging.getLogger(__name__)


class LocalBridge:
    def __init__(self, bridge: "Bridge", app: FastAPI, idle_seconds: float | None = None) -> None:
        """With `idle_seconds`, the process ends once no MCP client has been connected for that long."""
        self._bridge = bridge
        self._idle_seconds = idle_seconds
        self._exits = AsyncExitStack()
        app.include_router(APIRouter(lifespan=self._lifespan))

    async def announce(self, url: str) -> None:
        """`url` is where the assistant's router is. The token lasts as long as this process."""
        store, port = await self._bridge.backend.store(), urlsplit(url).port or 80
        name = f"{tokens.one_line(socket.gethostname())[:40]}:{port}"
        for client in await tokens.clients(store, ""):
            if client.name == name:  # Left by a crash.
                await tokens.revoke(store, client)
        token, client = await tokens.add_client(store, name)
        self._exits.push_async_callback(tokens.revoke, store, client)
        try:
            slot = Slot(port)
            self._exits.callback(slot.release)
            slot.hold(Announcement(f"{url}/mcp", token, os.getpid()))
        except (SetupError, OSError) as error:
            logger.warning("`pagehand mcp` will need --server and a token to reach this bridge. %s", error)
        if self._idle_seconds is not None:
            self._exits.callback(asyncio.create_task(self._end_when_idle(self._idle_seconds)).cancel)

    @asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        with suppress(StoreError):
            async with self._exits:
                yield

    async def _end_when_idle(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        while (left := seconds - self._bridge.endpoint.idle_seconds) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)
        signal.raise_signal(signal.SIGTERM)
