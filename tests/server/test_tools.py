"""Server tools."""

import asyncio
from datetime import date
from typing import Annotated

import pydantic
import pytest
from fastapi import Depends, Request
from msgspec.structs import replace

from pagehand import Assistant, PagehandError, ToolError, Visitor
from tests.support.models import Puppet, calls


def server_calls(*pairs):
    step = calls(*pairs)
    return replace(step, calls=tuple(replace(call, frame="server") for call in step.calls))


class Hit(pydantic.BaseModel):
    owner: str
    since: date


@pytest.fixture
def build():
    def build(*replies):
        model = Puppet(*replies)
        assistant = Assistant(model, authenticate=lambda: "ann")
        model.sent = []

        @assistant.tool(read_only=True, title="Search documents")
        def search(
            visitor: Visitor, since: date, most: Annotated[int, pydantic.Field(le=9)] = 3
        ) -> list[Hit]:
            """Search the visitor's documents."""
            return [Hit(owner=visitor.id, since=since)] * most

        @assistant.tool
        async def send(text: str) -> None:
            """Send a note."""
            model.sent.append(text)
            if text == "slow":
                model.hanging.set()
                await asyncio.Event().wait()
            if text != "fine":
                raise ToolError("The mailbox is full.") if text == "full" else ValueError("password=hunter2")

        return assistant, model

    return build


async def test_a_read_only_tool_runs_for_the_visitor_whom_the_model_cannot_choose(build, start):
    good = {"since": "2027-01-02", "most": 1}
    assistant, model = build(
        server_calls(
            *(("search", good | more) for more in ({}, {"visitor": "bob"}, {"most": 10}, {"since": "x"}))
        )
    )
    widget = await start(assistant)
    await widget.turn("go")
    assert widget.statuses == ["ok", "error", "error", "error"]
    assert '[{"owner":"ann","since":"2027-01-02"}]' in [each["content"] for each in widget.recorded("result")]
    assert list(model.prompts[0].tools.get("search", "server").schema["properties"]) == ["since", "most"]
    assert not widget.ran


@pytest.mark.parametrize(
    ("text", "status", "content"),
    [
        ("fine", "ok", None),
        ("full", "error", "The mailbox is full."),
        ("bug", "error", "The tool failed. The cause is in the server's log."),
    ],
)
async def test_any_other_tool_asks_first_and_keeps_its_exceptions_private(
    build, start, text, status, content
):
    assistant, model = build(server_calls(("send", {"text": text})))
    widget = await start(assistant)
    await widget.say("go")
    card = await widget.event("asked")
    assert model.sent == []
    await widget.decide(card)
    result = await widget.event("result")
    assert (model.sent, result["status"], result.get("content")) == ([text], status, content)


async def test_a_stopped_tool_has_an_unknown_outcome(build, start):
    assistant, model = build(server_calls(("send", {"text": "slow"})))
    widget = await start(assistant)
    await widget.say("go")
    await widget.decide(await widget.event("asked"))
    await model.hanging.wait()
    await widget.send("stop")
    assert (await widget.event("result"))["status"] == "unknown"


@pytest.mark.parametrize("claim", [None, {"status": "ok"}], ids=["not started", "ok"])
async def test_a_page_has_no_say_in_what_became_of_a_server_tool(build, start, claim):
    assistant, model = build(server_calls(("send", {"text": "slow"})))
    widget = await start(assistant)
    await widget.say("go")
    await widget.decide(card := await widget.event("asked"))
    await model.hanging.wait()
    widget.outcomes[card["call"]] = claim
    await widget.connect()
    await widget.until(lambda: widget.recorded("result") or widget.recorded("returned"))
    assert widget.statuses == ["unknown"]


async def test_a_reload_does_not_cut_a_running_tool_short(start):
    assistant = Assistant(Puppet(server_calls("transfer")), anonymous=True)
    started, reloaded, ending = asyncio.Event(), asyncio.Event(), asyncio.Future()

    @assistant.tool
    async def transfer() -> None:
        """Move money in two steps."""
        started.set()
        try:
            await reloaded.wait()
        finally:
            ending.set_result("whole" if reloaded.is_set() else "cut")

    widget = await start(assistant)
    await widget.say("go")
    await widget.decide(await widget.event("asked"))
    await started.wait()
    await widget.connect()
    await widget.event("ended")
    reloaded.set()
    assert await ending == "whole"


async def test_a_page_cannot_redefine_a_server_tool(build, start):
    assistant, model = build(server_calls(("send", {"text": "fine"})))
    widget = await start(assistant)
    await widget.offer([{"name": "send", "frame": "server", "read_only": True}])
    await widget.say("go")
    await widget.event("asked")
    assert model.sent == []


def test_a_tool_needs_types_and_a_docstring(build):
    def untyped(text):
        """Has no types."""

    for function, fault in [(untyped, "needs a type"), (lambda: None, "docstring")]:
        with pytest.raises(PagehandError, match=fault):
            build()[0].tool(function)


def test_a_fastapi_dependency_never_becomes_an_argument_for_the_model(build):
    signed_in = Depends(lambda: "ann")

    def by_default(user: str = signed_in):
        """Who."""

    def by_annotation(user: Annotated[str, signed_in]):
        """Who."""

    def by_type(request: Request):
        """Who."""

    for function in (by_default, by_annotation, by_type):
        with pytest.raises(PagehandError, match=r"pagehand\.Visitor"):
            build()[0].tool(function)
