import subprocess
import sys

import pytest
from click.testing import CliRunner

from pagehand.browser.launch import find_browser
from pagehand.cli import main
from pagehand.core.errors import SetupError

PAGE = "http://127.0.0.1:1/"


@pytest.fixture(autouse=True)
def no_browser(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PAGEHAND_BROWSER", raising=False)


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["list", "-"], 2, "needs --cdp-endpoint"),
        (["list", "localhost:8000"], 2, "does not start with http://"),
        (["list", PAGE, "--target-id", "A"], 2, "the URL must be -"),
        (["list", PAGE, "--cdp-endpoint", PAGE, "--headed"], 2, "do not go with --cdp-endpoint"),
        (["eval", __file__, "--model", "scripted:x"], 2, "either --tools FILE or --url URL"),
        (["ask", PAGE, " ", "--model", "scripted:x"], 2, "The request is empty"),
        (["list", PAGE], 3, "Install a current Chrome, Chromium or Edge"),
        (["list", PAGE, "--browser", "netscape"], 3, "'netscape' is not a program"),
    ],
)
def test_wrong_usage_and_a_failed_setup_have_their_own_exit_codes(arguments, code, cause):
    result = CliRunner().invoke(main, arguments)
    assert (result.exit_code, result.stdout) == (code, "")
    assert cause in result.stderr


def test_an_option_comes_before_the_variable_and_that_before_what_is_installed(tmp_path, monkeypatch):
    for name in ("chromium", "mine", "theirs"):
        (tmp_path / name).touch(0o755)
    assert find_browser() == str(tmp_path / "chromium")
    monkeypatch.setenv("PAGEHAND_BROWSER", "mine")
    assert (find_browser(), find_browser("theirs")) == (str(tmp_path / "mine"), str(tmp_path / "theirs"))
    (tmp_path / "mine").unlink()
    with pytest.raises(SetupError, match="from PAGEHAND_BROWSER"):
        find_browser()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-c", "from pagehand.cli import main; main()", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"asyncio", "fastapi", "jinja2", "litellm", "mcp", "rich", "uvicorn", "websockets"}
