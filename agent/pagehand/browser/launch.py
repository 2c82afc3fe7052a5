"""Finding a browser, and starting it with WebMCP on."""

import os
import shutil
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pagehand.core.errors import SetupError

_COMMANDS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "google-chrome-beta",
    "google-chrome-unstable",
    "microsoft-edge",
    "microsoft-edge-stable",
)
_MAC_APPS = ("Google Chrome", "Chromium", "Google Chrome Canary", "Microsoft Edge")
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Google/Chrome SxS/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_CALLING_HOME = (
    "NetworkTimeServiceQuerying",
    "AutofillServerCommunication",
    "OptimizationHints",
    "Translate",
)
_SLOW_TO_START = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup")  # They load two pages, even when headless.
_LISTENING = "DevTools listening on "


def _candidates() -> list[str]:
    if sys.platform == "darwin":
        folders = ["/Applications", f"{Path.home()}/Applications"]
        return [f"{folder}/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS for folder in folders]
    if sys.platform == "win32":
        folders = [os.environ.get(name, "") for name in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")]
        return [str(Path(folder, program)) for program in _WINDOWS_PROGRAMS for folder in folders if folder]
    return list(_COMMANDS)


def find_browser(explicit: str | None = None) -> str:
    """The path of `explicit`, else of PAGEHAND_BROWSER, else of an installed Chrome, Chromium or Edge."""
    if named := explicit or os.environ.get("PAGEHAND_BROWSER"):
        if found := shutil.which(named):
            return found
        source = "" if explicit else " (from PAGEHAND_BROWSER)"
        raise SetupError(f"The browser {named!r}{source} is not a program. Give the path of its executable.")
    for candidate in _candidates():
        if found := shutil.which(candidate):
            return found
    raise SetupError(
        "No browser was found. Install a current Chrome, Chromium or Edge, "
        "or name one with --browser or PAGEHAND_BROWSER."
    )


def browser_flags() -> list[str]:
    """WebMCP on, and the browser's own traffic and first-run dialogs off."""
    flags = [
        "--enable-features=WebMCP",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--disable-breakpad",
        "--disable-domain-reliability",
        f"--disable-features={','.join(_CALLING_HOME + _SLOW_TO_START)}",
        # These two have no switch that turns them off. The browser refuses port 1 without connecting.
        "--gaia-url=http://127.0.0.1:1",
        "--component-updater=url-source=http://127.0.0.1:1",
        "--no-first-run",
        "--no-default-browser-check",
        "--password-store=basic",
        "--use-mock-keychain",
    ]
    if sys.platform != "win32" and os.geteuid() == 0:
        flags.append("--no-sandbox")  # The browser refuses to start as root without it.
    return flags


class Browser:
    """A browser in a temporary profile. Both are gone after `close`, or once this process ends in any way.

    `Browser(url, headed=True)` shows a page to a person. `Browser(cdp=True).endpoint(30)` is for driving.
    """

    def __init__(
        self,
        url: str = "about:blank",
        *,
        executable: str | None = None,
        headed: bool = False,
        cdp: bool = False,
        flags: Sequence[str] = (),
    ) -> None:
        self.executable = find_browser(executable)
        self.flags = [*browser_flags(), *flags]
        if not headed:
            self.flags += ["--headless", "--window-size=1280,900"]
        elif sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise SetupError(
                "A browser window needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set."
            )
        if cdp:
            self.flags.append("--remote-debugging-port=0")
        keeper = Path(__file__).with_name("keeper.py")
        self._keeper = subprocess.Popen(
            [sys.executable, "-I", "-S", keeper, self.executable, *self.flags, url],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # Ctrl-C is for us alone, so that running calls can still be cancelled.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._endpoint = ""
        self._last_lines: deque[str] = deque(maxlen=3)
        self._settled = threading.Event()
        threading.Thread(target=self._read_log, daemon=True).start()

    def endpoint(self, timeout: float) -> str:
        """Block until the browser listens for CDP, and return its WebSocket address."""
        if not self._settled.wait(timeout):
            raise SetupError(f"{self.executable} did not start within {timeout:g} s (--startup-timeout).")
        if not self._endpoint:
            raise SetupError(f"{self.executable} ended as it started. {' '.join(self._last_lines)}".strip())
        return self._endpoint

    def close(self) -> None:
        assert self._keeper.stdin
        self._keeper.stdin.close()
        self._keeper.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read_log(self) -> None:
        assert self._keeper.stderr
        with self._keeper.stderr as log:
            for raw in log:
                line = raw.decode(errors="replace").strip()
                if line.startswith(_LISTENING):
                    self._endpoint = line.removeprefix(_LISTENING)
                    self._settled.set()
                elif line:
                    self._last_lines.append(line)
        self._settled.set()
