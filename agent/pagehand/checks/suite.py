"""The formats of `webmcp-evals`: a suite of cases, and a file of tools."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET

from pagehand.checks.patterns import check_pattern
from pagehand.core.catalog import Tool
from pagehand.core.data import Json, as_content, new_id
from pagehand.core.errors import SetupError
from pagehand.core.events import Call, Ended, Event, Message, Result, Step
from pagehand.documents.files import read_document

MOST_NESTED_UNORDERED = 15
"""Every order of an `unordered` group that holds groups may have to be tried."""


class Expected(msgspec.Struct, rename="camel", forbid_unknown_fields=True, kw_only=True):
    """A call, or a group of these."""

    function_name: str = ""
    arguments: Json | None = None
    result: Any = UNSET
    mock_output: Any = {}
    optional: bool = False
    ordered: "list[Expected] | None" = None
    unordered: "list[Expected] | None" = None

    def __post_init__(self) -> None:
        if bool(self.function_name) + (self.ordered is not None) + (self.unordered is not None) != 1:
            raise ValueError("Give one of `functionName`, `ordered` and `unordered`")
        group = self.unordered or []
        if len(group) > MOST_NESTED_UNORDERED and not all(each.function_name for each in group):
            raise ValueError(
                f"An `unordered` group that holds groups can have {MOST_NESTED_UNORDERED} members"
            )
        check_pattern([self.arguments, self.result])

    def calls(self) -> "Iterator[Expected]":
        if self.function_name:
            yield self
        for member in self.ordered or self.unordered or []:
            yield from member.calls()


class Said(msgspec.Struct, kw_only=True):
    role: Literal["user", "model"]
    type: Literal["message", "functioncall", "functionresponse"] = "message"
    content: str = ""
    name: str = ""
    arguments: Json = {}
    response: Any = None

    def __post_init__(self) -> None:
        if (self.role, self.type) == ("user", "functioncall"):  # As one of Google's own examples has it.
            self.type = "functionresponse"
        if not (self.content if self.type == "message" else self.name):
            raise ValueError(f"A {self.type} needs `{'content' if self.type == 'message' else 'name'}`")


class Case(msgspec.Struct, rename="camel", kw_only=True):
    name: str = ""
    messages: Annotated[list[Said], msgspec.Meta(min_length=1)]
    expected_call: list[Expected] | Expected | None
    """Older suites give one call with no list around it."""

    def __post_init__(self) -> None:
        if self.messages[-1].role != "user" or not self._requests():
            raise ValueError(
                "`messages` must hold a user's message, and end with one or with a functionresponse"
            )
        self.events(0)

    @property
    def title(self) -> str:
        return self.name or self._requests()[-1]

    @property
    def expected(self) -> Expected:
        expected = self.expected_call
        return expected if isinstance(expected, Expected) else Expected(ordered=expected or [])

    def events(self, at: float) -> list[Event]:
        """The messages as a conversation whose last turn is open."""
        events: list[Event] = []
        waiting: list[Call] = []
        for said in self.messages:
            if said.type == "functioncall":
                if waiting and not isinstance(events.pop(), Step):
                    break
                waiting.append(Call(name=said.name, arguments=said.arguments))
                events.append(Step(calls=tuple(waiting)))
            elif said.type == "functionresponse":
                if not (call := next((each for each in waiting if each.name == said.name), None)):
                    raise ValueError(f"No functioncall comes before the functionresponse for `{said.name}`")
                waiting.remove(call)
                events.append(Result(call=call.id, status="ok", content=as_content(said.response)))
            elif waiting:
                break
            elif said.role == "user":
                ended = [Ended(reason="done")] if events else []
                events += [*ended, Message(id=new_id(), text=said.content, at=at)]
            else:
                events.append(Step(text=said.content))
        if waiting:
            raise ValueError(f"No functionresponse follows the functioncall of `{waiting[0].name}`")
        return events

    def _requests(self) -> list[str]:
        return [said.content for said in self.messages if (said.role, said.type) == ("user", "message")]


class _Definition(msgspec.Struct, rename="camel"):
    name: str
    description: str = ""
    input_schema: Json | None = None


class _ToolFile(msgspec.Struct):
    tools: list[_Definition]


def read_suite(path: Path) -> list[Case]:
    if cases := read_document(path, list[Case]):
        return cases
    raise SetupError(f"{path} has no cases.")


def read_tool_file(path: Path) -> list[Tool]:
    """`{"tools": [...]}`, or the array that `pagehand list` prints."""
    shape: Any = _ToolFile | list[_Definition]
    found = read_document(path, shape)
    definitions = found.tools if isinstance(found, _ToolFile) else found
    return [
        Tool(name=each.name, description=each.description, schema=each.input_schema or {})
        for each in definitions
    ]
