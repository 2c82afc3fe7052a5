"""The format of a `verify` plan."""

from collections import Counter
from typing import Annotated, Any

import jinja2
import msgspec
from msgspec import UNSET

from pagehand.checks.patterns import check_pattern
from pagehand.core.data import Json
from pagehand.documents.templates import check_templates, expression

Text = str | int
"""Not a float, since `1.10` would lose its zero."""
Names = str | list[str]
Texts = Text | list[Text] | dict[str, Text | list[Text]]
Values = dict[str, Text | bool]

_ACTIONS = ("open", "click", "fill", "call", "start", "wait")


class _Strict(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class Expect(_Strict):
    result: Any = UNSET
    failure: bool | str = False
    present: Names = []
    absent: Names = []
    pending: Names = []
    text: Texts = []
    no_text: Texts = []
    value: Values = {}
    selector: Names = []
    no_selector: Names = []
    focus: str = ""

    def __post_init__(self) -> None:
        check_pattern(self.result)


class PlanStep(_Strict):
    name: Text = ""
    open: str = ""
    click: str = ""
    fill: Values = {}
    call: str = ""
    start: str = ""
    wait: str = msgspec.field(default="", name="await")
    arguments: Json = {}
    confirm: bool = False
    frame: Text = ""
    save: dict[str, str] = {}
    expect: Expect = msgspec.field(default_factory=Expect)
    screenshot: Annotated[str, msgspec.Meta(pattern=r"^\w[\w .-]*$")] = ""

    def __post_init__(self) -> None:
        if sum(bool(getattr(self, action)) for action in _ACTIONS) > 1:
            raise ValueError("A step takes only one of `open`, `click`, `fill`, `call`, `start` and `await`")
        if not self.written().keys() - {"name", "frame"}:
            raise ValueError("This step does nothing")
        if self.arguments and not (self.call or self.start):
            raise ValueError("`arguments` needs `call` or `start`")
        if (self.confirm or self.expect.failure or self.expect.result is not UNSET) and not (
            self.call or self.wait
        ):
            raise ValueError("`confirm`, `result` and `failure` need `call` or `await` in the same step")
        try:
            check_templates(self.written())
            for source in self.save.values():
                expression(source)
        except jinja2.TemplateSyntaxError as error:
            raise ValueError(f"Bad template: {error}") from None

    def written(self) -> Json:
        """The step as the plan spells it."""
        fields: Json = msgspec.to_builtins(self)
        return {key: each for key, each in fields.items() if each not in ({}, "")}

    def title(self) -> str:
        if self.name:
            return str(self.name)
        key, value = next(iter(self.written().items()))
        return f"{key} {', '.join(value) if isinstance(value, dict) else value}"


class Plan(_Strict, kw_only=True):
    name: Text = ""
    url: str = ""
    steps: Annotated[list[PlanStep], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        started = Counter[str]()
        for number, step in enumerate(self.steps):
            started[step.start] += 1
            if step.wait and not started[step.wait]:
                raise ValueError(f"No earlier step starts `{step.wait}` - at `$.steps[{number}].await`")
            started[step.wait] -= 1


def each_of(values: Text | list[Any]) -> list[str]:
    return [str(each) for each in (values if isinstance(values, list) else [values])]
