"""Finding tools by their names."""

from collections.abc import Sequence

from pagehand.core.catalog import Tool


class Index:
    def __init__(self, tools: Sequence[Tool]) -> None:
        self._names = [tool.name for tool in tools]

    def best(self, query: str, count: int) -> list[int]:
        return [position for position, name in enumerate(self._names) if name in query][:count]
