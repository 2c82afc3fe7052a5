"""Checking arguments against a page's JSON Schema. The browser checks nothing."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import jsonschema_rs
import msgspec

from pagehand.core.data import Json
from pagehand.core.errors import Refused
from pagehand.core.schema import patterns
from pagehand.core.schema.dialects import plain

MOST_STEPS = 2_000_000
"""The work that one check may take. A step is a few nanoseconds, and ten at worst."""
_VISIT_STEPS = 1_000
_VALUE_STEPS = 25
_KEY_PATTERN_STATES = 1_000
_FAULTS_SHOWN = 5
_FAULT_CHARS = 300


class Validator:
    """A compiled schema. It never opens a URL or a file, and no check takes long."""

    def __init__(self, schema: Json) -> None:
        self._schema = plain(schema)
        kind = self._schema.get("type", "object")
        if sum(map(patterns.states, _key_patterns(self._schema))) > _KEY_PATTERN_STATES:
            raise Refused("the patterns in its patternProperties are too large")
        try:
            self._compiled = jsonschema_rs.Draft202012Validator(
                self._schema,
                offline=True,
                pattern_options=patterns.BOUNDED,
                keywords={"pattern": patterns.Pattern},
            )
        except ValueError as error:
            place = ".".join(map(str, getattr(error, "instance_path", ()))) or "the root"
            fault = f"at {place}: {str(error).splitlines()[0]}"
            raise Refused(f"its schema is invalid {fault[:_FAULT_CHARS]}") from None
        if "object" not in kind:
            raise Refused("its schema must describe an object, as arguments always are")

    def faults(self, arguments: Json) -> str:
        """What is wrong with `arguments`, one fault to a line; empty if nothing is."""
        steps = _steps(self._schema, arguments)
        if steps > MOST_STEPS:
            return "arguments: too costly to check against this tool's schema; send less at a time"
        if self._compiled.is_valid(arguments):
            return ""
        # Each error carries a copy of its value, so a large check reports only the first.
        if steps * len(msgspec.json.encode(arguments)) < 50 * MOST_STEPS and steps < MOST_STEPS // 40:
            errors = islice(self._compiled.iter_errors(arguments), _FAULTS_SHOWN)
            return "\n".join(dict.fromkeys(map(_worded, errors)))
        try:
            self._compiled.validate(arguments)
        except jsonschema_rs.ValidationError as error:
            return _worded(error)
        return "arguments: invalid"


def _worded(error: jsonschema_rs.ValidationError) -> str:
    union = error.schema_path[-1:] == ["else"]
    message = "matches none of the allowed forms" if union else error.message[-_FAULT_CHARS:]
    return f"{'.'.join(map(str, error.instance_path)) or 'arguments'}: {message}"


def _key_patterns(schema: Json) -> Iterator[str]:
    if b'"patternProperties"' in msgspec.json.encode(schema):
        waiting: list[Any] = [schema]
        while waiting:
            if isinstance(node := waiting.pop(), list):
                waiting += node
            elif isinstance(node, dict):
                waiting += node.values()
                yield from keyed if isinstance(keyed := node.get("patternProperties"), dict) else ()


def _steps(schema: Json, arguments: Json) -> int:
    """The most work that a check can take, counted only up to `MOST_STEPS`.

    References can make it exponential and patterns quadratic, and the validator cannot be interrupted.
    So each part of the schema is first paired with all the values that it could meet.
    """
    steps = 0
    waiting: list[tuple[Any, list[Any]]] = [(schema, [arguments])]
    while waiting and steps <= MOST_STEPS:
        node, values = waiting.pop()
        steps += _VISIT_STEPS + _VALUE_STEPS * len(values)
        if isinstance(node, dict):
            steps += _own_steps(node, values)
            for child, met in _applied(schema, node, values):
                steps += _VALUE_STEPS + len(met)
                if steps > MOST_STEPS:
                    break
                if met:
                    waiting.append((child, met))
    return steps


def _own_steps(node: Json, values: list[Any]) -> int:
    listing = ("required", "dependentRequired", "prefixItems", "properties")
    steps = 2 * len(values) * sum(len(node.get(keyword, ())) for keyword in listing)
    steps += 10 * sum(len(value) for value in values if type(value) is dict)
    if node.keys() & {"enum", "const", "uniqueItems", "minLength", "maxLength"}:
        listed, size = len(node.get("enum", ())), len(msgspec.json.encode(values))
        compound = any(isinstance(value, dict | list) for value in values)
        steps += size * (1 + listed) if compound else size // 8 + listed * len(values) // 4
    if "pattern" in node and (lengths := [len(value) for value in values if isinstance(value, str)]):
        steps += patterns.cost(node["pattern"], lengths)
    for pattern in node.get("patternProperties", ()):
        steps += patterns.cost(
            pattern, [len(key) for value in values if isinstance(value, dict) for key in value]
        )
    return steps


def _applied(schema: Json, node: Json, values: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
    """Each schema directly inside `node`, with the values that it may be applied to."""
    same = [node[keyword] for keyword in ("not", "if", "then", "else") if keyword in node]
    for keyword in ("allOf", "anyOf", "oneOf"):
        same += node.get(keyword, ())
    same += node.get("dependentSchemas", {}).values()
    if "$ref" in node:
        same.append(schema["$defs"][node["$ref"].rpartition("/")[2]])
    # To learn what is left unevaluated, the validator goes over the others again.
    for child in same * (2 if node.keys() & {"unevaluatedProperties", "unevaluatedItems"} else 1):
        yield child, values
    if objects := [value for value in values if isinstance(value, dict)]:
        yield from _in_objects(node, objects)
    if arrays := [value for value in values if isinstance(value, list)]:
        for index, child in enumerate(node.get("prefixItems", ())):
            yield child, [array[index] for array in arrays if index < len(array)]
        for keyword in node.keys() & {"items", "contains", "unevaluatedItems"}:
            yield node[keyword], [item for array in arrays for item in array]


def _in_objects(node: Json, objects: list[Json]) -> Iterator[tuple[Any, list[Any]]]:
    properties = node.get("properties", {})
    members: dict[str, list[Any]] = {}
    for each in objects:
        for key, value in each.items():
            members.setdefault(key, []).append(value)
    for key in members.keys() & properties.keys():
        yield properties[key], members[key]
    for keyword in node.keys() & {"additionalProperties", "unevaluatedProperties"}:
        yield node[keyword], [value for key, met in members.items() if key not in properties for value in met]
    for child in node.get("patternProperties", {}).values():
        yield child, [value for met in members.values() for value in met]
    if "propertyNames" in node:
        yield node["propertyNames"], [key for each in objects for key in each]
