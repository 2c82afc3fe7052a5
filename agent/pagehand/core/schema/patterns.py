"""A schema's regular expressions: matching them, and knowing beforehand the most that it can cost."""

import contextlib
import re
from collections.abc import Callable
from functools import lru_cache

import jsonschema_rs

_BACKTRACKS = 10_000
_LINEAR = jsonschema_rs.RegexOptions()
BOUNDED = jsonschema_rs.FancyRegexOptions(backtrack_limit=_BACKTRACKS)

_TOKEN = re.compile(r"\\[pPu]\{\w*\}|\\.|\[(?:\\.|[^\]\\])*\]?|\{(\d{1,9})(?:,(\d{0,9}))?\}|.", re.DOTALL)
_BACKTRACKING = re.compile(r"\(\?<?[=!]|\\[1-9k]")
_LOOSE_HYPHEN = re.compile(r"(\\[wds])-(?=[^\]])", re.IGNORECASE)
_LONGEST = 4_000


@lru_cache(1024)
def states(pattern: str) -> int:
    """Roughly the size of the pattern's automaton, in which counted repeats are written out."""
    if len(pattern) > _LONGEST:
        return len(pattern)
    groups, last = [0], 0
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[0] == ")" and len(groups) > 1:
            last = groups.pop()
        else:
            last = min(last * int(token[2] or token[1]), 10**9) if token[1] else 1
        groups[-1] += last
    return sum(groups) + 1


def cost(pattern: str, lengths: list[int]) -> int:
    """The most steps that compiling `pattern` and matching it against texts of `lengths` can take."""
    steps = states(pattern) * (500 + sum(lengths)) + 200 * len(lengths)
    if _BACKTRACKING.search(pattern, 0, _LONGEST):
        steps += sum(min(length**2, _BACKTRACKS) * length // 8 for length in lengths)
    return steps


@lru_cache(256)
def _matcher(pattern: str) -> Callable[[str], bool] | None:
    # JavaScript takes the hyphen in `[\w-.]` as itself.
    for source in dict.fromkeys((pattern, _LOOSE_HYPHEN.sub(r"\1\\-", pattern))):
        # Lookaround, which common email and password patterns use, needs the backtracking engine.
        for engine in (_LINEAR, BOUNDED):
            with contextlib.suppress(ValueError):
                return jsonschema_rs.validator_for({"pattern": source}, pattern_options=engine).is_valid
    return None


class Pattern:
    """The `pattern` keyword, compiled on first use. Like a browser, it ignores one that does not compile."""

    def __init__(self, parent: object, pattern: str, path: object) -> None:
        self._pattern = pattern

    def validate(self, value: object) -> None:
        if isinstance(value, str) and (matches := _matcher(self._pattern)) and not matches(value):
            raise ValueError(f"does not match {self._pattern}")
