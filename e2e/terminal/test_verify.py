import json
from datetime import date
from xml.etree import ElementTree

import pytest
import yaml

from pagehand.browser.connect import open_tab
from pagehand.checks.plan import Plan
from pagehand.checks.verify import Run
from pagehand.documents.files import parse_document

BOARD = """
name: Board
url: /elsewhere
steps:
  - open: board
    expect: {absent: rename, text: Untitled, no_text: Hidden words}
  - click: "#start"
    expect: {present: rename, focus: "#start"}
  - name: Переименовать <b>
    call: rename
    arguments: {title: "Due {{ day(3) }} at 10:30"}
    save: {heading: result.title, id: "result.items[0].id"}
    expect:
      result: {items: [{id: "{{ id }}"}]}
      text: {h1: "{{ heading }}"}
    screenshot: renamed
  - name: The page's own check refuses what the schema would have
    call: rename
    arguments: {title: 5}
    expect: {failure: is blank, text: {h1: "{{ heading }}"}}
  - fill: {"#title": no, "#size": Large, "#public": true}
    expect: {text: {"#summary": "no,l,true"}, value: {"#title": no, "#public": true}}
  - click: "#end"
    expect: {absent: rename, no_selector: form}
"""


@pytest.fixture
def verify(options, site):
    async def steps_of(path, steps, patience=30):
        plan = parse_document(f"steps: {steps}".encode(), Plan, "plan", is_json=False)
        async with open_tab(options, withhold=False) as page:
            return (await Run(page, site.url + path, patience).all(plan, lambda _: None)).steps

    return steps_of


def test_a_plan_passes_against_another_base_and_writes_three_reports(cli, site, tmp_path):
    (tmp_path / "plan.yaml").write_bytes(BOARD.replace("\n", "\r\n").encode("utf-8-sig"))
    ran = cli("verify", tmp_path / "plan.yaml", "--base-url", site.url, "--report", tmp_path / "out")
    report = ran.json
    assert (ran.code, [step["status"] for step in report["steps"]]) == (0, ["passed"] * 6), ran.out
    assert report["browser"].startswith("Chrome/")
    title = report["steps"][2]["result"]["title"]
    assert (date.fromisoformat(title[4:14]) - date.fromisoformat(report["date"][:10])).days == 3
    assert report["steps"][2]["text"].startswith(title)
    assert json.loads((tmp_path / "out/report.json").read_bytes()) == report
    assert (tmp_path / "out/03-renamed.png").read_bytes().startswith(b"\x89PNG")
    html = (tmp_path / "out/report.html").read_text("utf-8")
    assert "Переименовать &lt;b&gt;" in html
    assert 'src="data:image/png;base64,iVBOR' in html
    assert len(ElementTree.parse(tmp_path / "out/junit.xml").findall("testsuite/testcase")) == 6


def test_a_failed_step_exits_1_and_the_rest_are_not_run(cli, site, tmp_path):
    steps = [{"call": "count"}, {"call": "odd", "expect": {"result": "even"}}, {"call": "slow"}]
    (tmp_path / "plan.json").write_text(json.dumps({"url": f"{site.url}/shop", "steps": steps}))
    ran = cli("verify", tmp_path / "plan.json", "--report", tmp_path)
    assert (ran.code, [step["status"] for step in ran.json["steps"]]) == (1, ["passed", "failed", "not run"])
    assert (tmp_path / ran.json["steps"][1]["screenshot"]).exists()
    suite = ElementTree.parse(tmp_path / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert 'expected "even"' in suite.find("testcase/failure").get("message")


def test_a_page_without_native_webmcp_fails_even_a_plan_that_expects_no_tool(cli, site, tmp_path):
    plan = {"url": f"{site.url}/polyfill", "steps": [{"expect": {"absent": "rename"}}]}
    (tmp_path / "plan.yaml").write_text(yaml.dump(plan))
    ran = cli("verify", tmp_path / "plan.yaml")
    assert ran.code == 1
    assert "WebMCP is not available" in ran.json["steps"][0]["error"]


async def test_a_started_form_waits_until_it_is_clicked_also_in_another_process(verify):
    steps = await verify(
        "/frames",
        """
  - start: sign
    frame: 2
    arguments: {who: Ada}
    expect: {pending: sign, selector: "form:tool-form-active", focus: button, value: {input: Ada}}
  - {call: sign, frame: near, arguments: {who: Bo}, confirm: true, expect: {result: {at: "?near"}}}
  - {click: button, frame: 2}
  - {await: sign, expect: {result: {at: "?far", who: Ada}}}
""",
    )
    assert [(step.status, step.error) for step in steps] == [("passed", "")] * 4


@pytest.mark.parametrize(
    ("path", "step", "error"),
    [
        ("/frames", "{expect: {present: where}}", "The tool where is present 3 times"),
        ("/shop", "{expect: {absent: add}}", "The tool add is present"),
        ("/shop", "{call: nope}", "The tool nope is absent"),
        ("/shop", "{call: fail}", 'The call failed: "RangeError: Out of stock"'),
        ("/shop", "{call: count, expect: {failure: true}}", "The call succeeded, but a failure was expected"),
        ("/shop", "{call: fail, expect: {failure: Closed}}", 'which lacks "Closed"'),
        ("/shop", "{call: leave, expect: {failure: true}}", "The call ended as unknown"),
        ("/shop", "{call: count, save: {id: result.id}}", "has no attribute 'id'"),
        ("/forms", "{call: first}", "Add `confirm: true`"),
        ("/board", "{click: button}", "3 elements match button"),
        ("/board", "{click: '#covered'}", "#covered is covered by div#lid"),
        ("/board", "{fill: {'#size': Huge}}", '#size does not accept "Huge"'),
        ("/board", "{expect: {text: {'#secret': Hidden}}}", 'The text of #secret lacks "Hidden"'),
        ("/board", "{expect: {focus: input}}", "The focus is on body"),
        ("/board", "{expect: {no_selector: '>>'}}", "is not a valid selector"),
    ],
)
async def test_a_step_fails_with_its_cause(verify, path, step, error):
    (report,) = await verify(path, f"[{step}]", patience=0)
    assert report.status == "failed"
    assert error in report.error
