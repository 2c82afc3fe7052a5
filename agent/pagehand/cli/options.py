"""What the commands that drive a browser share: their options, and how they run."""

import contextlib
import functools
import gc
import io
import sys
from collections.abc import Callable, Coroutine, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pagehand.browser.options import PREPARED, BrowserOptions

if TYPE_CHECKING:
    from pagehand.browser.launch import Browser

T = TypeVar("T")
Command = Callable[..., None]

FAILED = 1
INTERRUPTED = 130


def _decorate(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def _seconds(name: str, help: str, *, zero: bool = False) -> Callable[[Command], Command]:
    default = getattr(BrowserOptions, name.removeprefix("--").replace("-", "_"))
    kind = click.FloatRange(0, min_open=not zero)
    return click.option(name, type=kind, default=default, show_default=True, metavar="SECONDS", help=help)


_BROWSER_OPTIONS = [
    click.option("--browser", metavar="PATH", help="Chrome, Chromium or Edge. Also PAGEHAND_BROWSER."),
    click.option("--headed", is_flag=True, help="Show the browser's window."),
    click.option("--http-proxy", metavar="URL", help="Send the browser's requests through this proxy."),
    click.option(
        "--cdp-endpoint", metavar="URL", help="Use a running browser, such as http://127.0.0.1:9222."
    ),
    _seconds("--timeout", "For a page to load, and for a call to answer."),
    _seconds("--startup-timeout", "For the browser to start."),
    _seconds("--wait-for-tools", "For a page to register its tools.", zero=True),
]


def browser_options(command: Command) -> Command:
    """Gives the command one `options` argument in place of many."""

    @functools.wraps(command)
    def gather(**given: Any) -> None:
        options = BrowserOptions(
            **{name: given.pop(name) for name in BrowserOptions.__annotations__ if name in given}
        )
        if options.cdp_endpoint and (options.browser or options.headed or options.http_proxy):
            raise click.UsageError("--browser, --headed and --http-proxy do not go with --cdp-endpoint.")
        if given.get("url") == PREPARED and not options.cdp_endpoint:
            raise click.UsageError("The URL - means a page that is already open, so it needs --cdp-endpoint.")
        if options.target_id and given.get("url") != PREPARED:
            raise click.UsageError("--target-id chooses a page that is already open, so the URL must be -.")
        command(options=options, **given)

    return _decorate(gather, _BROWSER_OPTIONS)


def address(_context: click.Context, _parameter: click.Parameter, value: str | None) -> str | None:
    """A URL, `-`, or the path of a file."""
    if value is None or value == PREPARED or value.lower().startswith(("http://", "https://", "file:")):
        return value
    if Path(value).is_file():
        return Path(value).resolve().as_uri()
    raise click.BadParameter(f"{value!r} is not a file, and does not start with http:// or https://.")


def page_options(command: Command) -> Command:
    """`browser_options`, and the URL argument with its `--target-id`."""
    target = click.option("--target-id", metavar="ID", help="With the URL -, the open page to attach to.")
    return click.argument("url", callback=address)(target(browser_options(command)))


def model_options(command: Command) -> Command:
    options = [
        click.option(
            "--model",
            required=True,
            envvar="PAGEHAND_MODEL",
            metavar="NAME",
            help="A LiteLLM name, or scripted:FILE.",
        ),
        click.option("--api-base", envvar="PAGEHAND_API_BASE", metavar="URL", help="The model's endpoint."),
        click.option(
            "--instructions", default="", metavar="TEXT", help="What the site's owner tells the model."
        ),
        click.option(
            "--yes", is_flag=True, help="Approve every call, and submit the forms that the model fills."
        ),
    ]
    return _decorate(command, options)


@contextlib.contextmanager
def head_start(options: BrowserOptions) -> Iterator["Browser | None"]:
    """Start the browser now, so that it comes up while the command is still importing."""
    with contextlib.nullcontext() if options.cdp_endpoint else options.start() as browser:
        yield browser


def run(work: Coroutine[Any, Any, T]) -> T:
    """Run a command's work. Ctrl-C and SIGTERM cancel it, so that it can cancel its calls."""
    import asyncio
    import signal

    from pagehand.cli.output import show_log

    async def main() -> T:
        if sys.platform != "win32" and (task := asyncio.current_task()):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await work

    if isinstance(sys.stdout, io.TextIOWrapper):  # A page's text may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    show_log()
    try:
        return asyncio.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit(INTERRUPTED)
    finally:
        gc.freeze()  # The command is about to exit, and a last collection would only delay that.
