"""Real MCP clients against the playground in Chromium."""

import asyncio
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from playwright.async_api import expect

from e2e.bridge.driver import Site
from tests.bridge.support import REVISIONS, client_token, listening, over_http, over_stdio, status, text
from tests.support.servers import PAGEHAND, Process

HERE = Path(__file__).parent
SLOW_TOOL = """document.modelContext.registerTool({
  name: "slow", description: "Waits until it is stopped", annotations: { readOnlyHint: true },
  execute: (_, { signal }) => new Promise(() => {
    window.slow = "started";
    signal.onabort = () => (window.slow = "stopped");
  }),
})"""


async def connected(playground, transport, revision):
    url, token = f"{playground}/pagehand", await client_token()
    way = over_http(url, token) if transport == "http" else over_stdio("--server", url, PAGEHAND_TOKEN=token)
    return listening(way, revision)


@pytest.mark.parametrize("revision", REVISIONS)
@pytest.mark.parametrize("transport", ["http", "stdio"])
async def test_a_client_works_two_sites(playground, context, transport, revision):
    async with await connected(playground, transport, revision) as client:
        dashboard = await Site.visit(context, playground)
        board = await Site.visit(context, playground.replace("127.0.0.1", "localhost") + "/board/")
        await asyncio.gather(dashboard.pair(client), board.pair(client))
        assert "Website redesign" in text(await client.call(await client.find("_list_projects")))

        await board.page.get_by_role("button", name="Start demo session").click()
        rename = await client.find("_rename_board")
        assert rename.startswith(board.prefix) and not rename.startswith(dashboard.prefix)
        call = client.start(rename, title="Launch week")
        await expect(board.card).to_contain_text("Test client (laptop) needs your approval")
        await board.button("Approve").click()
        assert status(await call) == "ok"
        await expect(board.page.locator("#title")).to_have_text("Launch week")
        await board.page.get_by_role("button", name="End demo session").click()
        await client.until(lambda tools: rename not in tools)

        call = client.start(f"{dashboard.prefix}create_project", name="Unwanted")
        await dashboard.button("Deny").click()
        assert status(await call) == "denied"
        call = client.start(f"{dashboard.prefix}create_project", name="Unwanted")
        await expect(dashboard.card).to_be_visible()
        call.cancel()
        await expect(dashboard.panel).to_be_hidden()
        assert "Unwanted" not in text(await client.call(f"{dashboard.prefix}list_projects"))

        await dashboard.page.evaluate(SLOW_TOOL)
        call = client.start(await client.find("_slow"))
        await dashboard.page.wait_for_function("() => window.slow === 'started'", polling=20)
        call.cancel()
        await dashboard.page.wait_for_function("() => window.slow === 'stopped'", polling=20)


async def test_pairing_and_calls_last_through_navigations_and_a_closed_tabs_tools_go(
    playground, context, monkeypatch
):
    async with await connected(playground, "http", "stateless") as client:
        shop = await (await Site.visit(context, f"{playground}/shop/")).pair(client)
        found = await client.call(await client.find("_read_page"))
        sku = text(found).split('"sku"')[1].split('"')[1]
        assert status(await client.call(f"{shop.prefix}open_product", sku=sku)) == "ok"
        call = client.start(await client.find("_add_to_cart"), quantity=2)
        await expect(shop.card).to_be_visible()
        await shop.page.reload()
        await shop.button("Approve").click()
        result = await call
        assert status(result) == "ok" and sku in text(result) and shop.page.url.endswith("/cart")
        monkeypatch.setattr("pagehand.bridge.tabs.LINGER_SECONDS", 0.05)
        await shop.page.close()
        await client.until(lambda tools: all(name.startswith("pagehand_") for name in tools))


@pytest.fixture(scope="module")
def typescript_client():
    if not (HERE / "node_modules/@modelcontextprotocol/sdk").is_dir():
        subprocess.run(["npm", "ci", "--include=dev", "--ignore-scripts"], cwd=HERE, check=True)
    return ["node", HERE / "client.mjs"]


async def test_the_typescript_client_uses_the_playground_with_no_set_up(context, typescript_client):
    command = [
        "sh",
        "-c",
        'exec "$@" >&2',
        "-",
        *PAGEHAND,
        "playground",
        "--mcp",
        "--no-browser",
        "--port",
        "0",
    ]
    with Process(command, r"pagehand mcp --port (\d+)") as process:
        port = re.search(r"--port (\d+)", "".join(process.log))[1]
        url, token = f"http://127.0.0.1:{port}", await client_token()
        async with listening(over_http(f"{url}/pagehand", token), "stateless") as client:
            site = await (await Site.visit(context, url)).pair(client)
            await client.find("_list_projects")
        stdio = {"command": PAGEHAND[0], "args": [*PAGEHAND[1:], "mcp", "--port", port]}
        for name, server in [("By HTTP", {"url": f"{url}/pagehand/mcp"}), ("By stdio", stdio)]:
            node = await asyncio.create_subprocess_exec(
                *typescript_client,
                json.dumps(server),
                name,
                stdout=subprocess.PIPE,
                env=os.environ | {"PAGEHAND_TOKEN": token},
            )
            await expect(site.card).to_contain_text("TypeScript client")
            await site.button("Approve").click()
            said = json.loads((await node.communicate())[0])
            assert "Website redesign" in said["read"]["content"][0]["text"] and not said["write"]["isError"]
            await expect(site.page.get_by_role("main")).to_contain_text(name)
