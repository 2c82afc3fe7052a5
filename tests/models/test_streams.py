"""Turning a provider's stream into a step."""

import asyncio

import pytest

from pagehand.core.events import Usage
from pagehand.models.sdk import litellm
from tests.models.harness import Chat
from tests.providers import gemini
from tests.providers.openai import chunk
from tests.providers.server import Reply

ways_with_text_arguments = pytest.mark.parametrize(
    "way", ["openai", "anthropic", "openai relayed", "anthropic relayed"]
)
openai_ways = pytest.mark.parametrize("way", ["openai", "openai relayed"])


def call_stream(*deltas):
    return Reply(
        events=[*(chunk({"tool_calls": [each]}) for each in deltas), chunk(finish="tool_calls"), "[DONE]"]
    )


def look(arguments, **rest):
    return {"type": "function", "function": {"name": "look", "arguments": arguments}, **rest}


async def test_a_turn_runs_a_tool_and_answers(provider, connect, way, relayed):
    provider.play(Reply("One moment.", calls=[("look", {"at": "x"})]), "It is there.")
    chat = Chat(connect(way))
    assert (await chat.say("Where is x?")).reason == "done"
    assert chat.ran == [("look", {"at": "x"})]
    assert chat.streamed == "One moment.It is there."
    assert (provider.requests[-1].text, provider.requests[-1].results) == ("Where is x?", ["seen"])
    assert len(relayed) == (0 if way in ("openai", "anthropic") else 2)


async def test_empty_arguments_run_and_are_stored_as_an_empty_object(provider, connect, way):
    provider.play(Reply(calls=[("look", "")]), "Done.")
    chat = Chat(connect(way))
    await chat.say()
    assert chat.ran == [("look", {})]
    assert provider.requests[-1].messages[1].calls == [("look", {})]


@ways_with_text_arguments
@pytest.mark.parametrize("arguments", ['{"amount":10', "", '{"amount":10}'])
async def test_cut_off_arguments_are_neither_run_nor_repaired(provider, connect, way, arguments):
    provider.play(Reply(calls=[("look", arguments)], cut_off=True), "Sorry.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert chat.ran == []
    assert chat.results[0].status == "error"
    assert "cut off" in provider.requests[-1].results[0]


@ways_with_text_arguments
@pytest.mark.parametrize("arguments", ["{'a': 1}", "[1]", '{"a": NaN}', '{"a":' * 150 + "1" + "}" * 150])
async def test_unparseable_arguments_never_run_as_an_empty_object(provider, connect, way, arguments):
    provider.play(Reply(calls=[("look", arguments)]), "Sorry.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert chat.ran == []
    assert "not a valid JSON object" in provider.requests[-1].results[0]


@openai_ways
@pytest.mark.parametrize(
    "headings",
    [
        ({"index": 0, "id": "a"}, {"index": 0, "id": "b"}),
        ({"id": "a"}, {"id": "b"}),
        ({"index": 0, "id": "f:0"}, {"index": 1, "id": "f:0"}),
        ({"index": 0, "id": "f:0"}, {"index": 0, "id": "f:0"}),
        ({"index": 0}, {"index": 1}),
        ({}, {}),
    ],
)
async def test_calls_that_share_or_lack_an_index_or_id_stay_apart(provider, connect, way, headings):
    provider.play(call_stream(look('{"n":1}', **headings[0]), look('{"n":2}', **headings[1])), "Done.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert chat.ran == [("look", {"n": 1}), ("look", {"n": 2})]


@openai_ways
async def test_a_heading_repeated_in_every_delta_is_one_call(provider, connect, way):
    deltas = [look(piece, index=0, id="a") for piece in ('{"n":{"m"', ":1}", "}", "")]
    provider.play(call_stream(*deltas), "Done.")
    chat = Chat(connect(way))
    await chat.say()
    assert chat.ran == [("look", {"n": {"m": 1}})]


@openai_ways
async def test_interleaved_calls_are_sorted_out_by_index(provider, connect, way):
    rests = [{"index": index, "function": {"arguments": f"{index}}}"}} for index in (1, 0)]
    provider.play(
        call_stream(look('{"n":', index=0, id="a"), look('{"n":', index=1, id="b"), *rests), "Done."
    )
    chat = Chat(connect(way))
    await chat.say()
    assert chat.ran == [("look", {"n": 0}), ("look", {"n": 1})]


async def test_an_id_repeated_across_turns_gives_distinct_calls(provider, connect, way):
    provider.decide = lambda request: "Done." if request.results else Reply(calls=[("look", {})])
    chat = Chat(connect(way))
    assert [(await chat.say()).reason for _ in range(2)] == ["done", "done"]
    assert len({order.call for order in chat.page.orders}) == 2


@pytest.mark.parametrize("text", ["", " \n"])
async def test_an_empty_answer_is_asked_for_again_and_then_is_an_error(provider, connect, way, text):
    provider.play(text, text, "Here.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "error"
    assert (len(provider.requests), chat.steps, chat.streamed) == (2, [], "")
    assert (await chat.say()).reason == "done"


async def test_a_malformed_gemini_call_is_an_error(provider, connect):
    provider.play(Reply(events=[gemini.chunk({"text": ""}, finishReason="MALFORMED_FUNCTION_CALL")]))
    assert (await Chat(connect("gemini")).say()).reason == "error"


async def test_an_answer_spent_on_reasoning_tells_the_owner_why(provider, connect, way, caplog):
    provider.play(Reply(reasoning="Hm, well.", cut_off=True))
    assert (await Chat(connect(way)).say()).reason == "error"
    assert "max_tokens" in caplog.text


async def test_an_unknown_tool_gets_an_error_and_the_talk_goes_on(provider, connect, way):
    provider.play(Reply(calls=[("no such.tool", {})]), "Sorry.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert "no tool named 'no such.tool'" in provider.requests[-1].results[0]


async def test_text_delivered_a_byte_at_a_time_is_the_same(provider, connect, way):
    provider.play(Reply("你好 🌍 é", bytewise=True))
    chat = Chat(connect(way))
    await chat.say()
    assert chat.streamed == chat.steps[0].text == "你好 🌍 é"


async def test_half_a_character_from_the_model_is_replaced(provider, connect, way):
    provider.play(Reply("a\ud83d", calls=[("look", {"at": "b\ud83d"})]), "Done.")
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert (chat.steps[0].text, chat.ran) == ("a\ufffd", [("look", {"at": "b\ufffd"})])


async def test_a_long_run_of_one_chunk_arrives(provider, connect, way):
    provider.play(Reply(["word "] * 199))
    chat = Chat(connect(way))
    assert (await chat.say()).reason == "done"
    assert chat.streamed == "word " * 199


async def test_a_slow_stream_arrives_whole_time_after_time(provider, connect):
    words = [f"{number} " for number in range(40)]
    provider.play(Reply(words, pace=0.004))
    chat = Chat(connect())
    assert [(await chat.say()).reason for _ in range(2)] == ["done", "done"]
    assert chat.streamed == "".join(words) * 2


async def test_a_stream_that_ends_properly_needs_no_finish_reason(provider, connect):
    provider.play(Reply(events=[chunk({"content": "Hi."}), "[DONE]"], hang=True))
    assert (await Chat(connect()).say()).reason == "done"


async def test_an_endless_answer_is_ended(provider, connect):
    provider.play(Reply(["x" * 100_000] * 30, hang=True))
    assert (await Chat(connect()).say()).reason == "error"


async def test_usage_and_cost_are_the_providers(provider, connect, way):
    chat = Chat(connect(way))
    await chat.say()
    written = 100 if "anthropic" in way else 0
    costs = litellm.cost_per_token(
        chat.model.name, 1000, 50, cache_read_input_tokens=400, cache_creation_input_tokens=written
    )
    assert chat.steps[0].usage == Usage(input=1000, cached=400, output=50, cost=pytest.approx(sum(costs)))


async def test_usage_is_estimated_where_the_provider_gives_none(provider, connect):
    provider.play(Reply("Some words for an answer.", usage=False))
    chat = Chat(connect(name="openai/smollm2"))
    await chat.say()
    usage = chat.steps[0].usage
    assert usage.input == pytest.approx(provider.requests[0].tokens, rel=0.5)
    assert (usage.output > 0, usage.cost) == (True, None)


async def test_stop_closes_the_stream_and_is_still_charged(provider, connect, way):
    reply = Reply("One two three four", stop_after=5 if "anthropic" in way else 3, hang=True)
    provider.play(reply, "Fine.")
    chat = Chat(connect(way))
    chat.on_text = lambda text: chat.agent.stop()
    ended = await chat.say()
    assert (ended.reason, ended.partial) == ("stopped", chat.streamed)
    assert ended.usage.input > 100 and ended.usage.output > 0
    assert await asyncio.to_thread(reply.closed.wait, 20)

    chat.on_text = lambda text: None
    assert (await chat.say()).reason == "done"
    assert provider.requests[-1].messages[1].text == f"{ended.partial}\n[The visitor stopped me here.]"


async def test_stop_before_the_first_token_leaves_no_empty_message(provider, connect, way):
    reply, loop = Reply(stop_after=0, hang=True), asyncio.get_running_loop()
    chat = Chat(connect(way))
    provider.decide = lambda request: loop.call_soon_threadsafe(chat.agent.stop) and reply
    ended = await chat.say()
    assert (ended.reason, ended.usage.input > 100) == ("stopped", True)
    assert await asyncio.to_thread(reply.closed.wait, 20)
    provider.play("Hello.")
    assert (await chat.say("hi")).reason == "done"
