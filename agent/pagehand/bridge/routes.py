"""The bridge's routes: `/mcp` for clients, and `/pairing` for the widget."""

from functools import partial

import msgspec
from fastapi import APIRouter, Request, Response

from pagehand.bridge import tokens
from pagehand.bridge.endpoint import Endpoint
from pagehand.bridge.errands import Dismissal
from pagehand.bridge.session import serve_tab
from pagehand.bridge.tabs import Nearby, Tabs
from pagehand.core.errors import Refused
from pagehand.server import wire
from pagehand.server.backend import Backend
from pagehand.server.identity import Identity, audience, redeem_ticket
from pagehand.server.origins import Origins
from pagehand.server.transports import read_small
from pagehand.store import Store


class Bridge:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        nearby: Nearby = {}
        self.endpoint = Endpoint(backend, nearby)
        self.serve_tab = partial(serve_tab, backend, nearby)

    def add_routes(self, router: APIRouter, origins: Origins) -> None:
        router.include_router(APIRouter(lifespan=self.endpoint.lifespan))
        router.add_route("/mcp", self.endpoint, methods=["GET", "POST", "DELETE"], include_in_schema=False)  # type: ignore[arg-type]
        router.add_api_route(
            "/pairing", self._pairing, methods=["POST"], route_class_override=origins.route_class()
        )

    async def _pairing(self, request: Request) -> Response:
        asked, store = await read_small(request, wire.PairingRequest), await self.backend.store()
        identity = await redeem_ticket(store, asked.ticket, audience(request))
        if not identity.origin:
            raise Refused("Only a page can do this, and the request has no Origin header.")
        secret = await _act(store, identity, asked)
        listed = None
        if not identity.visitor.anonymous:
            listed = [
                wire.ClientToken(each.id, each.name, each.created) for each in await _own(store, identity)
            ]
        reply = msgspec.json.encode(wire.PairingReply(secret, listed))
        return Response(reply, media_type="application/json", headers={"Cache-Control": "no-store"})


async def _act(store: Store, identity: Identity, asked: wire.PairingRequest) -> str:
    """Returns the secret that the action made, if any."""
    visitor = identity.visitor
    if asked.action == "pair":
        return await tokens.pair(store, asked.value.strip(), identity)
    if asked.action == "unpair" and (pairing := await tokens.find_pairing(store, asked.value, identity)):
        await tokens.unpair(store, pairing)
        tabs = Tabs(store, pairing.user)
        if (tab := await tabs.find(pairing.label)) and tab.pairing == pairing.key:
            await tabs.remove(tab)
            await store.mail.send(tab.address, msgspec.json.encode(Dismissal("unpaired")))
            await tabs.announce()
    if asked.action == "mint":
        if visitor.anonymous:
            raise Refused("Sign in to make a client token.")
        return (await tokens.add_client(store, asked.value, visitor.id, identity.origin))[0]
    if asked.action == "revoke" and not visitor.anonymous:
        for client in await _own(store, identity):
            if client.id == asked.value:
                await tokens.revoke(store, client)
                await Tabs(store, client.user).announce()
    return ""


async def _own(store: Store, identity: Identity) -> list[tokens.Client]:
    """The tokens that reach this visitor's tabs of this site."""
    return [
        each
        for each in await tokens.clients(store, identity.visitor.id)
        if each.origin in ("", identity.origin)
    ]
