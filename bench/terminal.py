"""How long `pagehand --help` takes, and what `pagehand list` adds to the browser's own start and load.

The browser's own time runs from starting its executable to the page's load event, with nothing attached.
"""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pagehand.browser.launch import browser_flags, find_browser

ROUNDS = 15
PAGEHAND = Path(sys.executable).with_name("pagehand")
PAGE = b"""<!doctype html><script>
document.modelContext.registerTool({name: "greet", description: "Says hello.", execute: () => "Hello"});
onload = () => fetch("/loaded");
</script>"""
# An installed package has its bytecode, which a development shell may be told not to write.
BYTECODE = tempfile.TemporaryDirectory()
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": BYTECODE.name}
loaded = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/loaded":
            loaded.set()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


def command_seconds(*arguments, expect):
    start = time.perf_counter()
    done = subprocess.run([PAGEHAND, *arguments], capture_output=True, check=True, env=ENVIRONMENT)
    assert expect in done.stdout
    return time.perf_counter() - start


def browser_seconds(url):
    loaded.clear()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*browser_flags(), "--headless", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
        start = time.perf_counter()
        with subprocess.Popen(
            [find_browser(), *flags, url],
            stderr=subprocess.DEVNULL,
            env=os.environ | {"TMPDIR": profile},
            start_new_session=True,
        ) as browser:
            arrived, seconds = loaded.wait(60), time.perf_counter() - start
            os.killpg(browser.pid, signal.SIGKILL)
    assert arrived
    return seconds


def report(label, seconds, target=""):
    low, middle, high = (each * 1000 for each in (min(seconds), statistics.median(seconds), max(seconds)))
    print(f"{label:<32}{middle:6.0f} ms  ({low:.0f} to {high:.0f})  {target}")


def main():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # A killed browser drops its connections.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    command_seconds("list", url, expect=b"greet")
    print(f"Median and range of {ROUNDS} rounds")
    report(
        "pagehand --help", [command_seconds("--help", expect=b"list") for _ in range(ROUNDS)], "target 200"
    )
    pairs = [(browser_seconds(url), command_seconds("list", url, expect=b"greet")) for _ in range(ROUNDS)]
    report("The browser's start and load", [alone for alone, _ in pairs])
    report("pagehand list", [whole for _, whole in pairs])
    report("What list adds", [whole - alone for alone, whole in pairs], "target 500")


if __name__ == "__main__":
    main()
