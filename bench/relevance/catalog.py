"""A thousand made-up tools, and requests labelled with the tool that each needs."""

from pathlib import Path

from pagehand.core.catalog import Tool

_GENERIC = (
    ("list_{}s", "List or filter {}s", "Browse {}s, newest first", "Find {}s that match a filter"),
    ("get_{}", "Get one {} by id", "Fetch the details of one {}", "Read a single {}"),
    ("create_{}", "Create a {}", "Add a new {}", "Make a new {}"),
    ("update_{}", "Update a {}", "Edit the fields of a {}", "Change an existing {}"),
    ("delete_{}", "Delete a {}", "Remove a {} for good", "Permanently delete a {}"),
)


def rows(name):
    lines = Path(__file__).with_name(f"{name}.txt").read_text().splitlines()
    return [line.split("|") for line in lines[1:]]


def _schema(thing, fields, required=()):
    properties = {
        field: {"type": "string", "description": f"The {field.replace('_', ' ')} of the {thing}."}
        for field in fields
    }
    return {"type": "object", "properties": properties, "required": list(required)}


def tools():
    made = []
    for number, (area, key, meaning, fields, own) in enumerate(rows("tools")):
        thing, fields = key.replace("_", " "), fields.split(",")
        for (name, *wordings), takes in zip(
            _GENERIC, (fields, ["id"], fields, ["id", *fields], ["id"]), strict=True
        ):
            description = f"{wordings[number % 3].format(thing)} ({meaning})."
            made.append(
                Tool(name=f"{area}.{name.format(key)}", description=description, schema=_schema(thing, takes))
            )
        for each in own.split(";"):
            name, description = each.split("=")
            schema = _schema(thing, ["id", *fields[:2]], ["id"])
            made.append(Tool(name=f"{area}.{name}", description=f"{description}.", schema=schema))
    return made
