"""The commands that work a page: list, call, shell and ask."""

import sys

import click

from pagehand.browser.options import BrowserOptions
from pagehand.cli.options import FAILED, head_start, model_options, page_options, run

_frame = click.option("--frame-id", metavar="ID", help="Only this frame: main, its id or its name.")


@click.command("list")
@_frame
@page_options
def list_tools(url: str, frame_id: str | None, options: BrowserOptions) -> None:
    """Print a page's tools with their schemas.

    \b
    pagehand list http://localhost:8000/ | jq '.[].name'
    """
    with head_start(options) as browser:
        from pagehand.browser.connect import open_page
        from pagehand.cli import listing

        run(listing.list_tools(open_page(url, options, withhold=False, browser=browser), frame_id))


@click.command()
@click.option("--input", "source", default="{}", metavar="JSON|@FILE|-", help="The arguments, as an object.")
@click.option("--confirm", is_flag=True, help="Submit the tool's form, if it waits for that.")
@_frame
@page_options
@click.argument("name")
def call(
    url: str, name: str, source: str, confirm: bool, frame_id: str | None, options: BrowserOptions
) -> None:
    """Call one tool. Naming it is the approval.

    \b
    pagehand call http://localhost:8000/ add_item --input '{"item": "tea"}'
    """
    with head_start(options) as browser:
        from pagehand.browser.connect import open_page
        from pagehand.cli import calling

        arguments = calling.read_arguments(sys.stdin.buffer.read() if source == "-" else source)
        opening = open_page(url, options, withhold=False, browser=browser)
        if not run(calling.call_once(opening, name, frame_id, arguments, confirm)):
            sys.exit(FAILED)


@click.command()
@_frame
@page_options
def shell(url: str, frame_id: str | None, options: BrowserOptions) -> None:
    """Keep one page open and call its tools.

    Commands are typed or piped in; `help` lists them.
    """
    with head_start(options) as browser:
        from pagehand.browser.connect import open_page
        from pagehand.cli.shell import run_shell

        if not run(run_shell(open_page(url, options, withhold=False, browser=browser), frame_id)):
            sys.exit(FAILED)


@click.command()
@model_options
@page_options
@click.argument("text")
def ask(
    url: str,
    text: str,
    model: str,
    api_base: str | None,
    instructions: str,
    yes: bool,
    options: BrowserOptions,
) -> None:
    """Have a model carry out a request on a page.

    Calls that are not read-only are put to you. With no terminal and no --yes, they are denied.

    \b
    pagehand ask http://localhost:8000/ "Add tea to my list" --model ollama_chat/qwen3
    """
    if not text.strip():
        raise click.UsageError("The request is empty.")
    with head_start(options) as browser:
        from pagehand.browser.connect import open_page
        from pagehand.cli.ask import run_turn
        from pagehand.models import load_model

        loaded = load_model(model, api_base)
        sys.exit(run(run_turn(open_page(url, options, browser=browser), loaded, text, instructions, yes)))
