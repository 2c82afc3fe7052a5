"""Why a request failed, on either route, and how to say so without giving away a key."""

import contextlib
import os
import re
import time
from collections.abc import Iterable, Mapping
from email.utils import parsedate_to_datetime
from typing import Literal, Self

import msgspec

Kind = Literal["key", "missing", "overflow", "rejected", "busy", "unreachable", "broken", "stalled"]

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) is too long|input token count"
    r"|too many (input )?tokens",
    re.IGNORECASE,
)
_WINDOW = re.compile(r"context (?:length|size) (?:is |of |\()(\d{3,8}) tokens|> (\d{3,8}) maximum")
_BAD_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_SECRET_NAME = re.compile(r"key|secret|token|password|credential|authorization", re.IGNORECASE)
_SECRET_SHAPE = re.compile(
    r"\b(sk-|AIza|gsk_|xai-)[\w*.-]{4,}|\S*\*{4}\S*|(?<=://)[^/\s]+(?=@)|(?<=key=)[^&\s]+"
)


class Failure(Exception):
    """Its text may hold a key, so it never leaves this package."""

    def __init__(self, kind: Kind, detail: str = "", status: int = 0, wait: float | None = None) -> None:
        self.kind: Kind = kind
        self.detail = detail[:20_000]
        self.status = status
        self.wait = wait
        """The provider's Retry-After, in seconds."""

    @classmethod
    def from_response(cls, status: int, body: str, headers: Mapping[str, str]) -> Self:
        kind: Kind = "rejected"
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
            kind = "key"
        elif status == 404:
            kind = "missing"
        elif status == 413 or (status != 429 and _OVERFLOW.search(body)):
            kind = "overflow"
        elif status in (408, 409, 429) or status >= 500:
            kind = "busy"
        return cls(kind, _message(body), status, _seconds(headers.get("retry-after")))

    @classmethod
    def in_stream(cls, error: object) -> Self:
        text = error if isinstance(error, str) else msgspec.json.encode(error).decode()
        return cls("overflow" if _OVERFLOW.search(text) else "broken", _message(text))

    @property
    def passing(self) -> bool:
        return self.kind in ("busy", "unreachable", "broken", "stalled")

    @property
    def window(self) -> int | None:
        """The model's window, where an overflow names it."""
        found = _WINDOW.search(self.detail)
        return int(found[1] or found[2]) if found else None


def _message(body: str) -> str:
    if found := re.search(r'"message":\s*("(?:[^"\\]|\\.)*")', body):
        with contextlib.suppress(ValueError):
            return msgspec.json.decode(found[1], type=str)
    return body


def _seconds(retry_after: str | None) -> float | None:
    if retry_after:
        with contextlib.suppress(ValueError):
            return max(0, float(retry_after))
        with contextlib.suppress(ValueError):
            return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return None


def secrets_in(settings: Mapping[str, object]) -> Iterable[str]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from secrets_in(value)
        elif isinstance(value, str) and _SECRET_NAME.search(name):
            yield from (value, *value.split())


def redacted(text: str, settings: Mapping[str, object]) -> str:
    """`text` on one line, without the secrets in `settings` or the environment, or anything like a key."""
    own = [secret for secret in secrets_in(settings) if len(secret) > 3]
    inherited = [secret for secret in secrets_in(os.environ) if len(secret) > 7]
    for secret in sorted(own + inherited, key=len, reverse=True):
        text = text.replace(secret, "[key]")
    return _SECRET_SHAPE.sub("[key]", " ".join(word[:400] for word in text.split()))
