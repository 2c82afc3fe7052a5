"""Running a plan. Its calls go straight to the page, whose own checks are what is being tested."""

import asyncio
import base64
import contextlib
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from datetime import date, datetime, timedelta
from typing import Any
from urllib.parse import urljoin

import msgspec

from pagehand.browser.cdp import CdpError
from pagehand.browser.frames import MAIN
from pagehand.browser.page import QUIET_SECONDS, CdpPage
from pagehand.checks import elements
from pagehand.checks.expectations import outcome_fault, page_faults
from pagehand.checks.plan import Expect, Plan, PlanStep, each_of
from pagehand.checks.report import Report, StepReport
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, cut, new_id, parsed
from pagehand.core.errors import PagehandError, Refused
from pagehand.core.events import Outcome
from pagehand.documents.templates import fill

_RETRY_SECONDS = 0.05
_TEXT_BYTES = 20_000
_EVIDENCE_SECONDS = 15.0
"""How long a page has to give its text and picture, since a failed step's page may hang."""


class Failed(PagehandError):
    """A step's expectation did not hold."""


class _Started:
    def __init__(self, page: CdpPage, tool: Tool, arguments: Json) -> None:
        self.id = new_id()
        self.tool = tool
        self.outcome = asyncio.create_task(self._run(page, arguments))

    async def _run(self, page: CdpPage, arguments: Json) -> Outcome:
        outcome = await page.invoke(self.id, self.tool, arguments)
        return outcome or Outcome("stale", "The tool went before it could be called.")


class Run:
    def __init__(self, page: CdpPage, base: str, patience: float) -> None:
        """`patience` is how long the page gets to become as a step expects."""
        self.pictures: dict[str, bytes] = {}
        self._page = page
        self._base = base
        self._patience = patience
        self._started: dict[str, deque[_Started]] = defaultdict(deque)
        today = date.today()
        self._values: Json = {"today": str(today), "day": lambda days: str(today + timedelta(days))}

    async def all(self, plan: Plan, on_step: Callable[[StepReport], None]) -> Report:
        began, clock = datetime.now().astimezone(), time.monotonic()
        browser = (await self._page.connection.send("Browser.getVersion"))["product"]
        steps = [StepReport(name=step.title(), status="not run", step=step.written()) for step in plan.steps]
        for number, (step, report) in enumerate(zip(plan.steps, steps, strict=True), start=1):
            await self._step(number, step, report)
            on_step(report)
            if report.status == "failed":
                break
        return Report(
            name=str(plan.name),
            status="passed" if steps[-1].status == "passed" else "failed",
            url=self._base,
            browser=browser,
            date=began.isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - clock, 3),
            steps=steps,
        )

    async def _step(self, number: int, step: PlanStep, report: StepReport) -> None:
        clock = time.monotonic()
        try:
            if number == 1 and not step.open:
                await self._open("")
            await self._perform(step, report)
            report.status = "passed"
        except PagehandError as error:
            report.status, report.error = "failed", str(error)
        report.seconds = round(time.monotonic() - clock, 3)
        report.url = self._page.frames.top.url
        with contextlib.suppress(PagehandError, TimeoutError):
            async with asyncio.timeout(_EVIDENCE_SECONDS):
                report.text = cut(await elements.text(self._page.frames.top), _TEXT_BYTES)
                if name := step.screenshot or ("failed" if report.error else ""):
                    picture = await self._page.frames.top.send("Page.captureScreenshot")
                    report.screenshot = f"{number:02}-{name.removesuffix('.png')}.png"
                    self.pictures[report.screenshot] = base64.b64decode(picture["data"])

    async def _perform(self, step: PlanStep, report: StepReport) -> None:
        frame = str(self._fill(step.frame)) or None
        report.step |= self._fill(
            {key: each for key, each in report.step.items() if key not in ("expect", "save")}
        )
        outcome = await self._act(step, report.step, frame)
        if outcome:
            report.call_status, report.result = outcome.status, parsed(outcome.content)
            self._values["result"] = report.result
            if fault := outcome_fault(Expect(failure=bool(step.expect.failure)), outcome):
                raise Failed(fault)
        for name, source in step.save.items():
            self._values[name] = self._fill(f"{{{{ {source} }}}}")
        if "expect" in report.step:
            report.step["expect"] = self._fill(report.step["expect"])
            try:
                expect = Expect(**report.step["expect"])
            except ValueError as error:
                raise Failed(str(error)) from None
            if outcome and (fault := outcome_fault(expect, outcome)):
                raise Failed(fault)
            if expect.absent:  # What this step set off may not have registered its tools yet.
                await asyncio.sleep(QUIET_SECONDS)
            await self._eventually(lambda: self._check(expect, frame))

    async def _act(self, step: PlanStep, filled: Json, frame: str | None) -> Outcome | None:
        page = self._page
        if step.open:
            await self._open(str(filled["open"]))
        if step.click:
            await self._eventually(lambda: elements.click(page.frame(frame or MAIN), filled["click"]))
        for field in filled.get("fill", {}).items():
            await self._eventually(lambda: elements.fill(page.frame(frame or MAIN), *field))  # noqa: B023
        if step.call or step.start:
            started = await self._start(step, filled.get("arguments", {}), frame)
            if step.call:
                return await self._finish(started, step.confirm)
            self._started[step.start].append(started)
        if step.wait:
            return await self._finish(self._started[step.wait].popleft(), step.confirm)
        return None

    async def _open(self, link: str) -> None:
        await self._page.navigate(urljoin(self._base, link))
        await self._page.require_api()

    async def _start(self, step: PlanStep, arguments: Json, frame: str | None) -> _Started:
        name = step.call or step.start
        if not (tool := await self._page.find_tool(name, frame, self._patience)):
            raise Failed(f"The tool {name} is absent.")
        if step.call and tool.form == "manual" and not step.confirm:
            raise Failed(f"{name} is a form that waits to be submitted. Add `confirm: true`, or use `start`.")
        started = _Started(self._page, tool, arguments)
        await self._page.begun(started.id, started.outcome)
        return started

    async def _finish(self, started: _Started, confirm: bool) -> Outcome:
        if (
            confirm
            and started.tool.form == "manual"
            and (form := await self._page.begun(started.id, started.outcome))
        ):
            await form.confirm_or_fail()
        try:
            return await asyncio.wait_for(started.outcome, self._page.options.timeout)
        except TimeoutError:
            raise Failed(
                f"The call gave no answer within {self._page.options.timeout:g} s (--timeout)."
            ) from None

    async def _check(self, expect: Expect, frame: str | None) -> None:
        if expect.absent or expect.present:
            await self._page.quiet(time.monotonic() + self._patience)
        async for fault in page_faults(expect, self._page, frame):
            raise Failed(fault)
        for name in each_of(expect.pending):
            if all(each.outcome.done() for each in self._started[name]):
                raise Failed(f"No started call of {name} is pending.")

    async def _eventually(self, attempt: Callable[[], Awaitable[None]]) -> None:
        end = time.monotonic() + self._patience
        while True:
            await self._page.catch_up()
            try:
                return await asyncio.wait_for(attempt(), self._page.options.timeout)
            except TimeoutError:
                raise Failed(
                    f"The page gave no answer within {self._page.options.timeout:g} s (--timeout)."
                ) from None
            except (Failed, CdpError, Refused):
                if time.monotonic() >= end:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    def _fill(self, value: Any) -> Any:
        try:
            return msgspec.to_builtins(fill(value, self._values))
        except Exception as error:  # An expression can raise anything.
            raise Failed(f"A template failed: {error}") from None
