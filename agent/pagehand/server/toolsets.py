"""Turning offered definitions into toolsets. Visitors of one page offer the same ones, and share the work."""

import asyncio
import hashlib
from collections.abc import Iterable
from weakref import WeakValueDictionary, finalize

import msgspec

from pagehand.core.catalog import Tool, Toolset
from pagehand.core.limits import Limits
from pagehand.server.tools import SERVER_FRAME

_SEPARATORS_BYTES = 10_000
_WARNINGS = 20
_list = msgspec.json.Decoder(list[msgspec.Raw])
_tool = msgspec.json.Decoder(Tool)


def _release(loop: asyncio.AbstractEventLoop, parts: list[object]) -> None:
    """A tool at each pass of the loop. Freeing a huge catalog at once would hold everyone up."""
    if parts and not loop.is_closed():
        parts.pop()
        loop.call_soon_threadsafe(_release, loop, parts)


class Toolsets:
    def __init__(self, server_tools: Iterable[Tool], limits: Limits) -> None:
        self._server_tools = server_tools
        self._limits = limits
        self._in_use: WeakValueDictionary[bytes, Toolset] = WeakValueDictionary()
        self._latest: Toolset | None = None  # Kept so that a lone visitor's next page finds it.

    async def get(self, definitions: msgspec.Raw) -> Toolset:
        key = hashlib.sha256(definitions).digest()
        toolset = self._in_use.get(key)
        if toolset is None:
            # On a thread, so that compiling one visitor's huge catalog holds up nobody else.
            built = await asyncio.to_thread(self._build, definitions)
            finalize(built, _release, asyncio.get_running_loop(), built.parts())
            toolset = self._in_use.setdefault(key, built)
        self._latest = toolset
        return toolset

    def _build(self, definitions: msgspec.Raw) -> Toolset:
        tools, warnings = self._read(definitions)
        toolset = Toolset([*self._server_tools, *tools], self._limits)
        toolset.warnings = [*warnings, *toolset.warnings][:_WARNINGS]
        return toolset

    def _read(self, definitions: msgspec.Raw) -> tuple[list[Tool], list[str]]:
        size, most = self._limits.catalog_bytes, self._limits.catalog_tools
        if len(definitions) > size + _SEPARATORS_BYTES:
            return [], [
                f"The page's tools were left out: a catalog holds {size:,} bytes (limit catalog_bytes)"
            ]
        try:
            offered = _list.decode(definitions)
        except (msgspec.DecodeError, RecursionError) as error:
            return [], [f"The page's tools were left out: {error}"]
        tools, warnings = [], []
        if len(offered) > most:
            warnings.append(f"Some tools were left out: a catalog holds {most:,} (limit catalog_tools)")
        for position, definition in enumerate(offered[:most]):
            try:
                if (tool := _tool.decode(definition)).frame != SERVER_FRAME:
                    tools.append(tool)
            except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
                start = bytes(definition)[:60].decode(errors="replace")
                warnings.append(f"Tool {position} ({start}…) was left out: {error}")
        return tools, warnings
