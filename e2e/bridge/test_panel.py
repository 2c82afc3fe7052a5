"""The widget's side: what it shows of a pairing, and that it can be used and ended by anyone."""

import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.async_api import expect

from e2e.bridge.driver import Site
from e2e.widget.stage import WIDGET, signed_in
from e2e.widget.test_accessibility import AXE
from pagehand import Assistant
from pagehand.testing import running
from tests.bridge.support import client_token, listening, over_http, status

HOST = """<!doctype html><html lang="en"><title>Host</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width, initial-scale=1">
<main><input aria-label="Notes"><dialog>A modal</dialog></main>
<pagehand-chat id="widget" mcp="only"></pagehand-chat>
<script type="module" src="/pagehand/widget.js"></script>
<script type="module">
widget.token = () => sessionStorage.user;
document.modelContext.registerTool({ name: "save", description: "Saves a note", execute: () => "saved" });
</script>"""


@pytest.fixture
def host():
    """An app with no model, whose visitors may sign in."""
    app = FastAPI()
    app.include_router(Assistant(mcp=True, authenticate=signed_in, anonymous=True).router, prefix="/pagehand")
    app.get("/")(lambda: HTMLResponse(HOST))
    with running(app) as url:
        yield url


async def audit(page):
    for scheme, width in [("dark", 320), ("light", 1280)]:
        await page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        await page.set_viewport_size({"width": width, "height": 700})
        assert await page.evaluate(AXE) == []


async def test_a_signed_in_visitor_makes_a_token_pairs_and_signs_out(host, context):
    await context.add_init_script(path=WIDGET / "node_modules/axe-core/axe.min.js")
    site = await Site.visit(context, host)
    await site.page.evaluate("sessionStorage.user = 'ada'")
    await site.button("Open assistant").click()
    await expect(site.token).to_be_focused()
    await site.panel.get_by_role("textbox", name="Client name").fill("Cursor")
    await site.button("Create token").click()
    await expect(site.panel.get_by_role("status")).to_contain_text(f"{host}/pagehand/mcp")
    token = await site.panel.get_by_text("pagehand_client_").inner_text()
    await site.paste("nonsense")
    await expect(site.panel.get_by_role("alert")).to_contain_text("unknown, used or expired")
    await audit(site.page)
    async with listening(over_http(f"{host}/pagehand", token), "stateless", "<b>Editor") as client:
        await site.paste(await client.pairing_token())
        save = await client.find("_save")
        call = client.start(save, note="Hello")
        await expect(site.card).to_contain_text("<b>Editor (Cursor) needs your approval")
        await expect(site.button("Approve")).to_be_enabled()
        await audit(site.page)
        await site.button("Approve").click()
        assert status(await call) == "ok"
        await expect(site.panel.locator("[data-tool=save]")).to_have_attribute("data-state", "ok")
        await site.page.keyboard.press("Escape")
        await expect(site.button("Connected to MCP")).to_be_focused()
        await audit(site.page)
        await site.page.evaluate("sessionStorage.user = 'bo'; widget.checkVisitor()")
        await expect(site.panel).to_have_attribute("data-pairing", "unpaired")
        await client.until(lambda tools: save not in tools)


async def test_a_card_takes_no_focus_and_a_pairing_stays_with_its_own_tab(host, context):
    requests = []
    context.on("request", lambda request: requests.append(request.url.removeprefix(host)))
    site = await Site.visit(context, host)
    await expect(site.button("Open assistant")).to_be_visible()
    assert requests == ["/", "/pagehand/widget.js"]
    async with listening(over_http(f"{host}/pagehand", await client_token()), "stateless") as client:
        await site.button("Open assistant").click()
        await site.paste(await client.pairing_token())
        save = await client.find("_save")
        await expect(site.button("Create token")).to_have_count(0)
        await site.page.reload()
        await expect(site.button("Connected to MCP")).to_be_visible()

        async with context.expect_page() as opening:
            await site.page.evaluate("void open('/')")
        copy = Site(await opening.value)
        await expect(copy.panel).to_have_attribute("data-pairing", "unpaired")
        await copy.page.close()

        notes = site.page.get_by_role("textbox", name="Notes")
        await notes.focus()
        call = client.start(save)
        await expect(site.button("Deny")).to_be_enabled()
        await expect(notes).to_be_focused()
        await site.button("Close").click()
        await site.button("Needs your approval").click()
        await site.button("Deny").click()
        assert status(await call) == "denied"
        await site.button("Close").click()

        await site.page.evaluate("document.querySelector('dialog').showModal()")
        call = client.start(save)
        await site.button("Approve").click()
        assert status(await call) == "ok"
        await site.page.evaluate("document.querySelector('dialog').close()")

        await site.button("Connected to MCP").click()
        await site.button("Disconnect").click()
        await client.until(lambda tools: save not in tools)
        await site.page.reload()
        await expect(site.button("Open assistant")).to_be_visible()
        await expect(site.panel).to_have_count(0)
