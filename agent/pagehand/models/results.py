"""A call's result, in the words and pictures that a model is given."""

import base64
import binascii
import re
from typing import Any

import msgspec

from pagehand.core.data import Json, well_formed
from pagehand.core.events import Call, Result
from pagehand.models.text import as_json, clip, defused, fenced

_MCP_HINT = re.compile(r'"content"\s*:\s*\[')
_IMAGES = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "webp": rb"RIFF....WEBP"}
_VERDICTS = {
    "error": "The call failed.",
    "denied": "The call was denied.",
    "stale": "The call was out of date.",
    "cancelled": "The call was cancelled.",
    "unknown": "The outcome of the call is unknown. Check before repeating it.",
}


class _Mcp(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    content: list[Json]
    structured_content: Any = None
    is_error: bool = False
    meta: Any = msgspec.field(default=None, name="_meta")


def image_tokens(url: str) -> int:
    """About the most that providers charge, and more for a large file, which bounds a request's size."""
    return max(1_600, len(url) // 100)


def present(call: Call, result: Result, tokens: int, sees: bool) -> tuple[str, list[str]]:
    """The text for `result` and its images as data URLs, together in about `tokens` tokens."""
    text, found, failed = _unpacked(result.content)
    images = []
    for url in found:
        if sees and image_tokens(url) < tokens - 100:
            images.append(url)
            tokens -= image_tokens(url)
    text = clip(text, tokens) if text.strip() else ""
    if text:
        text = fenced("untrusted", text) if call.untrusted else defused(text)
    lines = [_VERDICTS.get("error" if failed and result.status == "ok" else result.status, ""), text]
    if images:
        lines.append(f"[{len(images)} {'untrusted ' * call.untrusted}image(s) attached]")
    if len(found) > len(images):
        lines.append(f"[{len(found) - len(images)} image(s) that you cannot be shown]")
    return "\n".join(filter(None, lines)) or "The call succeeded and returned nothing.", images


def _unpacked(content: str) -> tuple[str, list[str], bool]:
    """The text, the images and the `isError` of an MCP-style result. Any other is all text."""
    if not (content.startswith("{") and _MCP_HINT.search(content)):
        return content, [], False
    try:
        result = msgspec.json.decode(well_formed(content.encode(errors="replace")), type=_Mcp)
    except (msgspec.DecodeError, RecursionError):
        return content, [], False
    if not all("type" in part for part in result.content):
        return content, [], False
    texts, images = [], []
    for part in result.content:
        if part["type"] == "text" and isinstance(part.get("text"), str):
            texts.append(part["text"])
        elif part["type"] == "image" and (url := _data_url(part.get("data"))):
            images.append(url)
        elif part["type"] in ("image", "audio"):
            texts.append(f"[{part['type']} in a format that you cannot be shown]")
        else:
            texts.append(as_json(part))
    if result.structured_content is not None:
        structured = as_json(result.structured_content)
        # MCP asks tools to repeat this value as text, and many do.
        if "".join(structured.split()) not in ("".join(text.split()) for text in texts):
            texts.append(structured)
    return "\n".join(texts), images, result.is_error


def _data_url(data: object) -> str | None:
    """The type comes from the bytes, since providers refuse an image whose stated type is wrong."""
    if not (isinstance(data, str) and data.isascii()):
        return None
    try:
        image = base64.b64decode(data, validate=True)
    except binascii.Error:
        return None
    kind = next((kind for kind, magic in _IMAGES.items() if re.match(magic, image, re.DOTALL)), None)
    return kind and f"data:image/{kind};base64,{data}"
