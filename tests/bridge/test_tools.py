"""What clients are offered, and how they hear of changes."""

import json
import re
import subprocess

from hypothesis import given
from hypothesis import strategies as st

from pagehand import Tool
from pagehand.bridge.definer import define
from pagehand.bridge.shapes import named
from pagehand.bridge.tabs import labels
from tests.bridge.support import OTHER_SITE, status, text
from tests.support.widget import TOOLS, tool


async def test_tools_come_and_go_with_their_tab(bridge, revision, quick):
    async with bridge() as rig:
        client, tab = await rig.both(revision)
        await client.find("_read")
        await tab.offer([*TOOLS, tool("extra")], "doc.2")
        await client.find("_extra")
        await tab.offer(TOOLS, "doc.3")
        await client.until(lambda tools: tab.name("extra") not in tools)
        await tab.drop()
        await client.until(lambda tools: all(name.startswith("pagehand_") for name in tools))


async def test_schemas_and_annotations_are_kept_and_no_odd_one_breaks_the_list(bridge, revision):
    tools = [
        *TOOLS,
        tool("wipe", True) | {"consequential": True, "title": "Wipe", "untrusted": True},
        {"name": "bare"},
        {"name": "odd", "schema": {"type": ["object", "null"], "properties": {"any": True, "none": False}}},
        {"name": "invalid", "schema": {"type": "string"}},
    ]
    async with bridge() as rig:
        client, _ = await rig.both(revision, tools=tools)
        listed = {name.partition("_")[2]: each for name, each in (await client.relist()).items()}
    assert listed["write"].input_schema == TOOLS[1]["schema"]
    assert listed["read"].annotations.read_only_hint and not listed["write"].annotations.read_only_hint
    wipe = listed["wipe"]
    assert (wipe.title, wipe.annotations.read_only_hint, wipe.annotations.destructive_hint) == (
        "Wipe",
        False,
        True,
    )
    assert wipe.meta == {"pagehand/untrusted": True}
    assert listed["bare"].input_schema == {"type": "object", "properties": {}}
    assert listed["odd"].input_schema["properties"] == {"any": {}, "none": {"not": {}}}
    assert "invalid" not in listed


async def test_sites_and_tabs_stay_apart_and_keep_their_names(bridge):
    async with bridge() as rig:
        client = await rig.client()
        tabs = [await rig.tab(client), await rig.tab(client), await rig.tab(client, origin=OTHER_SITE)]
        names = [tab.name("read") for tab in tabs]
        assert len(set(names)) == 3
        await tabs[0].ask("unpair", tabs[0].credential)
        await tabs[1].connect()
        assert [name for name in await client.relist() if name.endswith("_read")] == sorted(names[1:])
        await client.call(names[1])
        assert [len(tab.ran) for tab in tabs] == [0, 1, 0]


async def test_the_fixed_pair_lists_and_calls_through_the_same_gate(bridge):
    async with bridge() as rig:
        client, tab = await rig.both()
        [page] = json.loads(text(await client.call("pagehand_list_tools")))["pages"]
        assert [each["name"] for each in page["tools"]] == [tab.name("read"), tab.name("write")]
        call = client.start("pagehand_call_tool", name=tab.name("write"), arguments={"n": 7})
        await tab.decide(await tab.event("asked"))
        assert text(await call) == '{"n": 7}'


@given(
    st.sets(st.tuples(st.text(min_size=1, max_size=128), st.sampled_from(["", "f1"])), max_size=8),
    st.from_regex(r"https://[a-z0-9][a-z0-9._-]{0,40}(:\d{2,4})?", fullmatch=True),
)
def test_names_are_distinct_legal_and_independent_of_other_tools(keys, origin):
    tools = [Tool(name=name, frame=frame) for name, frame in keys]
    label = labels(origin)[-1]
    names = named(tools, label)
    assert len(names) == len(tools)
    for name, each in names.items():
        assert re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII) and name.partition("_")[0] == label
        assert list(named([each], label)) == [name]


def test_a_page_cannot_take_a_built_in_name():
    assert list(named([Tool(name="pagehand_call_tool")])) == ["page_pagehand_call_tool"]


def test_a_defined_tool_is_javascript_in_which_text_stays_text():
    nasty = '"`${x}\\\n\u2028</script>'
    fields = [
        {"name": nasty, "type": "integer", "required": True, "choices": [1, 2]},
        {"name": "tags", "type": "array", "description": "Tags"},
    ]
    snippet = define({"name": "a.b", "description": nasty, "fields": fields, "read_only": True})
    stub = "const document = { modelContext: { registerTool: (tool) => console.log(JSON.stringify(tool)) } };"
    printed = subprocess.check_output(["node", "--input-type=module"], input=stub + snippet, text=True)
    properties = {
        nasty: {"type": "integer", "enum": [1, 2]},
        "tags": {"type": "array", "items": {"type": "string"}, "description": "Tags"},
    }
    assert "<" not in snippet
    assert json.loads(printed) == {
        "name": "a.b",
        "description": nasty,
        "inputSchema": {"type": "object", "properties": properties, "required": [nasty]},
        "annotations": {"readOnlyHint": True},
    }


async def test_the_definer_refuses_what_could_not_work(bridge):
    field = {"name": "n", "type": "integer"}
    async with bridge() as rig:
        client = await rig.client()
        for changes, words in [
            ({"name": "two words"}, "name"),
            ({"fields": [field, field]}, "same name"),
            ({"fields": [field | {"type": "date"}]}, "fields.0.type"),
            ({"fields": [field | {"choices": ["one"]}]}, "of type integer"),
            ({"fields": [field | {"items": "string"}]}, "not an array"),
            ({"fields": [field | {"name": "__proto__"}]}, "__proto__"),
            ({"read_only": True, "consequential": True}, "both"),
        ]:
            result = await client.call("pagehand_define_tool", **{"name": "t", "description": "d"} | changes)
            assert status(result) == "error" and words in text(result)
        assert "registerTool" in text(await client.call("pagehand_define_tool", name="t", description="d"))
