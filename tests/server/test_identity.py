"""Who may connect, and what they can reach."""

from types import SimpleNamespace
from typing import Annotated
from uuid import UUID

import aiohttp
import jwt
import pytest
from fastapi import Cookie, Depends, HTTPException

from pagehand import Assistant, PagehandError, Visitor
from pagehand.server.jwt import jwt_visitor
from tests.support.models import Puppet, scripted
from tests.support.servers import mounted, serving
from tests.support.widget import Closed

OTHER = "https://app.example"


def by_cookie(user: Annotated[str | None, Cookie()] = None):
    if user == "banned":
        raise HTTPException(403, "Banned.")
    return user


def signed_in(url, user):
    return {"Cookie": f"user={user}", "Origin": url.removesuffix("/pagehand")}


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as session:
        yield session


def test_anonymous_use_is_an_explicit_choice():
    with pytest.raises(PagehandError, match="anonymous=True"):
        Assistant(scripted())


@pytest.mark.parametrize("origin", ["*", "app.example", "https://app.example/chat", "https://*.example"])
def test_an_origin_is_listed_in_full(origin):
    with pytest.raises(PagehandError, match="is not an origin"):
        Assistant(scripted(), anonymous=True, allow_origins=[origin])


async def test_the_apps_dependency_decides_who_gets_a_ticket(serve, http):
    url = await serve(authenticate=by_cookie)
    asked = [{}, signed_in(url, "banned"), signed_in(url, "ann"), {"Cookie": "user=ann"}]
    statuses = [(await http.post(f"{url}/ticket", headers=headers)).status for headers in asked]
    assert statuses == [401, 403, 200, 403]


@pytest.mark.parametrize(
    ("user", "expected"),
    [
        (0, "0"),
        (UUID(int=1), str(UUID(int=1))),
        ({"id": 7}, "7"),
        (SimpleNamespace(id="ann"), "ann"),
        (Visitor("ann", {"plan": "pro"}), "annpro"),
    ],
)
async def test_a_user_is_an_id_or_has_one(start, user, expected):
    model = Puppet()
    widget = await start(
        model,
        authenticate=lambda: user,
        instructions=lambda visitor: visitor.id + visitor.claims.get("plan", ""),
    )
    await widget.turn("hi")
    assert model.prompts[0].instructions == expected


@pytest.mark.parametrize("user", [True, {"name": "ann"}, SimpleNamespace(id=None), Visitor(None)])
async def test_a_user_with_no_id_is_the_owners_mistake_and_gets_no_ticket(serve, http, caplog, user):
    url = await serve(authenticate=lambda: user)
    assert (await http.post(f"{url}/ticket")).status == 503
    assert "with no id" in caplog.text


def test_a_dependency_wrapped_in_depends_is_refused_by_name():
    with pytest.raises(PagehandError, match="with no Depends"):
        Assistant(Puppet(), authenticate=Depends(lambda: "ann"))


async def test_a_refused_token_is_told_what_to_change(serve, http):
    secret, claims = "s" * 32, {"sub": "ann", "exp": 2**32}
    url = await serve(authenticate=jwt_visitor(secret=secret, key=None, audience=None, issuer=None))
    for token, advice in [
        (f'{{"token": "{jwt.encode(claims, secret)}"}}', "the JWT alone"),
        (jwt.encode(claims, "x" * 32), "--jwt-secret"),
        (jwt.encode(claims | {"aud": "chat"}, secret), "--jwt-audience"),
        (jwt.encode(claims | {"exp": 1}, secret), "a fresh one"),
    ]:
        response = await http.post(f"{url}/ticket", headers={"Authorization": f"Bearer {token}"})
        assert advice in (await response.json())["detail"]


@pytest.mark.parametrize("origin", [OTHER, "null", "http://127.0.0.1:1"])
async def test_a_foreign_origin_is_refused_everywhere_but_the_open_routes(serve, http, origin):
    url, headers = await serve(), {"Origin": origin}
    for method, path in [("POST", "ticket"), ("OPTIONS", "ticket"), ("POST", "stream"), ("POST", "send")]:
        response = await http.request(method, f"{url}/{path}", headers=headers)
        assert response.status == 403
        assert "--allow-origin" in (await response.json())["detail"]
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect(f"{url}/socket", headers=headers)
    for path in ("healthz", "widget.js"):
        assert (await http.get(f"{url}/{path}", headers=headers)).status == 200


async def test_a_listed_origin_connects(serve, connect, http):
    url = await serve(allow_origins=["HTTPS://App.example:443/"])
    response = await http.options(f"{url}/ticket", headers={"Origin": OTHER})
    assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (204, OTHER)
    widget = await connect(url, headers={"Origin": OTHER})
    assert (await widget.turn("hi"))["reason"] == "done"


async def test_a_ticket_works_once_and_for_its_own_origin(serve, connect):
    url = await serve(allow_origins=[OTHER])
    widget = await connect(url)
    used, moved = await widget.ticket(), await widget.ticket()
    await widget.connect(ticket=used)
    for ticket, headers in [(used, {}), ("made-up", {}), (moved, {"Origin": OTHER})]:
        widget.headers = headers
        with pytest.raises(Closed, match="ticket"):
            await widget.connect(ticket=ticket)


async def test_a_ticket_of_one_assistant_does_not_open_another_in_the_same_app(stack, connect, store_url):
    app = mounted(Assistant(scripted(), anonymous=True, store=store_url))
    app.include_router(Assistant(scripted(), authenticate=by_cookie, store=store_url).router, prefix="/staff")
    widget = await connect(await stack.enter_async_context(serving(app)))
    ticket = await widget.ticket()
    widget.url = widget.url.replace("/pagehand", "/staff")
    with pytest.raises(Closed, match="ticket"):
        await widget.connect(ticket=ticket)


async def test_two_apps_users_with_one_id_share_nothing_by_default(start, tmp_path, monkeypatch):
    listed = []
    for app in ("shop", "clinic", "shop"):
        (tmp_path / app).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / app)
        widget = await start(authenticate=lambda: 1)
        await widget.turn(app)
        await widget.send("browse")
        listed.append([each["title"] for each in (await widget.message("conversations"))["conversations"]])
    assert listed == [["shop"], ["clinic"], ["shop", "shop"]]


@pytest.mark.parametrize("anonymous", [False, True])
async def test_another_visitor_reaches_nothing_of_the_first(serve, connect, anonymous):
    url = await serve(authenticate=by_cookie, anonymous=anonymous)
    ann = await connect(url, headers={} if anonymous else signed_in(url, "ann"))
    await ann.say("write 1")
    card = await ann.event("asked")
    bob = await connect(url, headers={} if anonymous else signed_in(url, "bob"))
    bob.device, bob.conversation = "another-browsers-secret-here", ann.conversation
    await bob.connect()
    assert (bob.events, bob.conversation == ann.conversation) == ([], False)
    await bob.decide(card)
    await bob.message("refusal")
    await bob.send("delete", id=ann.conversation)
    assert (await bob.message("conversations"))["conversations"] == []
    await ann.decide(card)
    assert (await ann.event("ended"))["reason"] == "done"


async def test_a_renewal_keeps_the_connection_only_for_the_same_visitor(serve, connect):
    url = await serve(authenticate=by_cookie)
    ann, bob = [await connect(url, headers=signed_in(url, user)) for user in ("ann", "bob")]
    await ann.send("renew", ticket=await ann.ticket())
    await ann.turn("hi")
    await ann.send("renew", ticket=await bob.ticket())
    await bob.send("renew", ticket="made-up")
    for widget in (ann, bob):
        assert [bye["cause"] for bye in await widget.closed()] == ["identity"]


async def test_a_renewal_brings_the_visitors_current_claims(start):
    model, claims = Puppet(), {"role": "admin"}
    widget = await start(
        model, authenticate=lambda: Visitor("ann", claims), instructions=lambda v: v.claims["role"]
    )
    claims["role"] = "guest"
    await widget.send("renew", ticket=await widget.ticket())
    await widget.turn("hi")
    assert model.prompts[0].instructions == "guest"


async def test_a_connection_that_is_not_renewed_ends(start, monkeypatch):
    widget = await start()
    monkeypatch.setattr("pagehand.server.identity.LEASE_SECONDS", 0.01)
    await widget.send("renew", ticket=await widget.ticket())
    assert [bye["cause"] for bye in await widget.closed()] == ["identity"]


async def test_the_widget_is_served_compressed_and_cacheable(serve, http):
    url = await serve()
    response = await http.get(f"{url}/widget.js")
    assert response.headers["Content-Encoding"] == "gzip"
    assert (
        await http.get(f"{url}/widget.js", headers={"If-None-Match": response.headers["ETag"]})
    ).status == 304
    assert (await http.get(f"{url}/widget-none.js")).status == 404
