"""Lines from standard input, read so that a signal can still end the process."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import suppress


async def stdin_lines() -> AsyncIterator[bytes]:
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[bytes]()

    def read() -> None:
        # Not sys.stdin, whose lock a blocked thread would still hold when the interpreter exits.
        with suppress(RuntimeError), open(0, "rb", closefd=False) as stdin:
            for line in filter(bytes.strip, stdin):
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line
