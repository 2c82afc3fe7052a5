"""What the loop needs of a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from pagehand.core.catalog import Toolset
from pagehand.core.conversation import History
from pagehand.core.events import Step, Usage


@dataclass(frozen=True)
class Prompt:
    instructions: str
    """The owner's."""
    history: History
    """Every call in it has its result."""
    tools: Toolset
    memo: dict[str, object] = field(default_factory=dict)
    """The same dict at each step of one connection, for work that a model need not repeat."""


@dataclass
class Progress:
    """What a step has produced so far. It outlives a step that fails or is stopped."""

    on_text: Callable[[str], None]
    parts: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    """A model keeps its best estimate here, also when it is cancelled."""

    def write(self, text: str) -> None:
        self.parts.append(text)
        self.on_text(text)


class Model(Protocol):
    @property
    def name(self) -> str: ...

    async def step(self, prompt: Prompt, progress: Progress) -> Step:
        """Make one request, streaming its text to `progress`. Raises `ModelError`.

        Calls carry the page's own names and arguments. Cancelling closes the provider's stream.
        """

    async def close(self) -> None:
        """Release connections. A later step opens new ones."""
