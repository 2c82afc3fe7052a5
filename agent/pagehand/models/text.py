"""Measuring and shaping text for a prompt."""

import re

import msgspec

_FENCE = re.compile(r"<(?=\s{0,9}/?\s{0,9}(?:untrusted|context)\b)", re.IGNORECASE)


def estimate(data: bytes) -> int:
    """Tokens, erring high: three bytes to one, and a whole one for a digit, as many tokenizers have it."""
    digits = len(data) - len(data.translate(None, b"0123456789"))
    return (len(data) + 2 * digits) // 3 + 1


def whole(text: str) -> str:
    """`text` without half characters, which UTF-8 and providers refuse."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def clip(text: str, tokens: int) -> str:
    """`text` in about `tokens` tokens, ending in a marker if anything was dropped."""
    kept = whole(text[: 3 * tokens])
    if (size := estimate(msgspec.json.encode(kept))) > tokens + 1:
        kept = kept[: len(kept) * tokens // size]
    elif len(text) <= 3 * tokens:
        return kept
    return f"{kept}\n[cut: {len(kept)} of {len(text)} characters shown]"


def defused(text: str) -> str:
    """Page text that can neither open nor close a fence."""
    return _FENCE.sub("&lt;", text)


def fenced(tag: str, text: str) -> str:
    return f"<{tag}>\n{defused(text)}\n</{tag}>"


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
