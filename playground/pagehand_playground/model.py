"""The playground's stand-in for a language model: a script for each site."""

from dataclasses import replace
from pathlib import Path

import msgspec

from pagehand.core.events import Located, Result, Step
from pagehand.core.model import Progress, Prompt
from pagehand.documents.files import read_document
from pagehand.models.scripted import Rule, Script, ScriptedModel, ScriptStep
from pagehand_playground.sites import SITES, Site

_REFUSALS = "results | selectattr('result.isError', 'defined') | list"
_SETBACKS = [
    ScriptStep(
        condition=_REFUSALS,
        say=f"That did not work. {{{{ ({_REFUSALS})[0].result.content[0].text | plain }}}}",
    ),
    ScriptStep(
        condition="'denied' in results | map(attribute='status')",
        say="You denied that, so it did not run.",
    ),
]
"""Every rule ends with these. After any other failure, the scripted model repeats the result."""


def _script(site: Site) -> ScriptedModel:
    rules = read_document(Path(__file__).parent / "scripts" / f"{site.name}.yaml", Script).rules
    examples = "".join(f"- {suggestion}\n" for suggestion in site.suggestions)
    otherwise = (
        f"I follow a script, so I know only a few requests. On this site, try:\n\n{examples}\n"
        "To ask anything you like, start with a real model: `pagehand playground --model NAME`."
    )
    # No rule is meant for a long message, and their patterns would be slow on one.
    too_long = Rule(when="(?s)^.{300}", steps=[ScriptStep(say=otherwise)])
    honest = [Rule(when=rule.when, steps=rule.steps + _SETBACKS) for rule in rules]
    return ScriptedModel([too_long, *honest], otherwise)


def _only_data(result: Result) -> Result:
    """A form that navigates answers with a line of prose and then the new page's JSON-LD."""
    _, _, data = result.content.partition("JSON-LD:\n")
    return msgspec.structs.replace(result, content=data) if data else result


class SiteScripts(ScriptedModel):
    """Plays the script of the site that the visitor is on, so the same words can suit several sites."""

    def __init__(self) -> None:
        super().__init__([])
        self._scripts = {name: _script(site) for name, site in SITES.items()}

    async def step(self, prompt: Prompt, progress: Progress) -> Step:
        paths = (event.context.path for event in reversed(prompt.history) if isinstance(event, Located))
        folder = next(paths, "").lstrip("/").partition("/")[0]
        history = [_only_data(event) if isinstance(event, Result) else event for event in prompt.history]
        script = self._scripts.get(folder, self._scripts["dashboard"])
        return await script.step(replace(prompt, history=history), progress)
