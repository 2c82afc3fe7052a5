"""Reading a frame's tools.

The browser's announcements say when to look and which tools are forms. They lack titles, and leave out
what a child frame registered before we attached, so the definitions come from `getTools()`.
"""

import msgspec
from msgspec.structs import replace

from pagehand.browser.frames import Frame, script_result
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, well_formed

_FORMS = """function* forms(root) {
  for (const element of root.querySelectorAll("*")) {
    if (element instanceof HTMLFormElement && element.hasAttribute("toolname")) yield element;
    if (element.shadowRoot instanceof ShadowRoot) yield* forms(element.shadowRoot);
  }
}"""
_READ = f"""async function (announced) {{
  {_FORMS}
  const own = (await document.modelContext.getTools()).filter((tool) => tool.window === window);
  const known = new Set(announced);
  const searched = own.every((tool) => known.has(tool.name)) ? [] : [...forms(document)];
  // Far past what a catalog admits, a schema is cut so that it can still be decoded and left out.
  const cut = (value, depth) => {{
    if (typeof value !== "object" || value === null) return value;
    if (depth === 0) return {{}};
    if (Array.isArray(value)) return value.map((each) => cut(each, depth - 1));
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, cut(each, depth - 1)]));
  }};
  return JSON.stringify({{
    tools: own.map((tool) => cut({{...tool, window: undefined}}, 100)),
    forms: searched.map((form) => form.getAttribute("toolname")),
  }});
}}"""
_FIND_FORM = f"""function (name) {{
  {_FORMS}
  return [...forms(document)].find((form) => form.getAttribute("toolname") === name);
}}"""
_DESCRIBE_FORM = """function () {
  const passwords = [...this.getRootNode().querySelectorAll("[type=password], [autocomplete$=-password]")];
  const names = passwords.filter((each) => each.form === this).map((each) => each.name);
  return [this.hasAttribute("toolautosubmit"), names];
}"""


async def form_handle(frame: Frame, name: str) -> str:
    if node := frame.announced.get(name):
        reply = await frame.send(
            "DOM.resolveNode", backendNodeId=node, executionContextId=await frame.world()
        )
        return str(reply["object"]["objectId"])
    return await frame.element(_FIND_FORM, name)


async def read_tools(frame: Frame, *, withhold: bool) -> list[Tool]:
    """Raises `CdpError` if the frame's document goes meanwhile, or may not use WebMCP."""
    text = await frame.evaluate(_READ, list(frame.announced))
    found = msgspec.json.decode(well_formed(text.encode()))
    tools = []
    for record in found["tools"]:
        tool = _tool(record, frame)
        if frame.announced.get(tool.name, tool.name in found["forms"]):
            handle = await form_handle(frame, tool.name)
            auto, passwords = script_result(await frame.apply(handle, _DESCRIBE_FORM))["value"]
            frame.send("Runtime.releaseObject", objectId=handle)
            tool = replace(tool, form="auto" if auto else "manual")
            if withhold and passwords:
                tool = _without(tool, passwords)
        tools.append(tool)
    return tools


def _tool(record: Json, frame: Frame) -> Tool:
    hints, schema = record.get("annotations", {}), record.get("inputSchema", {})
    return Tool(
        name=record["name"],
        frame=frame.id,
        title=record.get("title", ""),
        description=record["description"],
        # The browser accepts an array too. Wrapped, it is an object and still an invalid schema.
        schema=schema if isinstance(schema, dict) else {"allOf": [schema]},
        read_only=hints.get("readOnlyHint") is True,
        consequential=hints.get("consequentialHint") is True,
        untrusted=hints.get("untrustedContentHint") is True,
    )


def _without(tool: Tool, names: list[str]) -> Tool:
    properties = {name: each for name, each in tool.schema["properties"].items() if name not in names}
    required = [name for name in tool.schema.get("required", []) if name not in names]
    schema = tool.schema | {"properties": properties, "required": required}
    return replace(tool, schema=schema, withheld=tuple(names))
