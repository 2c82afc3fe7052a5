"""How often the right one of 1,000 tools is within reach: python -m bench.relevance [held_out | tuning]"""

import asyncio
import sys

from bench.relevance.catalog import rows, tools
from pagehand.core.catalog import Toolset
from pagehand.core.events import Message
from pagehand.core.limits import Limits
from pagehand.core.model import Prompt
from pagehand.models.menu import Menu
from pagehand.models.names import tool_alias
from pagehand.models.provider import MOST_TOOL_TOKENS


async def measure(name):
    """For each request: whether its tool was offered, and found by its keywords or by its own words."""
    toolset = Toolset(tools(), Limits())
    menu = Menu(toolset)
    outcomes = []
    for text, keywords, tool in rows(name):
        alias = tool_alias(tool)
        offer = await menu.offer(Prompt("", [Message(id="m", text=text)], toolset), MOST_TOOL_TOKENS)
        offered = any(form in offer.functions for form in menu.entry(alias).forms)
        searches = [await menu.search({"query": query}) for query in (keywords, text)]
        outcomes.append((text, offered, *(alias in search.replay["found"] for search in searches)))
    return outcomes


if __name__ == "__main__":
    outcomes = asyncio.run(measure(sys.argv[1] if sys.argv[1:] else "held_out"))
    print(f"Requests: {len(outcomes)}")
    print(f"Offered at once: {sum(offered for _, offered, _, _ in outcomes)}")
    print(
        f"Offered, or found by one search for its keywords: {sum(o or found for _, o, found, _ in outcomes)}"
    )
    print(f"Offered, or found by one search for its own words: {sum(o or own for _, o, _, own in outcomes)}")
    for text, offered, found, _ in outcomes:
        if not (offered or found):
            print(f"Missed: {text}")
