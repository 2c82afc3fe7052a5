"""Ranking tools by the words that they share with a query, with SQLite's full-text search."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Sequence

from pagehand.core.catalog import Tool

_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
# Scripts that are written without spaces are matched a character at a time.
_WORD = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W_\u0e00-\u0e7f\u3040-\ud7af]+"
)
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a about an and any are as at be but by can could d do does for from get have he her him his how "
        "i if in is it ll m me my of on or our please s she so t that the their them they this to us ve "
        "want was we what when where which who why will with would you your",
    )
)
_ALIKE = (
    "create add new make",
    "delete remove",
    "update edit change rename modify",
    "list search find show browse",
    "view open read details fetch get",
)
"""Pages name the commonest actions in any of these ways."""
_SYNONYMS = {word: group.split() for group in _ALIKE for word in group.split()}
_MOST_TERMS = 48
_FIELD_CHARS = 2_000


def _words(text: str) -> list[str]:
    return _WORD.findall(_HUMP.sub(" ", text[:_FIELD_CHARS]).lower())


def _columns(tool: Tool) -> list[str]:
    properties = tool.schema.get("properties")
    fields = " ".join(properties) if isinstance(properties, dict) else ""
    return [" ".join(_words(text)) for text in (f"{tool.name} {tool.title}", tool.description, fields)]


class Index:
    """Any thread may use it."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        weakref.finalize(self, self._database.close)
        self._database.execute(
            "CREATE VIRTUAL TABLE tools USING fts5(name, about, fields, content='', "
            "tokenize='porter unicode61 remove_diacritics 2')"
        )
        self._database.execute("BEGIN")
        self._database.executemany(
            "INSERT INTO tools (rowid, name, about, fields) VALUES (?, ?, ?, ?)",
            ((position, *_columns(tool)) for position, tool in enumerate(tools)),
        )
        self._database.execute("COMMIT")

    def best(self, query: str, count: int) -> list[int]:
        """The positions of the `count` best matches."""
        words = list(dict.fromkeys(word for word in _words(query) if word not in _FILLER))[:_MOST_TERMS]
        terms = dict.fromkeys(term for word in words for term in _SYNONYMS.get(word, [word]))
        if not terms:
            return []
        with self._lock:
            rows = self._database.execute(
                "SELECT rowid FROM tools WHERE tools MATCH ? ORDER BY bm25(tools, 3, 1, 0.3), rowid LIMIT ?",
                (" OR ".join(f'"{term}"' for term in terms), count),
            )
            return [position for (position,) in rows]
