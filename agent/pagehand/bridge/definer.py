"""The built-in tool that writes a `registerTool` snippet."""

import json

from pagehand.core.catalog import Tool
from pagehand.core.data import Json
from pagehand.core.errors import Refused
from pagehand.core.schema.validator import Validator

_SCALARS = ["string", "number", "integer", "boolean"]
_FIELD = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "minLength": 1},
        "type": {"type": "string", "enum": [*_SCALARS, "array", "object"]},
        "description": {"type": "string"},
        "required": {"type": "boolean"},
        "items": {"type": "string", "enum": [*_SCALARS, "object"], "description": "For an array."},
        "choices": {"type": "array", "minItems": 1, "items": {}, "description": "The only values allowed."},
    },
    "required": ["name", "type"],
    "additionalProperties": False,
}
_HINTS = {
    "read_only": "readOnlyHint",
    "consequential": "consequentialHint",
    "untrusted": "untrustedContentHint",
}

DEFINE = Tool(
    name="pagehand_define_tool",
    title="Define a page tool",
    description="Write the JavaScript that registers a new WebMCP tool in a page. It changes no page.",
    read_only=True,
    schema={
        "type": "object",
        "properties": {
            "name": {"type": "string", "pattern": "^[A-Za-z0-9_.-]{1,128}$"},
            "description": {"type": "string", "minLength": 1},
            "fields": {"type": "array", "items": _FIELD, "description": "The tool's arguments."},
            "read_only": {"type": "boolean", "description": "It changes nothing, so it runs unasked."},
            "consequential": {"type": "boolean", "description": "It may be hard to undo."},
            "untrusted": {"type": "boolean", "description": "It returns text written by third parties."},
        },
        "required": ["name", "description"],
        "additionalProperties": False,
    },
)


def define(arguments: Json) -> str:
    """`arguments` have passed `DEFINE`'s schema. Raises `Refused` for what that cannot express."""
    if arguments.get("read_only") and arguments.get("consequential"):
        raise Refused("A tool cannot be both read_only and consequential.")
    fields = arguments.get("fields", [])
    properties = {field["name"]: _property(field) for field in fields}
    if len(properties) < len(fields):
        raise Refused("Two fields have the same name.")
    if "__proto__" in properties:
        raise Refused("A field cannot be named __proto__.")
    schema: Json = {"type": "object", "properties": properties}
    if required := [field["name"] for field in fields if field.get("required")]:
        schema["required"] = required
    members = {
        "name": arguments["name"],
        "description": arguments["description"],
        "inputSchema": schema,
        "annotations": {hint: True for mark, hint in _HINTS.items() if arguments.get(mark)},
    }
    lines = "".join(f"  {key}: {_literal(value)},\n" for key, value in members.items() if value)
    return (
        f"await document.modelContext.registerTool({{\n{lines}"
        "  async execute(input, { signal }) {\n"
        "    // Do the work here, and return text or anything that converts to JSON.\n"
        '    throw new Error("Not written yet");\n'
        "  },\n});\n"
    )


def _property(field: Json) -> Json:
    name, is_array = field["name"], field["type"] == "array"
    if "items" in field and not is_array:
        raise Refused(f"The field {name!r} has items, but is not an array.")
    value: Json = {"type": field.get("items", "string") if is_array else field["type"]}
    if choices := field.get("choices"):
        if Validator({"properties": {"choices": {"items": value}}}).faults({"choices": choices}):
            raise Refused(f"The choices of the field {name!r} must all be of type {value['type']}.")
        value["enum"] = choices
    schema = {"type": "array", "items": value} if is_array else value
    return schema | ({"description": field["description"]} if field.get("description") else {})


def _literal(value: object) -> str:
    # With no "<", the snippet is safe inside a <script> element too.
    return json.dumps(value, indent=2, ensure_ascii=False).replace("<", "\\u003c").replace("\n", "\n  ")
