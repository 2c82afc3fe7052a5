"""Rewriting a page's JSON Schema into the subset that every provider accepts.

What the subset cannot say goes into descriptions. The gate checks arguments against the original.
"""

from collections.abc import Iterable
from typing import Any

import msgspec

from pagehand.core.data import Json
from pagehand.core.schema.dialects import References, required_keys
from pagehand.models.names import key_alias
from pagehand.models.text import as_json

_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_IMPLIED = {"properties": "object", "items": "array", "pattern": "string", "minimum": "number"}
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "array": ("minItems", "maxItems"),
    "integer": ("minimum", "maximum"),
    "number": ("minimum", "maximum"),
}
_LONGEST_BOUND = 256
"""llama.cpp unrolls a bound on length into its grammar, and fails on a large one."""
_TOLD = ("format", "pattern", "multipleOf", "exclusiveMinimum", "exclusiveMaximum", "default")
_ANYTHING: Json = {
    "anyOf": [
        *({"type": kind} for kind in ("string", "number", "boolean")),
        {"type": "object", "properties": {}, "additionalProperties": True},
        {"type": "array", "items": {"type": "string"}},
    ]
}
_NODE_COST = 20
_DESCRIPTION_CHARS = 2_000


def adapt(schema: Json, *, brief: bool = False) -> tuple[Json, dict[str, str]]:
    """The schema to send, and the page's key for each alias in it. `brief` keeps only an outline."""
    adapter = _Adapter(schema, brief)
    return adapter.root(), adapter.keys


def _merged(first: Json, second: Json) -> Json:
    """Roughly the schema of values that match both."""
    both = second | first
    if "properties" in first and "properties" in second:
        ours, theirs = first["properties"], second["properties"]
        shared = {key: {"allOf": [ours[key], theirs[key]]} for key in ours if key in theirs}
        both["properties"] = ours | theirs | shared
    if required := _list(first, "required") + _list(second, "required"):
        both["required"] = required
    return both


def _list(node: Json, keyword: str) -> list[Any]:
    value = node.get(keyword)
    return value if isinstance(value, list) else []


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({msgspec.json.encode(value): value for value in values}.values())


def _values(node: Json) -> list[Any]:
    return [node["const"]] if "const" in node else _list(node, "enum")


class _Adapter:
    def __init__(self, schema: Json, brief: bool) -> None:
        self._schema = schema
        self._references = References(schema)
        self._brief = brief
        self._source = msgspec.json.encode(schema)
        # References can multiply a schema without end, so the work is bounded by its size.
        self._fuel = 8 * len(self._source) + 4_000
        self._coined: dict[str, str] = {}
        self.keys: dict[str, str] = {}

    def root(self) -> Json:
        node, trail = self._resolved(self._schema, ())
        notes = self._notes(node)
        return _described(self._object(node, trail, notes, 0), notes)

    def _resolved(self, node: Any, trail: tuple[str, ...]) -> tuple[Json, tuple[str, ...]]:
        """`node` with its `$ref` and `allOf` merged in, and the references that led there."""
        if not isinstance(node, dict):
            return {}, trail
        self._fuel -= _NODE_COST + len(node)
        parts, below = _list(node, "allOf"), trail
        if isinstance(reference := node.get("$ref"), str):
            target = self._references.find(reference)
            if trail.count(reference) > 1 or self._fuel < 0 or len(trail) > 24:
                target = {"type": target["type"]} if isinstance(target, dict) and "type" in target else {}
            parts, below = [target, *parts], (*trail, reference)
        node = {key: value for key, value in node.items() if key not in ("$ref", "allOf")}
        if not isinstance(node.get("properties", {}), dict):
            del node["properties"]
        trail = below
        for part in parts:
            inner, longer = self._resolved(part, below)
            self._fuel -= len(node.get("properties", ())) + len(_list(node, "required"))
            node, trail = _merged(node, inner), max(trail, longer, key=len)
            if self._fuel < 0:
                break
        return node, trail

    def _adapt(self, node: Any, trail: tuple[str, ...], depth: int) -> Json:
        node, trail = self._resolved(node, trail)
        notes = self._notes(node)
        choices = _distinct(self._choices(node, trail, notes, depth))
        if all(choice["type"] == "null" for choice in choices):
            return _described(dict(_ANYTHING), [*notes, "Give null."] if choices else notes)
        if len(choices) > 1:
            return _described({"anyOf": choices}, notes)
        return _described(dict(choices[0]), [*notes, choices[0].get("description", "")])

    def _choices(self, node: Json, trail: tuple[str, ...], notes: list[str], depth: int) -> list[Json]:
        """The alternatives that `node` allows, each of one type."""
        if self._fuel < 0 or depth > 24:
            return []
        branches = _list(node, "anyOf") or _list(node, "oneOf")
        if "properties" in node or not branches:
            return self._listed(node, [node], notes) or self._typed(node, trail, notes, depth)
        options = [self._resolved(branch, trail)[0] for branch in branches]
        if _values(node) or all(map(_values, options)):
            return self._listed(node, options, notes)
        shared = {key: node[key] for key in ("type", "items", "required") if key in node}
        adapted = [self._adapt({"allOf": [branch, shared]}, trail, depth + 1) for branch in branches]
        nullable = [{"type": "null"} for option in options if option.get("type") == "null"]
        kept = [each for each, option in zip(adapted, options, strict=True) if option.get("type") != "null"]
        return [choice for each in kept for choice in each.get("anyOf", [each])] + nullable

    def _listed(self, node: Json, options: list[Json], notes: list[str]) -> list[Json]:
        """The choices for a fixed list of values. Gemini takes only non-empty strings as an `enum`."""
        values = _distinct(_values(node) or [value for option in options for value in _values(option)])
        self._fuel -= len(msgspec.json.encode(values))
        words = [value for value in values if value and isinstance(value, str)]
        others = [value for value in values if not (value and isinstance(value, str))]
        labels = [
            f"{as_json(option['const'])} is {option['title']}"
            for option in options
            if option is not node and "const" in option and option.get("title") not in (None, option["const"])
        ]
        notes += [f"{'May also be' if words else 'One of'}: {as_json(others)[1:-1]}."] if others else []
        notes += [f"{'; '.join(labels)}."] if labels and not self._brief else []
        choices: list[Json] = []
        for kind in dict.fromkeys(_TYPES.get(type(value), "null") for value in values):
            listed = kind == "string" and words and not (self._brief and len(words) > 12)
            choices += [{"type": kind, "enum": words}] if listed else self._typed({"type": kind}, (), [], 0)
        return choices

    def _typed(self, node: Json, trail: tuple[str, ...], notes: list[str], depth: int) -> list[Json]:
        kinds = _list(node, "type") or [str(node.get("type")).lower()]
        kinds = [kind for kind in kinds if kind == "null" or kind in _TYPES.values()]
        choices: list[Json] = []
        for kind in dict.fromkeys(kinds or [kind for key, kind in _IMPLIED.items() if key in node]):
            choice = self._object(node, trail, notes, depth) if kind == "object" else {"type": kind}
            if kind == "array":
                members = _list(node, "prefixItems") or _list(node, "items")
                items = {"anyOf": members} if members else node.get("items")
                choice["items"] = self._adapt(items, trail, depth + 1)
            for keyword in _BOUNDS.get(kind, ()):
                bound, longest = node.get(keyword), 2**31 if keyword.endswith("mum") else _LONGEST_BOUND
                if type(bound) in (int, float) and abs(node[keyword]) <= longest:
                    choice[keyword] = bound
            choices.append(choice)
        return choices

    def _object(self, node: Json, trail: tuple[str, ...], notes: list[str], depth: int) -> Json:
        if self._brief and depth > 1:
            node = {}
        variants, required = self._fields(node, trail, notes, 0)
        properties = {}
        for key in dict.fromkeys([*variants, *required]):
            self._fuel -= len(key)
            schemas = variants.get(key, [{}])
            if schemas != [False]:
                alias = self._alias(key)
                field = self._adapt(schemas[0] if len(schemas) == 1 else {"anyOf": schemas}, trail, depth + 1)
                named = [f"The field {as_json(key)}."] if alias != key else []
                properties[alias] = _described(field, [*named, field.get("description", "")])
        adapted: Json = {"type": "object", "properties": properties}
        if required := [
            alias for key in dict.fromkeys(required) if (alias := self._alias(key)) in properties
        ]:
            adapted["required"] = required
        rest = node.get("additionalProperties", True if depth and not properties else None)
        if rest is not None and not (rest is False and "patternProperties" in node):
            adapted["additionalProperties"] = (
                self._adapt(rest, trail, depth + 1) if rest and isinstance(rest, dict) else rest is not False
            )
        return adapted

    def _fields(
        self, node: Json, trail: tuple[str, ...], notes: list[str], depth: int
    ) -> tuple[dict[str, list[Any]], list[str]]:
        """Each field's schemas across the branches of an object, and the fields that all of them require."""
        variants = {key: [schema] for key, schema in node.get("properties", {}).items()}
        required = required_keys(node)
        own, needs = set(variants), []
        union = _list(node, "anyOf") or _list(node, "oneOf")
        for branch in [*union, *(node[key] for key in ("then", "else") if key in node)]:
            if self._fuel < 0 or depth > 8:
                return variants, required
            inner, longer = self._resolved(branch, trail)
            theirs, needed = self._fields(inner, longer, notes, depth + 1)
            self._fuel -= len(theirs) + len(needed)
            needs.append(needed)
            for key, schemas in theirs.items():
                if key not in own:
                    variants.setdefault(key, []).extend(schemas)
        if needs := needs[: len(union)]:
            always = set(needs[0]).intersection(*needs)
            required += [key for key in needs[0] if key in always]
            if all(set(needed) != always for needed in needs):
                forms = (", ".join(map(self._alias, needed)) for needed in needs)
                notes.append(f"Give one of these sets: {' | '.join(forms)}.")
        return variants, required

    def _alias(self, key: str) -> str:
        alias = self._coined.get(key) or key_alias(key)
        if alias != key and key not in self._coined:
            while alias in self.keys or (len(self.keys) < 100 and f'"{alias}"'.encode() in self._source):
                alias = key_alias(key, alias)
            self._coined[key], self.keys[alias] = alias, key
        return alias

    def _notes(self, node: Json) -> list[str]:
        if self._brief or self._fuel < 0:
            return []
        text = node.get("description") or node.get("title")
        notes = [text[:_DESCRIPTION_CHARS]] if isinstance(text, str) else []
        told = [f"{key}: {as_json(node[key])}" for key in _TOLD if key in node]
        self._fuel -= sum(map(len, notes + told))
        told = [each for each in told if len(each) <= 200]
        return [*notes, f"({', '.join(told)})"] if told else notes


def _described(schema: Json, notes: list[str]) -> Json:
    if text := " ".join(filter(None, notes)):
        schema["description"] = text
    return schema
