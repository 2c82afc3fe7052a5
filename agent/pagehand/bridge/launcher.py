"""Starting and stopping the background bridge. The port admits only one, and it ends by itself when idle."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from pagehand.bridge.announcement import Announcement, Slot, open_private
from pagehand.core.errors import SetupError

START_SECONDS = 60
RIVAL_SECONDS = 3
"""How long a bridge that another proxy started has, between taking the port and announcing itself."""
_LOOK_SECONDS = 0.05


class Launcher:
    def __init__(self, port: int, origins: Sequence[str], idle_seconds: float) -> None:
        self.slot = Slot(port)
        self._arguments = ["--port", str(port), "--idle-seconds", str(idle_seconds)]
        self._arguments += [f"--allow-origin={origin}" for origin in origins]
        self._starting = asyncio.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    async def reach(self) -> tuple[str, str]:
        """The running bridge's address and token. One is started if need be."""
        async with self._starting:
            found = self.slot.read() or await self._start()
        return found.url, found.token

    async def stop(self) -> bool:
        if not (found := self.slot.read()):
            return False
        os.kill(found.pid, signal.SIGTERM)
        while self.slot.read() == found:  # noqa: ASYNC110
            await asyncio.sleep(_LOOK_SECONDS)
        return True

    async def _start(self) -> Announcement:
        child = self._child = self._spawn()
        end = time.monotonic() + START_SECONDS
        while time.monotonic() < end:
            if found := self.slot.read():
                return found
            if child.poll() is not None:
                end = min(end, time.monotonic() + RIVAL_SECONDS)
            await asyncio.sleep(_LOOK_SECONDS)
        child.terminate()
        last = self.slot.log.read_text(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
        raise SetupError(f"The bridge did not start. {last} Its log is {self.slot.log}")

    def _spawn(self) -> subprocess.Popen[bytes]:
        # Variables meant for another server must not widen this one.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PAGEHAND_")}
        with open_private(self.slot.log) as log:
            return subprocess.Popen(
                [
                    sys.executable,
                    "-Pc",
                    "from pagehand.cli import main; main()",
                    "serve",
                    "--mcp",
                    *self._arguments,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.slot.log.parent,
                env=environment,
                start_new_session=True,  # It outlives this client, whose whole process group may be killed.
            )
