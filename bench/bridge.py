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

from pagehand.browser.launch import Browser
from pagehand.testing import running
from tests.bridge.support import client_token, listening, over_http, text
from tests.support.servers import PAGEHAND, Worker

CALLS = 500
WARM_UP = 200
# The page times itself and pairs itself: a test driver would be sent a copy of each of its frames.
PAGE = """<!doctype html><pagehand-chat id="widget" mcp="only"></pagehand-chat>
<script type="module" src="{url}/widget.js"></script><script type="module">
const tools = document.modelContext;
for (let n = 0; n < 10; n++) await tools.registerTool({{
  name: `read${{n}}`, description: "Reads", annotations: {{ readOnlyHint: true }}, execute: (input) => input,
  inputSchema: {{ type: "object", properties: {{ text: {{ type: "string" }} }} }},
}});
await customElements.whenDefined("pagehand-chat");
await widget.openMcp();
const input = widget.shadowRoot.querySelector("input");
input.value = "{token}";
for (const key of ["Enter", "Escape"])
  input.dispatchEvent(new KeyboardEvent("keydown", {{ key, bubbles: true }}));
await tools.registerTool({{
  name: "time", description: "Gives the mean milliseconds of a call", annotations: {{ readOnlyHint: true }},
  async execute({{ count }}) {{
    const [tool] = await tools.getTools();
    const start = performance.now();
    for (let n = 0; n < count; n++) await tools.executeTool(tool, {{ text: "hello" }});
    return (performance.now() - start) / count;
  }},
}});
</script>"""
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


async def report(url, site, page):
    token = await client_token()
    async with listening(over_http(url, token), "stateless") as client:
        page.append(PAGE.format(url=url, token=await client.pairing_token()))
        with Browser(site):
            name = await client.find("_read0")
            direct = float(text(await client.call(await client.find("_time"), count=CALLS)))
            print(f"In the page: {direct:.2f} ms. Load average: {os.getloadavg()[0]:.1f}. Added, in ms:")
            for way, revision in itertools.product([http, stdio], REVISIONS):
                async with way(url, token, name, revision) as exchange:
                    added = [each - direct for each in await measure(exchange, name, revision)]
                least, median, p95 = (
                    min(added),
                    statistics.median(added),
                    statistics.quantiles(added, n=20)[-1],
                )
                print(f"{way.__name__:5} {revision}: least {least:.2f}, median {median:.2f}, p95 {p95:.2f}")


def main():
    app, page = FastAPI(), []
    app.get("/")(lambda: HTMLResponse(page[0]))
    with tempfile.TemporaryDirectory() as folder, running(app) as site:
        os.environ["XDG_DATA_HOME"] = folder
        with Worker("--mcp", "--allow-origin", site) as worker:
            asyncio.run(report(worker.url, site, page))


if __name__ == "__main__":
    main()
