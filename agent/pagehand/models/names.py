"""Names that every provider accepts, for tools, arguments and calls."""

import base64
import hashlib
import re

SEARCH = "pagehand_search_tools"
"""The tool through which a model finds the rest of a large catalog."""

_TOOL = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")
_MISTAKEN = {"strict", "additionalProperties"}
"""LiteLLM takes these for keywords wherever they stand, and removes them for Gemini."""
_OTHER = re.compile(r"[^A-Za-z0-9]+")


def _digest(text: str, length: int) -> str:
    return base64.b32encode(hashlib.blake2b(text.encode(), digest_size=10).digest())[:length].decode().lower()


def _coined(name: str, salt: str) -> str:
    words = _OTHER.sub("_", name).strip("_")
    words = words if words[:1].isalpha() else f"x{words}"
    return f"{words[:57]}_{_digest(name + salt, 6)}"


def tool_alias(name: str, salt: str = "") -> str:
    """`name` itself where it is legal. A `salt` tells apart tools that would share an alias."""
    return name if not salt and _TOOL.fullmatch(name) else _coined(name, salt)


def key_alias(key: str, salt: str = "") -> str:
    return key if not salt and _KEY.fullmatch(key) and key not in _MISTAKEN else _coined(key, salt)


def call_alias(call: str) -> str:
    """Nine letters and digits: Mistral's rule, which meets everyone else's."""
    return _digest(call, 9)


def renamed(value: object, keys: dict[str, str]) -> object:
    """`value` with `keys` replaced at every depth."""
    if isinstance(value, dict):
        return {keys.get(key, key): renamed(each, keys) for key, each in value.items()}
    return [renamed(each, keys) for each in value] if isinstance(value, list) else value
