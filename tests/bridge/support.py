"""A stand-in for a paired tab, and the SDK's client with a memory of list changes."""

import asyncio
import os
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from pagehand.bridge import tokens
from pagehand.store import Store
from tests.support.servers import PAGEHAND
from tests.support.widget import Widget

REVISIONS = {"handshake": "legacy", "stateless": "auto"}
SITE = "https://site.example"
OTHER_SITE = "https://other.example"


class Tab(Widget):
    def __init__(self, url, transport="socket", *, origin=SITE, user=None, credential="", **options):
        headers = {"Origin": origin} | ({"Authorization": f"Bearer {user}"} if user else {})
        super().__init__(url, transport, headers=headers, **options)
        self.credential = credential

    async def ask(self, action, value=""):
        """The status and the body of a request to /pairing."""
        async with aiohttp.ClientSession(headers=self.headers) as http:
            grant = await (await http.post(f"{self.url}/ticket", json={"device": self.device})).json()
            body = {"ticket": grant["ticket"], "action": action, "value": value}
            response = await http.post(f"{self.url}/pairing", json=body)
            return response.status, await response.json()

    async def pair(self, token):
        status, reply = await self.ask("pair", token)
        assert status == 200, reply
        self.credential = reply["secret"]
        return self

    async def connect(self, offer=True):
        self.events = []
        await super().connect(offer, type="attach", credential=self.credential)
        self.label = self.received("attached")[0]["label"]

    async def offer(self, *arguments, **options):
        """Returns once the server has taken the offer, which it shows by refusing the message after it."""
        await super().offer(*arguments, **options)
        count = len(self.received("refusal")) + 1
        await self.send("browse")
        await self.message("refusal", count)

    async def message(self, type, count=1):
        return await super().message("attached" if type == "welcome" else type, count)

    def name(self, tool):
        return f"{self.label}_{tool}"


class Listener:
    """A client that, like a real one, lists again only when it is told of a change."""

    def __init__(self, client, changed):
        self.client = client
        self._changed = changed
        self.tools = {}

    async def relist(self):
        self.tools = {tool.name: tool for tool in (await self.client.list_tools(cache_mode="bypass")).tools}
        return self.tools

    async def until(self, check):
        while not (found := check(self.tools)):
            await self._changed.wait()
            self._changed.clear()
            await self.relist()
        return found

    async def find(self, ending):
        return (await self.until(lambda tools: [name for name in tools if name.endswith(ending)]))[0]

    async def call(self, name, /, **arguments):
        return await self.client.call_tool(name, arguments)

    def start(self, name, /, **arguments):
        return asyncio.create_task(self.call(name, **arguments))

    async def pairing_token(self, **arguments):
        result = await self.call("pagehand_pair", **arguments)
        assert not result.is_error, text(result)
        return text(result).split()[0]


def text(result):
    return "\n".join(part.text for part in result.content)


def status(result):
    assert result.is_error == (result.meta["pagehand/status"] != "ok")
    return result.meta["pagehand/status"]


@asynccontextmanager
async def over_http(url, token):
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, timeout=None, verify=False, trust_env=False
        ) as http,
        streamable_http_client(f"{url}/mcp", http_client=http) as streams,
    ):
        yield streams


def over_stdio(*arguments, **variables):
    return StdioServerParameters(
        command=PAGEHAND[0], args=[*PAGEHAND[1:], "mcp", *map(str, arguments)], env=os.environ | variables
    )


@asynccontextmanager
async def listening(transport, revision, name="Test client", **options):
    changed = asyncio.Event()

    async def hear(message):
        if isinstance(message, types.ToolListChangedNotification) and revision == "handshake":
            changed.set()

    async def follow(subscription):
        async for _ in subscription:
            changed.set()

    async with AsyncExitStack() as stack:
        info = types.Implementation(name=name, version="1")
        client = Client(
            transport, mode=REVISIONS[revision], client_info=info, message_handler=hear, **options
        )
        await stack.enter_async_context(client)
        assert (client.protocol_version >= "2026") == (revision == "stateless")
        assert client.server_capabilities.tools.list_changed
        if revision == "stateless":
            subscription = await stack.enter_async_context(client.listen(tools_list_changed=True))
            following = asyncio.create_task(follow(subscription))
            stack.push_async_callback(asyncio.gather, following, return_exceptions=True)
            stack.callback(following.cancel)
        listener = Listener(client, changed)
        await listener.relist()
        yield listener


@asynccontextmanager
async def opened(url=None):
    store = await Store.open(url)
    try:
        yield store
    finally:
        await store.close()


async def client_token(store_url=None, name="laptop", user=""):
    async with opened(store_url) as store:
        return (await tokens.add_client(store, name, user))[0]
