"""Server tools: typed Python functions that pass the same gate as the page's tools."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, get_type_hints

import pydantic
import pydantic_core
from fastapi.params import Depends

from pagehand.core.catalog import Tool
from pagehand.core.data import Json
from pagehand.core.errors import SetupError, ToolError
from pagehand.core.events import Outcome
from pagehand.core.policy import Visitor

logger = logging.getLogger(__name__)

SERVER_FRAME = "server"
_WHO_FILLS = "The model fills in each parameter, except one of type pagehand.Visitor, which says who asks."


@dataclass(frozen=True)
class _Function:
    tool: Tool
    function: Callable[..., object]
    arguments: type[pydantic.BaseModel]
    visitor_names: list[str]


class ServerTools:
    def __init__(self) -> None:
        self._functions: dict[str, _Function] = {}

    def __iter__(self) -> Iterator[Tool]:
        return (each.tool for each in self._functions.values())

    def add(self, function: Callable[..., object], **marks: Any) -> None:
        name, description = function.__name__, inspect.getdoc(function)
        if name in self._functions:
            raise SetupError(f"There already is a server tool named {name}.")
        if not description:
            raise SetupError(f"Give {name} a docstring: it is how the model learns what the tool does.")
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        visitor_names = []
        for parameter in inspect.signature(function).parameters.values():
            if parameter.name not in hints or parameter.kind not in _NAMED:
                raise SetupError(f"The parameter {parameter.name} of {name} needs a type and a plain name.")
            notes = getattr(hints[parameter.name], "__metadata__", ())
            if any(isinstance(each, Depends) for each in (parameter.default, *notes)):
                # Left alone, it would be an argument, and the model would say who the user is.
                raise SetupError(f"The parameter {parameter.name} of {name} cannot use Depends. {_WHO_FILLS}")
            if hints[parameter.name] is Visitor:
                visitor_names.append(parameter.name)
            else:
                default = ... if parameter.default is parameter.empty else parameter.default
                fields[parameter.name] = hints[parameter.name], default
        try:
            arguments = pydantic.create_model(name, __config__=pydantic.ConfigDict(extra="forbid"), **fields)
            schema = arguments.model_json_schema()
        except pydantic.PydanticUserError as error:
            raise SetupError(f"A parameter of {name} has a type that is not JSON. {_WHO_FILLS}") from error
        tool = Tool(name=name, frame=SERVER_FRAME, description=description, schema=schema, **marks)
        self._functions[name] = _Function(tool, function, arguments, visitor_names)

    async def run(self, name: str, arguments: Json, visitor: Visitor) -> Outcome:
        entry = self._functions[name]
        try:
            values = dict(entry.arguments.model_validate(arguments))
        except pydantic.ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            return Outcome("error", f"This call did not run. The arguments are invalid: {faults}")
        values |= dict.fromkeys(entry.visitor_names, visitor)
        try:
            if inspect.iscoroutinefunction(entry.function):
                result = await entry.function(**values)
            else:
                result = await asyncio.to_thread(entry.function, **values)
        except ToolError as error:
            return Outcome("error", str(error))
        except Exception:
            logger.exception("The server tool %s raised", name)
            return Outcome("error", "The tool failed. The cause is in the server's log.")
        if result is None or isinstance(result, str):
            return Outcome("ok", result or "")
        return Outcome("ok", pydantic_core.to_json(result, fallback=str).decode())


_NAMED = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
