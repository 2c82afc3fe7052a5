"""Messages between connections, which may be on different workers. Nothing durable depends on them."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from pagehand.core.data import new_id
from pagehand.core.errors import StoreError
from pagehand.store.database import Database

KEEP_SECONDS = 60


class Mail:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._worker = new_id()
        self._listeners: dict[str, Callable[[bytes], None]] = {}
        self._waiting = asyncio.Event()
        self._tasks = [
            asyncio.create_task(database.watch(self._worker, self._waiting.set)),
            asyncio.create_task(self._collect()),
        ]

    def listen(self, receive: Callable[[bytes], None]) -> str:
        """A new address, at which any worker reaches `receive` until `forget`. `receive` must not raise."""
        address = f"{self._worker}.{new_id()}"
        self._listeners[address] = receive
        return address

    def forget(self, address: str) -> None:
        self._listeners.pop(address, None)

    async def send(self, address: str, body: bytes) -> None:
        """Deliver `body` if anyone still listens at `address`."""
        worker = address.partition(".")[0]
        if worker == self._worker:
            self._deliver(address, body)
            return
        sql = "INSERT INTO pagehand_mail (worker, address, body, expires) VALUES ($1, $2, $3, $4)"
        await self._database.run((sql, worker, address, body, time.time() + KEEP_SECONDS))
        await self._database.notify(worker)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)

    def _deliver(self, address: str, body: bytes) -> None:
        if receive := self._listeners.get(address):
            receive(body)

    async def _collect(self) -> None:
        # Looking first keeps an idle SQLite worker from taking the write lock.
        look = "SELECT 1 FROM pagehand_mail WHERE worker = $1 LIMIT 1"
        take = "DELETE FROM pagehand_mail WHERE worker = $1 RETURNING id, address, body"
        while True:
            await self._waiting.wait()
            self._waiting.clear()
            with suppress(StoreError):  # Whoever needs the store reports its failure.
                if self._listeners and await self._database.run((look, self._worker)):
                    for _, address, body in sorted(
                        map(tuple, await self._database.run((take, self._worker)))
                    ):
                        self._deliver(address, body)
