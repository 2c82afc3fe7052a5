"""Calling a tool by its name, for `call` and `shell`."""

import asyncio
from pathlib import Path

import click

from pagehand.browser.frames import MAIN
from pagehand.browser.invocation import Invocation
from pagehand.browser.page import CdpPage
from pagehand.cli.listing import Opening
from pagehand.cli.output import inert, note, print_call
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, parsed
from pagehand.core.errors import Refused, SetupError
from pagehand.core.events import Call, Outcome, Result
from pagehand.core.local import LocalGate, allow_all
from pagehand.documents.files import parse_document, read_document


class NamedCall:
    """A call that a person named, which is its approval. It starts at once."""

    def __init__(self, page: CdpPage, tool: Tool, arguments: Json) -> None:
        self.tool = tool
        self._page = page
        self._call = Call(name=tool.name, frame=tool.frame, arguments=arguments)
        self._local = LocalGate(page, page.limits, policy=allow_all)
        self.result = asyncio.create_task(self._local.call(self._call))

    async def begun(self) -> Invocation | None:
        return await self._page.begun(self._call.id, self.result)

    def cancel(self) -> None:
        self._local.gate.halt("stopped")


def read_arguments(source: str | bytes) -> Json:
    """From JSON text, or from `@FILE`."""
    try:
        if isinstance(source, str) and source.startswith("@"):
            return read_document(Path(source[1:]).expanduser(), Json)
        content = source.encode(errors="surrogateescape") if isinstance(source, str) else source
        return parse_document(content, Json, "The input")
    except SetupError as error:
        raise click.UsageError(inert(str(error))) from None


def call_record(name: str, frame: str, outcome: Outcome | Result | None) -> Json:
    record = {"name": name, "frame": frame or MAIN, "status": outcome.status if outcome else "pending"}
    if not outcome:
        return record
    return record | (
        {"output": parsed(outcome.content)} if outcome.status == "ok" else {"error": outcome.content}
    )


async def choose_tool(page: CdpPage, name: str, frame: str | None) -> Tool:
    """Raises `LookupError` if there is none that can be called, and a usage error if there are several."""
    try:
        tool = await page.find_tool(name, frame, page.options.wait_for_tools)
    except Refused as error:
        raise click.UsageError(inert(str(error))) from None
    if tool is None:
        await page.explain_emptiness()
        names = ", ".join(sorted({each.name for each in page.tools_in(frame)})) or "none"
        raise LookupError(f"There is no tool named {name!r}. The tools are: {names}")
    if not page.catalog.tools.get(tool.name, tool.frame):
        raise LookupError(" ".join(page.catalog.tools.warnings))
    return tool


async def call_once(opening: Opening, name: str, frame: str | None, arguments: Json, confirm: bool) -> bool:
    """Say whether the call succeeded."""
    async with opening as page:
        try:
            tool = await choose_tool(page, name, frame)
        except LookupError as error:
            print_call(call_record(name, frame or "", Outcome("error", str(error))))
            return False
        if tool.form == "manual" and not confirm:
            raise click.UsageError(
                f"{name} is a form that waits to be submitted. "
                "Add --confirm to fill and submit it. Nothing was started."
            )
        note(f"Calling {name}")
        call = NamedCall(page, tool, arguments)
        if tool.form == "manual" and (invocation := await call.begun()):
            await invocation.confirm_or_fail()
        result = await call.result
        print_call(call_record(name, tool.frame, result))
        return result.status == "ok"
