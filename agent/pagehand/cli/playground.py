"""`pagehand playground`."""

from contextlib import ExitStack

import click

from pagehand.core.errors import SetupError

_BY_HAND = (
    "Open the address in a current Chrome, Chromium or Edge that was started with --enable-features=WebMCP."
)


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--browser", metavar="PATH", help="Chrome, Chromium or Edge. Also PAGEHAND_BROWSER.")
@click.option("--model", metavar="NAME", help="A LiteLLM model name, in place of the built-in script.")
@click.option("--api-base", metavar="URL", help="That model's address.")
@click.option("--mcp", is_flag=True, help="Let MCP clients use the sites' tools too.")
def playground(
    port: int, no_browser: bool, browser: str | None, model: str | None, api_base: str | None, mcp: bool
) -> None:
    """Serve the demo sites, and open them in a browser with WebMCP on. Needs no key."""
    from tempfile import TemporaryDirectory

    from pagehand.bridge.local import LocalBridge
    from pagehand.browser.launch import Browser
    from pagehand.server.runner import run
    from pagehand_playground import create_app

    if api_base and not model:
        raise click.UsageError("--api-base needs --model. The built-in script makes no request.")

    async def announce(url: str) -> None:
        if local:
            await local.announce(f"{url}/pagehand")
        click.echo(f"The playground is at {url}/ with the model {model or 'scripted'}. Ctrl-C stops it.")
        if local:
            click.echo(f"For an MCP client: pagehand mcp --port {url.rpartition(':')[2]}")
        if no_browser:
            click.echo(_BY_HAND)
            return
        try:
            stack.enter_context(
                Browser(f"{url}/", executable=browser, headed=True, flags=["--window-size=1320,900"])
            )
        except SetupError as error:
            click.echo(f"{error}\n{_BY_HAND}")

    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="pagehand-playground-"))
        # With the bridge, the default store, which is where `pagehand token` looks.
        app = create_app(model, api_base, None if mcp else f"sqlite:///{folder}/conversations.db", mcp)
        local = LocalBridge(app.state.assistant.bridge, app) if mcp else None
        run(app, "127.0.0.1", port, announce)
