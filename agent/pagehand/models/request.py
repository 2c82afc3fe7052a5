"""One model request, ready for either route."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

import jinja2

from pagehand.models.menu import Offer
from pagehand.models.messages import Piece
from pagehand.models.text import whole

_TEMPLATE = jinja2.Template((files("pagehand.models") / "system.j2").read_text("utf-8"), trim_blocks=True)


@dataclass(frozen=True)
class Request:
    pieces: list[Piece]
    """The system message, then the conversation."""
    offer: Offer
    thinks: bool = True
    """False where the provider would refuse to start thinking in the middle of a turn."""


def cache_marked(piece: Piece) -> Piece:
    """Claude caches a prompt only up to a mark."""
    return Piece(piece.message | {"cache_control": {"type": "ephemeral"}})


@lru_cache(256)
def system_message(instructions: str, marked: bool) -> Piece:
    text = _TEMPLATE.render(instructions=whole(instructions).strip()).strip()
    piece = Piece({"role": "system", "content": text})
    return cache_marked(piece) if marked else piece
