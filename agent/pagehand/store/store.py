"""The store: conversations, expiring records and counters."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import msgspec
import platformdirs

from pagehand.core.data import Data
from pagehand.core.errors import Refused, SetupError
from pagehand.core.events import Event, Message
from pagehand.store.database import Database, Statement
from pagehand.store.mail import Mail
from pagehand.store.sqlite import Sqlite

TITLE_CHARS = 80
LISTED = 100
"""How many of a visitor's newest conversations are listed."""
_BATCH = 200

_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class Summary(Data, frozen=True):
    id: str
    title: str
    updated: float


def _default_file(*, signed_in: bool) -> Path:
    # One app's user 1 is not another's, so apps with sign-in never share a file by default.
    # Anonymous visitors' ids come from secrets, and cannot clash.
    name = f"app-{hashlib.sha256(bytes(Path.cwd())).hexdigest()[:16]}" if signed_in else "pagehand"
    return platformdirs.user_data_path("pagehand") / f"{name}.db"


def default_url(*, signed_in: bool) -> str:
    """SQLite in the user's data folder. With sign-in, a file of its own for each working directory."""
    return f"sqlite:///{_default_file(signed_in=signed_in)}"


class Store:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._run = database.run
        self.mail = Mail(database)

    @classmethod
    async def open(cls, url: str | None = None) -> Self:
        """Open `sqlite:///FILE` or `postgresql://…`, or the default of what was served from here."""
        url = url or default_url(signed_in=_default_file(signed_in=True).exists())
        if url.startswith("sqlite:///") and (file := url.removeprefix("sqlite:///")):
            return cls(await Sqlite.open(Path(file)))
        if url.startswith(("postgresql://", "postgres://")):
            from pagehand.store.postgres import Postgres

            return cls(await Postgres.open(url))
        raise SetupError("A store URL is sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.")

    async def close(self) -> None:
        await self.mail.close()
        await self._database.close()

    async def load(self, conversation: str, visitor: str) -> list[Event]:
        """A conversation's events, or none if it does not exist. Raises `Refused` if it is someone else's."""
        owners = await self._run(("SELECT visitor FROM pagehand_conversations WHERE id = $1", conversation))
        if not owners:
            return []
        if owners[0][0] != visitor:
            raise Refused("No such conversation.")
        stored = [event async for event in self._events(conversation)]
        return await asyncio.to_thread(lambda: [_decoder.decode(event) for event in stored])

    async def _events(self, conversation: str) -> AsyncIterator[bytes]:
        sql = "SELECT event FROM pagehand_events WHERE conversation = $1 AND seq >= $2 ORDER BY seq LIMIT $3"
        seq = 0
        while True:
            rows = await self._run((sql, conversation, seq, _BATCH))
            for (event,) in rows:
                yield event
            if len(rows) < _BATCH:
                return
            seq += _BATCH

    async def append(self, conversation: str, visitor: str, seq: int, events: Sequence[Event]) -> None:
        """Record all of `events` from `seq` on, or raise `Conflict` and record none."""
        statements: list[Statement] = []
        if seq == 0:
            sql = "INSERT INTO pagehand_conversations VALUES ($1, $2, '', $3)"
            statements.append((sql, conversation, visitor, events[0].at))
        if message := next((event for event in events if isinstance(event, Message)), None):
            title = " ".join(message.text.replace("\0", "").split())[:TITLE_CHARS]
            sql = (
                "UPDATE pagehand_conversations"
                " SET updated = $2, title = CASE title WHEN '' THEN $3 ELSE title END WHERE id = $1"
            )
            statements.append((sql, conversation, message.at, title))
        # An id that was deleted may since have been taken again, so the visitor and the length are checked.
        sql = (
            "INSERT INTO pagehand_events VALUES"
            " ((SELECT id FROM pagehand_conversations WHERE id = $1 AND visitor = $2 AND ($3 = 0 OR EXISTS"
            " (SELECT 1 FROM pagehand_events WHERE conversation = $1 AND seq = $3 - 1))), $3, $4)"
        )
        for number, event in enumerate(events, start=seq):
            statements.append((sql, conversation, visitor, number, msgspec.json.encode(event)))
        await self._run(*statements)

    async def conversations(self, visitor: str) -> list[Summary]:
        sql = (
            "SELECT id, title, updated FROM pagehand_conversations"
            " WHERE visitor = $1 AND title <> '' ORDER BY updated DESC LIMIT $2"
        )
        return [Summary(*row) for row in await self._run((sql, visitor, LISTED))]

    async def delete(self, conversation: str, visitor: str) -> None:
        sql = "DELETE FROM pagehand_conversations WHERE id = $1 AND visitor = $2"
        await self._run((sql, conversation, visitor))

    async def export(self, visitor: str | None = None) -> AsyncIterator[bytes]:
        """Every event as a line of JSON, with its conversation, visitor and sequence number."""
        sql = (
            "SELECT id, visitor FROM pagehand_conversations"
            " WHERE id > $1 AND ($2 = '' OR visitor = $2) ORDER BY id LIMIT $3"
        )
        conversation = ""
        while rows := await self._run((sql, conversation, visitor or "", _BATCH)):
            for conversation, owner in rows:
                seq = 0
                async for event in self._events(conversation):
                    line = {"conversation": conversation, "visitor": owner, "seq": seq}
                    yield msgspec.json.encode(line | {"event": msgspec.Raw(event)}) + b"\n"
                    seq += 1

    async def put(self, kind: str, key: str, value: bytes, *, seconds: float, owner: str = "") -> None:
        """Keep a record for `seconds`, in place of any with the same kind and key."""
        sql = (
            "INSERT INTO pagehand_records VALUES ($1, $2, $3, $4, $5)"
            " ON CONFLICT (kind, key) DO UPDATE SET owner = $3, value = $4, expires = $5"
        )
        await self._run((sql, kind, key, owner, value, time.time() + seconds))

    async def get(self, kind: str, key: str) -> bytes | None:
        sql = "SELECT value FROM pagehand_records WHERE kind = $1 AND key = $2 AND expires > $3"
        rows = await self._run((sql, kind, key, time.time()))
        return rows[0][0] if rows else None

    async def swap(
        self, kind: str, key: str, old: bytes | None, new: bytes, *, seconds: float, owner: str = ""
    ) -> bool:
        """Like `put`, but only while `get` would give `old`. Of several who try at once, one succeeds."""
        now = time.time()
        if old is None:
            sql = (
                "INSERT INTO pagehand_records AS old VALUES ($1, $2, $3, $4, $5) ON CONFLICT (kind, key)"
                " DO UPDATE SET owner = $3, value = $4, expires = $5 WHERE old.expires <= $6 RETURNING key"
            )
            return bool(await self._run((sql, kind, key, owner, new, now + seconds, now)))
        sql = (
            "UPDATE pagehand_records SET owner = $3, value = $4, expires = $5"
            " WHERE kind = $1 AND key = $2 AND expires > $6 AND value = $7 RETURNING key"
        )
        return bool(await self._run((sql, kind, key, owner, new, now + seconds, now, old)))

    async def owned(self, kind: str, owner: str) -> list[bytes]:
        sql = "SELECT value FROM pagehand_records WHERE kind = $1 AND owner = $2 AND expires > $3"
        return [row[0] for row in await self._run((sql, kind, owner, time.time()))]

    async def take(self, kind: str, key: str) -> bytes | None:
        """Remove a record and return it. Of several who try at once, one gets it."""
        sql = "DELETE FROM pagehand_records WHERE kind = $1 AND key = $2 AND expires > $3 RETURNING value"
        rows = await self._run((sql, kind, key, time.time()))
        return rows[0][0] if rows else None

    async def count(self, additions: Mapping[str, tuple[int, float]]) -> dict[str, int]:
        """Add to counters and return their totals. Each is an amount, and the seconds that a count lasts."""
        now = time.time()
        values = ", ".join(f"(${3 * n + 2}, ${3 * n + 3}, ${3 * n + 4})" for n in range(len(additions)))
        sql = (
            f"INSERT INTO pagehand_counters AS old VALUES {values} ON CONFLICT (key) DO UPDATE SET"
            " total = excluded.total + CASE WHEN old.expires > $1 THEN old.total ELSE 0 END,"
            " expires = CASE WHEN old.expires > $1 THEN old.expires ELSE excluded.expires END"
            " RETURNING key, total"
        )
        # Sorted, so that two workers lock rows in the same order.
        rows = [(key, amount, now + seconds) for key, (amount, seconds) in sorted(additions.items())]
        return {row[0]: row[1] for row in await self._run((sql, now, *chain(*rows)))}

    async def sweep(self, idle_seconds: float | None) -> None:
        """Remove what has expired, and conversations whose last message is older than `idle_seconds`."""
        now = time.time()
        for table in ("records", "counters", "mail"):
            await self._run((f"DELETE FROM pagehand_{table} WHERE expires < $1", now))
        sql = (
            "DELETE FROM pagehand_conversations WHERE id IN"
            " (SELECT id FROM pagehand_conversations WHERE updated < $1 LIMIT $2) RETURNING id"
        )
        while idle_seconds is not None and await self._run((sql, now - idle_seconds, _BATCH)):
            pass
