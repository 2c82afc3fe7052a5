"""A page's schema is enforced as written, in whatever draft, and cannot stall the server."""

import json

import jsonschema_rs
import pytest
from hypothesis import given, settings

from pagehand.core.errors import Refused
from pagehand.core.schema.validator import Validator
from tests.models.test_properties import inputs, junk

STRING = {"type": "string"}


def faults(schema, value, **root):
    return Validator({"type": "object", "properties": {"a": schema}, **root}).faults({"a": value})


def doubling(keyword, levels=60):
    """Definitions that each use the next one twice."""
    twice = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$defs": twice | {f"d{levels}": STRING}}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"$schema": "https://example.com/mine", **STRING}, "a", 1),
        (
            {"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 1, "exclusiveMinimum": True},
            2,
            1,
        ),
        ({"maximum": 1, "exclusiveMaximum": False}, 1, 2),
        ({"items": [STRING], "additionalItems": False}, ["a"], ["a", "b"]),
        ({"properties": {"b": {"required": True}}}, {"b": 1}, {}),
        ({"required": ["b", "b"]}, {"b": 1}, {}),
        ({"dependencies": {"b": ["c"]}}, {"b": 1, "c": 1}, {"b": 1}),
        ({"dependencies": {"b": {"required": ["c"]}}}, {"c": 1}, {"b": 1}),
        ({"type": "STRING", "nullable": True, "description": None, "examples": "x"}, None, 1),
        ({"type": "string", "format": "^[0-9]{2}:[0-9]{2}$"}, "10:30", 1),
        ({"type": "string", "enum": [], "anyOf": []}, "added later", 1),
        ({"anyOf": [{"type": "string", "const": str(n), "title": "t"} for n in range(9000)]}, "8999", "x"),
        ({"oneOf": [{"type": "integer"}, {"minimum": 5}]}, 1, 6),
        ({"type": "number", "multipleOf": 0.01}, 19.99, 0.001),
        ({"pattern": r"^[\w-.]+$"}, "a-b.c", "a b"),
        ({"pattern": r"^(?=.*\d)(?=.*[a-z]).{8,}$"}, "letters12", "lettersonly"),
        ({"pattern": "(a+)+$"}, "a" * 30_000, "a" * 30_000 + "!"),
        ({"type": "string", "pattern": "["}, "anything", 1),
        ({"patternProperties": {"^x": STRING}}, {"xa": "a", "y": 1}, {"xa": 1}),
        ({"allOf": [{"properties": {"b": {}}}], "unevaluatedProperties": False}, {"b": 1}, {"c": 1}),
        ({"anyOf": [{"properties": {"b": {}}}], "unevaluatedProperties": False}, {"b": 1}, {"c": 1}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_schema_in_any_habit_is_kept_and_enforced(schema, good, bad):
    assert faults(schema, good) == ""
    assert faults(schema, bad).startswith("a") and "costly" not in faults(schema, bad)


@pytest.mark.parametrize(
    "reference", ["#/definitions/a~1b%20c", "#word", "word.json", "urn:all#/definitions/a~1b c"]
)
def test_a_reference_inside_the_schema_is_followed(reference):
    root = {"$id": "urn:all", "definitions": {"a/b c": {"$anchor": "word", "$id": "word.json", **STRING}}}
    assert faults({"$ref": reference}, "a", **root) == ""
    assert "not of type" in faults({"$ref": reference}, 1, **root)


def test_a_reference_opens_no_url_and_no_file(provider, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(STRING))
    for address in (provider.api_base(), (tmp_path / "s.json").as_uri()):
        with pytest.raises(Refused, match="not inside it"):
            Validator({"properties": {"a": {"$ref": address}}})
        assert Validator({"$schema": address}).faults({}) == ""


@pytest.mark.parametrize(
    ("schema", "why"),
    [
        ({"type": "nonsense"}, "invalid"),
        ({"type": "array"}, "must describe an object"),
        ({"$ref": "#/$defs/d0", **doubling("allOf", 600)}, "more than 500 definitions"),
        ({"properties": {str(n): STRING for n in range(6000)}}, "more than 5,000 parts"),
        ({"patternProperties": {"(.{100}){100}": {}}}, "too large"),
    ],
)
def test_an_unusable_schema_is_refused_with_the_reason(schema, why):
    with pytest.raises(Refused, match=why):
        Validator(schema)


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
def test_references_that_multiply_are_not_followed_to_the_end(keyword):
    assert "too costly" in faults({"$ref": "#/$defs/d0"}, 1, **doubling(keyword))
    assert faults({"$ref": "#/$defs/d0"}, 1, **doubling(keyword, 4)).startswith("a: ")


def test_recursion_that_doubles_with_the_arguments_is_bounded():
    twice = Validator({"type": "object", "anyOf": [{"properties": {"a": {"$ref": "#"}}}] * 2})
    assert twice.faults({"a": {"a": {}}}) == ""
    assert "too costly" in twice.faults(json.loads('{"a":' * 30 + "1" + "}" * 30))


@pytest.mark.parametrize("pattern", ["(.{100}){100}x", "(?=.*x)(?=.*y)", r"(a*)*\1b", "a{999999999}"])
def test_a_slow_pattern_is_not_run(pattern):
    assert "too costly" in faults({"pattern": pattern}, "a" * 30_000)


def test_large_ordinary_arguments_are_checked():
    cell = {"anyOf": [{"type": "string", "maxLength": 50}, {"type": "null"}]}
    table = {"items": {"type": "object", "properties": dict.fromkeys("vwxyz", cell)}}
    rows = [dict.fromkeys("vwxyz", "some text")] * 1000
    assert faults(table, rows) == ""
    assert faults(table, [*rows, {"v": 1}]) == "a.1000.v: matches none of the allowed forms"


@settings(max_examples=200)
@given(pair=inputs, other=junk)
def test_the_rewritten_schema_judges_as_the_original_does(pair, other):
    schema, good = pair
    bad = dict.fromkeys(good, other)
    try:
        original = jsonschema_rs.Draft202012Validator(schema, offline=True)
    except ValueError:
        assert Validator(schema).faults(good) == ""
    else:
        nullable = "nullable" in json.dumps(schema)
        assert nullable or original.is_valid(bad) == (Validator(schema).faults(bad) == "")
