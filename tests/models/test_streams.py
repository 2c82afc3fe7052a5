from tests.models.harness import Chat
from tests.providers.server import Reply


async def test_a_turn_runs_a_tool_and_answers(provider, connect, way, relayed):
    provider.play(Reply("One moment.", calls=[("look", {"at": "x"})]), "It is there.")
    chat = Chat(connect(way))
    assert (await chat.say("Where is x?")).reason == "done"
    assert chat.ran == [("look", {"at": "x"})]
    assert chat.streamed == "One moment.It is there."
    assert (provider.requests[-1].text, provider.requests[-1].results) == ("Where is x?", ["seen"])
    assert len(relayed) == (0 if way in ("openai", "anthropic") else 2)
