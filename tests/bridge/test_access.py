"""Who can pair, who can make tokens, and whose tabs a token reaches."""

import logging

import aiohttp
import pytest

from pagehand import Assistant
from pagehand.core.errors import SetupError
from tests.bridge.support import OTHER_SITE, SITE, Tab, client_token, opened, status, text
from tests.support.models import scripted
from tests.support.servers import mounted, serving
from tests.support.widget import Closed, Widget

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


async def refusal(tab, token):
    code, reply = await tab.ask("pair", token)
    assert code == 400
    return reply["detail"]


async def answer_to(url, **headers):
    async with (
        aiohttp.ClientSession() as http,
        http.post(f"{url}/mcp", json=LIST, headers=headers) as response,
    ):
        return response.status


def page_tools(tools):
    return [name for name in tools if not name.startswith("pagehand_")]


async def test_a_reused_expired_or_wrong_origin_token_is_refused(bridge, monkeypatch):
    async with bridge() as rig:
        client = await rig.client()
        await Tab(rig.url).pair(token := await client.pairing_token(origin=SITE))
        assert "used" in await refusal(Tab(rig.url), token)
        token = await client.pairing_token(origin=SITE)
        assert "another site" in await refusal(Tab(rig.url, origin=OTHER_SITE), token)
        assert "used" in await refusal(Tab(rig.url), token)
        assert "client's token" in await refusal(Tab(rig.url), await client_token())
        assert status(await client.call("pagehand_pair", origin="site.example")) == "error"
        monkeypatch.setattr("pagehand.bridge.tokens.PAIRING_TOKEN_SECONDS", -1)
        assert "expired" in await refusal(Tab(rig.url), await client.pairing_token())


async def test_a_credential_works_only_for_its_origin_and_visitor_until_it_is_ended(bridge):
    async with bridge() as rig:
        client, tab = await rig.both()
        for options in ({"origin": OTHER_SITE}, {"user": "ada"}):
            with pytest.raises(Closed, match="unpaired"):
                await rig.enter(Tab(rig.url, credential=tab.credential, **options))
        await tab.ask("unpair", tab.credential)
        assert (await tab.closed())[0]["cause"] == "unpaired"
        assert page_tools(await client.relist()) == []
        with pytest.raises(Closed, match="unpaired"):
            await tab.connect()


async def test_a_renewal_keeps_a_tab_only_for_the_same_visitor(bridge):
    async with bridge() as rig:
        client, tab = await rig.both()
        await tab.send("renew", ticket=await tab.ticket())
        await tab.offer()
        assert status(await client.call(tab.name("read"))) == "ok"
        tab.device = "another-visitors-device-secret"
        await tab.send("renew", ticket=await tab.ticket())
        assert (await tab.closed())[0]["cause"] == "identity"


async def test_no_tab_can_answer_anothers_card_or_call(bridge):
    async with bridge() as rig:
        client, tab = await rig.both()
        other = await rig.tab(client, origin=OTHER_SITE)
        call = client.start(tab.name("write"), n=1)
        card = await tab.event("asked")
        await other.decide(card)
        await other.send("report", id=card["call"], outcome={"status": "ok"})
        await other.message("refusal", 3)
        await tab.decide(card, False)
        assert status(await call) == "denied" and not other.events


async def test_a_token_reaches_only_its_own_users_tabs(bridge):
    async with bridge() as rig:
        ada = await rig.client(token=await client_token(user="ada"))
        tab = await rig.tab(ada, user="ada")
        for user in ("bo", ""):
            other = await rig.client(token=await client_token(user=user))
            assert page_tools(await other.relist()) == []
            assert "No page has" in text(await other.call(tab.name("read")))
            assert "another user" in await refusal(Tab(rig.url, user="ada"), await other.pairing_token())


async def test_a_signed_in_page_makes_a_token_for_its_own_site_and_visitor_only(bridge):
    async with bridge() as rig:
        assert (await Tab(rig.url).ask("mint", "Cursor"))[0] == 400
        page = Tab(rig.url, user="ada")
        _, made = await page.ask("mint", "Cur\u202esor\n")
        assert [each["name"] for each in made["clients"]] == ["Cursor"]
        client = await rig.client(token=made["secret"])
        tab = await rig.tab(client, user="ada")
        elsewhere = await rig.tab(
            await rig.client(token=await client_token(user="ada")), user="ada", origin=OTHER_SITE
        )
        assert page_tools(await client.relist()) == [tab.name("read"), tab.name("write")]
        assert status(await client.call(elsewhere.name("read"))) == "error"
        assert status(await client.call("pagehand_pair", origin=OTHER_SITE)) == "error"
        for stranger in (Tab(rig.url), Tab(rig.url, user="bo")):
            assert "another user" in await refusal(stranger, await client.pairing_token())
        for stranger in (Tab(rig.url, user="bo"), elsewhere):
            await stranger.ask("revoke", made["clients"][0]["id"])
        assert status(await client.call(tab.name("read"))) == "ok"


async def test_revoking_a_token_withdraws_its_cards_and_refuses_its_requests(bridge):
    async with bridge() as rig:
        _, made = await Tab(rig.url, user="ada").ask("mint", "Cursor")
        client = await rig.client(token=made["secret"])
        tab = await rig.tab(client, user="ada")
        call = client.start(tab.name("write"), n=1)
        await tab.event("asked")
        assert (await tab.ask("revoke", made["clients"][0]["id"]))[1]["clients"] == []
        assert "revoked" in text(await call)
        assert await answer_to(rig.url, Authorization=f"Bearer {made['secret']}") == 401


async def test_the_endpoint_needs_a_client_token_and_refuses_web_pages(bridge):
    async with bridge() as rig:
        client, tab = await rig.both()
        bearer = f"Bearer {await client_token()}"
        assert await answer_to(rig.url, Authorization=bearer) == 200
        assert await answer_to(rig.url) == 401
        for secret in (tab.credential, await client.pairing_token(), "é"):
            assert await answer_to(rig.url, Authorization=f"Bearer {secret}") == 401
        for origin in (SITE, "null"):
            assert await answer_to(rig.url, Authorization=bearer, Origin=origin) == 403


async def test_no_secret_is_stored_or_logged(bridge, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    async with bridge() as rig:
        client = await rig.client(token=(token := await client_token()))
        tab = await rig.enter(await Tab(rig.url).pair(used := await client.pairing_token()))
        await client.call(tab.name("read"))
        secrets = [token, used, await client.pairing_token(), tab.credential]
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("pagehand.db*"))
    assert b"laptop" in stored and "/mcp" in caplog.text
    assert not [each for each in secrets if each.encode() in stored or each in caplog.text]


async def test_the_bridge_is_off_by_default_and_the_chat_needs_a_model(bridge):
    with pytest.raises(SetupError, match="mcp=True"):
        Assistant(anonymous=True)
    async with serving(mounted(Assistant(scripted(), anonymous=True))) as url:
        assert await answer_to(url) == 404
    async with bridge() as rig:
        with pytest.raises(Closed, match="no model"):
            await rig.enter(Widget(rig.url))


async def test_a_record_is_swapped_only_from_what_it_is(store_url):
    async with opened(store_url) as store:
        await store.put("kind", "key", b"expired", seconds=-1, owner="ada")
        assert await store.owned("kind", "ada") == []
        steps = [(b"expired", b"a"), (None, b"b"), (None, b"c"), (b"a", b"d"), (b"b", b"e")]
        done = [await store.swap("kind", "key", *step, seconds=60, owner="ada") for step in steps]
        assert done == [False, True, False, False, True]
        assert await store.owned("kind", "ada") == [b"e"] and await store.owned("kind", "bo") == []
