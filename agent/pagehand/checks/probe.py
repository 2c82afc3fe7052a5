"""What a browser's WebMCP really does, from inside a page and through CDP."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path

from pagehand.browser.cdp import CdpError
from pagehand.browser.page import CdpPage
from pagehand.core.data import Json, new_id
from pagehand.core.errors import SetupError

_RUN = 'import("/probe.js").then((module) => module.probe())'
_REGISTER = """document.modelContext.registerTool({
  name: "pagehand_probe", description: "A probe.", execute: (input) => `received ${JSON.stringify(input)}`,
})"""


@contextlib.asynccontextmanager
async def _blank_page() -> AsyncIterator[str]:
    """An empty page on loopback, since `about:blank` and `data:` have no WebMCP."""
    script = await asyncio.to_thread(Path(__file__).with_name("probe.js").read_bytes)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, OSError, asyncio.CancelledError):
            wants_script = (await reader.readuntil(b"\r\n\r\n")).startswith(b"GET /probe.js ")
            kind, body = (b"javascript", script) if wants_script else (b"html", b"<!doctype html><body>")
            writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/%b\r\n\r\n%b" % (kind, body))

    with contextlib.closing(await asyncio.start_server(answer, "127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


async def _over_cdp(page: CdpPage) -> Json:
    await page.evaluate_in_page(_REGISTER)
    tool = await page.find_tool("pagehand_probe", None, page.options.wait_for_tools)
    outcome = tool and await page.invoke(new_id(), tool, {"n": 1})
    observed = outcome.content if outcome else "the tool was not announced"
    return {
        "area": "cdp",
        "check": "Listing and calling",
        "ok": observed == 'received {"n":1}',
        "observed": observed,
    }


async def _command_line(page: CdpPage) -> str:
    with contextlib.suppress(CdpError):
        return str((await page.connection.send("SystemInfo.getInfo"))["commandLine"])
    return ""


async def probe(page: CdpPage) -> Json:
    version = await page.connection.send("Browser.getVersion")
    try:
        async with _blank_page() as url, asyncio.timeout(page.options.timeout):
            await page.navigate(url)
            found = await page.evaluate_in_page(_RUN)
            if found["api"] == "native":
                found["findings"].append(await _over_cdp(page))
    except TimeoutError:
        raise SetupError(f"The probe did not finish within {page.options.timeout:g} s (--timeout).") from None
    return {
        "browser": version["product"],
        "revision": version["revision"],
        "flags": [word for word in (await _command_line(page)).split() if word.startswith("--")],
        "date": datetime.now().astimezone().isoformat(timespec="seconds"),
        **found,
    }
