"""What a page offers: its tools, at a revision."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

import msgspec

from pagehand.core.data import Data, Json, deeper_than
from pagehand.core.errors import Refused
from pagehand.core.limits import Limits
from pagehand.core.schema.validator import Validator


class Tool(Data, frozen=True, kw_only=True):
    """A tool's definition. It is known by its name and its frame."""

    name: str
    frame: str = ""
    """The owning window: empty for the top one, otherwise an id chosen by the page."""
    title: str = ""
    description: str = ""
    schema: Json = {}
    origin: str = ""
    """The owning window's origin, where it differs from the top window's."""
    read_only: bool = False
    consequential: bool = False
    untrusted: bool = False
    """Its output may hold text written by third parties."""
    form: Literal["", "auto", "manual"] = ""
    """Set for a declarative form. A manual one waits for the visitor to submit it."""
    withheld: tuple[str, ...] = ()
    """Arguments that were taken out of the schema and are refused: a form's password fields."""

    @property
    def harmless(self) -> bool:
        """Whether the page's own hints let it run unasked."""
        return self.read_only and not self.consequential


class Toolset:
    """An immutable set of usable tools, which connections to the same page share."""

    def __init__(self, tools: Iterable[Tool], limits: Limits) -> None:
        self._limits = limits
        self._entries: dict[tuple[str, str], tuple[Tool, Validator]] = {}
        self.warnings: list[str] = []
        """A line for each tool that was left out."""
        for tool in tools:
            try:
                self._admit(tool)
            except Refused as error:
                self.warnings.append(f"The tool {tool.name[:128]!r} was left out: {error}")

    def _admit(self, tool: Tool) -> None:
        if (tool.name, tool.frame) in self._entries:
            raise Refused("its name is taken")
        if len(self._entries) >= self._limits.catalog_tools:
            raise Refused(f"a catalog holds {self._limits.catalog_tools} tools (limit catalog_tools)")
        if deeper_than(tool.schema, self._limits.schema_depth):
            raise Refused(f"its schema is more than {self._limits.schema_depth} deep (limit schema_depth)")
        self._entries[tool.name, tool.frame] = tool, Validator(tool.schema)

    def __iter__(self) -> Iterator[Tool]:
        return (tool for tool, _ in self._entries.values())

    def __len__(self) -> int:
        return len(self._entries)

    def parts(self) -> list[object]:
        """What takes up its memory, tool by tool."""
        return list(self._entries.values())

    def get(self, name: str, frame: str = "") -> Tool | None:
        entry = self._entries.get((name, frame))
        return entry[0] if entry else None

    def faults(self, tool: Tool, arguments: Json) -> str:
        """Why `tool` cannot take `arguments`; empty if it can."""
        if named := [name for name in tool.withheld if name in arguments]:
            return f"{', '.join(named)}: only the visitor can fill in this field"
        if deeper_than(arguments, self._limits.schema_depth):
            return f"arguments: more than {self._limits.schema_depth} deep (limit schema_depth)"
        return self._entries[tool.name, tool.frame][1].faults(arguments)


@dataclass(frozen=True)
class Catalog:
    revision: str
    """Differs after any registration change, even one that leaves every definition as it was."""
    tools: Toolset
    addresses: Mapping[str, str] = field(default_factory=dict)
    """For each frame, a token that changes with its address or the top window's. Never the URL."""

    def fingerprint(self, tool: Tool) -> str:
        """Equal for two tools exactly when their definitions and addresses are."""
        both = msgspec.json.encode((tool, self.addresses.get(tool.frame)))
        return hashlib.blake2b(both, digest_size=12).hexdigest()
