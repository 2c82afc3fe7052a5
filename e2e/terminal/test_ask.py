import json
import os
import pty
import select
import subprocess

import pytest

from e2e.terminal.harness import COMMAND, PATIENCE

SCRIPT = """
rules:
  - when: add
    steps:
      - call: count
      - {call: add, arguments: {by: 2}}
      - say: There are {{ result.count }}.
  - when: onward
    steps: [call: next, call: late, say: "{{ result }}"]
  - when: sign
    steps: [{call: first, arguments: {who: Ada}}, say: "Signed as {{ result.who }}."]
  - when: log in
    steps: [{call: login, arguments: {user: ada, secret: guess}}]
  - when: break
    steps: [say: "{{ 1 / 0 }}"]
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "script.yaml").write_text(SCRIPT)
    return ("--model", f"scripted:{tmp_path}/script.yaml")


class Terminal:
    """The command on a pseudo-terminal."""

    def __init__(self, *arguments):
        self._fd, theirs = pty.openpty()
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "COLUMNS": "200"}
        self.process = subprocess.Popen(
            [*COMMAND, *arguments], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
        )
        os.close(theirs)
        self._unread = b""

    def expect(self, text):
        while text.encode() not in self._unread:
            assert select.select([self._fd], [], [], PATIENCE)[0], self._unread
            self._unread += os.read(self._fd, 65536)
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode()

    def type(self, text):
        os.write(self._fd, text.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._fd)


@pytest.fixture
def terminal(endpoint, request):
    def start(*arguments):
        started = Terminal(*arguments, "--cdp-endpoint", endpoint)
        request.addfinalizer(started.close)
        return started

    return start


def statuses(ran):
    return [(call["name"], call["status"]) for call in ran.json["calls"]]


def test_with_no_terminal_reads_run_and_writes_are_denied(cli, site, model):
    ran = cli("ask", f"{site.url}/shop", "add two", *model, stdin="y\n")
    assert statuses(ran) == [("count", "ok"), ("add", "denied")]
    assert "--yes" in ran.err


def test_yes_approves_and_the_turn_goes_on_after_a_navigation(cli, site, model):
    ran = cli("ask", f"{site.url}/shop", "onward", *model, "--yes")
    assert (ran.code, ran.json["answer"]) == (0, "late ran")
    assert ran.err.splitlines()[:2] == ["> next {}", "< next: ok on my way"]


def test_yes_submits_a_form(cli, site, model):
    assert cli("ask", f"{site.url}/forms", "sign", *model, "--yes").json["answer"] == "Signed as Ada."


def test_a_model_cannot_fill_in_a_password(cli, site, model):
    (call,) = cli("ask", f"{site.url}/forms", "log in", *model, "--yes").json["calls"]
    assert "secret: only the visitor can fill in this field" in call["error"]


def test_a_model_that_fails_is_a_setup_error(cli, site, model):
    ran = cli("ask", f"{site.url}/shop", "break", *model)
    assert (ran.code, ran.json["ended"], "ZeroDivisionError" in ran.err) == (3, "error", True)


def test_a_person_approves_a_form_and_then_its_submission(terminal, site, model):
    person = terminal("ask", f"{site.url}/forms", "sign", *model)
    assert '"who": "Ada"' in person.expect("Approve?")
    person.type("y\r")
    person.expect("Submit")
    person.type("yes\r")
    person.expect("Signed as Ada.")
    assert person.process.wait(PATIENCE) == 0


def test_a_yes_typed_before_the_question_does_not_count(terminal, site, model):
    person = terminal("ask", f"{site.url}/shop", "add two", *model)
    person.type("y\r")
    person.expect("Approve?")
    person.type("\r")
    person.expect("add: denied")


def test_the_typed_shell_completes_recalls_and_keeps_page_text_from_steering(terminal, site):
    person = terminal("shell", f"{site.url}/shop")
    person.expect("pagehand>")
    person.type("call od")
    person.expect("call od")  # The completion is drawn apart from what was typed.
    person.type("\t")
    person.expect("d")
    person.type("\r")
    person.expect("half \ufffd \\u001b[2J")
    person.type("quit\r")
    assert person.process.wait(PATIENCE) == 0
    again = terminal("shell", f"{site.url}/shop")
    again.expect("pagehand>")
    again.type("\x1b[A\x1b[A")
    again.expect("odd")


def test_eval_gives_each_case_a_fresh_live_page(cli, site, model, tmp_path):
    expected = [
        {"functionName": "count", "result": {"count": 0}},
        {"functionName": "add", "result": {"count": 2}},
    ]
    suite = [
        {"messages": [{"role": "user", "type": "message", "content": "add two"}], "expectedCall": expected}
    ]
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    command = ("eval", tmp_path / "suite.json", "--url", f"{site.url}/shop", *model)
    approved, denied = cli(*command, "--yes", "--runs", 2), cli(*command)
    assert (approved.code, approved.json["totals"]["cases_passed"]) == (0, 2)
    assert (denied.code, denied.json["cases"][0]["calls"][1]["status"]) == (1, "denied")
