"""The package as users get it."""

import json
import os
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import pytest

import pagehand
from tests.support.servers import Process

ROOT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


def test_every_public_name_loads():
    assert [getattr(pagehand, name).__name__ for name in pagehand.__all__] == pagehand.__all__


@pytest.mark.parametrize(
    ("script", "file"),
    [("wire_types.py", "widget/src/wire.ts"), ("command_reference.py", "docs/commands.md")],
)
def test_a_generated_file_is_current(script, file):
    generated = subprocess.check_output([sys.executable, ROOT / "scripts" / script], text=True)
    assert generated == (ROOT / file).read_text(), f"Run: python scripts/{script} > {file}"


def test_python_and_npm_packages_have_one_version():
    version = json.loads((ROOT / "widget/package.json").read_text())["version"]
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


@pytest.fixture
def wheel(tmp_path):
    """Built from an sdist, which is built from a copy of the checkout with nothing compiled in it."""
    source = tmp_path / "source"
    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listed, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).write_bytes((ROOT / name).read_bytes())
    subprocess.run([UV, "build", "-q", "--python", sys.executable, "-o", tmp_path, source], check=True)
    return next(tmp_path.glob("*.whl"))


def test_a_wheel_runs_the_playground_outside_the_checkout(wheel, tmp_path):
    target = tmp_path / "installed"
    subprocess.run(
        [UV, "pip", "install", "-q", "--python", sys.executable, "--no-deps", "--target", target, wheel],
        check=True,
    )
    # Without `site`, the dependencies are found and the editable checkout is not.
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(target), sysconfig.get_path("purelib")])}
    command = [
        sys.executable,
        "-S",
        "-u",
        target / "bin/pagehand",
        "playground",
        "--no-browser",
        "--port",
        "0",
    ]
    playground = Process(command, r"http://[\d.]+:\d+", env=env, cwd=tmp_path)
    url = playground.start()[0]
    try:
        for path in ("/", "/static/dashboard.js", "/pagehand/widget.js", "/probe/checks.js"):
            with urllib.request.urlopen(url + path) as response:
                assert response.read()
    finally:
        assert playground.stop() == 0
