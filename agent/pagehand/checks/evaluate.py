"""Running a suite's cases through the real loop, on a live page or on a file of tools."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

import msgspec

from pagehand.browser.connect import open_page
from pagehand.browser.forms import FormSubmitter
from pagehand.browser.options import BrowserOptions
from pagehand.checks.patterns import mismatch
from pagehand.checks.scoring import Made, score
from pagehand.checks.suite import Case
from pagehand.core.catalog import Catalog, Toolset
from pagehand.core.data import as_content, parsed
from pagehand.core.events import Call, Context, Ended, Event, Message, Outcome, Result, Step
from pagehand.core.limits import Limits
from pagehand.core.local import LocalGate, allow_all
from pagehand.core.model import Model
from pagehand.core.page import Order, Page
from pagehand.models.names import SEARCH


class CaseReport(msgspec.Struct, kw_only=True):
    name: str
    run: int
    status: Literal["passed", "failed", "error"]
    faults: list[str]
    steps: int
    steps_passed: int
    calls: list[Made]
    answer: str
    input_tokens: int
    output_tokens: int
    seconds: float


class _MockPage:
    """A file's tools, each of which answers with its case's `mockOutput`."""

    def __init__(self, tools: Toolset, case: Case) -> None:
        self.catalog = Catalog("file", tools)
        self.context = Context()
        self.watchers: set[Callable[[], None]] = set()
        self._unused = list(case.expected.calls())

    async def refresh(self) -> None:
        pass

    async def run(self, order: Order) -> Outcome:
        named = [each for each in self._unused if each.function_name == order.name]
        if not named:
            return Outcome("ok", "{}")
        nearest = min(named, key=lambda each: bool(mismatch(each.arguments or {}, order.arguments, "")))
        self._unused.remove(nearest)
        return Outcome("ok", as_content(nearest.mock_output))

    async def recall(self, call: Call) -> None:
        pass

    def cancel(self, call: str) -> None:
        pass


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    model: Model
    instructions: str
    steps: int
    now: float
    """The time that the model is told."""

    async def on_tools(self, case: Case, run: int, tools: Toolset) -> CaseReport:
        return await self._case(case, run, _MockPage(tools, case), Limits(), True, lambda _: None)

    async def on_page(self, case: Case, run: int, url: str, options: BrowserOptions, yes: bool) -> CaseReport:
        """Each case gets a page of its own, and a browser too unless `options` names a running one."""
        async with open_page(url, options) as page:
            await page.wait_for_tools()
            await page.explain_emptiness()
            return await self._case(case, run, page, page.limits, yes, FormSubmitter(page).hear)

    async def _case(
        self, case: Case, run: int, page: Page, limits: Limits, yes: bool, hear: Callable[[Event], None]
    ) -> CaseReport:
        events = case.events(self.now)
        turn = takewhile(lambda event: not isinstance(event, Message), reversed(events))
        limits = replace(limits, steps=self.steps + sum(isinstance(event, Step) for event in turn))
        local = LocalGate(page, limits, policy=allow_all if yes else None, on_event=hear, events=events)
        given, clock = len(local.conversation.history), time.monotonic()
        await local.agent(self.model, self.instructions, lambda _: None).run()
        return _report(case, run, local.conversation.history[given:], time.monotonic() - clock)


def _report(case: Case, run: int, events: Sequence[Event], seconds: float) -> CaseReport:
    steps = [event for event in events if isinstance(event, Step)]
    results = {event.call: event for event in events if isinstance(event, Result)}
    made = [
        Made(call.name, call.arguments, results[call.id].status, parsed(results[call.id].content))
        for step in steps
        for call in step.calls
        if call.name != SEARCH  # It is how a model reaches a large catalog's tools, and not one of them.
    ]
    scored = score(case.expected, made)
    broke = isinstance(ended := events[-1], Ended) and ended.reason == "error"
    return CaseReport(
        name=case.title,
        run=run,
        status="error" if broke else "failed" if scored.faults else "passed",
        faults=["The model request failed."] if broke else scored.faults,
        steps=scored.steps,
        steps_passed=scored.steps_passed,
        calls=made,
        answer=steps[-1].text if steps else "",
        input_tokens=sum(step.usage.input for step in steps),
        output_tokens=sum(step.usage.output for step in steps),
        seconds=round(seconds, 3),
    )
