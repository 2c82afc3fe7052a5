"""The direct route must be indistinguishable from `acompletion`, whatever LiteLLM's version."""

import itertools
import json

import msgspec
import pytest

from pagehand.core.catalog import Tool
from pagehand.core.events import Context, Outcome
from pagehand.models.sdk import litellm
from tests.models.harness import LOOK, Chat
from tests.models.test_history import picture
from tests.providers.server import Reply

ODD = Tool(
    name="cart.add",
    description="Adds é.",
    untrusted=True,
    schema={
        "properties": {
            "user[email]": {"type": ["string", "null"], "pattern": "@"},
            "rows": {"type": "array", "maxItems": 3, "items": {"enum": ["a", 1]}},
            "any": {},
        },
        "required": ["rows"],
        "additionalProperties": False,
    },
)
TURNS = [
    [Reply("Hello 🌍.")],
    [
        Reply("Looking.", reasoning="I should look.", calls=[("look", ""), ("cart.add", {"rows": ["a"]})]),
        "Done.",
    ],
    [
        Reply(calls=[("look", {"n": 1}), ("nope", {})]),
        Reply(calls=[("look", '{"n":')], cut_off=True),
        "Sorry.",
    ],
    [Reply(status=429, headers={"retry-after": "0"}), Reply(error="Overloaded."), "At last."],
    [Reply(status=503, error="Down.")],
    [Reply(status=401, error="Who are you?")],
    [Reply(status=404, error="No such model.")],
    [Reply(status=400, error="Bad parameter.")],
    [""],
    [Reply("Cut short", cut_off=True)],
]
SIGNIFICANT = ("authorization", "x-api-key", "anthropic-version", "anthropic-beta", "content-type", "x-team")


def readable(value):
    return json.dumps(msgspec.to_builtins(value), indent=0, sort_keys=True).splitlines()


async def converse(provider, model, caplog, monkeypatch):
    ids = itertools.count()
    monkeypatch.setattr("secrets.token_hex", lambda size: f"id{next(ids)}")
    provider.requests.clear()
    caplog.clear()
    chat = Chat(model, [LOOK, ODD], instructions="Be kind.")
    answers = iter([picture(), Outcome("error", "No."), {"n": 1}])
    chat.page.answer = lambda order: next(answers)
    chat.page.context = Context(title="Shop", time_zone="Europe/Paris")
    for replies in TURNS:
        provider.play(*replies)
        await chat.say(at=0)
    chat.page.show([])
    provider.play("No tools.")
    assert (await chat.say(at=0)).reason == "done"
    await Chat(model, []).say(at=0)
    return {
        "bodies": [request.body for request in provider.requests],
        "headers": [(each.path, *map(each.headers.get, SIGNIFICANT)) for each in provider.requests],
        "events": [msgspec.structs.replace(event, at=0) for event in chat.conversation.history],
        "text": chat.streamed,
        "errors": [record.getMessage() for record in caplog.records if record.name.startswith("pagehand")],
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("openai/gpt-4o", {}),
        (
            "openai/smollm2",
            {"api_key": None, "temperature": 0.2, "max_tokens": 300, "seed": 1, "stop": ["x"]},
        ),
        ("openai/gpt-5", {"reasoning_effort": "low", "max_tokens": 900, "extra_headers": {"x-team": "a"}}),
        ("openai/deepseek-v4-pro", {"parallel_tool_calls": False, "top_p": 0.5}),
        ("anthropic/claude-sonnet-4-5", {}),
        ("anthropic/claude-haiku-4-5", {"reasoning_effort": "low", "parallel_tool_calls": False}),
        ("anthropic/claude-opus-5-5", {"reasoning_effort": "high"}),
        ("anthropic/unheard-of", {"temperature": 0.2, "stop": ["x"]}),
    ],
)
async def test_both_routes_give_the_same_requests_events_usage_and_errors(
    provider, connect, use_callbacks, relayed, caplog, monkeypatch, name, options
):
    model = connect(name.partition("/")[0], name, **options)
    direct = await converse(provider, model, caplog, monkeypatch)
    assert relayed == []
    use_callbacks()
    through_litellm = await converse(provider, model, caplog, monkeypatch)
    assert len(relayed) >= len(provider.requests)
    for aspect in direct:
        for ours, theirs in zip(direct[aspect], through_litellm[aspect], strict=True):
            assert readable(ours) == readable(theirs)


async def test_a_request_that_litellm_reroutes_is_left_to_it_and_keeps_its_reasoning(provider, connect):
    provider.play(Reply(reasoning="sealed", calls=[("look", {"at": "x"}), ("look", {})]), "Done.")
    chat = Chat(connect(name="openai/gpt-5.5", reasoning_effort="low"))
    assert (await chat.say()).reason == "done"
    assert (chat.ran, chat.streamed) == ([("look", {"at": "x"}), ("look", {})], "Done.")
    assert (provider.requests[-1].path, provider.requests[-1].results) == ("/v1/responses", ["seen"] * 2)
    assert [item.get("encrypted_content") for item in provider.requests[-1].body["input"]].count(
        "sealed"
    ) == 1
    assert (chat.steps[0].usage.input, provider.refusals) == (1000, [])


async def test_an_unfamiliar_parameter_is_left_to_litellm(provider, connect, relayed):
    await Chat(connect(extra_body={"top_k": 3})).say()
    assert (len(relayed), provider.requests[0].body["top_k"]) == (1, 3)


async def test_a_parameter_that_the_model_lacks_is_named(provider, connect, caplog):
    assert (await Chat(connect(reasoning_effort="low")).say()).reason == "error"
    assert "reasoning_effort" in caplog.text and provider.requests == []


async def test_the_owners_callbacks_see_each_request(provider, connect, use_callbacks):
    seen = []

    class Recorder(litellm.integrations.custom_logger.CustomLogger):
        def log_pre_api_call(self, model, messages, kwargs):
            seen.append(model)

    model = connect()
    use_callbacks()
    litellm.callbacks.append(Recorder())
    await Chat(model).say()
    assert seen == ["gpt-4o"]


async def test_mistral_accepts_a_conversation_with_an_image_and_a_stop(provider, connect):
    provider.play(Reply(calls=[("look", {})]), "Hello.")
    chat = Chat(connect(name="mistral/pixtral-large-latest"))
    chat.page.answer = lambda order: chat.agent.stop() or picture()
    await chat.say()
    assert ((await chat.say()).reason, provider.refusals) == ("done", [])
