"""Matching a value against a pattern, as `webmcp-evals` spells them."""

import operator
from collections.abc import Callable
from typing import Any

import jsonschema_rs
import msgspec

_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_SHOWN_CHARS = 200


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _test(name: str, operand: Any) -> Callable[[Any], bool]:
    """Raises `ValueError` for an unknown operator or an operand that does not suit it."""
    if name in _COMPARISONS and _is_number(operand):
        return lambda value: _is_number(value) and _COMPARISONS[name](value, operand)
    if name == "$any" and operand is True:
        return lambda _: True
    if name == "$contains" and isinstance(operand, str):
        return lambda value: isinstance(value, str) and operand in value
    if (name == "$type" and operand in _TYPES) or (name == "$pattern" and isinstance(operand, str)):
        # JSON Schema has the same types, and JavaScript's regular expressions.
        schema = {"type": operand} if name == "$type" else {"type": "string", "pattern": operand}
        try:
            return jsonschema_rs.Draft202012Validator(schema).is_valid
        except ValueError:
            raise ValueError(f"{show(operand)} is not a regular expression") from None
    takes = dict.fromkeys(_COMPARISONS, "a number") | {
        "$any": "true",
        "$contains": "text",
        "$pattern": "text",
    }
    takes["$type"] = f"one of {', '.join(_TYPES)}"
    if name in takes:
        raise ValueError(f"`{name}` takes {takes[name]}, not {show(operand)}")
    raise ValueError(f"`{name}` is not an operator. They are {', '.join(takes)}")


def _is_constraint(pattern: object) -> bool:
    return isinstance(pattern, dict) and bool(pattern) and all(key.startswith("$") for key in pattern)


def show(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"


def check_pattern(pattern: Any) -> None:
    """Raises `ValueError` for a constraint that could never be tested. Templates are judged once filled."""
    if _is_constraint(pattern):
        for name, operand in pattern.items():
            if not (isinstance(operand, str) and "{{" in operand):
                _test(name, operand)
    elif isinstance(pattern, dict | list):
        for each in pattern.values() if isinstance(pattern, dict) else pattern:
            check_pattern(each)


def mismatch(pattern: Any, value: Any, place: str) -> str:
    """Where and how `value` first departs from `pattern`; empty if it matches."""
    if _is_constraint(pattern):
        fits = all(_test(name, operand)(value) for name, operand in pattern.items())
    elif isinstance(pattern, dict) and isinstance(value, dict):
        faults = (
            mismatch(each, value[key], f"{place}.{key}") if key in value else f"{place}.{key} is missing"
            for key, each in pattern.items()
        )
        return next(filter(None, faults), "")
    elif isinstance(pattern, list) and isinstance(value, list) and len(pattern) == len(value):
        faults = (mismatch(each, value[index], f"{place}[{index}]") for index, each in enumerate(pattern))
        return next(filter(None, faults), "")
    else:
        fits = pattern == value and isinstance(pattern, bool) == isinstance(value, bool)
    return "" if fits else f"{place} is {show(value)}, expected {show(pattern)}"
