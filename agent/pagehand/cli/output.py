"""Writing for a terminal or a pipe. A page's text is data: none of it may steer the terminal."""

import logging
import re
import sys
from collections.abc import Iterable, Sequence

import click
import msgspec

from pagehand.core.data import Json

_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"ok": "green", "passed": "green", "error": "red", "failed": "red"}


def on_terminal() -> bool:
    return sys.stdout.isatty()


def inert(text: str) -> str:
    """`text` with control and direction characters spelled out."""
    return _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_json(value: object, *, indent: int = 0) -> str:
    return inert(msgspec.json.format(msgspec.json.encode(value), indent=indent).decode())


def for_reading(value: object) -> str:
    return value if isinstance(value, str) else as_json(value, indent=2)


def print_json(value: object, *, indent: int = 2) -> None:
    click.echo(as_json(value, indent=indent).encode())  # As bytes, so that it is UTF-8 in any locale.


def note(text: str) -> None:
    """Progress, which never mixes with a command's output."""
    click.secho(inert(text), file=sys.stderr, dim=True)


def status_word(status: str) -> str:
    return click.style(status, fg=_COLOURS.get(status, "yellow"), bold=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    body = [[Text(inert(cell), style=_COLOURS.get(cell, "")) for cell in row] for row in rows]
    table = Table(
        *(Column(heading, overflow="fold") for heading in headings),
        box=box.HORIZONTALS,
        show_edge=False,
        pad_edge=False,
        show_lines=any("\n" in cell.plain for row in body for cell in row),
    )
    for row in body:
        table.add_row(*row)
    Console().print(table)


def print_call(record: Json, *, indent: int = 2) -> None:
    if not on_terminal():
        print_json(record, indent=indent)
        return
    number = f"[{record['id']}] " if "id" in record else ""
    click.echo(f"{number}{inert(record['name'])}: {status_word(record['status'])}", file=sys.stdout)
    for key in ("output", "error"):
        if key in record:
            click.echo(inert(for_reading(record[key])), file=sys.stdout)


def show_log() -> None:
    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(self.format(record))

    logging.getLogger("pagehand").handlers = [Notes(logging.WARNING)]
