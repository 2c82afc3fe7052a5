"""Whatever a page registers, providers accept, and the page gets its own names back."""

import json

import pytest

from bench.relevance import catalog
from bench.relevance.__main__ import measure
from pagehand.core.catalog import Tool
from pagehand.models.menu import Menu
from pagehand.models.names import SEARCH, tool_alias
from tests.models.harness import LOOK, Chat
from tests.providers.server import Reply

STRING = {"type": "string"}


def taking(**properties):
    return {"type": "object", "properties": properties}


def described(request, description):
    """The offered name of the tool with this description."""
    tools = request.body["tools"]
    functions = tools[0].get("function_declarations") or [tool.get("function", tool) for tool in tools]
    return next(each["name"] for each in functions if each["description"].split()[0] == description)


@pytest.fixture
def attempt(provider, connect, protocol):
    """Offers one odd tool beside a good one and calls both. Returns its schema as sent, and its fate."""

    async def attempt(schema, arguments):
        def decide(request):
            if request.results:
                return "Done."
            written = arguments(request.tools["odd"]) if callable(arguments) else arguments
            return Reply(calls=[("look", {}), ("odd", written)])

        provider.decide = decide
        chat = Chat(connect(protocol), [LOOK, Tool(name="odd", schema=schema)])
        assert (await chat.say()).reason == "done", provider.refusals
        assert chat.ran[0] == ("look", {})
        return provider.requests[-1].tools["odd"], chat.ran[1][1] if chat.ran[1:] else chat.results[0].content

    return attempt


async def test_odd_names_get_distinct_stable_aliases(provider, connect, protocol):
    names = ["cart.add", "cart_add", "1x", "n" * 128, "n" * 127 + "m", "-", tool_alias("cart.add"), SEARCH]
    tools = [Tool(name=name, description=f"d{index}") for index, name in enumerate(names)]
    tools += [Tool(name="cart_add", frame=frame, description=frame) for frame in ("child", "server")]
    provider.decide = lambda request: (
        "Done." if request.results else Reply(calls=[(described(request, t.description), {}) for t in tools])
    )
    chat = Chat(connect(protocol), tools)
    await chat.say()
    assert [(order.name, order.frame) for order in chat.page.orders] == [(t.name, t.frame) for t in tools]
    first = provider.requests[-1]
    assert described(first, "d1") == "cart_add"

    chat.page.show([LOOK, *reversed(tools)])
    chat.reload()
    assert (await chat.say()).reason == "done"
    assert set(provider.requests[-1].tools) == {"look", *first.tools}
    assert provider.requests[-1].messages[1] == first.messages[1]


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
async def test_a_root_union_is_flattened_and_still_enforced(attempt, keyword):
    by_id = taking(kind={"const": "id"}, id={"type": "integer"}) | {"required": ["kind", "id"]}
    by_name = taking(kind={"const": "name"}, name=STRING) | {"required": ["kind", "name"]}
    sent, got = await attempt({keyword: [by_id, by_name]}, {"kind": "id", "id": 3})
    assert (list(sent["properties"]), sent["required"]) == (["kind", "id", "name"], ["kind"])
    assert sent["properties"]["kind"]["enum"] == ["id", "name"]
    assert got == {"kind": "id", "id": 3}
    assert "invalid" in (await attempt({keyword: [by_id, by_name]}, {"kind": "id"}))[1]


async def test_all_of_and_references_are_written_out(attempt):
    node = taking(label=STRING, children={"type": "array", "items": {"$ref": "#/$defs/node"}})
    schema = {"allOf": [{"$ref": "#/$defs/node"}, taking(depth={"type": "integer"})], "$defs": {"node": node}}
    tree = {"label": "a", "children": [{"children": [{"children": [{"label": "d"}]}]}]}
    sent, got = await attempt(schema, tree)
    assert list(sent["properties"]) == ["label", "children", "depth"]
    assert "label" in sent["properties"]["children"]["items"]["properties"]
    assert got == tree


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": "object"},
        taking(a={"type": "array"}),
        taking(a={}, b=True, c={"type": "object"}, d=False),
    ],
)
async def test_missing_parts_are_filled_in(attempt, schema):
    assert (await attempt(schema, {"a": ["x"]}))[1] == {"a": ["x"]}


async def test_form_field_names_are_aliased_and_mapped_back(attempt, provider):
    keys = ["items[]", "user[email]", "user_email", "", "first name", "名前", "k" * 100]
    schema = taking(**dict.fromkeys(keys, STRING), rows={"type": "array", "items": taking(**{"a.b": STRING})})

    def fill(sent):
        *fields, rows = sent["properties"].values()
        row = dict.fromkeys(rows["items"]["properties"], "x")
        return dict(zip(sent["properties"], [*map(str, range(len(fields))), [row]], strict=True))

    sent, got = await attempt(schema | {"required": keys}, fill)
    assert got == {key: str(index) for index, key in enumerate(keys)} | {"rows": [{"a.b": "x"}]}
    assert provider.requests[-1].messages[1].calls[1] == ("odd", fill(sent))
    assert "名前" in json.dumps(sent, ensure_ascii=False)


async def test_fields_named_like_keywords_are_sent(attempt):
    keys = ["type", "properties", "items", "required", "enum", "anyOf", "oneOf", "allOf", "const", "default"]
    keys += ["title", "description", "format", "nullable", "definitions", "id", "strict", "cache_control"]
    inner = taking(**dict.fromkeys(keys, STRING)) | {"required": keys}
    values = dict.fromkeys(keys, "x")
    sent, got = await attempt(inner | taking(**inner["properties"], inner=inner), values)
    assert got == values
    for level, count in ((sent, len(keys) + 1), (sent["properties"]["inner"], len(keys))):
        assert sum(field["type"] in ("string", "object") for field in level["properties"].values()) == count


async def test_what_gemini_lacks_is_accepted_and_checked_against_the_original(attempt):
    schema = taking(
        tags={"type": ["array", "null"]},
        size={"enum": [1, 2]},
        either={"oneOf": [STRING, {"minimum": 3, "type": "integer"}]},
    )
    sent, got = await attempt(schema, {"tags": None, "size": 2, "either": 4})
    assert got == {"tags": None, "size": 2, "either": 4}
    assert sent["properties"]["size"] == {"type": "integer", "description": "One of: 1,2."}
    assert len(sent["properties"]["either"]["anyOf"]) == 2
    assert "size: 3 is not one of" in (await attempt(schema, {"size": 3}))[1]


async def test_what_breaks_a_local_grammar_is_not_sent_but_is_enforced(attempt):
    sent, got = await attempt(
        taking(a={"type": "string", "maxLength": 65536, "pattern": "[a-z]+"}), {"a": "1"}
    )
    assert set(sent["properties"]["a"]) == {"type", "description"}
    assert "a: does not match [a-z]+" in got


async def test_a_form_as_chromium_describes_it_works(attempt):
    options = [
        {"type": "string", "const": value, "title": title} for value, title in [("", "Pick"), ("l", "Large")]
    ]
    select = {"type": "string", "anyOf": options, "enum": ["", "l"]}
    schema = taking(
        size=select,
        extras={"type": "array", "items": select, "uniqueItems": True},
        at={"type": "string", "format": "^([01][0-9]|2[0-3]):[0-5][0-9]$"},
        price={"type": "number", "minimum": 0, "multipleOf": 0.01},
        later={"type": "string", "anyOf": [], "enum": []},
    )
    values = {"size": "", "extras": ["l"], "at": "10:30", "price": 19.99, "later": "x"}
    sent, got = await attempt(schema | {"required": []}, values)
    assert got == values
    assert sent["properties"]["size"]["enum"] == ["l"]
    assert '"l" is Large' in sent["properties"]["size"]["description"]


async def test_references_that_multiply_leave_the_request_small(attempt, provider):
    levels = {
        f"d{n}": taking(a={"$ref": f"#/$defs/d{n + 1}"}, b={"$ref": f"#/$defs/d{n + 1}"}) for n in range(60)
    }
    _, got = await attempt({"$ref": "#/$defs/d0", "$defs": levels | {"d60": STRING}}, {"a": {"b": {}}})
    assert got == {"a": {"b": {}}}
    assert len(json.dumps(provider.requests[0].body)) < 100_000


async def test_history_may_name_tools_that_are_gone(provider, connect, way):
    provider.play(Reply(calls=[("look", {})]), "Done.", "You are welcome.")
    chat = Chat(connect(way))
    await chat.say()
    chat.page.show([])
    assert (await chat.say("thanks")).reason == "done"
    assert "look" not in provider.requests[-1].tools


def numbered(count):
    return [Tool(name=f"tool{number}", description="Does a thing.") for number in range(count)]


async def test_a_small_catalog_is_sent_whole(provider, connect, protocol):
    await Chat(connect(protocol), numbered(128)).say()
    assert set(provider.requests[0].tools) == {tool.name for tool in numbered(128)}


@pytest.mark.parametrize("count", [129, 1000])
async def test_a_large_catalog_is_searched_and_what_is_found_is_offered(provider, connect, protocol, count):
    wanted = Tool(name="zoo.feedOtters", description="Gives fish.", schema=taking(kilos={"type": "number"}))
    alias = tool_alias(wanted.name)
    provider.play(
        Reply(calls=[(SEARCH, {"query": "feeding an otter"})]), Reply(calls=[(alias, {"kilos": 2})]), "Fed."
    )
    chat = Chat(connect(protocol), [*numbered(count - 1), wanted])
    await chat.say("They look hungry")
    first, second, _ = provider.requests
    assert alias not in first.tools and alias in second.tools and alias in second.results[0]
    assert chat.ran == [("zoo.feedOtters", {"kilos": 2})]

    chat.reload()
    await chat.say("Again")
    assert alias in provider.requests[-1].tools


async def test_every_tool_is_found_by_its_name_and_by_paging():
    tools = [*numbered(200), Tool(name="the"), Tool(name="."), Tool(name="a-b")]
    menu = Menu(tools)
    for tool in tools:
        assert (await menu.search({"query": tool.name})).replay["found"][0] == tool_alias(tool.name)
    pages = [await menu.search({"query": "", "page": page}) for page in range(1, 22)]
    assert {alias for page in pages for alias in page.replay["found"]} == set(menu.entries)


@pytest.mark.parametrize("query", ['"', "a OR (b NEAR", "*", "name:x -y", "\0", "word " * 50_000])
async def test_a_query_is_only_ever_words(query):
    assert (await Menu(numbered(3)).search({"query": query})).outcome.status == "ok"


async def test_a_script_without_spaces_is_searchable():
    menu = Menu([*numbered(20), Tool(name="t", description="请求书を削除する")])
    assert (await menu.search({"query": "削除して"})).replay["found"] == ["t"]


async def test_a_tool_larger_than_the_window_is_offered_in_outline(provider, connect):
    provider.window = 4000
    huge = Tool(
        name="ship",
        description="Ships. " * 9000,
        schema=taking(to={"enum": [f"city{n}" for n in range(9000)]}),
    )
    provider.play(Reply(calls=[("ship", {"to": "city8999"})]), "Shipped.")
    chat = Chat(connect(context_window=4000), [huge, LOOK])
    await chat.say("ship it")
    assert chat.ran == [("ship", {"to": "city8999"})]
    assert list(provider.requests[0].tools["ship"]["properties"]) == ["to"]


async def test_a_thousand_tools_take_under_a_tenth_of_their_size(provider, connect):
    tools = catalog.tools()
    whole = len(json.dumps([[tool.name, tool.description, tool.schema] for tool in tools]))
    chat = Chat(connect(), tools)
    for text, keywords, _ in catalog.rows("held_out")[::10]:
        provider.play(Reply(calls=[(SEARCH, {"query": keywords})]), "Found.")
        await chat.say(text)
    assert len(tools) == 1000
    assert max(len(json.dumps(request.body["tools"])) for request in provider.requests) < whole / 10


async def test_the_right_one_of_a_thousand_tools_is_offered_or_found_by_one_search():
    assert sum(offered or found for _, offered, found, _ in await measure("held_out")) >= 95
