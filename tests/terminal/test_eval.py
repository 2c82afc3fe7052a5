"""`eval` on a file of tools, with a strict provider on loopback."""

import json

import pytest

from e2e.terminal.harness import run
from pagehand.checks.suite import read_suite, read_tool_file
from pagehand.core.errors import SetupError
from tests.providers.server import MODELS, Provider, Reply

TOOLS = [
    {"name": "find", "description": "Finds.", "inputSchema": {"type": "object"}, "outputSchema": None},
    {"name": "book", "description": "Books.", "inputSchema": None, "outputSchema": None},
]


def said(content, role="user"):
    return {"role": role, "type": "message", "content": content}


FOUND = [
    {"role": "model", "type": "functioncall", "name": "find", "arguments": {}},
    {"role": "user", "type": "functionresponse", "name": "find", "response": {"id": 9}},
]
SUITE = [
    {
        "name": "Uses one result in the next call",
        "messages": [said("Find and book 寿司")],
        "expectedCall": [
            {"functionName": "find", "arguments": None, "mockOutput": {"id": 7}},
            {"functionName": "book", "arguments": {"id": {"$gte": 7, "$lt": 8}}},
        ],
    },
    {
        "messages": [said("Hello"), said("Hi.", "model"), said("Book it"), *FOUND],
        "expectedCall": [{"functionName": "book", "arguments": {"id": 9}}],
    },
    {"messages": [said("Thanks")], "expectedCall": None},
]


def find_then_book(request):
    if not request.results:
        return Reply(calls=[("find", {})])
    found = json.loads(request.results[0])
    return Reply(calls=[("book", found)]) if len(request.results) == 1 else "Booked."


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "loopback-key")
    (tmp_path / "suite.json").write_bytes(json.dumps(SUITE, ensure_ascii=False).encode("utf-8-sig"))
    (tmp_path / "tools.json").write_text(json.dumps({"tools": TOOLS}))
    return lambda *more: run("eval", tmp_path / "suite.json", "--tools", tmp_path / "tools.json", *more)


def test_cases_and_steps_are_scored_with_tokens_and_a_pinned_date(evaluate):
    with Provider(find_then_book) as provider:
        ran = evaluate(
            "--model",
            MODELS["anthropic"],
            "--api-base",
            provider.api_base("anthropic"),
            "--today",
            "2026-03-04",
        )
    assert (ran.code, provider.refusals) == (1, [])
    assert [(case["name"], case["status"]) for case in ran.json["cases"]] == [
        ("Uses one result in the next call", "passed"),
        ("Book it", "passed"),
        ("Thanks", "failed"),
    ]
    totals = ran.json["totals"]
    assert [totals[key] for key in ("cases", "cases_passed", "steps", "steps_passed")] == [3, 2, 5, 3]
    assert min(totals["input_tokens"], totals["output_tokens"]) > 0
    assert "Wednesday 2026-03-04" in provider.requests[0].messages[0].text


def test_a_search_of_a_large_catalog_is_no_unexpected_call(evaluate, tmp_path):
    many = [{"name": f"tool_{number}", "description": "Does nothing."} for number in range(200)]
    (tmp_path / "tools.json").write_text(json.dumps({"tools": TOOLS + many}))
    case = {"messages": [{"role": "user", "content": "Go"}], "expectedCall": [{"functionName": "book"}]}
    (tmp_path / "suite.json").write_text(json.dumps([case]))
    with Provider() as provider:
        search = Reply(calls=[("pagehand_search_tools", {"query": "book"})])
        provider.play(search, Reply(calls=[("book", {})]), "Booked.")
        ran = evaluate("--model", "openai/any", "--api-base", provider.api_base())
    assert (ran.code, ran.json["cases"][0]["faults"]) == (0, [])


def test_a_model_that_never_answers_passes_no_case_not_even_one_that_expects_no_call(evaluate, tmp_path):
    (tmp_path / "script.yaml").write_text("rules: []\notherwise: '{{ 1 / 0 }}'")
    ran = evaluate("--model", f"scripted:{tmp_path}/script.yaml")
    assert (ran.code, [case["status"] for case in ran.json["cases"]]) == (3, ["error"] * 3)


def test_the_older_spellings_in_google_s_examples_read_like_the_current_ones(tmp_path):
    older = {
        "messages": [*SUITE[1]["messages"][:-1], FOUND[1] | {"type": "functioncall"}],
        "expectedCall": SUITE[1]["expectedCall"][0],
    }
    (tmp_path / "suite.json").write_text(json.dumps([SUITE[1], older]))
    new, old = read_suite(tmp_path / "suite.json")
    assert (old.messages, list(old.expected.calls())) == (new.messages, list(new.expected.calls()))


def test_what_list_prints_is_a_tool_file_too(tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    assert [(tool.name, tool.schema) for tool in read_tool_file(tmp_path / "tools.json")] == [
        ("find", {"type": "object"}),
        ("book", {}),
    ]


@pytest.mark.parametrize(
    ("case", "fault"),
    [
        ({"messages": [said("a")]}, "missing required field `expectedCall`"),
        ({"messages": [said("a")], "expectedCall": [{"function": "a"}]}, "unknown field `function`"),
        ({"messages": [said("a"), FOUND[1]], "expectedCall": []}, "No functioncall comes before"),
        ({"messages": [said("a"), FOUND[0], said("b")], "expectedCall": []}, "No functionresponse follows"),
        ({"messages": [said("a", "model")], "expectedCall": []}, "must hold a user's message"),
    ],
)
def test_a_mistake_in_a_suite_names_its_line(tmp_path, case, fault):
    (tmp_path / "suite.json").write_text(f"[\n{json.dumps(SUITE[0])},\n{json.dumps(case)}\n]")
    with pytest.raises(SetupError, match=f"line 3: .*{fault}"):
        read_suite(tmp_path / "suite.json")
