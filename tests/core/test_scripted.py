import pytest

from pagehand import Limits, PagehandError, ScriptedModel, Tool
from pagehand.core.catalog import Toolset
from pagehand.core.events import Message, Result
from pagehand.core.model import Progress, Prompt
from pagehand.models import load_model

SCRIPT = """\
otherwise: "I can use {{ tools | join(', ') }}."
rules:
  - when: order (?P<count>\\d+) (?P<item>.+)
    steps:
      - call: order
        arguments: {item: "{{ item }}", count: "{{ count | int }}", note: "{{ count }} of {{ item }}"}
      - if: status == "denied"
        say: Very well.
      - say: Commande {{ result.id }} passée.
"""


async def play(model, text, *outcomes):
    """Each step's text and calls, when the calls get these outcomes."""
    history, said, outcomes = [Message(id="1", text=text)], [], list(outcomes)
    while True:
        progress = Progress(lambda text: None)
        step = await model.step(Prompt("", history, Toolset([Tool(name="order")], Limits())), progress)
        assert "".join(progress.parts) == step.text
        said.append(step.text or [(call.name, call.arguments) for call in step.calls])
        if not step.calls:
            return said
        history.append(step)
        for call in step.calls:
            status, content = outcomes.pop(0)
            history.append(Result(call=call.id, status=status, content=content))


@pytest.fixture(
    params=[SCRIPT.encode(), SCRIPT.replace("\n", "\r\n").encode("utf-8-sig")], ids=["clean", "Windows"]
)
def model(request, tmp_path):
    (tmp_path / "script.yaml").write_bytes(request.param)
    return load_model(f"scripted:{tmp_path}/script.yaml")


async def test_a_reply_is_built_from_the_real_result(model):
    assert await play(model, "Please ORDER 2 {{ 7 * 7 }}", ("ok", '{"id": "A1"}')) == [
        [("order", {"item": "{{ 7 * 7 }}", "count": 2, "note": "2 of {{ 7 * 7 }}"})],
        "Commande A1 passée.",
    ]


async def test_after_a_failure_no_step_claims_success(model):
    assert (await play(model, "order 1 tea", ("denied", "No.")))[-1] == "Very well."
    assert (await play(model, "order 1 tea", ("error", "Sold out.")))[-1] == "Sold out."


async def test_anything_else_gets_the_fallback(model):
    assert await play(model, "hello") == ["I can use order."]


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ({"when": "(", "steps": []}, r"not a regular expression.*rules\[0\]"),
        ({"when": "", "steps": [{}]}, r"needs `say`.*rules\[0\].steps\[0\]"),
        ({"when": "", "steps": [{"say": "{{ a"}]}, r"Bad template.*steps\[0\]"),
        ({"when": "", "steps": [{"sey": "a"}]}, r"unknown field `sey`"),
    ],
)
def test_a_mistake_in_a_script_names_its_place(rule, fault):
    with pytest.raises(PagehandError, match=fault):
        ScriptedModel([rule])
