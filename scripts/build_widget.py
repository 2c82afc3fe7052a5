"""The package's build hook: it compiles the widget into agent/pagehand/static/."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

OLDEST_NODE = 20


def find_npm() -> str:
    node, npm = shutil.which("node"), shutil.which("npm")
    found = "Node was not found" if not node else "npm was not found"
    if node and npm:
        version = subprocess.check_output([node, "--version"], text=True).strip()
        if int(version.removeprefix("v").split(".")[0]) >= OLDEST_NODE:
            return npm
        found = f"{node} is {version}"
    raise SystemExit(
        f"Building Pagehand from its repository needs Node {OLDEST_NODE} or newer, with npm, to compile the "
        f"widget, but {found}. Install Node, or install Pagehand from a wheel or an sdist, which need none."
    )


class WidgetHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        widget = root / "widget"
        if widget.is_dir():
            npm = find_npm()
            # The compiler is a development dependency, which NODE_ENV=production would leave out.
            subprocess.run([npm, "ci", "--include=dev"], cwd=widget, check=True)
            subprocess.run([npm, "run", "build"], cwd=widget, check=True)
        elif not (root / "agent/pagehand/static/widget.js").is_file():
            raise SystemExit(
                "This source has neither widget/ nor a compiled widget in agent/pagehand/static/."
            )
