"""A browser that the command starts."""

import os
import select
import subprocess
import tempfile
from pathlib import Path

import pytest

from e2e.terminal.harness import COMMAND, PATIENCE, run
from pagehand.browser.launch import find_browser


@pytest.fixture
def scratch(monkeypatch):
    # Not `tmp_path`, which is too long for the socket that the browser makes in it.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)


def wrapper(folder, body):
    path = folder / "browser"
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_probe_reports_the_build_the_flags_and_the_argument_format(scratch):
    ran = run("probe")
    observed = {each["check"]: each["observed"] for each in ran.json["findings"]}
    assert (ran.code, ran.json["api"], observed["Argument format"]) == (0, "native", "object")
    assert {each["area"] for each in ran.json["findings"]} >= {
        "registration",
        "discovery",
        "execution",
        "events",
        "removal",
    }
    assert "--enable-features=WebMCP" in ran.json["flags"]
    assert list(scratch.iterdir()) == []


def test_a_browser_without_webmcp_is_a_setup_error_and_fails_the_probe(site, tmp_path):
    browser = wrapper(tmp_path, f'exec {find_browser()} $(echo "$@" | sed s/=WebMCP/=Nothing/)')
    listed, probed = (
        run("list", f"{site.url}/empty", "--browser", browser),
        run("probe", "--browser", browser),
    )
    assert (listed.code, listed.out) == (3, "")
    assert "document.modelContext is absent" in listed.err
    assert (probed.code, probed.json["api"]) == (1, "absent")


def test_the_proxy_carries_the_page_s_requests_and_the_browser_makes_none_of_its_own(site):
    assert run("list", f"{site.url}/forms", "--http-proxy", site.url).code == 0
    assert set(site.requests) - {f"{site.url}/favicon.ico"} == {f"{site.url}/forms"}


def test_browser_and_profile_go_when_the_command_is_killed(site, scratch, tmp_path):
    browser = wrapper(tmp_path, f'echo $$ $PPID > {tmp_path}/pids; exec {find_browser()} "$@"')
    with subprocess.Popen([*COMMAND, "call", f"{site.url}/shop", "slow", "--browser", browser]) as command:
        assert site.told() == "started"
        browser_and_keeper = [os.pidfd_open(int(pid)) for pid in (tmp_path / "pids").read_text().split()]
        assert list(scratch.iterdir())
        command.kill()
    for process in browser_and_keeper:
        assert select.select([process], [], [], PATIENCE)[0]
        os.close(process)
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("body", "seconds", "cause"),
    [("echo no libnss3 >&2", 60, "ended as it started. no libnss3"), ("sleep 600", 0.1, "--startup-timeout")],
)
def test_a_browser_that_does_not_start_says_why(site, tmp_path, body, seconds, cause):
    ran = run("list", site.url, "--browser", wrapper(tmp_path, body), "--startup-timeout", seconds)
    assert (ran.code, cause in ran.err) == (3, True)


def test_commands_that_need_no_model_never_import_litellm(cli, site, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    (tmp_path / "plan.yaml").write_text(f"url: {site.url}/shop\nsteps: [call: count]")
    for ran in (
        cli("shell", f"{site.url}/shop", stdin="tools\ncall count\nwait"),
        cli("verify", tmp_path / "plan.yaml"),
    ):
        assert (ran.code, "websockets" in ran.err, "litellm" in ran.err) == (0, True, False)
