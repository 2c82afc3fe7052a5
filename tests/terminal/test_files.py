import json
from typing import Any

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagehand.checks.plan import Plan
from pagehand.checks.suite import Case
from pagehand.core.errors import SetupError
from pagehand.documents.files import parse_document, read_document
from pagehand.models.scripted import Script


def from_yaml(text, shape=Any):
    return parse_document(text.encode(), shape, "file", is_json=False)


@pytest.mark.parametrize(
    "text", ["no", "On", "10:30", "2027-01-02", "02134", "+4930123", "1_000", "0x1F", ".inf", "="]
)
def test_yaml_s_surprises_stay_text(text):
    assert from_yaml(f"{text}: {text}") == {text: text}


def test_what_json_has_keeps_its_type_and_keys_are_text():
    assert from_yaml("1: [true, null, ~, -3, 1.5, 1e3, '7']") == {
        "1": [True, None, None, -3, 1.5, 1000.0, "7"]
    }


def test_anchors_merges_and_comments_work():
    text = "a: &a {x: 1, y: two}  # note\nb: &b {<<: *a, y: 3}\nc: {<<: *b}\n#d: 4"
    assert from_yaml(text) == {"a": {"x": 1, "y": "two"}, "b": {"x": 1, "y": 3}, "c": {"x": 1, "y": 3}}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(
    values, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]), st.booleans()
)
def test_json_reads_the_same_however_it_was_saved(value, encoding, newline, escaped):
    text = json.dumps(value, indent="\t", ensure_ascii=escaped).replace("\n", newline)
    assert parse_document(text.encode(encoding), Any, "file") == value


@given(st.text("ab1 :-#'\"{}[],&*!|>?%\n\t\x00é", max_size=24), st.booleans())
def test_any_text_is_a_plan_or_a_setup_error(text, is_json):
    with pytest.raises(SetupError, match=r"^file"):
        parse_document(text.encode(), Plan, "file", is_json=is_json)


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ("- call: a\n- cal: b", "line 3: Object contains unknown field `cal`"),
        ("- call: a\n  expect:\n    txt: b", "line 4: Object contains unknown field `txt`"),
        ("- call: a\n  call: b", "line 3: The key `call` is there twice"),
        ("- click: #start", "line 2: `#start` would be a comment"),
        ("- expect:\n    text: Order #12", "line 3: `#12` would be a comment"),
        ("- open: {{ link }}", "line 2: A key must be text. Put quotes"),
        ("- expect: {text: 1.10}", "line 2: .*Put quotes around the value"),
        ("- call: a\n  confirm: yes", "line 3: Expected `bool`, got `str`"),
        ("- call: a\n\texpect: b", "line 3: YAML takes spaces here, not tabs"),
        ("- call:\xa0a\n  expect: {}", "line 3: .*Line 2 has a no-break space"),
        ("- call: a\n- call: a\n  open: b", "line 3: A step takes only one of"),
        ("- start: a\n- await: a\n- await: a", "line 4: No earlier step starts `a`"),
        ("- expect: {result: 1}", "line 2: .* need `call` or `await`"),
        ("- name: idle", "line 2: This step does nothing"),
        ("- call: a\n  expect:\n    result: {$regex: b}", r"line 3: `\$regex` is not an operator"),
        ("- open: '{{ a'", "line 2: Bad template"),
        ("- screenshot: ../up", "line 2: Expected `str` matching"),
    ],
)
def test_a_mistake_in_a_plan_names_its_line(steps, fault):
    with pytest.raises(SetupError, match=f"^file, {fault}"):
        from_yaml(f"steps:\n{steps}", Plan)


@pytest.mark.parametrize(
    ("name", "content", "shape", "fault"),
    [
        ("a.json", b'{\r\n"a": 1,\r\n}', Any, "line [23]: This is not JSON"),
        ("a.json", b'{\n\t"a": 1,\n\t"a": 2\n}', Any, "line 3: The key `a` is there twice"),
        ("a.json", b'{"b": "NaN",\n"a": NaN}', Any, "line 2: .*NaN is not a number"),
        ("a.json", b"[" * 100_000, Any, "nested too deeply"),
        ("a.json", b'[\n\t{"expectedCall": null,\n\t"messages": 3}]', list[Case], "line 3: Expected `array`"),
        ("a.yaml", "a: 1\nb: é".encode("cp1252"), Any, "line 2: This is not UTF-8"),
        ("a.yaml", b"a: &a [*a]", Any, "recursive"),
        ("a.yaml", b"", Plan, "is empty"),
        (
            "a.yaml",
            b"rules:\n- when: a\n  steps: []\n- when: (\n  steps: []",
            Script,
            "line 4: `when` is not",
        ),
    ],
)
def test_a_mistake_in_a_file_names_the_file_and_the_cause(tmp_path, name, content, shape, fault):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SetupError, match=f"{name}.*{fault}"):
        read_document(tmp_path / name, shape)
