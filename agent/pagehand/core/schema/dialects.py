"""Pages write JSON Schema in every draft and habit. This turns them all into one plain form of 2020-12."""

from functools import cached_property
from typing import Any
from urllib.parse import unquote

from pagehand.core.data import Json
from pagehand.core.errors import Refused

MOST_REFERENTS = 500
"""The validator follows references by recursion, and a long chain of them would overflow its stack."""
MOST_PARTS = 5_000
"""Compiling holds the interpreter's lock. An option of a `<select>` counts as a tenth of a part."""

_ONE = {
    *("items", "contains", "additionalProperties", "propertyNames", "unevaluatedItems"),
    *("unevaluatedProperties", "not", "if", "then", "else"),
}
_LISTED = {"allOf", "anyOf", "oneOf", "prefixItems"}
_NAMED = {"properties", "patternProperties", "dependentSchemas"}
_VALUES = {
    *("type", "enum", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *(f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Contains", "Properties")),
}


class References:
    """Finds what a `$ref` means, inside the schema and nowhere else."""

    def __init__(self, schema: Json) -> None:
        self._schema = schema

    def find(self, reference: str) -> Any:
        """None if the schema holds no such thing."""
        document, _, fragment = unquote(reference).partition("#")
        if fragment and not fragment.startswith("/"):
            return self._named.get(f"#{fragment}")
        found = self._named.get(document) if document else self._schema
        try:
            for key in fragment.split("/")[1:]:
                key = key.replace("~1", "/").replace("~0", "~")
                found = found[int(key)] if isinstance(found, list) else found[key]  # type: ignore[index]
        except (LookupError, TypeError, ValueError):
            return None
        return found

    @cached_property
    def _named(self) -> dict[str, Any]:
        named: dict[str, Any] = {}
        waiting: list[Any] = [self._schema]
        while waiting:
            if isinstance(node := waiting.pop(), list):
                waiting += node
            elif isinstance(node, dict):
                waiting += node.values()
                for keyword, prefix in (("$id", ""), ("id", ""), ("$anchor", "#"), ("$dynamicAnchor", "#")):
                    if isinstance(name := node.get(keyword), str):
                        named.setdefault(prefix + name.removesuffix("#"), node)
        return named


def plain(schema: Json) -> Json:
    """Only the keywords that check something. Every `$ref` in it is `#/$defs/N`. Raises `Refused`."""
    return _Rewriter(schema).rewritten()


class _Rewriter:
    def __init__(self, schema: Json) -> None:
        self._schema = schema
        self._references = References(schema)
        self._numbers: dict[int, int] = {}
        self._referents: list[Any] = []
        self._parts = 0.0

    def rewritten(self) -> Json:
        root: Json = self._node(self._schema)
        # The list grows while it is read.
        referents = {str(number): self._node(each) for number, each in enumerate(self._referents)}
        return root | {"$defs": referents} if referents else root

    def _refer(self, reference: str) -> str:
        referent = self._references.find(reference)
        if not isinstance(referent, dict | bool):
            raise Refused(f"its schema refers to {reference[:100]!r}, which is not inside it")
        if id(referent) not in self._numbers:
            if len(self._referents) == MOST_REFERENTS:
                raise Refused(f"its schema refers to more than {MOST_REFERENTS} definitions")
            self._numbers[id(referent)] = len(self._referents)
            self._referents.append(referent)
        return f"#/$defs/{self._numbers[id(referent)]}"

    def _node(self, node: Any) -> Any:
        self._parts += 0.1 if isinstance(node, dict) and "const" in node else 1
        if self._parts > MOST_PARTS:
            raise Refused(f"its schema has more than {MOST_PARTS:,} parts")
        if not isinstance(node, dict):
            return node
        result: Json = {}
        for keyword, value in _modern(node).items():
            if keyword == "const" or (keyword in _VALUES and value is not None and value != []):
                result[keyword] = value
            elif keyword in _ONE and value is not None:
                result[keyword] = self._node(value)
            elif keyword in _LISTED and value:
                result[keyword] = list(map(self._node, value)) if isinstance(value, list) else value
            elif keyword in _NAMED and value:
                named = isinstance(value, dict)
                result[keyword] = {key: self._node(each) for key, each in value.items()} if named else value
            elif keyword in ("$ref", "$dynamicRef", "$recursiveRef") and isinstance(value, str):
                result["$ref"] = self._refer(value)
        for keyword in ("anyOf", "oneOf"):
            if isinstance(result.get(keyword), list) and isinstance(result.get("allOf", []), list):
                result["allOf"] = [*result.get("allOf", []), _union(keyword, result.pop(keyword))]
        return result


def _union(keyword: str, branches: list[Any]) -> Json:
    """The same check, but one that reports a single error and not each branch's, which is costly."""
    if all(_is_option(branch) for branch in branches):
        return {"enum": [branch["const"] for branch in branches]}
    return {"if": {keyword: branches}, "else": False}


def _is_option(branch: object) -> bool:
    """Whether it is one option of a `<select>`, as Chromium writes it."""
    if not (isinstance(branch, dict) and isinstance(branch.get("const"), str)):
        return False
    return branch.keys() <= {"const", "type"} and branch.get("type", "string") == "string"


def _modern(old: Json) -> Json:
    """`old` without the forms of drafts 3 to 7 and of OpenAPI."""
    node = dict(old)
    if isinstance(kind := node.get("type"), str):
        node["type"] = (
            [kind.lower(), "null"] if node.get("nullable") is True and kind != "null" else kind.lower()
        )
        if kind == "any":
            del node["type"]
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool):
            node[exclusive] = node.pop(bound, None) if node[exclusive] else None
    if isinstance(node.get("items"), list):
        node["prefixItems"], node["items"] = node["items"], node.get("additionalItems")
    if isinstance(dependencies := node.get("dependencies"), dict):
        node["dependentRequired"] = {
            key: each for key, each in dependencies.items() if isinstance(each, list)
        }
        node["dependentSchemas"] = {
            key: each for key, each in dependencies.items() if not isinstance(each, list)
        }
    if "required" in node or "properties" in node:
        node["required"] = required_keys(node)
    return node


def required_keys(node: Json) -> list[str]:
    """Each once, with those that say `"required": true` of themselves."""
    listed, properties = node.get("required"), node.get("properties")
    keys = [key for key in listed if isinstance(key, str)] if isinstance(listed, list) else []
    if isinstance(properties, dict):
        keys += [
            key for key, each in properties.items() if isinstance(each, dict) and each.get("required") is True
        ]
    return list(dict.fromkeys(keys))
