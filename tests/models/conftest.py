import os

import pytest

from pagehand.models import provider as provider_module
from pagehand.models import relay
from pagehand.models.provider import ProviderModel
from pagehand.models.sdk import litellm
from tests.providers.server import MODELS, Provider

WAYS = ("openai", "anthropic", "gemini", "openai relayed", "anthropic relayed")


@pytest.fixture
def provider(monkeypatch):
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(provider_module, "BACKOFF_SECONDS", (0, 0))
    with Provider() as provider:
        yield provider


@pytest.fixture
def relayed(monkeypatch):
    """The requests that went through `acompletion`."""
    seen, stream = [], relay.stream
    monkeypatch.setattr(relay, "stream", lambda *arguments: seen.append(arguments) or stream(*arguments))
    return seen


@pytest.fixture
def use_callbacks(monkeypatch):
    """Sets a LiteLLM callback, as an owner would, which sends every request through `acompletion`."""

    def use():
        for name in [name for name, value in vars(litellm).items() if "callback" in name]:
            if isinstance(getattr(litellm, name), list):
                monkeypatch.setattr(litellm, name, list(getattr(litellm, name)))
        litellm.failure_callback.append(lambda *_: None)

    return use


@pytest.fixture
async def connect(provider, use_callbacks):
    """Makes a model that reaches the loopback provider by one of `WAYS`."""
    models = []

    def connect(way="openai", name=None, **options):
        protocol, _, relayed = way.partition(" ")
        if relayed:
            use_callbacks()
        options = {"api_base": provider.api_base(protocol), "api_key": "loopback-key"} | options
        models.append(ProviderModel(name or MODELS[protocol], **options))
        return models[-1]

    yield connect
    for model in models:
        await model.close()


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


@pytest.fixture(params=list(MODELS))
def protocol(request):
    return request.param
