import json
from contextlib import AsyncExitStack

import pytest

from pagehand import Assistant
from tests.support.models import RULES, scripted
from tests.support.servers import mounted, serving
from tests.support.widget import TRANSPORTS, Widget


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture
async def stack(monkeypatch):
    monkeypatch.setattr("pagehand.server.session.GRACE_SECONDS", 0.05)
    monkeypatch.setattr("pagehand.core.gate.ANSWER_SECONDS", 0.05)
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def serve(stack):
    async def serve(model=None, **options):
        options.setdefault("anonymous", "authenticate" not in options)
        assistant = model if isinstance(model, Assistant) else Assistant(model or scripted(), **options)
        return await stack.enter_async_context(serving(mounted(assistant)))

    return serve


@pytest.fixture
def connect(stack, transport):
    return lambda url, **options: stack.enter_async_context(Widget(url, transport, **options))


@pytest.fixture
def start(serve, connect):
    """A server and one widget connected to it."""

    async def start(model=None, **options):
        return await connect(await serve(model, **options))

    return start


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.json"
    path.write_text(json.dumps({"rules": RULES, "otherwise": "Hello."}))
    return f"scripted:{path}"
