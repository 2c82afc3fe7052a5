"""The bridge's three secrets. The store holds only their digests.

A client token lets an MCP client reach one user's tabs. A pairing token, used once, makes a tab one of them.
A credential is what the tab gets for it.
"""

import secrets
import time

import msgspec

from pagehand.core.data import Data
from pagehand.core.errors import OverLimit, Refused
from pagehand.server.identity import Identity, digest
from pagehand.store import Store

PAIRING_TOKEN_SECONDS = 300
CREDENTIAL_SECONDS = 86_400
"""How long a tab stays paired without connecting."""
CLIENT_SECONDS = 100 * 365 * 86_400
MOST_CLIENTS = 100
NAME_CHARS = 60
_ID_CHARS = 12


class Client(Data, frozen=True, kw_only=True):
    key: str
    name: str
    user: str = ""
    """A visitor's id. Empty for whoever runs the server."""
    origin: str = ""
    """Set where a page made the token, which then reaches no more than that page could."""
    created: float

    @property
    def id(self) -> str:
        return self.key[:_ID_CHARS]


class Invitation(Data, frozen=True, kw_only=True):
    """What a pairing token stands for."""

    user: str = ""
    origin: str = ""
    """The only origin that may use it; empty for any that the server allows."""
    personal: bool = False
    """Only the user's own signed-in tab may use it. Otherwise an anonymous one may too."""


class Pairing(Data, frozen=True, kw_only=True):
    """What a credential stands for."""

    key: str
    user: str
    visitor: str
    origin: str
    label: str = ""
    """The tab's label when it was last connected."""


def one_line(name: str) -> str:
    """A name that is safe to show in a terminal and on a card."""
    return " ".join("".join(filter(str.isprintable, name[: 4 * NAME_CHARS])).split())[:NAME_CHARS]


def _secret(kind: str) -> str:
    return f"pagehand_{kind}_{secrets.token_hex(20)}"


async def add_client(store: Store, name: str, user: str = "", origin: str = "") -> tuple[str, Client]:
    if not one_line(name):
        raise Refused("Give the client a name.")
    if len(await clients(store, user)) >= MOST_CLIENTS:
        raise OverLimit(f"A user can have {MOST_CLIENTS} client tokens. Revoke one first.")
    token = _secret("client")
    client = Client(key=digest(token), name=one_line(name), user=user, origin=origin, created=time.time())
    await store.put(
        "client", client.key, msgspec.json.encode(client), seconds=CLIENT_SECONDS, owner=digest(user)
    )
    return token, client


async def find_client(store: Store, key: str) -> Client | None:
    value = await store.get("client", key)
    return msgspec.json.decode(value, type=Client) if value else None


async def clients(store: Store, user: str) -> list[Client]:
    found = [msgspec.json.decode(value, type=Client) for value in await store.owned("client", digest(user))]
    return sorted(found, key=lambda client: client.created)


async def revoke(store: Store, client: Client) -> None:
    await store.take("client", client.key)


async def invite(store: Store, invitation: Invitation) -> str:
    token = _secret("pair")
    await store.put(
        "invitation", digest(token), msgspec.json.encode(invitation), seconds=PAIRING_TOKEN_SECONDS
    )
    return token


async def pair(store: Store, token: str, identity: Identity) -> str:
    """Trade a pairing token for a credential. A token that the wrong page has seen is spent too."""
    if token.startswith("pagehand_client_"):
        raise Refused("That is a client's token. Ask the client for a pairing token, and paste that.")
    value = await store.take("invitation", digest(token))
    if value is None:
        raise Refused("This token is unknown, used or expired. Get a new one.")
    invitation, visitor = msgspec.json.decode(value, type=Invitation), identity.visitor
    if invitation.origin not in ("", identity.origin):
        raise Refused("This token was made for another site. Get a new one for this site.")
    # Otherwise anyone could read a signed-in person's tab by talking them into pasting a token.
    if invitation.user != visitor.id and (invitation.personal or not visitor.anonymous):
        raise Refused("This token belongs to another user. Get one from a client of your own.")
    credential = _secret("tab")
    pairing = Pairing(
        key=digest(credential), user=invitation.user, visitor=visitor.id, origin=identity.origin
    )
    await store.put("pairing", pairing.key, msgspec.json.encode(pairing), seconds=CREDENTIAL_SECONDS)
    return credential


async def find_pairing(store: Store, credential: str, identity: Identity) -> Pairing | None:
    if value := await store.get("pairing", digest(credential)):
        pairing = msgspec.json.decode(value, type=Pairing)
        if (pairing.origin, pairing.visitor) == (identity.origin, identity.visitor.id):
            return pairing
    return None


async def prolong(store: Store, pairing: Pairing) -> bool:
    """False if the pairing has been ended."""
    old, new = await store.get("pairing", pairing.key), msgspec.json.encode(pairing)
    return old is not None and await store.swap("pairing", pairing.key, old, new, seconds=CREDENTIAL_SECONDS)


async def unpair(store: Store, pairing: Pairing) -> None:
    await store.take("pairing", pairing.key)
