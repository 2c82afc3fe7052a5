"""A turn: a message, one call streamed in 8 chunks, a 1 KB result, and an answer in 200 chunks."""

import functools
import itertools
import time
from dataclasses import dataclass, field

CALLED = "find_invoices"
ARGUMENTS = {"query": "unpaid since March", "status": "open", "limit": 5}
_WORDS = "three of these invoices are still open and the oldest was due in March".split()  # noqa: SIM905
_NOUNS = "order customer project task ticket report member label comment payment".split()  # noqa: SIM905
_numbers = itertools.count()


@functools.cache
def tools(count, padding=0):
    """Each is about 500 bytes, and `padding` further fields."""
    names = [CALLED, *(f"list_{_NOUNS[n % len(_NOUNS)]}s_{n}" for n in range(1, count))]
    return [_tool(name, padding) for name in names]


def _tool(name, padding):
    things = name.split("_")[1]
    properties = {
        "query": {"type": "string", "description": f"Words to look for in the {things}"},
        "status": {"type": "string", "enum": ["open", "closed", "archived"]},
        "limit": {"type": "integer", "minimum": 1, "maximum": 100, "description": "How many to return"},
    } | {f"field{n}": {"type": "string", "description": f"Filter {n} of {name}"} for n in range(padding)}
    return {
        "name": name,
        "description": f"Finds the {things} of the current workspace that match a query, newest first. "
        "Returns the id, title, owner and status of each.",
        "schema": {"type": "object", "properties": properties, "required": ["query"]},
        "read_only": True,
    }


@functools.cache
def words(count):
    """The chunks of an answer after its first, which is the mock's stamp."""
    return [f" {word}" for word in itertools.islice(itertools.cycle(_WORDS), count - 1)]


@dataclass
class Turn:
    """What a client sends and sees. The marks between @ signs tell the mock what to do."""

    pace_ms: int = 0
    chunks: int = 200
    result_bytes: int = 1000
    id: int = field(default_factory=lambda: next(_numbers))
    uploads: list = field(default_factory=list)
    """The size of each message or request body."""
    _calls: list = field(default_factory=list)
    _text: list = field(default_factory=list)

    def ask(self):
        self._asked = time.monotonic()
        return f"Which invoices are unpaid? {self._mark('ask')}"

    def run(self, name, arguments):
        self._calls.append((name, arguments))
        row = "Invoice from Acme for consulting, open, due in March; "
        return self._mark("result") + (row * (self.result_bytes // len(row) + 1))[: self.result_bytes]

    def hear(self, text):
        if not self._text:
            self._heard = time.monotonic()
        self._text.append(text)

    def finish(self):
        """Check the call and the answer, and work out what the server added before the first word."""
        self.answer = "".join(self._text)
        stamp, *rest = self.answer.split(" ")
        turn, _, held = stamp.partition(":")
        assert self._calls == [(CALLED, ARGUMENTS)], self._calls
        assert turn == str(self.id) and [f" {word}" for word in rest] == words(self.chunks), self.answer
        self.added_ms = (self._heard - self._asked) * 1000 - int(held) / 1000
        self.seconds = time.monotonic() - self._asked
        return self

    def _mark(self, kind):
        return f"@@{kind},{self.id},{self.pace_ms},{self.chunks}@"
