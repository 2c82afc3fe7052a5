"""`pagehand playground`, and the sites' plans run against it by `pagehand verify`."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import pytest

PAGEHAND = Path(sys.executable).with_name("pagehand")
PLANS = sorted((Path(__file__).parents[2] / "playground/plans").glob("*.yaml"))


@contextmanager
def started(*options, **variables):
    command = [PAGEHAND, "playground", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | variables) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.fixture(scope="module")
def url():
    with started("--no-browser") as (_, url):
        yield url


def run(*arguments):
    return subprocess.run([PAGEHAND, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.stem)
def test_the_plan_passes(url, plan):
    done = run("verify", plan, "--base-url", f"{url}{plan.stem}/", "--expect-timeout", "20")
    assert done.returncode == 0, done.stdout + done.stderr
    assert {step["status"] for step in json.loads(done.stdout)["steps"]} == {"passed"}


def test_a_port_in_use_is_named(url):
    port = url.strip("/").rpartition(":")[2]
    done = run("playground", "--no-browser", "--port", port)
    assert done.returncode == 3
    assert f"Port {port} is in use" in done.stderr


def test_an_api_base_needs_a_model():
    done = run("playground", "--api-base", "http://127.0.0.1:1")
    assert done.returncode == 2
    assert "--api-base needs --model" in done.stderr


def test_without_a_browser_it_says_what_to_do_and_serves():
    with started(PAGEHAND_BROWSER="no-such-browser") as (process, url):
        assert "'no-such-browser'" in process.stdout.readline()
        assert "--enable-features=WebMCP" in process.stdout.readline()
        with urlopen(url) as response:
            assert response.headers["Content-Security-Policy"] == "default-src 'self'"


def test_the_browser_gets_webmcp_and_a_profile_that_goes_with_the_command(tmp_path):
    pipe, browser = tmp_path / "arguments", tmp_path / "browser"
    os.mkfifo(pipe)
    browser.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > "{pipe}"\nexec sleep 600\n')
    browser.chmod(0o700)
    with started("--browser", browser, DISPLAY=":none") as (_, url):
        arguments = pipe.read_text().splitlines()
        assert {url, "--enable-features=WebMCP"} <= set(arguments)
        assert "--headless" not in arguments
        [profile] = [each.partition("=")[2] for each in arguments if each.startswith("--user-data-dir=")]
        assert Path(profile).is_dir()
    assert not Path(profile).exists()
