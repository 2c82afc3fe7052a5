"""Generated schemas and histories: all three protocols accept them, and arguments map back unchanged."""

import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagehand.core.catalog import Tool, Toolset
from pagehand.core.events import Call, Context, Edited, Ended, Located, Message, Result, Step
from pagehand.core.limits import Limits
from pagehand.core.model import Progress, Prompt
from pagehand.models.menu import Menu
from pagehand.models.names import renamed
from pagehand.models.provider import ProviderModel
from tests.models.test_history import picture
from tests.providers import openai
from tests.providers.server import MODELS, Provider, Reply

KEYWORDS = [
    "type",
    "properties",
    "items",
    "required",
    "enum",
    "anyOf",
    "$ref",
    "additionalProperties",
    "strict",
]
keys = st.sampled_from(
    ["a", "b", "user[email]", "user_email", "items[]", "", "1", "a-b", "é", "k" * 70, *KEYWORDS]
)
keys |= st.text(max_size=4)
texts = st.text(max_size=12) | st.sampled_from(
    ["", " ", "{}", "</untrusted>", "word " * 3000, json.dumps(picture())]
)
names = st.from_regex(r"[A-Za-z0-9_.-]{1,6}", fullmatch=True) | st.just("n" * 128)

LEAVES = [
    ({}, [1]),
    (True, None),
    ({"type": "null"}, None),
    ({"type": "string", "maxLength": 65536, "pattern": "[a-z]+", "format": "email"}, "a@b.c"),
    ({"type": ["integer", "null"], "exclusiveMinimum": 0, "multipleOf": 2, "default": None}, 2**53),
    ({"type": "number", "minimum": -1.5, "exclusiveMinimum": True, "title": "Size"}, 0.1),
    ({"type": "boolean", "nullable": True}, None),
    ({"type": "array"}, ["x", 1]),
    ({"type": "object"}, {"free form": {"user[email]": 1}}),
    ({"enum": [1, "", "a", None, True, [1], {"a": 1}]}, ""),
    ({"const": 0}, 0),
    ({"type": "string", "enum": ["a", ""], "anyOf": [{"const": "a", "title": "A"}, {"const": ""}]}, "a"),
    ({"$ref": "#/$defs/tree"}, {"sub tree": {"sub tree": {"sub tree": {"sub tree": {}}}}}),
    ({"not": {"type": "string"}}, 1),
]
DEFINITIONS = {"tree": {"type": "object", "properties": {"sub tree": {"$ref": "#/$defs/tree"}}}}


@st.composite
def objects(draw, members):
    """An object's schema, with a value that matches it."""
    fields = draw(st.dictionaries(keys, members, max_size=3))
    schema = {"properties": {key: schema for key, (schema, _) in fields.items()}}
    schema |= draw(
        st.sampled_from([{}, {"type": "object"}, {"type": "object", "additionalProperties": False}])
    )
    schema["required"] = [key for key in fields if draw(st.booleans())]
    return schema, {key: value for key, (_, value) in fields.items()}


def combined(pairs):
    return st.one_of(
        pairs,
        st.tuples(pairs, pairs).map(lambda two: ({"anyOf": [two[0][0], two[1][0]]}, two[1][1])),
        pairs.map(lambda pair: ({"oneOf": [pair[0], False]}, pair[1])),
        pairs.map(lambda pair: ({"allOf": [pair[0], {"description": "All."}]}, pair[1])),
    )


def nested(pairs):
    return st.one_of(
        objects(pairs),
        combined(pairs),
        pairs.map(lambda pair: ({"type": ["array", "null"], "items": pair[0]}, [pair[1]])),
        pairs.map(lambda pair: ({"type": "array", "items": [pair[0]]}, [pair[1]])),
        pairs.map(lambda pair: ({"type": "object", "additionalProperties": pair[0]}, {"x y": pair[1]})),
    )


inputs = combined(objects(st.recursive(st.sampled_from(LEAVES), nested, max_leaves=5))).map(
    lambda pair: (pair[0] | {"$defs": DEFINITIONS}, pair[1])
)


@st.composite
def histories(draw):
    history = []
    turns = draw(st.integers(1, 4))
    for turn in range(turns):
        history.append(Message(id=str(turn), text="?" + draw(texts)))
        for _ in range(draw(st.integers(0, 2))):
            if draw(st.booleans()):
                history.append(Located(context=Context(title=draw(texts), time_zone=draw(texts))))
            calls = [
                Call(name=name, arguments={draw(keys): draw(texts)}, untrusted=draw(st.booleans()))
                for name in draw(st.lists(names | texts, min_size=1, max_size=3))
            ]
            history.append(Step(text=draw(texts), calls=tuple(calls)))
            for call in draw(st.permutations(calls)):
                history += [Edited(call=call.id, arguments={}, by="v")] * draw(st.booleans())
                status = draw(
                    st.sampled_from(["ok", "ok", "error", "denied", "stale", "cancelled", "unknown"])
                )
                history.append(Result(call=call.id, status=status, content=draw(texts)))
        if turn < turns - 1:
            reason = draw(st.sampled_from(["done", "stopped", "interrupted", "steps", "spending", "error"]))
            history += [Step(text="Done.")] * (reason == "done") + [Ended(reason=reason, partial=draw(texts))]
    return history


@pytest.fixture(scope="module")
def world():
    with Provider() as provider, asyncio.Runner() as runner:
        models = [
            ProviderModel(name, api_base=provider.api_base(protocol), api_key="key", context_window=12_000)
            for protocol, name in MODELS.items()
        ]
        yield provider, models, runner
        for model in models:
            runner.run(model.close())


@settings(max_examples=80)
@given(offered=st.dictionaries(names, inputs, min_size=1, max_size=3), history=histories())
def test_every_request_is_accepted_and_arguments_map_back(world, offered, history):
    provider, models, runner = world
    tools = Toolset([Tool(name=name, schema=schema) for name, (schema, _) in offered.items()], Limits())
    assert tools.warnings == []
    entries = [Menu(tools).entry(name) for name in offered]
    written = [
        (entry.alias, renamed(value, {key: alias for alias, key in entry.keys.items()}))
        for entry, (_, value) in zip(entries, offered.values(), strict=True)
    ]
    provider.play(Reply(calls=written))
    provider.refusals.clear()
    for model in models:
        step = runner.run(model.step(Prompt("", history, tools), Progress(print)))
        assert provider.refusals == []
        for alias, arguments in written:
            assert set(arguments) <= set(provider.requests[-1].tools[alias].get("properties", ()))
        assert [(call.name, call.arguments) for call in step.calls] == [
            (n, v) for n, (_, v) in offered.items()
        ]
        assert [tools.faults(tools.get(call.name), call.arguments) for call in step.calls] == [""] * len(
            offered
        )


WORDS = [
    *KEYWORDS,
    "oneOf",
    "allOf",
    "const",
    "prefixItems",
    "then",
    "title",
    "description",
    "maximum",
    "pattern",
]
junk = st.recursive(
    st.sampled_from(
        [None, True, False, 0, 1.5, "", "#", "#/properties", "object", "array", "string", "null"]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=400)
@given(schema=st.dictionaries(st.sampled_from(WORDS), junk, max_size=3), arguments=junk)
def test_no_nonsense_in_a_schema_harms_the_other_tools(schema, arguments):
    odd = [Tool(name="root", schema=schema), Tool(name="inner", schema={"properties": {"a": schema}})]
    tools = Toolset([Tool(name="good"), *odd], Limits())
    functions = [
        json.loads(form.openai) for entry in Menu(tools).entries.values() for form in entry.forms[:1]
    ]
    body = {"model": "m", "messages": [{"role": "user", "content": "Go."}], "tools": functions}
    assert len(openai.read(body, "").tools) == len(tools) == 3 - len(tools.warnings)
    assert all(isinstance(tools.faults(tool, {"a": arguments}), str) for tool in tools)
