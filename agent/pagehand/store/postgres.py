"""PostgreSQL, for several workers or machines."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Self

import asyncpg

from pagehand.core.errors import Conflict, SetupError, StoreError
from pagehand.store.database import FORMAT, TABLES, Statement, check_format

POOL_SIZE = 10
TIMEOUT_SECONDS = 15
RELISTEN_SECONDS = 1
_FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


class Postgres:
    def __init__(self, url: str, pool: "asyncpg.Pool[asyncpg.Record]") -> None:
        self._url = url
        self._pool = pool

    @classmethod
    async def open(cls, url: str) -> Self:
        try:
            await _prepare(url)
            pool = await asyncpg.create_pool(
                url,
                min_size=0,
                max_size=POOL_SIZE,
                timeout=TIMEOUT_SECONDS,
                command_timeout=TIMEOUT_SECONDS,
                reset=_keep_session,
            )
        except _FAILURES as error:
            raise SetupError(f"Cannot open the PostgreSQL store: {error}. Check the store URL.") from None
        except ValueError:  # Its text can quote the password.
            raise SetupError("The store URL is malformed. Percent-encode its password.") from None
        return cls(url, pool)

    async def run(self, *statements: Statement) -> list[Sequence[Any]]:
        try:
            async with self._pool.acquire(timeout=TIMEOUT_SECONDS) as connection:
                if len(statements) == 1:
                    return [tuple(row) for row in await connection.fetch(*statements[0])]
                async with connection.transaction():
                    for statement in statements:
                        rows = await connection.fetch(*statement)
                    return [tuple(row) for row in rows]
        except asyncpg.IntegrityConstraintViolationError as error:
            raise Conflict(type(error).__name__) from None
        except _FAILURES as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise StoreError(f"The PostgreSQL store failed: {cause}. Check the database.") from None

    async def watch(self, worker: str, wake: Callable[[], None]) -> None:
        while True:
            with suppress(*_FAILURES):
                connection = await asyncpg.connect(self._url, timeout=TIMEOUT_SECONDS)
                try:
                    await connection.add_listener(f"pagehand_{worker}", lambda *_: wake())
                    while True:
                        wake()  # For mail that came while nobody listened.
                        await asyncio.sleep(RELISTEN_SECONDS)
                        await connection.execute("SELECT 1", timeout=TIMEOUT_SECONDS)
                finally:
                    connection.terminate()
            await asyncio.sleep(RELISTEN_SECONDS)

    async def notify(self, worker: str) -> None:
        await self.run(("SELECT pg_notify($1, '')", f"pagehand_{worker}"))

    async def close(self) -> None:
        self._pool.terminate()


async def _keep_session(connection: object) -> None:
    """No statement changes session state, so the pool's reset would be a wasted round trip."""


async def _prepare(url: str) -> None:
    connection = await asyncpg.connect(url, timeout=TIMEOUT_SECONDS)
    try:
        # Taken before the transaction, whose view of the tables must not predate the lock.
        await connection.execute("SELECT pg_advisory_lock(hashtext('pagehand_format'))")
        if await connection.fetchval("SELECT to_regclass('pagehand_format')"):
            check_format(await connection.fetchval("SELECT version FROM pagehand_format"))
        else:
            await connection.execute(TABLES.format(format=FORMAT, bytes="BYTEA", serial="BIGSERIAL"))
    finally:
        await connection.close()
