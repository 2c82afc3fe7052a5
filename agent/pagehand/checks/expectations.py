"""Whether a call and a page are as a plan's step expects."""

from collections.abc import AsyncIterator

from msgspec import UNSET

from pagehand.browser.frames import MAIN, Frame
from pagehand.browser.page import CdpPage
from pagehand.checks import elements
from pagehand.checks.patterns import mismatch, show
from pagehand.checks.plan import Expect, Texts, each_of
from pagehand.core.data import parsed
from pagehand.core.events import Outcome


def outcome_fault(expect: Expect, outcome: Outcome) -> str:
    if outcome.status != ("error" if expect.failure else "ok"):
        ended = {"ok": "succeeded", "error": "failed"}.get(outcome.status, f"ended as {outcome.status}")
        contrast = ", but a failure was expected" if expect.failure else ""
        return f"The call {ended}{contrast}: {show(parsed(outcome.content))}"
    if isinstance(expect.failure, str) and expect.failure not in outcome.content:
        return f"The failure is {show(outcome.content)}, which lacks {show(expect.failure)}"
    return "" if expect.result is UNSET else mismatch(expect.result, parsed(outcome.content), "result")


async def page_faults(expect: Expect, page: CdpPage, frame_name: str | None) -> AsyncIterator[str]:
    names = [tool.name for tool in page.tools_in(frame_name)]
    for wanted, expected in ((1, expect.present), (0, expect.absent)):
        for name in each_of(expected):
            if (count := names.count(name)) != wanted:
                how = {0: "absent", 1: "present"}.get(count, f"present {count} times")
                yield f"The tool {name} is {how}. The tools are: {', '.join(names) or 'none'}"
    frame = page.frame(frame_name or MAIN)
    for should, texts in ((True, expect.text), (False, expect.no_text)):
        async for fault in _text_faults(frame, texts, should):
            yield fault
    for selector, value in expect.value.items():
        if (actual := await elements.value(frame, selector)) != (
            value if isinstance(value, bool) else str(value)
        ):
            yield f"The value of {selector} is {show(actual)}, expected {show(value)}"
    for should, selectors in ((True, expect.selector), (False, expect.no_selector)):
        for selector in each_of(selectors):
            if bool(await elements.count(frame, selector)) != should:
                yield f"{'Nothing' if should else 'An element'} matches {selector}"
    if expect.focus and (other := await elements.other_focus(frame, expect.focus)):
        yield f"The focus is on {other}, expected {expect.focus}"


async def _text_faults(frame: Frame, texts: Texts, should: bool) -> AsyncIterator[str]:
    for selector, wanted in (texts if isinstance(texts, dict) else {"body": texts}).items():
        for part in (" ".join(each.split()) for each in each_of(wanted)):
            shown = " ".join((await elements.text(frame, selector)).split())
            if (part in shown if part else not shown) != should:
                verb = "lacks" if should else "has"
                yield f"The text of {selector} {verb} {show(part)}. It is {show(shown)}"
