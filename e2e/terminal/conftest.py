from urllib.parse import urlsplit

import pytest

from e2e.terminal.harness import PATIENCE, Site, run
from pagehand.browser.launch import Browser
from pagehand.browser.options import BrowserOptions


@pytest.fixture(scope="session")
def endpoint():
    with Browser(cdp=True) as browser:
        yield f"http://{urlsplit(browser.endpoint(PATIENCE)).netloc}"


@pytest.fixture(autouse=True)
def cached_bytecode(monkeypatch, tmp_path_factory):
    """Compiling every module afresh for each command would double the time of these tests."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))


@pytest.fixture
def options(endpoint):
    return BrowserOptions(cdp_endpoint=endpoint, wait_for_tools=PATIENCE)


@pytest.fixture
def site():
    with Site() as site:
        yield site
        site.shutdown()


@pytest.fixture
def cli(endpoint):
    """The command, in the shared browser. It waits long for tools unless it is told otherwise."""

    def in_shared_browser(command, *arguments, stdin=b""):
        return run(command, "--cdp-endpoint", endpoint, "--wait-for-tools", PATIENCE, *arguments, stdin=stdin)

    return in_shared_browser
