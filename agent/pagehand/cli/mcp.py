"""`pagehand mcp`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click
from click.core import ParameterSource

from pagehand.bridge.configs import PLACES, configuration
from pagehand.browser.options import BrowserOptions
from pagehand.cli.options import address, browser_options, head_start, run
from pagehand.core.errors import SetupError

if TYPE_CHECKING:
    from pagehand.bridge.proxy import Reach

_GOES_WITH = {
    "url": {"url", "yes", *BrowserOptions.__annotations__},
    "server": {"server", "token_file"},
    "": {"port", "allow_origin", "idle_seconds", "stop"},
}


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The bridge's.")
@click.option("--allow-origin", metavar="ORIGIN", multiple=True, help="A site that may pair. Repeatable.")
@click.option(
    "--idle-seconds",
    type=click.FloatRange(1),
    default=60,
    show_default=True,
    help="A bridge started here ends this long after its last client.",
)
@click.option("--stop", is_flag=True, help="Stop your bridge on that port.")
@click.option("--server", metavar="URL", help="Use the bridge at this address, and start none.")
@click.option(
    "--token-file",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Holds the client token for --server. Or set PAGEHAND_TOKEN.",
)
@click.option("--url", metavar="URL", callback=address, help="Serve this page through CDP, with no widget.")
@click.option("--yes", is_flag=True, help="With --url, approve every call.")
@click.option("--target-id", metavar="ID", help="With --url -, the open page to attach to.")
@click.option("--config", type=click.Choice(list(PLACES)), help="Only print this client's configuration.")
@browser_options
def mcp(options: BrowserOptions, config: str | None, **given: Any) -> None:
    """Give an MCP client the tools of your open pages, over stdio.

    \b
    pagehand mcp --allow-origin http://localhost:5173 --config cursor
    pagehand mcp --url https://example.com/ --config claude-code
    """
    arguments = _arguments(next((mode for mode in ("url", "server") if given[mode]), ""))
    if config:
        click.echo(PLACES[config], err=True)
        click.echo(configuration(config, [os.path.abspath(sys.argv[0]), "mcp", *arguments]))  # noqa: PTH100
    elif url := given["url"]:
        with head_start(options) as browser:
            from pagehand.bridge.direct import serve_stdio
            from pagehand.browser.connect import open_page

            run(serve_stdio(open_page(url, options, browser=browser), given["yes"]))
    else:
        _proxy(**given)


def _arguments(mode: str) -> list[str]:
    """The options that were given, to be given again. Those of another mode are refused."""
    context, arguments = click.get_current_context(), []
    for option in context.command.params:
        name, flag = option.name or "", option.opts[0]
        if name == "config" or context.get_parameter_source(name) != ParameterSource.COMMANDLINE:
            continue
        if name not in _GOES_WITH[mode]:
            needed = next(each for each, names in _GOES_WITH.items() if name in names)
            raise click.UsageError(
                f"{flag} does not go with --{mode}." if mode else f"{flag} needs --{needed}."
            )
        value = context.params[name]
        for each in value if option.multiple else [value]:
            arguments += [flag] if each is True else [flag, str(each)]
    return arguments


def _proxy(
    port: int,
    allow_origin: tuple[str, ...],
    idle_seconds: float,
    stop: bool,
    server: str | None,
    **given: Any,
) -> None:
    from pagehand.bridge.launcher import Launcher
    from pagehand.bridge.proxy import relay_stdio

    if server:
        return run(relay_stdio(_attach(server, given["token_file"])))
    launcher = Launcher(port, allow_origin, idle_seconds)
    if stop:
        return click.echo(
            "Stopped." if run(launcher.stop()) else f"No bridge of yours is on port {port}.", err=True
        )
    if allow_origin and launcher.slot.read():
        click.echo(
            "A bridge already runs, with its own origins. To change them: pagehand mcp --stop", err=True
        )
    return run(relay_stdio(launcher.reach))


def _attach(server: str, token_file: Path | None) -> "Reach":
    from pagehand.bridge.announcement import Slot

    url = f"{server.rstrip('/').removesuffix('/mcp')}/mcp"
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--server") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise click.BadParameter("It must start with http:// or https://.", param_hint="--server")
    if token_file and os.name == "posix" and token_file.stat().st_mode & 0o077:
        raise SetupError(f"Other users can read {token_file}. Run: chmod 600 {token_file}")
    token = (
        token_file.read_text(errors="replace") if token_file else os.environ.get("PAGEHAND_TOKEN", "")
    ).strip()
    slot = None if token else Slot(port or 80)

    async def reach() -> tuple[str, str]:
        if token:
            return url, token
        if slot and (own := slot.read()) and own.url == url.replace("//localhost:", "//127.0.0.1:"):
            return own.url, own.token
        raise SetupError(
            f"{server} needs a client token, in --token-file or PAGEHAND_TOKEN. "
            "`pagehand token --client NAME` makes one, where the server runs."
        )

    return reach
