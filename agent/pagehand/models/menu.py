"""A toolset as models see it: under aliases, and a selection of it where the whole would not fit."""

import asyncio
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from weakref import WeakKeyDictionary

import msgspec

from pagehand.core.catalog import Tool, Toolset
from pagehand.core.conversation import History
from pagehand.core.data import Json
from pagehand.core.events import Call, Message, Outcome, Step
from pagehand.core.model import Prompt
from pagehand.models.names import SEARCH, tool_alias
from pagehand.models.ranking import Index
from pagehand.models.schemas import adapt
from pagehand.models.text import clip, estimate

MOST_TOOLS = 128
"""OpenAI's cap, the lowest known."""
SELECTED = 32
"""How many tools of a large catalog a request offers."""
FOUND = 10
"""How many tools a search returns at a time."""
_SMALL = 120
_QUERY_CHARS = 1_000


class Function:
    """A tool's definition for a provider, encoded once."""

    __slots__ = ("anthropic", "openai", "tokens")

    def __init__(self, name: str, description: str, schema: Json) -> None:
        description = f"{description}\n{schema.pop('description', '')}".strip()
        about = {"name": name, "description": description or name}
        self.openai = msgspec.json.encode({"type": "function", "function": about | {"parameters": schema}})
        self.anthropic = msgspec.json.encode(about | {"input_schema": schema, "type": "custom"})
        self.tokens = estimate(self.openai)


class Entry:
    def __init__(self, tool: Tool, alias: str) -> None:
        self.tool = tool
        self.alias = alias
        schema, self.keys = adapt(tool.schema)
        named = f"({tool.name})" if alias != tool.name else ""
        self.about = " ".join(filter(None, (tool.description or tool.title, named)))
        self.forms = [Function(alias, self.about, schema)]
        """The whole definition, and shorter ones for small windows."""
        if self.forms[0].tokens > _SMALL:
            outline, keys = adapt(tool.schema, brief=True)
            self.keys |= keys
            self.forms.append(Function(alias, clip(self.about, _SMALL), outline))
        if self.forms[-1].tokens > _SMALL:
            fields = clip(", ".join(schema["properties"]), _SMALL // 2)
            about = f"{clip(self.about, _SMALL // 2)}\nIts arguments: {fields}"
            self.forms.append(Function(alias, about, adapt({"additionalProperties": True})[0]))

    def within(self, tokens: int) -> Function:
        return next((form for form in self.forms if form.tokens <= tokens), self.forms[-1])


@dataclass(frozen=True)
class Offer:
    """The tools of one request."""

    functions: tuple[Function, ...]

    @cached_property
    def tokens(self) -> int:
        return sum(function.tokens for function in self.functions)


class _Search(msgspec.Struct):
    query: str = ""
    page: int = 1


_SEARCH = Function(
    SEARCH,
    "This page has more tools than are offered. If none fits, search for one before you give up. "
    "The tools that it finds can then be called.",
    {
        "type": "object",
        "properties": {
            "query": {"type": "string", "description": "A tool's name, or keywords with synonyms."},
            "page": {"type": "integer", "description": "2 and up for further matches."},
        },
        "required": ["query"],
    },
)


class Menu:
    def __init__(self, tools: Iterable[Tool]) -> None:
        self.entries: dict[str, Entry] = {}
        # A contested alias goes to the tool whose own name it is, in the top window before any other.
        for tool in sorted(tools, key=lambda t: (tool_alias(t.name) != t.name, t.frame, t.name)):
            alias = tool_alias(tool.name)
            while alias in self.entries or alias == SEARCH:
                alias = tool_alias(tool.name, alias + tool.frame)
            self.entries[alias] = Entry(tool, alias)
        self._listed = list(self.entries.values())
        self._by_tool = {(entry.tool.name, entry.tool.frame): entry for entry in self._listed}
        self._by_name = {entry.tool.name: entry for entry in reversed(self._listed)} | self.entries
        self._whole = Offer(tuple(entry.forms[0] for entry in self._listed))

    def entry(self, name: str) -> Entry | None:
        """By alias, or by the page's name, which a model may have read in a description or a result."""
        return self._by_name.get(name)

    async def offer(self, prompt: Prompt, tokens: int) -> Offer:
        if len(self._listed) <= MOST_TOOLS and self._whole.tokens <= tokens:
            return self._whole
        texts, calls = _recent(prompt.history)
        # Within a turn only a search changes the selection, since any change empties the provider's cache.
        grounds = self, tokens, texts, [call.id for call in calls if call.name == SEARCH]
        match prompt.memo.get("offer"):
            case (earlier, Offer() as offer) if earlier == grounds:
                return offer
        offer = await asyncio.to_thread(self._select, texts, calls, tokens)
        prompt.memo["offer"] = grounds, offer
        return offer

    def _select(self, texts: list[str], calls: list[Call], tokens: int) -> Offer:
        chosen: dict[str, Function] = {}
        left = tokens - _SEARCH.tokens
        for entry in islice(self._candidates(texts, calls), MOST_TOOLS):
            function = entry.within(min(tokens // 2, left))
            if entry.alias not in chosen and (function.tokens <= left or not chosen):
                chosen[entry.alias] = function
                left -= function.tokens
            if len(chosen) == SELECTED:
                break
        # The order is fixed, so that the same selection gives the same bytes.
        return Offer((*(chosen[alias] for alias in sorted(chosen)), _SEARCH))

    def _candidates(self, texts: list[str], calls: list[Call]) -> Iterator[Entry]:
        """Most wanted first: found or used lately, then relevant to the visitor's latest messages."""
        lately: list[Entry | None] = []
        for call in calls:
            lately += [
                self._by_tool.get((call.name, call.frame)),
                *map(self.entry, call.replay.get("found", ())),
            ]
        yield from islice(dict.fromkeys(filter(None, lately)), 2 * FOUND)
        for text, count in zip(texts, (SELECTED - 6, SELECTED), strict=False):
            yield from self._ranked(text, count)
        yield from self._listed

    @cached_property
    def _index(self) -> Index:
        return Index([entry.tool for entry in self._listed])

    def _ranked(self, query: str, count: int) -> list[Entry]:
        return [self._listed[position] for position in self._index.best(query[:_QUERY_CHARS], count)]

    async def search(self, arguments: Json) -> Call:
        """A call to the search tool, with its result."""
        try:
            asked = msgspec.convert(arguments, _Search, strict=False)
        except msgspec.ValidationError as error:
            return Call(name=SEARCH, arguments=arguments, outcome=Outcome("error", str(error)))
        start = (min(max(asked.page, 1), len(self._listed)) - 1) * FOUND
        matches = self._listed
        if query := asked.query.strip():
            ranked = await asyncio.to_thread(self._ranked, query, start + FOUND + 1)
            matches = list(dict.fromkeys(filter(None, [self.entry(query), *ranked])))
        found = matches[start : start + FOUND]
        lines = [f"{entry.alias}: {' '.join(entry.about[:160].split())}" for entry in found]
        if len(matches) > start + FOUND:
            lines.append(f"More on page {start // FOUND + 2}.")
        text = "\n".join(lines) or "No tool matches. Try other words, or an empty query to list every tool."
        return Call(
            name=SEARCH,
            title="Search the page's tools",
            arguments=arguments,
            outcome=Outcome("ok", text),
            replay={"found": [entry.alias for entry in found]},
        )


def _recent(history: History) -> tuple[list[str], list[Call]]:
    """The visitor's last two messages and the calls since the earlier one, newest first."""
    texts: list[str] = []
    calls: list[Call] = []
    for event in reversed(history):
        if isinstance(event, Step):
            calls += [call for call in event.calls if not (texts and call.name == SEARCH)]
        elif isinstance(event, Message):
            texts.append(event.text)
            if len(texts) == 2:
                break
    return texts, calls


_menus: WeakKeyDictionary[Toolset, Future[Menu]] = WeakKeyDictionary()
_builders = ThreadPoolExecutor(thread_name_prefix="pagehand-menu")


async def menu_of(tools: Toolset) -> Menu:
    """Built once for all the connections that share `tools`, off the event loop."""
    if (future := _menus.get(tools)) is None:
        future = _menus[tools] = _builders.submit(Menu, list(tools))
    return future.result() if future.done() else await asyncio.shield(asyncio.wrap_future(future))
