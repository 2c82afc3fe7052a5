"""One turn of the agent loop, shown on the terminal."""

import contextlib
import sys

import click

from pagehand.browser.forms import FormSubmitter
from pagehand.cli import SETUP_FAILED
from pagehand.cli.calling import call_record
from pagehand.cli.listing import Opening, traits
from pagehand.cli.options import FAILED
from pagehand.cli.output import as_json, inert, note, on_terminal, print_json
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, new_id
from pagehand.core.events import Asked, Call, Ended, Event, Message, Result, Step
from pagehand.core.local import LocalGate, allow_all
from pagehand.core.model import Model

_SHOWN_CHARS = 200


def _brief(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _SHOWN_CHARS else f"{line[:_SHOWN_CHARS]}…"


class _Activity:
    """Shows a turn as it goes, and keeps what its report needs."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.results: list[Json] = []
        self.ended = Ended(reason="stopped")
        self._calls: dict[str, Call] = {}
        self._writing = False

    def write(self, text: str) -> None:
        if on_terminal():
            self._writing = True
            click.echo(inert(text), nl=False)

    def hear(self, event: Event) -> None:
        if self._writing:
            self._writing = False
            click.echo()
        match event:
            case Step():
                self.steps.append(event)
                for call in event.calls:
                    self._calls[call.id] = call
                    note(f"> {call.name} {_brief(as_json(call.arguments))}")
            case Result():
                call = self._calls[event.call]
                self.results.append(call_record(call.name, call.frame, event) | {"arguments": call.arguments})
                note(f"< {call.name}: {event.status} {_brief(event.content)}")
            case Ended():
                self.ended = event

    def report(self) -> Json:
        usages = [step.usage for step in self.steps]
        return {
            "ended": self.ended.reason,
            "answer": self.steps[-1].text if self.ended.reason == "done" else self.ended.partial,
            "calls": self.results,
            "tokens": {
                "input": sum(each.input for each in usages),
                "output": sum(each.output for each in usages),
            },
        }


async def _approve(card: Asked, arguments: Json) -> bool:
    tool = card.tool
    if not sys.stdin.isatty():
        note(f"{tool.name} needs approval, and there is no terminal to ask on. --yes approves every call.")
        return False
    from pagehand.cli.prompts import yes_or_no

    about = ", ".join(filter(None, [*traits(tool), tool.origin]))
    click.secho(inert(f"\n{tool.name} ({about})" if about else f"\n{tool.name}"), bold=True, err=True)
    click.echo(inert(f"{_brief(tool.description)}\n{as_json(arguments, indent=2)}"), err=True)
    return await yes_or_no("The page has changed. Approve again?" if card.changed else "Approve?")


async def _may_submit(tool: Tool) -> bool:
    from pagehand.cli.prompts import yes_or_no

    left = f", but for {inert(', '.join(tool.withheld))}" if tool.withheld else ""
    return await yes_or_no(f"The form is filled{left}. Submit it?")


async def run_turn(opening: Opening, model: Model, text: str, instructions: str, yes: bool) -> int:
    """The exit code."""
    activity = _Activity()
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(model.close)
        page = await stack.enter_async_context(opening)
        await page.wait_for_tools()
        await page.explain_emptiness()
        for warning in page.catalog.tools.warnings:
            note(warning)
        forms = FormSubmitter(page, None if yes else _may_submit)

        def hear(event: Event) -> None:
            activity.hear(event)
            forms.hear(event)

        local = LocalGate(
            page, page.limits, policy=allow_all if yes else None, approve=_approve, on_event=hear
        )
        agent = local.agent(model, instructions, activity.write)
        agent.say(Message(id=new_id(), text=text))
        await agent.run()
    if activity.ended.detail:
        note(activity.ended.detail)
    if not on_terminal():
        print_json(activity.report())
    return {"done": 0, "error": SETUP_FAILED}.get(activity.ended.reason, FAILED)
