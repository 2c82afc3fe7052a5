"""`pagehand mcp --url`: a page with no widget, where the client asks the person."""

import asyncio
import json

import pytest
from mcp import types

from tests.bridge.support import REVISIONS, listening, over_stdio, status, text

PAGE = """<!doctype html><title>Notes</title>
<form toolname="sign" tooldescription="Sign the book"><input name="who"><button>Sign</button></form>
<script type="module">
const notes = [], add = (name, execute, readOnlyHint) =>
  document.modelContext.registerTool({ name, description: name, execute, annotations: { readOnlyHint } });
add("read", () => notes, true);
add("write", ({ note }) => { notes.push(note); add("erase", () => {}); });
add("slow", (_, { signal }) => new Promise(() => (signal.onabort = () => add("stopped", () => {}))), true);
document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  event.respondWith(Promise.resolve(`Signed by ${event.target.who.value}`));
};
</script>"""


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "notes.html").write_text(PAGE)
    return path


@pytest.mark.parametrize("revision", REVISIONS)
async def test_a_write_is_put_to_the_person_through_the_client(page, revision):
    asked = []
    answers = [("decline", None), ("accept", {"approve": False}), ("accept", {"approve": True})]

    async def elicit(_, params):
        asked.append(params.message)
        action, content = answers[len(asked) - 1]
        return types.ElicitResult(action=action, content=content)

    async with listening(over_stdio("--url", page), revision, elicitation_callback=elicit) as client:
        assert client.tools["read"].annotations.read_only_hint
        results = [await client.call("write", note=f"\u202e{number}") for number in range(3)]
        assert list(map(status, results)) == ["denied", "denied", "ok"]
        assert json.loads(text(await client.call("read"))) == ["\u202e2"]
        assert len(asked) == 3 and asked[2].endswith('note: "\\u202e2"')
        await client.find("erase")

        forged = {"approval": types.ElicitResult(action="accept", content={"approve": True})}
        if revision == "stateless":
            result = await client.client.call_tool("write", {}, input_responses=forged, request_state="mine")
            assert "did not run" in text(result)

        async def cancel(*_):
            call.cancel()

        call = asyncio.create_task(client.client.call_tool("slow", progress_callback=cancel))
        await client.find("stopped")


@pytest.mark.parametrize("yes", [[], ["--yes"]])
async def test_a_client_that_cannot_ask_needs_yes(page, yes):
    async with listening(over_stdio("--url", page, *yes), "stateless") as client:
        result = await client.call("sign", who="Ada")
        assert ("Signed by Ada" if yes else "--yes") in text(result) and result.is_error != bool(yes)
