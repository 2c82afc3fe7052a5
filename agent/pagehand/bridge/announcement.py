"""How `pagehand mcp` finds a bridge that this user runs on loopback.

Any local user can listen on a port, so an answer there proves nothing. The bridge instead holds a lock in the
user's own data folder for as long as it runs, and leaves its address and a token beside it.
"""

import os
from pathlib import Path
from typing import IO

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from pagehand.core.data import Data
from pagehand.core.errors import SetupError


class Announcement(Data, frozen=True):
    url: str
    """Of its `/mcp`."""
    token: str
    pid: int


class Slot:
    """The files for one port."""

    def __init__(self, port: int) -> None:
        folder = platformdirs.user_data_path("pagehand")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(f"Cannot make the data folder {folder}: {error.strerror}") from None
        self.port = port
        self.log = folder / f"bridge-{port}.log"
        self._file = folder / f"bridge-{port}.json"
        self._lock = FileLock(folder / f"bridge-{port}.lock", mode=0o600)

    def hold(self, announcement: Announcement) -> None:
        try:
            self._lock.acquire(timeout=2)
        except Timeout:
            raise SetupError(f"Another bridge of yours has port {self.port}, on another address.") from None
        draft = self._file.with_suffix(".new")
        with open_private(draft) as file:
            file.write(msgspec.json.encode(announcement))
        draft.replace(self._file)

    def release(self) -> None:
        if self._lock.is_locked:
            self._file.unlink(missing_ok=True)
            self._lock.release()

    def read(self) -> Announcement | None:
        """None unless the bridge that wrote it still runs."""
        try:
            with self._lock.acquire(blocking=False):
                self._file.unlink(missing_ok=True)
                return None
        except Timeout:
            pass
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Announcement)
        except FileNotFoundError:
            return None


def open_private(path: Path, mode: str = "wb") -> IO[bytes]:
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))
