"""Reading the YAML and JSON files that people write: scripts, plans, suites and arguments."""

import json
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec
import yaml

from pagehand.core.data import well_formed
from pagehand.core.errors import SetupError

T = TypeVar("T")

_TAG = "tag:yaml.org,2002:"
_PLAIN = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}
_LOOKS_LIKE_TEXT = re.compile(r"[ \t]+(#[^\s#\0][^\s\0]*)")
_PLACE = re.compile(r"(?s)(.*) - at `(?:key` in `)?\$(.*)`")


class _Loader(yaml.SafeLoader):
    """YAML with the numbers and booleans of JSON, so `no`, `10:30`, `007` and dates are text."""

    yaml_implicit_resolvers = {
        None: [(_TAG + kind, re.compile(rf"(?:{form})\Z")) for kind, form in _PLAIN.items()]
    }

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        return super().construct_object(node, deep=True)  # So that a value that holds itself is refused.

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                _refuse(key, "A key must be text. Put quotes around a value that starts with {{")
            if key.value in seen:
                _refuse(key, f"The key `{key.value}` is there twice")
            seen.add(key.value)
            if key.tag != _TAG + "merge":
                key.tag = _TAG + "str"
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        lost = _LOOKS_LIKE_TEXT.match(node.end_mark.buffer, node.end_mark.pointer)
        if lost and node.tag in (_TAG + "str", _TAG + "null") and not node.style:
            _refuse(node, f"`{lost[1]}` would be a comment. Put quotes around the value, or a space after #")
        return super().construct_scalar(node)


def _refuse(node: yaml.Node, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def read_document(path: str | Path, shape: type[T]) -> T:
    """The file as `shape`. A mistake in it is a `SetupError` that names its place."""
    path = Path(path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}") from None
    return parse_document(content, shape, str(path), is_json=path.suffix.lower() == ".json")


def parse_document(content: bytes, shape: type[T], source: str, *, is_json: bool = True) -> T:
    """Like `read_document`, for content that is not in a file. `source` names it in errors."""
    line: int | None = None
    try:
        text = content.decode(json.detect_encoding(content))
        if not text.strip():
            raise SetupError(f"{source} is empty.")
        return msgspec.convert(_load_json(text) if is_json else yaml.load(text, _Loader), shape)
    except UnicodeDecodeError as error:
        line, fault = content.count(b"\n", 0, error.start) + 1, "This is not UTF-8. Save the file as UTF-8"
    except json.JSONDecodeError as error:
        line, fault = error.lineno, f"This is not JSON: {error.msg} (column {error.colno})"
    except yaml.MarkedYAMLError as error:
        line, fault = _yaml_fault(error, text)
    except yaml.reader.ReaderError as error:
        line, fault = text.count("\n", 0, error.position) + 1, f"U+{error.character:04X}: {error.reason}"
    except msgspec.ValidationError as error:
        line, fault = _line_of(str(error), text), str(error)
        if re.match(r"Expected `[^`]*\bstr\b[^`]*`, got `(int|float|bool)`", fault):
            fault += ". Put quotes around the value"
    except RecursionError:
        fault = "It is nested too deeply"
    except ValueError as error:
        fault = str(error)
    raise SetupError(f"{source}, line {line}: {fault}" if line else f"{source}: {fault}")


def _yaml_fault(error: yaml.MarkedYAMLError, text: str) -> tuple[int | None, str]:
    fault = str(error.problem)
    if error.context and error.context_mark:
        fault += f" ({error.context} from line {error.context_mark.line + 1})"
    if not error.problem_mark:
        return None, fault
    if isinstance(error, yaml.scanner.ScannerError):
        if "'\\t'" in fault:
            fault = "YAML takes spaces here, not tabs"
        elif found := re.search(":\xa0", text):
            fault += (
                f". Line {text.count(chr(10), 0, found.start()) + 1} has a no-break space after its colon"
            )
    return error.problem_mark.line + 1, fault


def _load_json(text: str) -> object:
    def no_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if len(found := dict(pairs)) < len(pairs):
            yaml.load(text.replace("\t", " "), _Loader)  # Raises, with the line that `json` does not know.
        return found

    def no_constant(name: str) -> NoReturn:
        found = re.search(rf"{name}\s*[,\]}}]", text)
        raise json.JSONDecodeError(f"{name} is not a number", text, found.start() if found else 0)

    return json.loads(well_formed(text.encode()), object_pairs_hook=no_twins, parse_constant=no_constant)


def _line_of(fault: str, text: str) -> int | None:
    """Follow the path in a msgspec error through the text. JSON is YAML too, but for its tabs."""
    place = _PLACE.fullmatch(fault)
    path = re.findall(r"[^.\[\]]+|\.\.\.", place[2]) if place else []
    path += re.findall(r"^Object contains unknown field `(.*?)`", fault)
    try:
        node = yaml.compose(text.replace("\t", " "), _Loader)
    except yaml.YAMLError:
        return None
    line = node.start_mark.line if node else 0
    for part in path:
        if isinstance(node, yaml.SequenceNode) and part.isdigit():
            node = node.value[int(part)]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode) and (pairs := [p for p in node.value if p[0].value == part]):
            line, node = pairs[0][0].start_mark.line, pairs[0][1]
        else:
            break
    return line + 1
