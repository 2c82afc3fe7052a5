"""A model that follows rules, for demos and tests. It needs no key and goes through the real loop."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import jinja2
import msgspec

from pagehand.core.data import Json, parsed
from pagehand.core.errors import ModelError, SetupError
from pagehand.core.events import Call, Edited, Message, Result, Step
from pagehand.core.model import Progress, Prompt
from pagehand.documents.files import read_document
from pagehand.documents.templates import check_templates, expression, fill, template

_OTHERWISE = "This is a scripted model, and it has no rule for that message."


class _Strict(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class ScriptCall(_Strict):
    call: str
    arguments: Json = {}


class ScriptStep(_Strict):
    say: str = ""
    call: str = ""
    arguments: Json = {}
    calls: list[ScriptCall] = []
    condition: str = msgspec.field(default="", name="if")

    def __post_init__(self) -> None:
        if self.call:
            self.calls = [ScriptCall(call=self.call, arguments=self.arguments), *self.calls]
        if not (self.say or self.calls):
            raise ValueError("A step needs `say`, `call` or `calls`")
        try:
            check_templates([self.say, *(each.arguments for each in self.calls)])
            expression(self.condition or "true")
        except jinja2.TemplateSyntaxError as error:
            raise ValueError(f"Bad template: {error}") from None


class Rule(_Strict):
    when: str
    steps: list[ScriptStep]

    def __post_init__(self) -> None:
        try:
            re.compile(self.when)
        except re.error as error:
            raise ValueError(f"`when` is not a regular expression: {error}") from None


class Script(_Strict):
    rules: list[Rule]
    otherwise: str = _OTHERWISE


class ScriptedModel:
    """The first rule whose `when` matches the visitor's message plays its steps, one per model request."""

    name = "scripted"

    def __init__(self, rules: Sequence[Mapping[str, Any] | Rule], otherwise: str = _OTHERWISE) -> None:
        try:
            self._script = msgspec.convert({"rules": rules, "otherwise": otherwise}, Script)
        except msgspec.ValidationError as error:
            raise SetupError(f"The script is invalid: {error}") from None

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        script = read_document(path, Script)
        return cls(script.rules, script.otherwise)

    async def step(self, prompt: Prompt, progress: Progress) -> Step:
        start = max(index for index, event in enumerate(prompt.history) if isinstance(event, Message))
        message, *turn = prompt.history[start:]
        assert isinstance(message, Message)
        values = {"message": message.text, "tools": [tool.name for tool in prompt.tools]}
        try:
            text, calls, position = self._play(message.text, turn, values)
        except Exception as error:
            raise ModelError(f"The script could not be played: {type(error).__name__}: {error}") from None
        for word in re.findall(r"\s*\S+\s*", text):
            progress.write(word)
        frames = {tool.name: tool.frame for tool in reversed(list(prompt.tools))}
        proposed = tuple(
            Call(name=each.call, frame=frames.get(each.call, ""), arguments=each.arguments) for each in calls
        )
        return Step(text=text, calls=proposed, model=self.name, replay={"next": position})

    async def close(self) -> None:
        pass

    def _play(self, words: str, turn: Sequence[object], values: Json) -> tuple[str, list[ScriptCall], int]:
        for rule in self._script.rules:
            if found := re.search(rule.when, words.strip(), re.IGNORECASE):
                break
        else:
            return template(self._script.otherwise).render(values).strip(), [], 0
        results = _results(turn)
        last = results[-1] if results else {}
        values |= found.groupdict("") | {"results": results, **last}
        failed = next((each for each in results if each["status"] != "ok"), None)
        played = [event.replay.get("next", 0) for event in turn if isinstance(event, Step)]
        for position, step in enumerate(rule.steps, start=1):
            # After a failure only a step with its own `if` plays, so no script claims success by default.
            if position > max(played, default=0) and (
                expression(step.condition)(values) if step.condition else not failed
            ):
                calls = [ScriptCall(call=c.call, arguments=fill(c.arguments, values)) for c in step.calls]
                return template(step.say).render(values).strip(), calls, position
        return (str(failed["result"]) if failed else "Done."), [], len(rule.steps)


def _results(turn: Sequence[object]) -> list[Json]:
    """The turn's calls in order, each with what really ran and what came back."""
    calls = {
        call.id: {"arguments": call.arguments}
        for step in turn
        if isinstance(step, Step)
        for call in step.calls
    }
    results: dict[str, Json] = dict(calls)
    for event in turn:
        if isinstance(event, Edited):
            results[event.call]["arguments"] = event.arguments
        elif isinstance(event, Result):
            results[event.call] |= {"status": event.status, "result": parsed(event.content)}
    return list(results.values())
