"""Who is asking, and what may run for them."""

import logging
from collections.abc import Callable
from typing import Literal

from pagehand.core.catalog import Tool
from pagehand.core.data import Data, Json

logger = logging.getLogger(__name__)


class Visitor(Data, frozen=True):
    id: str
    claims: Json = {}
    """Anything else that instructions, policy and server tools need. It must convert to JSON."""
    anonymous: bool = False


Ruling = Literal["allow", "ask", "deny"]
Policy = Callable[[Tool, Json, Visitor], Ruling | None]
"""The owner's say on a call. None leaves it to the page's hints."""


def classify(
    policy: Policy | None, tool: Tool, arguments: Json, visitor: Visitor
) -> Literal["hint", "policy", "approval", "deny"]:
    """The basis that a call needs in order to run. A faulty policy denies."""
    try:
        ruling: object = policy(tool, arguments, visitor) if policy else None
    except Exception:
        logger.exception("The policy raised for the tool %r, so the call was denied", tool.name)
        return "deny"
    match ruling:
        case None:
            return "hint" if tool.harmless else "approval"
        case "allow":
            return "policy"
        case "ask":
            return "approval"
        case "deny":
            return "deny"
    logger.error('The policy must return "allow", "ask", "deny" or None, not %r; the call was denied', ruling)
    return "deny"


def foresee(policy: Policy | None, tool: Tool, visitor: Visitor) -> str:
    """Like `classify` before any arguments exist. A policy that needs them may ask."""
    try:
        ruling = policy(tool, {}, visitor) if policy else None
    except Exception:
        return "approval"
    return classify(lambda *_: ruling, tool, {}, visitor)
