"""What the MCP bridge adds to a read-only call: a client's round trip, less the same call made in the page.

The client only writes JSON-RPC and reads the answer, so that no SDK's own time is counted on its side.
Run from the repository's root, after `npm run build` in widget/: python -m bench.bridge
"""

import asyncio
import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import asynccontextmanager

import aiohttp
from fastapi import FastAPI
from fastapi.responses import HTMLResponse

from e2e.bridge.driver import Site, chromium
from pagehand.testing import running
from tests.bridge.support import client_token, listening, over_http
from tests.support.servers import PAGEHAND, Worker

CALLS = 500
WARM_UP = 100
PAGE = """<!doctype html><pagehand-chat mcp="only"></pagehand-chat>
<script type="module" src="{url}/widget.js"></script><script type="module">
for (let n = 0; n < 10; n++) document.modelContext.registerTool({{
  name: `read${{n}}`, description: "Reads", annotations: {{ readOnlyHint: true }}, execute: (input) => input,
  inputSchema: {{ type: "object", properties: {{ text: {{ type: "string" }} }} }},
}});
</script>"""
# The page's clock is too coarse for one call, so this gives their mean.
IN_PAGE = """async (count) => {
  const [tool] = await document.modelContext.getTools();
  const start = performance.now();
  for (let n = 0; n < count; n++) await document.modelContext.executeTool(tool, { text: "hello" });
  return (performance.now() - start) / count;
}"""
REVISIONS = {"handshake": "2025-11-25", "stateless": "2026-07-28"}
numbers = itertools.count()


def message(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": next(numbers), "method": method, "params": params}).encode()


def call(name, revision):
    meta = {
        "io.modelcontextprotocol/protocolVersion": REVISIONS[revision],
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    extra = {"_meta": meta} if revision == "stateless" else {}
    return message("tools/call", name=name, arguments={"text": "hello"}, **extra)


@asynccontextmanager
async def http(url, token, name, revision):
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": "application/json",
        "MCP-Protocol-Version": REVISIONS[revision],
        "Mcp-Method": "tools/call",
        "Mcp-Name": name,
    }
    async with aiohttp.ClientSession(headers=headers) as session:

        async def exchange(body):
            async with session.post(f"{url}/mcp", data=body) as response:
                return await response.read()

        yield exchange


@asynccontextmanager
async def stdio(url, token, name, revision):
    proxy = await asyncio.create_subprocess_exec(
        *PAGEHAND, "mcp", "--server", url, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        env=os.environ | {"PAGEHAND_TOKEN": token},
    )  # fmt: skip

    async def exchange(body):
        proxy.stdin.write(body + b"\n")
        return await proxy.stdout.readline()

    if revision == "handshake":
        info = {"name": "bench", "version": "1"}
        await exchange(
            message("initialize", protocolVersion=REVISIONS[revision], capabilities={}, clientInfo=info)
        )
    yield exchange
    proxy.stdin.close()
    await proxy.wait()


async def measure(exchange, name, revision):
    times = []
    for _ in range(WARM_UP + CALLS):
        body, start = call(name, revision), time.perf_counter()
        answer = await exchange(body)
        times.append((time.perf_counter() - start) * 1000)
        assert b"hello" in answer, answer
    return times[WARM_UP:]


async def report(worker, site_url):
    token = await client_token()
    async with chromium() as browser:
        site = await Site.visit(browser, site_url)
        async with listening(over_http(worker.url, token), "stateless") as client:
            await site.button("Open assistant").click()
            await site.paste(await client.pairing_token())
            name = await client.find("_read0")
            await site.button("Close").click()
        direct = await site.page.evaluate(IN_PAGE, CALLS)
        print(f"In the page: {direct:.2f} ms. Load average: {os.getloadavg()[0]:.1f}. Added, in ms:")
        for transport, revision in itertools.product([http, stdio], REVISIONS):
            async with transport(worker.url, token, name, revision) as exchange:
                added = [each - direct for each in await measure(exchange, name, revision)]
            median, p95 = statistics.median(added), statistics.quantiles(added, n=20)[-1]
            print(
                f"{transport.__name__} {revision}: least {min(added):.2f}, median {median:.2f}, p95 {p95:.2f}"
            )


def main():
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse(PAGE.format(url=worker.url)))
    with tempfile.TemporaryDirectory() as folder, running(app) as site_url:
        os.environ["XDG_DATA_HOME"] = folder
        with Worker("--mcp", "--allow-origin", site_url) as worker:
            asyncio.run(report(worker, site_url))


if __name__ == "__main__":
    main()
