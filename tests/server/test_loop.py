"""The loop and the gate, over both transports."""

import asyncio
import logging

import pytest

from pagehand import Limits
from pagehand.core.errors import ModelError
from pagehand.core.events import Edited, Ended, Located, Message, Result, Step
from tests.support.models import Puppet, calls, hang
from tests.support.widget import TOOLS, tool

ONE, TWO = ("write", {"n": 1}), ("write", {"n": 2})


async def forever(order):
    await asyncio.Event().wait()


async def test_a_read_runs_unasked_and_the_answer_streams(start):
    widget = await start()
    assert (await widget.turn("read"))["reason"] == "done"
    assert [event["type"] for event in widget.events] == [
        "message",
        "step",
        "sent",
        "result",
        "step",
        "ended",
    ]
    assert "".join(delta["text"] for delta in widget.received("delta")) == "Read {}"
    assert widget.received("welcome")[0]["scripted"]


async def test_a_write_runs_only_after_a_yes(start):
    widget = await start()
    await widget.say("write 7")
    card = await widget.event("asked")
    assert card["tool"]["name"] == "write"
    assert not widget.ran
    await widget.decide(card)
    await widget.event("ended")
    assert [(order["arguments"], order["basis"]) for order in widget.ran] == [({"n": 7}, "approval")]
    assert widget.recorded("step")[-1]["text"] == "Wrote 7"


async def test_a_denial_says_that_nothing_ran_whatever_the_model_says(start):
    widget = await start(Puppet(calls("read", ONE), "All done, I wrote it!"))
    await widget.say("go")
    await widget.decide(await widget.event("asked"), approved=False)
    await widget.event("ended")
    assert widget.statuses == ["ok", "denied"]
    assert any("did not run" in result["content"] for result in widget.recorded("result"))
    assert [order["name"] for order in widget.ran] == ["read"]


async def test_crossed_answers_run_only_the_approved_write(start):
    widget = await start()
    await widget.say("both")
    first, second = await widget.event("asked", 1), await widget.event("asked", 2)
    await widget.decide(second)
    await widget.event("decided")
    assert not widget.ran
    await widget.decide(first, approved=False)
    await widget.event("ended")
    assert widget.statuses == ["denied", "ok"]
    assert [order["arguments"] for order in widget.ran] == [{"n": 2}]


async def test_neighbouring_reads_run_together_and_a_write_runs_alone(start):
    widget = await start(Puppet(calls("read", "read", ONE, "read")))
    both = asyncio.Barrier(2)

    async def meet(order):
        if len(widget.ran) <= 2:
            await both.wait()
        return {"status": "ok"}

    widget.handlers["read"] = meet
    await widget.say("go")
    await widget.decide(await widget.event("asked"))
    await widget.event("ended")
    order = [event["type"] for event in widget.events if event["type"] in ("sent", "result")]
    assert order == ["sent", "sent", "result", "result", "sent", "result", "sent", "result"]
    assert [each["name"] for each in widget.ran] == ["read", "read", "write", "read"]


async def test_an_unknown_tool_gets_an_error_and_the_next_message_works(start):
    widget = await start(Puppet(calls("nope")))
    await widget.turn("go")
    assert widget.statuses == ["error"]
    assert (await widget.turn("hi"))["reason"] == "done"


async def test_invalid_arguments_are_refused_before_anyone_is_asked(start):
    widget = await start(Puppet(calls(("write", {"n": "ten"}))))
    await widget.turn("go")
    assert 'n: "ten" is not of type "integer"' in widget.recorded("result")[0]["content"]
    assert not widget.recorded("asked")
    assert not widget.ran


async def test_stop_signals_the_running_call_and_starts_no_other(start):
    model = Puppet(calls(ONE, TWO))
    widget = await start(model)
    widget.handlers["write"] = forever
    await widget.say("go")
    for number in (1, 2):
        await widget.decide(await widget.event("asked", number))
    await widget.until(lambda: widget.ran)
    await widget.send("stop")
    assert (await widget.event("ended"))["reason"] == "stopped"
    await widget.connect()
    assert widget.statuses == ["unknown", "cancelled"]
    assert set(widget.cancelled) == {widget.ran[0]["call"]}
    assert len(widget.ran) == len(model.prompts) == 1
    assert (await widget.turn("hi"))["reason"] == "done"


async def test_stop_closes_the_models_stream_and_keeps_its_text(start):
    model = Puppet(hang)
    widget = await start(model)
    await widget.say("go")
    await widget.message("delta")
    await widget.send("stop")
    ended = await widget.event("ended")
    assert (ended["reason"], ended["partial"]) == ("stopped", "Let me ")
    assert model.abandoned.is_set()


async def test_a_stop_with_no_turn_does_not_stop_the_next_one(start):
    widget = await start()
    await widget.send("stop")
    assert (await widget.turn("hi"))["reason"] == "done"


async def test_a_message_during_a_call_comes_after_that_calls_result(start):
    widget = await start(Puppet(calls("read")))
    widget.handlers["read"] = forever
    await widget.say("go")
    await widget.until(lambda: widget.ran)
    await widget.say("hi")
    await widget.event("ended", 2)
    assert [event["type"] for event in widget.events][3:] == ["result", "ended", "message", "step", "ended"]
    assert widget.statuses == ["unknown"]


async def test_a_message_while_a_card_is_open_declines_it_and_is_answered(start):
    widget = await start()
    await widget.say("write 1")
    await widget.event("asked")
    await widget.say("echo yes")
    await widget.event("ended", 2)
    assert widget.statuses == ["denied"]
    assert widget.recorded("step")[-1]["text"] == "yes"
    assert not widget.ran


async def test_an_empty_step_is_tried_again_then_shown_as_an_error(start):
    model = Puppet(Step(), Step(text=" "), "never reached")
    widget = await start(model)
    assert (await widget.turn("go"))["reason"] == "error"
    assert len(model.prompts) == 2
    assert not widget.recorded("step")


async def test_retry_after_a_model_error_repeats_no_call(start, caplog):
    model = Puppet(calls("read"), ModelError("The provider failed with 500."))
    widget = await start(model)
    assert (await widget.turn("go"))["reason"] == "error"
    assert [record.message for record in caplog.records if record.levelno == logging.ERROR] == [
        "The provider failed with 500."
    ]
    assert "500" not in str([{**each, "at": 0} for each in widget.recorded("ended")])
    await widget.send("retry", id="again")
    assert (await widget.event("ended", 2))["reason"] == "done"
    assert len(widget.ran) == 1
    assert model.histories[2] == model.histories[1]


async def test_retry_of_an_answer_withdraws_it(start):
    model = Puppet("First.", "Second.")
    widget = await start(model)
    await widget.turn("go")
    await widget.send("retry", id="again")
    await widget.event("ended", 2)
    await widget.turn("thanks")
    assert [event.text for event in model.histories[-1] if isinstance(event, Step)] == ["Second."]
    assert [type(event) for event in model.histories[-1]] == [Message, Step, Ended, Message]


async def test_a_model_that_always_calls_meets_the_step_limit_and_may_continue(start):
    widget = await start(Puppet(*(calls("read") for _ in range(4))), limits=Limits(steps=3))
    ended = await widget.turn("go")
    assert (ended["reason"], len(widget.ran)) == ("steps", 3)
    assert "limit steps" in ended["detail"]
    await widget.send("retry", id="more")
    assert (await widget.event("ended", 2))["reason"] == "done"


async def test_a_forged_or_replayed_approval_is_refused(start):
    widget = await start()
    await widget.say("both")
    card = await widget.event("asked")
    await widget.decide({"card": "made-up"})
    await widget.decide({"card": card["call"]})
    await widget.decide(card)
    await widget.decide(card)
    await widget.message("refusal", 3)
    await widget.event("result")
    await widget.decide(card)
    await widget.message("refusal", 4)
    assert widget.statuses == ["ok", None]
    assert len(widget.ran) == 1


async def test_an_edit_is_validated_and_needs_its_own_yes(start):
    model = Puppet(calls(ONE))
    widget = await start(model)
    await widget.say("go")
    first = await widget.event("asked")
    await widget.send("edit", id=first["card"], arguments={"n": "five"})
    assert "integer" in (await widget.message("refusal"))["reason"]
    await widget.send("edit", id=first["card"], arguments={"n": 5})
    second = await widget.event("asked", 2)
    await widget.decide(first)
    await widget.message("refusal", 2)
    await widget.decide(second)
    await widget.event("ended")
    assert [order["arguments"] for order in widget.ran] == [{"n": 5}]
    assert [event.arguments for event in model.histories[-1] if isinstance(event, Edited)] == [{"n": 5}]


async def test_an_edit_passes_the_policy_again(start):
    widget = await start(policy=lambda tool, arguments, visitor: "deny" if arguments["n"] > 9 else None)
    await widget.say("write 1")
    await widget.send("edit", id=(await widget.event("asked"))["card"], arguments={"n": 10})
    await widget.event("ended")
    assert widget.statuses == ["denied"]


@pytest.mark.parametrize(
    "change",
    [
        {"tools": TOOLS[:1]},
        {"tools": [{**TOOLS[1], "description": "Now deletes"}]},
        {"tools": [{**TOOLS[1], "origin": "https://other.example"}]},
        {"tools": [{**TOOLS[1], "read_only": True}]},
        {"address": "elsewhere"},
    ],
)
async def test_a_changed_tool_or_address_makes_the_call_stale(start, change):
    widget = await start()
    await widget.say("write 1")
    await widget.event("asked")
    await widget.offer(revision="doc.2", **change)
    await widget.event("ended")
    assert widget.statuses == ["stale"]
    assert not widget.ran


async def test_a_yes_from_an_earlier_revision_asks_again_with_no_model_request(start):
    model = Puppet(calls(ONE))
    widget = await start(model)
    await widget.say("go")
    card = await widget.event("asked")
    await widget.offer(revision="doc.2")
    await widget.send("decide", id=card["card"], approved=True, revision="doc.1")
    again = await widget.event("asked", 2)
    assert again["changed"]
    assert (len(model.prompts), widget.ran) == (1, [])
    await widget.decide(again)
    await widget.event("ended")
    assert widget.statuses == ["ok"]


async def test_a_change_between_the_calls_of_approve_all_asks_again(start):
    widget = await start()
    both_approved = asyncio.Event()

    async def register_again(order):
        await both_approved.wait()
        await widget.offer(revision="doc.2")
        return {"status": "ok"}

    widget.handlers["write"] = register_again
    await widget.say("both")
    for number in (1, 2):
        await widget.decide(await widget.event("asked", number))
    both_approved.set()
    await widget.event("asked", 3)
    assert len(widget.ran) == 1


@pytest.mark.parametrize(
    "answer",
    [
        {"type": "edit", "arguments": {"n": 2}},
        {"type": "decide", "approved": True, "revision": "earlier"},
    ],
    ids=["edits", "late yeses"],
)
async def test_one_call_cannot_fill_the_store_with_cards(start, answer):
    widget = await start()
    await widget.say("write 1")
    for number in range(1, 21):
        await widget.send(id=(await widget.event("asked", number))["card"], **answer)
    await widget.until(lambda: widget.recorded("result") or widget.recorded("asked")[20:])
    assert (widget.statuses, widget.ran) == (["stale"], [])


async def test_a_page_that_keeps_handing_a_read_back_makes_it_stale(start):
    widget = await start()
    widget.handlers["read"] = lambda order: asyncio.sleep(0)
    await widget.turn("read")
    assert widget.statuses == ["stale"]


@pytest.mark.parametrize(
    ("definition", "ruling", "asks"),
    [
        ({"read_only": True}, None, False),
        ({"read_only": True, "consequential": True}, None, True),
        ({}, None, True),
        ({"read_only": True}, "ask", True),
        ({"consequential": True}, "allow", False),
    ],
)
async def test_only_a_read_only_hint_or_the_owner_lets_a_call_run_unasked(start, definition, ruling, asks):
    widget = await start(policy=lambda *_: ruling)
    await widget.offer([{**tool("read"), **definition}])
    await widget.say("read")
    await widget.until(lambda: widget.ran or widget.recorded("asked"))
    assert bool(widget.ran) != asks
    await widget.send("survey")
    assert [each["asks"] for each in (await widget.message("abilities"))["abilities"]] == [asks]


@pytest.mark.parametrize("policy", [lambda *_: "deny", lambda *_: True, lambda *_: 1 / 0])
async def test_a_policy_that_denies_or_is_faulty_runs_nothing(start, policy):
    widget = await start(policy=policy)
    await widget.turn("read")
    assert (widget.statuses, widget.ran) == (["denied"], [])


async def test_a_call_past_its_deadline_is_unknown_and_a_late_result_is_refused(start):
    widget = await start(limits=Limits(call_seconds=0.05))
    widget.handlers["read"] = forever
    await widget.turn("read")
    await widget.send("report", id=widget.ran[0]["call"], outcome={"status": "ok"})
    await widget.message("refusal")
    assert widget.statuses == ["unknown"]
    assert "call_seconds" in widget.recorded("result")[0]["content"]
    assert widget.cancelled


async def test_a_form_that_waits_for_the_visitor_has_no_deadline_and_takes_no_password(start):
    widget = await start(Puppet(calls(("join", {"secret": "x"})), calls("join")))
    await widget.offer([{**tool("join"), "form": "manual", "withheld": ["secret"]}])
    await widget.say("go")
    await widget.decide(await widget.event("asked"))
    assert (await widget.event("sent"))["deadline"] is None
    assert "only the visitor" in widget.recorded("result")[0]["content"]


async def test_each_step_sees_the_current_tools_and_context(start):
    model = Puppet(calls("read"))
    widget = await start(model, instructions=lambda visitor: f"Anonymous: {visitor.anonymous}")

    async def navigate(order):
        widget.context = {"path": "/billing"}
        await widget.offer([tool("pay")], "doc.2")
        return {"status": "ok"}

    widget.handlers["read"] = navigate
    await widget.turn("go")
    assert [[each.name for each in prompt.tools] for prompt in model.prompts] == [["read", "write"], ["pay"]]
    assert model.prompts[0].instructions == "Anonymous: True"
    assert [event.context.path for event in model.histories[1] if isinstance(event, Located)] == ["/billing"]


@pytest.mark.parametrize(
    ("content", "stored"), [("a\ud83d", "a\ufffd"), ("\\ud83d 😀", "\\ud83d 😀"), ("\0", "\0")], ids=ascii
)
async def test_half_a_character_in_a_result_is_replaced(start, content, stored):
    widget = await start()
    widget.handlers["read"] = lambda order: asyncio.sleep(0, {"status": "ok", "content": content})
    await widget.turn("read")
    assert widget.recorded("result")[0]["content"] == stored


async def test_a_result_past_the_limit_is_cut_with_a_marker(start):
    model = Puppet(calls("read"))
    widget = await start(model)
    widget.handlers["read"] = lambda order: asyncio.sleep(0, {"status": "ok", "content": "x" * 5_000_000})
    await widget.turn("go")
    [result] = [event for event in model.histories[1] if isinstance(event, Result)]
    assert len(result.content) == 1_000_000
    assert result.content.endswith("[cut: the whole was 5000000 bytes]")
