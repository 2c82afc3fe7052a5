"""Comparing the calls that a model made with those that a case expects."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec
from msgspec import UNSET

from pagehand.checks.patterns import mismatch, show
from pagehand.checks.suite import Expected
from pagehand.core.data import Json


class Made(msgspec.Struct):
    """A call that the model made."""

    name: str
    arguments: Json
    status: str = "ok"
    result: Any = None


class Score(msgspec.Struct):
    faults: list[str]
    """Empty exactly when the case passed."""
    steps: int
    """The required calls, plus the calls that were made in no one's place."""
    steps_passed: int


def _fault(expected: Expected, made: Made) -> str:
    if expected.function_name != made.name:
        return f"{made.name} was called"
    fault = mismatch(expected.arguments or {}, made.arguments, "arguments")
    return fault or ("" if expected.result is UNSET else mismatch(expected.result, made.result, "result"))


def _pair(expected: Sequence[Expected], made: Sequence[Made]) -> dict[int, int]:
    """A largest pairing, from a made call's index to an expected one's. Required calls come first."""
    fitting = [[index for index, call in enumerate(made) if not _fault(each, call)] for each in expected]
    pairs: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for index in fitting[wanted]:
            if index not in tried:
                tried.add(index)
                if index not in pairs or place(pairs[index], tried):
                    pairs[index] = wanted
                    return True
        return False

    for wanted in sorted(range(len(expected)), key=lambda index: expected[index].optional):
        place(wanted, set())
    return pairs


def _unpaired(expected: Sequence[Expected], pairs: dict[int, int]) -> list[Expected]:
    return [each for index, each in enumerate(expected) if not each.optional and index not in pairs.values()]


def _covers(group: Sequence[Expected], made: Sequence[Made]) -> bool:
    pairs = _pair(group, made)
    return len(pairs) == len(made) and not _unpaired(group, pairs)


def _ends(node: Expected, made: Sequence[Made], start: int) -> set[int]:
    """Every position in `made` at which `node` can end, if it begins at `start`."""
    if node.ordered is not None:
        positions = {start}
        for member in node.ordered:
            positions = {end for position in positions for end in _ends(member, made, position)}
        return positions
    group = [node] if node.unordered is None else node.unordered
    if all(each.function_name for each in group):
        last = min(len(made), start + len(group))
        return {end for end in range(start, last + 1) if _covers(group, made[start:end])}
    member_ends = cache(lambda index, position: _ends(group[index], made, position))

    @cache
    def rest(left: frozenset[int], position: int) -> set[int]:
        onward = (rest(left - {index}, end) for index in left for end in member_ends(index, position))
        return set[int]().union(*onward) if left else {position}

    return rest(frozenset(range(len(group))), start)


def score(expected: Expected, made: Sequence[Made]) -> Score:
    """Steps are paired whatever their order, so that one extra call does not fail all that follow it."""
    calls = list(expected.calls())
    pairs = _pair(calls, made)
    extra = [call for index, call in enumerate(made) if index not in pairs]
    faults = []
    for missing in _unpaired(calls, pairs):
        if near := next((call for call in extra if call.name == missing.function_name), None):
            extra.remove(near)
        faults.append(f"{missing.function_name}: {_fault(missing, near) if near else 'not called'}")
    faults += [f"{call.name}: unexpected call with {show(call.arguments)}" for call in extra]
    passed = sum(not calls[index].optional for index in pairs.values())
    steps = passed + len(faults)
    if not faults and len(made) not in _ends(expected, made, 0):
        faults.append(f"The calls came in the wrong order: {', '.join(call.name for call in made)}")
    return Score(faults, steps, passed)
