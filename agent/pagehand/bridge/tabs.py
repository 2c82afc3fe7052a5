"""Which tabs a user has connected, and where. It is kept in the store, so every worker sees the same."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from pagehand.bridge.tokens import Client, Pairing
from pagehand.core.catalog import Tool
from pagehand.core.data import Data
from pagehand.core.errors import OverLimit
from pagehand.server.identity import LEASE_SECONDS, digest
from pagehand.server.runner import is_loopback
from pagehand.store import Store

LINGER_SECONDS = 2.0
"""How long a tab's tools stay listed after it leaves, so that a navigation does not make them flicker."""
RETURN_SECONDS = 10.0
"""How long calls wait for a tab's next document."""
WATCH_SECONDS = 60
MOST_TABS = 50
"""Of one user on one site."""
_HOST_CHARS = 12


class Tab(Data, frozen=True, kw_only=True):
    label: str
    """What its tools' names start with. It has no underscore."""
    pairing: str
    visitor: str
    origin: str
    address: str
    """Its connection's mail address."""
    title: str = ""
    path: str = ""
    tools: str = ""
    """A digest of its listed tools."""
    left: float = 0
    """When its connection ended."""

    @property
    def listed(self) -> bool:
        return not self.left or time.time() < self.left + LINGER_SECONDS


Nearby = dict[tuple[str, str], Tab]
"""The tabs connected to this worker, by user and label. A call to one of them saves a look in the store."""


def labels(origin: str) -> list[str]:
    """The labels for a site's tabs. The digest keeps apart sites that differ only in port or punctuation."""
    host = urlsplit(origin).hostname or ""
    words = re.sub(r"[^a-z0-9]+", "-", "local" if is_loopback(host) else host.removeprefix("www."))
    words = (words if words[:1].isalpha() else f"at-{words}")[:_HOST_CHARS].strip("-")
    first = f"{words}-{digest(origin)[:4]}"
    return [first, *(f"{first}-{number}" for number in range(2, MOST_TABS + 1))]


class Tabs:
    def __init__(self, store: Store, user: str) -> None:
        self._store = store
        self._user = digest(user)

    async def find(self, label: str) -> Tab | None:
        value = await self._store.get("tab", f"{self._user} {digest(label)}")
        return msgspec.json.decode(value, type=Tab) if value else None

    async def reached_by(self, client: Client) -> list[Tab]:
        found = [msgspec.json.decode(value, type=Tab) for value in await self._store.owned("tab", self._user)]
        return sorted((tab for tab in found if reaches(client, tab)), key=lambda tab: tab.label)

    async def tools(self, tab: Tab) -> list[Tool]:
        return msgspec.json.decode(await self._store.get("tools", tab.pairing) or b"[]", type=list[Tool])

    async def enter(self, pairing: Pairing, address: str) -> tuple[Tab, Tab | None]:
        """Take the tab's last label, or else the first free one. Also gives the connection displaced."""
        for label in filter(None, [pairing.label, *labels(pairing.origin)]):
            while (old := await self.find(label)) is None or old.pairing == pairing.key:
                tab = Tab(
                    label=label,
                    pairing=pairing.key,
                    visitor=pairing.visitor,
                    origin=pairing.origin,
                    address=address,
                )
                if old:
                    tab = replace(old, address=address, left=0)
                if await self._swap(old, tab):
                    return tab, old
        raise OverLimit(f"A user can connect {MOST_TABS} tabs of one site.")

    async def update(self, tab: Tab, tools: bytes | None = None) -> bool:
        """False if another connection has taken the label."""
        old = await self.find(tab.label)
        if old is None or old.address != tab.address:
            return False
        if tools is not None:
            await self._store.put("tools", tab.pairing, tools, seconds=2 * LEASE_SECONDS)
        return await self._swap(old, tab)

    async def remove(self, tab: Tab) -> None:
        """Free the label at once, for a tab that will not be back."""
        if (old := await self.find(tab.label)) and old.address == tab.address:
            await self._store.take("tab", f"{self._user} {digest(tab.label)}")

    async def announce(self) -> None:
        """Have the user's clients look again."""
        for address in await self._store.owned("watcher", self._user):
            await self._store.mail.send(address.decode(), b"")

    @contextmanager
    def watching(self) -> Iterator[tuple[str, asyncio.Event]]:
        """An address to `watch` from, and the event that `announce` then sets."""
        news = asyncio.Event()
        address = self._store.mail.listen(lambda _: news.set())
        try:
            yield address, news
        finally:
            self._store.mail.forget(address)

    async def watch(self, address: str) -> None:
        """It holds for `WATCH_SECONDS`."""
        await self._store.put("watcher", address, address.encode(), seconds=WATCH_SECONDS, owner=self._user)

    async def _swap(self, old: Tab | None, new: Tab) -> bool:
        return await self._store.swap(
            "tab",
            f"{self._user} {digest(new.label)}",
            msgspec.json.encode(old) if old else None,
            msgspec.json.encode(new),
            seconds=RETURN_SECONDS if new.left else LEASE_SECONDS,
            owner=self._user,
        )


def reaches(client: Client, tab: Tab) -> bool:
    return tab.listed and client.origin in ("", tab.origin)
