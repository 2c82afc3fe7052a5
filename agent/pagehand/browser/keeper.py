"""Runs a browser in a temporary profile until its own standard input closes.

This is a process of its own, because that pipe closes however its parent ends, SIGKILL included.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time

_REMOVAL_TRIES = 500


def _end(browser: "subprocess.Popen[bytes]") -> None:
    # Nothing in the profile is worth an orderly shutdown.
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            browser.kill()
        else:
            os.killpg(browser.pid, signal.SIGKILL)


def _end_with_parent(browser: "subprocess.Popen[bytes]") -> None:
    os.read(0, 1)
    _end(browser)


def _remove(profile: str) -> None:
    # The browser's other processes hold and write files for a moment after it has gone.
    for _ in range(_REMOVAL_TRIES):
        shutil.rmtree(profile, ignore_errors=True)
        if not os.path.exists(profile):  # noqa: PTH110  (pathlib would slow every start)
            return
        time.sleep(0.01)


def keep(executable: str, *arguments: str) -> None:
    profile = tempfile.mkdtemp(prefix="pagehand-")
    try:
        browser = subprocess.Popen(
            [executable, f"--user-data-dir={profile}", *arguments],
            stdin=subprocess.DEVNULL,
            env={**os.environ, "TMPDIR": profile},
            start_new_session=True,
        )
        signal.signal(signal.SIGTERM, lambda *_: _end(browser))
        threading.Thread(target=_end_with_parent, args=[browser], daemon=True).start()
        browser.wait()
        _end(browser)
    except OSError as error:
        sys.exit(error.strerror)
    finally:
        _remove(profile)


if __name__ == "__main__":
    keep(*sys.argv[1:])
