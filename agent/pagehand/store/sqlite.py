"""SQLite, on a thread of its own so that a slow disk or another process's lock stalls no connection."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Self, TypeVar

from pagehand.core.errors import Conflict, SetupError, StoreError
from pagehand.store.database import FORMAT, TABLES, Statement, check_format

POLL_SECONDS = 0.05
"""SQLite cannot wake another process, so each looks for its mail this often."""
LOCK_SECONDS = 10

T = TypeVar("T")


class _Thread:
    """Does jobs in order. Handing one to an executor costs more than a statement does."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._work, name="pagehand-sqlite", daemon=True).start()

    def do(self, job: Callable[[], T]) -> asyncio.Future[T]:
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((job, done))
        return done

    def stop(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        for job, done in iter(self._jobs.get, None):
            if done.cancelled():
                continue
            try:
                tell = partial(done.set_result, job())
            except Exception as error:
                tell = partial(done.set_exception, error)
            with suppress(RuntimeError):  # Its loop has closed.
                done.get_loop().call_soon_threadsafe(_unless_cancelled, done, tell)


def _unless_cancelled(done: asyncio.Future[Any], tell: Callable[[], None]) -> None:
    if not done.cancelled():
        tell()


class Sqlite:
    def __init__(self, thread: _Thread, connection: sqlite3.Connection) -> None:
        self._thread = thread
        self._connection = connection

    @classmethod
    async def open(cls, path: Path) -> Self:
        thread = _Thread()
        try:
            return cls(thread, await thread.do(partial(_connect, path)))
        except BaseException as error:
            thread.stop()
            if not isinstance(error, OSError | sqlite3.Error):
                raise
            raise SetupError(
                f"Cannot open the store at {path}: {getattr(error, 'strerror', None) or error}. "
                "Make it writable, or name another with --store or Assistant(store=...)."
            ) from None

    async def run(self, *statements: Statement) -> list[Sequence[Any]]:
        return await self._thread.do(partial(self._run, statements))

    def _run(self, statements: Sequence[Statement]) -> list[Sequence[Any]]:
        try:
            with self._connection as connection:
                if len(statements) > 1:
                    connection.execute("BEGIN IMMEDIATE")
                for sql, *parameters in statements:
                    rows = connection.execute(sql.replace("$", "?"), parameters).fetchall()
                return rows
        except sqlite3.IntegrityError as error:
            raise Conflict(str(error)) from None
        except sqlite3.Error as error:
            raise StoreError(f"The SQLite store failed: {error}. Check its file and free space.") from None

    async def watch(self, worker: str, wake: Callable[[], None]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            wake()

    async def notify(self, worker: str) -> None:
        pass

    async def close(self) -> None:
        await self._thread.do(self._connection.close)
        self._thread.stop()


def _connect(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)
    connection = sqlite3.connect(path, timeout=LOCK_SECONDS, isolation_level=None)
    try:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'pagehand_format'").fetchone():
                check_format(connection.execute("SELECT version FROM pagehand_format").fetchone()[0])
            else:
                for sql in TABLES.format(format=FORMAT, bytes="BLOB", serial="INTEGER").split(";"):
                    connection.execute(sql)
        _use_wal(connection)
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
    except BaseException:
        connection.close()
        raise
    return connection


def _use_wal(connection: sqlite3.Connection) -> None:
    # Workers that start together can race here, and SQLite then fails the loser without waiting.
    # The mode belongs to the file, so the winner sets it for both.
    try:
        connection.execute("PRAGMA journal_mode = WAL")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
