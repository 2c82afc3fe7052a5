"""From a model's finished answer to a step, in the page's own names."""

import msgspec
from msgspec.structs import replace

from pagehand.core.data import Json, deeper_than, well_formed
from pagehand.core.events import Call, Outcome
from pagehand.models.chunks import Answer, Draft
from pagehand.models.menu import Menu
from pagehand.models.names import SEARCH, renamed, tool_alias
from pagehand.models.text import whole

_DEEPEST = 100
_UNFINISHED = {
    "length": "The answer was cut off at the output limit. Try again with less.",
    "content_filter": "The answer was cut off by the provider's content filter.",
}


async def calls_in(answer: Answer, menu: Menu) -> tuple[Call, ...]:
    # No call of an unfinished answer runs: a cut one can look complete, and the rest may depend on it.
    fault = _UNFINISHED.get(answer.finish or "")
    return tuple(
        [await _call(draft, menu, fault) for draft in answer.drafts if draft.arguments or not draft.echo]
    )


async def _call(draft: Draft, menu: Menu, fault: str | None) -> Call:
    name = whole(draft.name[:200])
    arguments = _parsed(whole("".join(draft.arguments)))
    if arguments is None:
        arguments, fault = {}, fault or "Its arguments were not a valid JSON object."
    replay: Json = {"fields": draft.fields} if draft.fields else {}
    if name == SEARCH and not fault:
        call = await menu.search(arguments)
        return replace(call, replay=call.replay | replay)
    outcome = Outcome("error", f"This call did not run. {fault}") if fault else None
    if name == SEARCH or (entry := menu.entry(name)) is None:
        return Call(name=name, arguments=arguments, outcome=outcome, replay=replay)
    if entry.alias != tool_alias(entry.tool.name):
        replay["alias"] = entry.alias
    if entry.keys and (original := renamed(arguments, entry.keys)) != arguments:
        assert isinstance(original, dict)
        replay["arguments"], arguments = arguments, original
    return Call(
        name=entry.tool.name, frame=entry.tool.frame, arguments=arguments, outcome=outcome, replay=replay
    )


def _parsed(text: str) -> Json | None:
    try:
        arguments = msgspec.json.decode(well_formed(text.strip().encode()) or b"{}", type=Json)
    except (msgspec.DecodeError, RecursionError):
        return None
    return None if deeper_than(arguments, _DEEPEST) else arguments
