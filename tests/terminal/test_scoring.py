from itertools import permutations, product

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagehand.checks.patterns import check_pattern, mismatch
from pagehand.checks.scoring import Made, score
from pagehand.checks.suite import Expected


def scored(expected, *made):
    calls = [Made(each, {}) if isinstance(each, str) else Made(*each) for each in made]
    return score(msgspec.convert({"ordered": expected}, Expected), calls)


def call(name, **more):
    return {"functionName": name, **more}


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ({"a": 1}, {"a": 1.0, "b": 2}, {"a": True}),
        ({"a": None}, {"a": None}, {}),
        ({"a": {"$any": True}}, {"a": None}, {}),
        ({}, {"a": 1}, []),
        ([1, {"a": 2}], [1, {"a": 2, "b": 3}], [1, {"a": 2}, 3]),
        ({"$contains": "Tea"}, "Green Tea", "green tea"),
        ({"$pattern": "(?i)^par(?<rest>is)"}, "PARIS, France", "near Paris"),
        ({"$pattern": r"^\d+$"}, "12", 12),
        ({"$gt": 0, "$lte": 2}, 2, True),
        ({"$gte": 1, "$lt": 2}, 1, 2),
        ({"$type": "integer"}, 3, 3.5),
        ({"$ref": "a", "b": 1}, {"$ref": "a", "b": 1}, {"b": 1}),
    ],
)
def test_patterns(pattern, matching, other):
    assert (mismatch(pattern, matching, "it"), mismatch(pattern, other, "it")[:2]) == ("", "it")


@pytest.mark.parametrize("pattern", [{"$regex": "a"}, {"$type": "date"}, {"$gt": "1"}, {"$pattern": "("}])
def test_a_constraint_that_cannot_be_tested_is_refused(pattern):
    with pytest.raises(ValueError, match=r"operator|takes|regular expression"):
        check_pattern({"a": [pattern]})


def test_one_extra_first_call_fails_the_case_but_not_the_later_steps():
    result = scored([call("a"), call("b")], "x", "a", "b")
    assert (result.faults, result.steps_passed, result.steps) == (["x: unexpected call with {}"], 2, 3)


def test_wrong_arguments_are_one_failed_step_that_says_which():
    result = scored([call("a", arguments={"size": "L"})], ("a", {"size": "S"}))
    assert (result.faults, result.steps) == (['a: arguments.size is "S", expected "L"'], 1)


def test_the_right_calls_in_the_wrong_order_fail():
    assert scored([call("a"), call("b")], "b", "a").faults == ["The calls came in the wrong order: b, a"]


def test_a_loose_expectation_leaves_a_call_for_the_strict_one_that_needs_it():
    group = {"unordered": [call("a"), call("a", arguments={"n": 1}), call("z", optional=True)]}
    assert scored([group, call("b")], ("a", {"n": 1}), ("a", {"n": 2}), "b").faults == []


def test_a_large_unordered_group_is_matched_without_trying_every_order():
    names = [f"tool{number}" for number in range(60)]
    assert scored([{"unordered": [call(name) for name in names]}], *reversed(names)).faults == []


def sequences(node):
    """Every list of names that `node` allows, the slow way."""
    if "functionName" in node:
        return {node["functionName"], ""} if node["optional"] else {node["functionName"]}
    orders = [node["ordered"]] if "ordered" in node else permutations(node["unordered"])
    return {"".join(parts) for order in orders for parts in product(*map(sequences, order))}


nodes = st.recursive(
    st.builds(call, st.sampled_from("abc"), optional=st.booleans()),
    lambda inner: st.dictionaries(
        st.sampled_from(["ordered", "unordered"]), st.lists(inner, max_size=3), min_size=1, max_size=1
    ),
    max_leaves=5,
)


@given(nodes)
def test_a_case_passes_exactly_for_the_sequences_that_it_allows(node):
    allowed = sequences(node)
    tried = allowed | {"".join(names) for length in range(4) for names in product("abc", repeat=length)}
    assert {names for names in tried if not scored([node], *names).faults} == allowed
