"""Showing a page's tools, for `list` and `shell`."""

from contextlib import AbstractAsyncContextManager

import click

from pagehand.browser.frames import MAIN
from pagehand.browser.page import CdpPage
from pagehand.cli.output import as_json, inert, note, on_terminal, print_json, print_table
from pagehand.core.catalog import Tool
from pagehand.core.data import Json
from pagehand.core.errors import Refused

Opening = AbstractAsyncContextManager[CdpPage]


def tool_record(page: CdpPage, tool: Tool) -> Json:
    """The tool as `getTools()` spells it, which an `eval` tool file may hold too."""
    frame = page.frames.of(tool)
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": tool.schema,
        "annotations": {
            "readOnlyHint": tool.read_only,
            "consequentialHint": tool.consequential,
            "untrustedContentHint": tool.untrusted,
        },
        "form": tool.form or None,
        "frame": tool.frame or MAIN,
        "url": frame.url if frame else "",
    }


def traits(tool: Tool) -> list[str]:
    marks = {
        f"frame {tool.frame}": tool.frame,
        "read-only": tool.read_only,
        "consequential": tool.consequential,
        "untrusted output": tool.untrusted,
        f"{tool.form} form": tool.form,
    }
    return [mark for mark, applies in marks.items() if applies]


def _schema_lines(schema: object) -> str:
    """All of the schema, with a line for each property."""
    if not (isinstance(schema, dict) and isinstance(properties := schema.get("properties"), dict)):
        return as_json(schema) if schema else ""
    rest = {key: each for key, each in schema.items() if key != "properties" and each not in ("object", [])}
    lines = [f"{name}: {as_json(each)}" for name, each in properties.items()]
    return "\n".join([*lines, as_json(rest)] if rest else lines)


def print_tools(page: CdpPage, tools: list[Tool], *, indent: int = 2) -> None:
    for warning in page.catalog.tools.warnings:
        note(warning)
    if not on_terminal():
        print_json([tool_record(page, tool) for tool in tools], indent=indent)
    elif tools:
        rows = [
            ("\n".join([each.name, *traits(each)]), each.description, _schema_lines(each.schema))
            for each in tools
        ]
        print_table(["Tool", "Description", "Input"], rows)
    else:
        note("There are no tools.")


async def list_tools(opening: Opening, frame: str | None) -> None:
    async with opening as page:
        await page.wait_for_tools()
        await page.explain_emptiness()
        try:
            page.frame(frame or MAIN)
        except Refused as error:
            raise click.UsageError(inert(str(error))) from None
        print_tools(page, page.tools_in(frame))
