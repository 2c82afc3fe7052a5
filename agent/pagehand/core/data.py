"""The ground rules for data that is stored or sent as JSON."""

import re
import secrets
from typing import Any

import msgspec

Json = dict[str, Any]

_ESCAPES = re.compile(rb"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)
_SURROGATE_HINT = re.compile(rb"\\u[dD][89a-fA-F]")


class Data(msgspec.Struct, frozen=True, omit_defaults=True):
    """An immutable record. Fields at their default are left out of its JSON."""


def new_id() -> str:
    """An unguessable id that is safe in a URL, a file name and a header."""
    return secrets.token_hex(12)


def well_formed(document: bytes) -> bytes:
    """Replace lone surrogates in JSON text. JavaScript writes them; UTF-8 and providers refuse them."""
    if not _SURROGATE_HINT.search(document):
        return document
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], document)


def as_content(value: object) -> str:
    """A result's text: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def parsed(text: str) -> Any:
    """The value of a result's text if it is JSON, otherwise the text."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return text


def deeper_than(value: object, depth: int) -> bool:
    level = [value]
    for _ in range(depth + 1):
        containers = [each for each in level if isinstance(each, dict | list)]
        if not containers:
            return False
        level = [
            child for each in containers for child in (each.values() if isinstance(each, dict) else each)
        ]
    return True


def cut(text: str, size: int) -> str:
    """`text` in at most `size` bytes of UTF-8, ending in a marker if anything was dropped."""
    encoded = text.encode()
    if len(encoded) <= size:
        return text
    marker = f"\n[cut: the whole was {len(encoded)} bytes]"
    return encoded[: max(0, size - len(marker))].decode(errors="ignore") + marker
