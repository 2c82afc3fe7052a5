"""What all connections to one assistant share."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pagehand.core.errors import StoreError
from pagehand.core.limits import Limits
from pagehand.core.model import Model
from pagehand.core.policy import Policy, Visitor
from pagehand.server.tools import ServerTools
from pagehand.server.toolsets import Toolsets
from pagehand.store import Store

logger = logging.getLogger(__name__)

T = TypeVar("T")

SWEEP_SECONDS = 300
GRACE_SECONDS = 5.0
"""How long a model's answer may go on with nobody listening, at a disconnect or a shutdown."""


@dataclass(kw_only=True)
class Backend:
    model: Model | None
    """None where the server only bridges to MCP clients."""
    instructions: str | Callable[[Visitor], str]
    policy: Policy | None
    limits: Limits
    store_url: str
    retention_days: float | None
    tools: ServerTools
    toolsets: Toolsets
    _store: Store | None = None
    _opening: asyncio.Lock = field(default_factory=asyncio.Lock)
    _sweeper: asyncio.Task[None] | None = None
    _tasks: set[asyncio.Task[Any]] = field(default_factory=set)

    async def store(self) -> Store:
        """Opened on first use too, since a mounted sub-application gets no lifespan."""
        if self._store is None:
            async with self._opening:
                if self._store is None:
                    self._store = await Store.open(self.store_url)
                    self._sweeper = asyncio.create_task(self._sweep(self._store))
        return self._store

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work that outlives its request. Shutdown waits for it."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    @asynccontextmanager
    async def lifespan(self, app: object) -> AsyncIterator[None]:
        store = await self.store()
        try:
            yield
        finally:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
            left = [*self._tasks, *filter(None, [self._sweeper])]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)
            if self.model:
                await self.model.close()
            await store.close()
            self._store, self._opening = None, asyncio.Lock()

    async def _sweep(self, store: Store) -> None:
        while True:
            try:
                await store.sweep(self.retention_days and self.retention_days * 86_400)
            except StoreError as error:
                logger.error("%s", error)
            await asyncio.sleep(SWEEP_SECONDS)
