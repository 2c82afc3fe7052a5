"""What the store needs of a database. Statements are written once, with `$1` parameters."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from pagehand.core.errors import SetupError

FORMAT = 1
"""The version of the tables and of the events in them."""

Statement = tuple[Any, ...]
"""SQL, then its parameters."""

TABLES = """
CREATE TABLE pagehand_format (version INTEGER NOT NULL);
INSERT INTO pagehand_format VALUES ({format});
CREATE TABLE pagehand_conversations (
    id TEXT PRIMARY KEY, visitor TEXT NOT NULL, title TEXT NOT NULL, updated DOUBLE PRECISION NOT NULL);
CREATE INDEX pagehand_conversations_visitor ON pagehand_conversations (visitor, updated);
CREATE TABLE pagehand_events (
    conversation TEXT NOT NULL REFERENCES pagehand_conversations ON DELETE CASCADE,
    seq INTEGER NOT NULL, event {bytes} NOT NULL, PRIMARY KEY (conversation, seq));
CREATE TABLE pagehand_records (
    kind TEXT NOT NULL, key TEXT NOT NULL, owner TEXT NOT NULL, value {bytes} NOT NULL,
    expires DOUBLE PRECISION NOT NULL, PRIMARY KEY (kind, key));
CREATE INDEX pagehand_records_owner ON pagehand_records (kind, owner);
CREATE TABLE pagehand_counters (
    key TEXT PRIMARY KEY, total BIGINT NOT NULL, expires DOUBLE PRECISION NOT NULL);
CREATE TABLE pagehand_mail (
    id {serial} PRIMARY KEY, worker TEXT NOT NULL, address TEXT NOT NULL, body {bytes} NOT NULL,
    expires DOUBLE PRECISION NOT NULL);
CREATE INDEX pagehand_mail_worker ON pagehand_mail (worker)
"""


class Database(Protocol):
    async def run(self, *statements: Statement) -> list[Sequence[Any]]:
        """Run statements as one transaction and return the last one's rows.

        Raises `Conflict` for a broken constraint and `StoreError` for any other failure.
        """

    async def watch(self, worker: str, wake: Callable[[], None]) -> None:
        """Until cancelled, call `wake` whenever there may be mail for `worker`."""

    async def notify(self, worker: str) -> None: ...

    async def close(self) -> None: ...


def check_format(version: int) -> None:
    if version > FORMAT:
        raise SetupError(
            f"The store has format {version}, and this Pagehand reads format {FORMAT}. "
            "It was left untouched; upgrade Pagehand."
        )
