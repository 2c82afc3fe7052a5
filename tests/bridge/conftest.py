from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from fastapi import Request

from pagehand import Assistant
from pagehand.store import default_url
from tests.bridge.support import OTHER_SITE, REVISIONS, SITE, Tab, client_token, listening, over_http
from tests.support.servers import mounted, serving


@pytest.fixture(params=REVISIONS)
def revision(request):
    return request.param


@pytest.fixture
def quick(monkeypatch):
    """Shorter waits for what never comes."""
    monkeypatch.setattr("pagehand.bridge.tabs.LINGER_SECONDS", 0.05)
    monkeypatch.setattr("pagehand.bridge.tabs.RETURN_SECONDS", 0.1)


def signed_in(request: Request):
    return request.headers.get("authorization", "").removeprefix("Bearer ")


class Rig:
    """A bridge in this process, on the default store, with clients and tabs made to order."""

    def __init__(self, stack, url):
        self.enter = stack.enter_async_context
        self.url = url

    async def client(self, revision="stateless", token=None, **options):
        return await self.enter(
            listening(over_http(self.url, token or await client_token()), revision, **options)
        )

    async def tab(self, client, *arguments, **options):
        return await self.enter(await Tab(self.url, *arguments, **options).pair(await client.pairing_token()))

    async def both(self, revision="stateless", **options):
        client = await self.client(revision)
        return client, await self.tab(client, **options)


@pytest.fixture
def bridge(monkeypatch):
    monkeypatch.setattr("pagehand.bridge.errands.LOOK_SECONDS", 0.02)
    monkeypatch.setattr("pagehand.bridge.paired.LOOK_SECONDS", 0.02)

    @asynccontextmanager
    async def bridge(**options):
        options["store"] = default_url(signed_in=False)
        assistant = Assistant(
            mcp=True, authenticate=signed_in, anonymous=True, allow_origins=[SITE, OTHER_SITE], **options
        )
        async with serving(mounted(assistant)) as url, AsyncExitStack() as stack:
            yield Rig(stack, url)

    return bridge
