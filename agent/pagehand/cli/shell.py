"""The shell: one page, and commands that are typed or piped in."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable

import click

from pagehand.bridge.stdin import stdin_lines
from pagehand.browser.frames import MAIN, describe
from pagehand.browser.page import CdpPage
from pagehand.cli.calling import NamedCall, call_record, choose_tool, read_arguments
from pagehand.cli.listing import Opening, print_tools
from pagehand.cli.output import inert, note, on_terminal, print_call, print_json
from pagehand.core.errors import PageLost, Refused

PATIENCE_SECONDS = 1.0
"""How long `call` waits for an answer before it leaves the call pending."""
QUIT = ("quit", "exit")
ALL = "all"


class Shell:
    """Each command is a method that takes the rest of its line. Its docstring is its help."""

    def __init__(self, page: CdpPage) -> None:
        self.page = page
        self.frame: str | None = None
        self.calls: list[NamedCall] = []
        self.failed = False
        self._cancelled: set[NamedCall] = set()
        self._known = self._names()
        methods = (self.tools, self.schema, self.call, self.result, self.wait, self.cancel, self.confirm)
        self.commands: dict[str, Callable[[str], Awaitable[None]]] = {each.__name__: each for each in methods}
        self.commands |= {"frame": self.choose_frame, "help": self.help}
        page.watchers.add(self._report_changes)

    async def execute(self, line: str) -> None:
        word, rest = _split(line)
        if not word or word.startswith("#"):
            return
        try:
            if word not in self.commands:
                raise Refused(f"There is no command {word!r}. Try: {', '.join(self.commands)}, quit")
            await self.commands[word](rest)
        except (Refused, LookupError, click.UsageError) as error:
            self.failed = True
            click.secho(inert(str(error)), file=sys.stderr, fg="red")

    async def tools(self, _: str) -> None:
        """tools | List the tools"""
        await self.page.refresh()
        print_tools(self.page, self.page.tools_in(self.frame), indent=0)

    async def schema(self, name: str) -> None:
        """schema NAME | Print a tool's input schema"""
        tool = await choose_tool(self.page, name, self.frame)
        print_json(tool.schema, indent=2 if on_terminal() else 0)

    async def call(self, rest: str) -> None:
        """call NAME [JSON or @FILE] | Call a tool. After a second, the call is left pending"""
        name, source = _split(rest)
        arguments = read_arguments(source or "{}")
        call = NamedCall(self.page, await choose_tool(self.page, name, self.frame), arguments)
        self.calls.append(call)
        call.result.add_done_callback(lambda _: self._report_result(call))
        await call.begun()
        if call.tool.form != "manual":
            await asyncio.wait([call.result], timeout=PATIENCE_SECONDS)
        else:
            await self.page.catch_up()  # A form's refusal of its arguments trails the start of its call.
        if not call.result.done():
            self._print(call)
            if call.tool.form == "manual":
                note(f"The form is filled. Submit it with: confirm {len(self.calls)}")

    async def result(self, number: str) -> None:
        """result [ID] | Print a call's result, by default the latest's"""
        self._print(self._numbered(number or str(len(self.calls))))

    async def wait(self, number: str) -> None:
        """wait [ID] | Wait for a call, or for all that are pending"""
        calls = [self._numbered(number)] if number else self.pending()
        if (
            calls
            and (await asyncio.wait([each.result for each in calls], timeout=self.page.options.timeout))[1]
        ):
            raise Refused(f"No answer came within {self.page.options.timeout:g} s (--timeout).")

    async def cancel(self, number: str) -> None:
        """cancel [ID] | Cancel a pending call. The ID is needed if there are several"""
        call = self._one_pending(number)
        self._cancelled.add(call)
        call.cancel()
        await asyncio.wait([call.result])

    async def confirm(self, number: str) -> None:
        """confirm [ID] | Submit a pending call's form, and wait for its answer"""
        call = self._one_pending(number)
        if invocation := await call.begun():
            await invocation.confirm()
        await asyncio.wait([call.result])

    async def choose_frame(self, wanted: str) -> None:
        """frame [ID or main or all] | Look for tools in one frame or in all. Alone, list the frames"""
        await self.page.refresh()
        if not wanted:
            note(describe(list(self.page.frames.all.values())))
        else:
            self.frame = None if wanted == ALL else self.page.frame(wanted).id or MAIN

    async def help(self, _: str) -> None:
        """help | List the commands"""
        lines = [inspect.getdoc(each) or "" for each in self.commands.values()]
        for line in [*lines, "quit | Cancel the pending calls and leave"]:
            note("{:<28}{}".format(*line.split(" | ")))

    def pending(self) -> list[NamedCall]:
        return [call for call in self.calls if not call.result.done()]

    async def close(self) -> None:
        self.page.watchers.discard(self._report_changes)
        if pending := self.pending():
            for call in pending:
                call.cancel()
            await asyncio.wait([call.result for call in pending])

    def _numbered(self, number: str) -> NamedCall:
        if not (number.isdecimal() and 0 < int(number) <= len(self.calls)):
            raise Refused(f"There is no call {number}." if self.calls else "No call has been made.")
        return self.calls[int(number) - 1]

    def _one_pending(self, number: str) -> NamedCall:
        if number:
            if (call := self._numbered(number)).result.done():
                raise Refused(f"Call {number} is not pending.")
            return call
        if len(pending := self.pending()) != 1:
            choices = ", ".join(f"{self.calls.index(each) + 1} ({each.tool.name})" for each in pending)
            raise Refused(f"Say which call: {choices}" if pending else "No call is pending.")
        return pending[0]

    def _print(self, call: NamedCall) -> None:
        record = call_record(
            call.tool.name, call.tool.frame, call.result.result() if call.result.done() else None
        )
        print_call({"id": self.calls.index(call) + 1} | record, indent=0)

    def _report_result(self, call: NamedCall) -> None:
        if not (call.result.cancelled() or call.result.exception()):  # A lost page ends the whole shell.
            self.failed |= call.result.result().status != "ok" and call not in self._cancelled
            self._print(call)

    def _names(self) -> set[str]:
        return {f"{tool.name} (frame {tool.frame})" if tool.frame else tool.name for tool in self.page.tools}

    def _report_changes(self) -> None:
        before, self._known = self._known, self._names()
        for verb, names in (("Removed", before - self._known), ("Added", self._known - before)):
            if names:
                note(f"{verb}: {', '.join(sorted(names))}")


def _split(line: str) -> tuple[str, str]:
    first, rest, *_ = (*line.split(maxsplit=1), "", "")
    return first, rest.strip()


async def _piped(shell: Shell) -> None:
    async for raw in stdin_lines():
        if (line := raw.decode("utf-8-sig", "surrogateescape").strip()) in QUIT:
            return
        await shell.execute(line)


def _completions(shell: Shell, words: list[str]) -> list[str]:
    """What may follow `words`."""
    match words:
        case []:
            return [*shell.commands, QUIT[0]]
        case ["call" | "schema"]:
            return sorted({tool.name for tool in shell.page.tools_in(shell.frame)})
        case ["wait" | "cancel" | "confirm"]:
            return [str(shell.calls.index(call) + 1) for call in shell.pending()]
        case ["frame"]:
            return [ALL, *(frame.id or MAIN for frame in shell.page.frames.all.values())]
    return []


async def _typed(shell: Shell) -> None:
    from pagehand.cli.prompts import command_prompt, until_interrupted

    note(f"{len(shell.page.tools)} tools at {shell.page.frames.top.url}. `help` lists the commands.")
    read = command_prompt(lambda words: _completions(shell, words))
    while (line := await read(f"{shell.frame or 'pagehand'}> ")) is not None and line.strip() not in QUIT:
        await until_interrupted(shell.execute(line))


async def run_shell(opening: Opening, frame: str | None) -> bool:
    """False if the commands were piped in and one of them failed."""
    async with opening as page:
        await page.wait_for_tools()
        await page.explain_emptiness()
        shell = Shell(page)
        if frame:
            await shell.execute(f"frame {frame}")
            if shell.failed:
                return False
        typed = sys.stdin.isatty()
        work = asyncio.create_task(_typed(shell) if typed else _piped(shell))

        def stop_if_lost() -> None:
            if page.connection.lost:
                work.cancel()

        page.watchers.add(stop_if_lost)
        try:
            await work
        except asyncio.CancelledError:
            if page.connection.lost:
                raise PageLost(page.connection.lost) from None
            raise
        finally:
            await shell.close()
        return typed or not shell.failed
