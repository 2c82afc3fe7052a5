"""The Jinja templates in scripts and plans."""

import re
from functools import lru_cache
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from pagehand.core.data import Json


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        # `result.items` means the result's items, not the method of a dict.
        return (
            obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)
        )


_jinja = _Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
# In a reply, which is Markdown, `{{ name | plain }}` keeps a visitor's or a page's text as text.
_jinja.filters["plain"] = lambda value: re.sub(r"[\\`*_~<>\[\]|&]", r"\\\g<0>", str(value))
_ONLY_EXPRESSION = re.compile(r"\{\{((?:(?!\}\}).)*)\}\}")

template = lru_cache(1024)(_jinja.from_string)
expression = lru_cache(1024)(lambda source: _jinja.compile_expression(source, undefined_to_none=False))


def check_templates(value: object) -> None:
    """Raises `jinja2.TemplateSyntaxError` for a bad template anywhere in `value`."""
    if isinstance(value, str):
        template(value)
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            check_templates(each)


def fill(value: Any, values: Json) -> Any:
    """Render the templates in `value`. A string that is one `{{ expression }}` keeps that value's type."""
    if isinstance(value, dict):
        return {key: fill(each, values) for key, each in value.items()}
    if isinstance(value, list):
        return [fill(each, values) for each in value]
    if not isinstance(value, str) or "{" not in value:
        return value
    if only := _ONLY_EXPRESSION.fullmatch(value):
        filled = expression(only[1])(values)
        return str(filled) if isinstance(filled, jinja2.Undefined) else filled
    return template(value).render(values)
