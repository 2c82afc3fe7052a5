"""Checking arguments against a page's JSON Schema. The browser checks nothing."""

from itertools import islice
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from pagehand.core.data import Json
from pagehand.core.errors import Refused

_FAULTS_SHOWN = 5
_FAULT_CHARS = 300
_LINEAR = jsonschema_rs.RegexOptions()
_BOUNDED = jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000)


def referent(schema: Json, reference: str) -> Any:
    """What a `$ref` of the form `#/a/b` points to in `schema`; None for any other."""
    found: Any = schema
    start, *path = unquote(reference).split("/")
    try:
        for key in path:
            found = found[int(key) if isinstance(found, list) else key.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return found if start == "#" else None


class Validator:
    """A compiled schema. It never opens a URL or a file, and its patterns run in bounded time."""

    def __init__(self, schema: Json) -> None:
        try:
            self._compiled = jsonschema_rs.validator_for(schema, offline=True, pattern_options=_LINEAR)
        except ValueError:
            # Lookaround, which common email and password patterns use, needs the backtracking engine.
            try:
                self._compiled = jsonschema_rs.validator_for(schema, offline=True, pattern_options=_BOUNDED)
            except ValueError as error:
                raise Refused(f"its schema is invalid: {str(error).splitlines()[0][:_FAULT_CHARS]}") from None

    def faults(self, arguments: Json) -> str:
        """What is wrong with `arguments`, one fault to a line; empty if nothing is."""
        errors = islice(self._compiled.iter_errors(arguments), _FAULTS_SHOWN)
        return "\n".join(
            f"{'.'.join(map(str, error.instance_path)) or 'arguments'}: {error.message[-_FAULT_CHARS:]}"
            for error in errors
        )
