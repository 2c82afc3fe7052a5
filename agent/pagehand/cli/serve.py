"""`pagehand serve` and `pagehand export`."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import click

from pagehand.core.errors import SetupError

if TYPE_CHECKING:
    from pagehand.core.limits import Limits


def _option(name: str, **settings: Any) -> Callable[[Any], Any]:
    variable = f"PAGEHAND_{name.removeprefix('--').replace('-', '_').upper()}"
    return click.option(name, envvar=variable, show_envvar=True, **settings)


store_option = _option(
    "--store", metavar="URL", help="sqlite:///FILE or postgresql://…; by default, in your data folder."
)


@click.command()
@_option("--model", metavar="NAME", help="A LiteLLM model name, or scripted:FILE. Optional with --mcp.")
@_option("--api-base", metavar="URL", help="The provider's address.")
@_option("--instructions", default="", help="Added to the system prompt.")
@_option("--allow-origin", metavar="ORIGIN", multiple=True, help="An origin that may connect. Repeatable.")
@store_option
@_option(
    "--host", default="127.0.0.1", show_default=True, help="Beyond loopback, choose JWTs or --anonymous."
)
@_option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@_option("--anonymous", is_flag=True, help="Serve visitors who are not signed in.")
@_option("--jwt-secret", help="Verify visitors' JWTs with this HMAC secret. Prefer the variable.")
@_option("--jwt-key", metavar="FILE|URL", help="Verify them with a PEM public key or a JWKS address.")
@_option("--jwt-audience", help="The `aud` that a JWT must have.")
@_option("--jwt-issuer", help="The `iss` that a JWT must have.")
@_option("--retention-days", type=float, help="Delete conversations this long after their last message.")
@_option("--limit", metavar="NAME=N", multiple=True, help="Set a limit, like steps=10. Repeatable.")
@_option("--mcp", is_flag=True, help="Let MCP clients use the tools of paired tabs, at /mcp.")
@click.option("--idle-seconds", type=float, hidden=True)  # For the server that `pagehand mcp` starts.
def serve(**options: Any) -> None:
    """Run the backend alone, with /widget.js and /healthz at its root."""
    from fastapi import FastAPI

    from pagehand.assistant import Assistant
    from pagehand.bridge.local import LocalBridge
    from pagehand.server.jwt import jwt_visitor
    from pagehand.server.origins import parse_origin
    from pagehand.server.runner import is_loopback, run

    if not (options["model"] or options["mcp"]):
        raise click.UsageError("Missing option '--model'. Only --mcp can do without one.")
    jwt = {name: options[f"jwt_{name}"] for name in ("secret", "key", "audience", "issuer")}
    signed = bool(jwt["secret"] or jwt["key"])
    if not signed and (jwt["audience"] or jwt["issuer"]):
        raise SetupError("Nothing would be verified: add --jwt-secret or --jwt-key.")
    if not (signed or options["anonymous"] or is_loopback(options["host"])):
        raise SetupError(
            f"Anyone who reaches {options['host']} could spend your model's tokens. "
            "Verify visitors with --jwt-secret or --jwt-key, or pass --anonymous."
        )
    origins = [parse_origin(each) for given in options["allow_origin"] for each in given.split(",") if each]
    assistant = Assistant(
        options["model"],
        api_base=options["api_base"],
        instructions=options["instructions"],
        authenticate=jwt_visitor(**jwt) if signed else None,
        anonymous=options["anonymous"] or not signed,
        allow_origins=origins,
        store=options["store"],
        retention_days=options["retention_days"],
        limits=_limits(options["limit"]),
        mcp=options["mcp"],
    )
    app = FastAPI(openapi_url=None)
    app.include_router(assistant.router)
    local = None
    if assistant.bridge and is_loopback(options["host"]) and not signed:
        local = LocalBridge(assistant.bridge, app, options["idle_seconds"])

    async def ready(url: str) -> None:
        if local:
            await local.announce(url)
        also = f" and MCP at {url}/mcp" if options["mcp"] else ""
        click.echo(f"Pagehand is serving {url}/widget.js{also}", err=True)

    run(app, options["host"], options["port"], ready, origins)


def _limits(settings: tuple[str, ...]) -> "Limits":
    from pagehand.core.limits import Limits

    kinds: dict[str, Any] = {field.name: field.type for field in fields(Limits)}
    values = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        try:
            values[name] = kinds[name](value)
        except (KeyError, ValueError):
            message = f"{setting!r} is not NAME=NUMBER with one of: {', '.join(kinds)}"
            raise click.BadParameter(message, param_hint="--limit") from None
    return Limits(**values)


@click.command()
@store_option
@click.option("--visitor", metavar="ID", help="Only this visitor's conversations.")
def export(store: str | None, visitor: str | None) -> None:
    """Print every event as JSON Lines: the transcripts, and who approved what."""
    import asyncio

    from pagehand.store import Store

    async def write() -> None:
        opened = await Store.open(store)
        try:
            async for line in opened.export(visitor):
                sys.stdout.buffer.write(line)
        finally:
            await opened.close()

    asyncio.run(write())
