"""Who a connection belongs to.

A browser cannot set headers on a socket, and no secret may travel in a URL. So the owner's dependency runs
on an ordinary POST, which returns a single-use ticket for the socket's first message.
"""

import hashlib
import ipaddress
import secrets
from collections.abc import Mapping
from uuid import UUID

import msgspec
from fastapi import HTTPException
from starlette.requests import HTTPConnection

from pagehand.core.data import Data
from pagehand.core.errors import Refused, SetupError
from pagehand.core.policy import Visitor
from pagehand.store import Store

TICKET_SECONDS = 30
"""How long a ticket waits to be used."""
LEASE_SECONDS = 120.0
"""How long a connection lives without a renewal."""


class Identity(Data, frozen=True):
    visitor: Visitor
    payer: str
    """Whose limits apply: the visitor's own, or for an anonymous one, the client address's."""
    origin: str


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def identify(user: object, request: HTTPConnection, device: str | None, *, anonymous: bool) -> Identity:
    """`user` is what the owner's dependency returned."""
    origin = request.headers.get("origin", "")
    if user is not None and user is not False and user != "":
        visitor = _visitor(user)
        return Identity(visitor, digest(f"visitor {visitor.id}"), origin)
    if not anonymous:
        raise HTTPException(401, "The request has no cookie or token of a signed-in user.")
    visitor = Visitor(f"anonymous:{digest(device or secrets.token_hex())}", anonymous=True)
    return Identity(visitor, digest(f"address {_network(request)}"), origin)


def _visitor(user: object) -> Visitor:
    if isinstance(user, Visitor):
        return Visitor(_id(user.id, user), user.claims, user.anonymous)
    found = user.get("id") if isinstance(user, Mapping) else getattr(user, "id", user)
    return Visitor(_id(found, user))


def _id(found: object, user: object) -> str:
    # True is an int, and would make everyone the same visitor.
    if isinstance(found, str | int | UUID) and not isinstance(found, bool) and found != "":
        return str(found)
    raise SetupError(
        f"`authenticate` returned a {type(user).__name__} with no id. "
        "Return a pagehand.Visitor, an id, or an object or mapping that has `id`."
    )


def _network(request: HTTPConnection) -> str:
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    # One subscriber holds a whole /64.
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def audience(connection: HTTPConnection) -> str:
    """What a ticket is good for: one origin, and one of the assistants that an app may mount on one store."""
    return f"{connection.headers.get('origin', '')} {connection.scope['path'].rpartition('/')[0]}"


async def issue_ticket(store: Store, identity: Identity, audience: str) -> str:
    ticket = secrets.token_urlsafe()
    try:
        value = msgspec.json.encode(identity)
    except TypeError as error:
        raise SetupError(f"A Visitor's claims must convert to JSON: {error}") from None
    await store.put("ticket", digest(f"{ticket} {audience}"), value, seconds=TICKET_SECONDS)
    return ticket


async def redeem_ticket(store: Store, ticket: str, audience: str) -> Identity:
    if value := await store.take("ticket", digest(f"{ticket} {audience}")):
        return msgspec.json.decode(value, type=Identity)
    raise Refused("The ticket is unknown, used, expired or for another origin or assistant.")
