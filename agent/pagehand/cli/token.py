"""`pagehand token`."""

from typing import TYPE_CHECKING, Any

import click

from pagehand.cli.serve import store_option
from pagehand.core.errors import Refused

if TYPE_CHECKING:
    from pagehand.store import Store


@click.command()
@click.option("--origin", metavar="ORIGIN", help="Only a tab of this site may use the pairing token.")
@click.option("--client", metavar="NAME", help="Make a bearer token for an MCP client instead.")
@click.option("--list", "listing", is_flag=True, help="List the client tokens.")
@click.option("--revoke", metavar="ID", help="Revoke a client token.")
@click.option("--user", metavar="ID", default="", help="Act for this visitor of a signed-in app.")
@store_option
def token(store: str | None, **options: Any) -> None:
    """Make a token that pairs a tab with MCP clients, or manage the clients' own tokens.

    Paste a pairing token into the widget, under "Connect an MCP client". Use the bridge's own --store.
    """
    import asyncio

    from pagehand.store import Store, default_url

    if sum(options[name] not in (None, False) for name in ("origin", "client", "listing", "revoke")) > 1:
        raise click.UsageError("Give only one of --origin, --client, --list and --revoke.")

    async def work() -> None:
        opened = await Store.open(store or (None if options["user"] else default_url(signed_in=False)))
        try:
            await _act(opened, **options)
        finally:
            await opened.close()

    asyncio.run(work())


async def _act(
    store: "Store", user: str, origin: str | None, client: str | None, listing: bool, revoke: str | None
) -> None:
    from datetime import datetime

    from pagehand.bridge import tokens
    from pagehand.bridge.tabs import Tabs
    from pagehand.server.origins import parse_origin

    if listing:
        for each in await tokens.clients(store, user):
            made = datetime.fromtimestamp(each.created)
            click.echo(f"{each.id}\t{made:%Y-%m-%d %H:%M}\t{each.origin or 'any site'}\t{each.name}")
    elif revoke is not None:
        if not (found := [each for each in await tokens.clients(store, user) if each.id == revoke]):
            raise Refused(f"No client token has the id {revoke!r}. See --list, with the same --user.")
        await tokens.revoke(store, found[0])
        await Tabs(store, user).announce()
    elif client is not None:
        secret, added = await tokens.add_client(store, client, user)
        click.echo(secret)
        click.echo(f"It is shown only now. To revoke it: pagehand token --revoke {added.id}", err=True)
    else:
        site = "" if origin is None else parse_origin(origin)
        click.echo(await tokens.invite(store, tokens.Invitation(user=user, origin=site)))
        click.echo('Paste it under "Connect an MCP client" within five minutes. It works once.', err=True)
