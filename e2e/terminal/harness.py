"""A site on loopback, and the real command."""

import json
import queue
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from e2e.terminal.pages import PAGES, PRELUDE

COMMAND = [sys.executable, "-c", "from pagehand.cli import main; main()"]
PATIENCE = 60


class Site(ThreadingHTTPServer):
    """Also a proxy that forwards nothing: it serves its own pages whatever host is asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.other = f"http://localhost:{self.server_port}"
        self.requests = []
        self._told = queue.Queue()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def told(self):
        """The next thing that a page has reported with `tell`."""
        return self._told.get(timeout=PATIENCE)

    def handle_error(self, request, client_address):
        pass  # A closed tab drops its connections.


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path = urlsplit(self.path).path
        if path.startswith("/told/"):
            self.server._told.put(path.removeprefix("/told/"))
        self.send_response(200 if path in PAGES else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(
            (PRELUDE + PAGES.get(path, "Not found").replace("OTHER", self.server.other)).encode()
        )

    def do_CONNECT(self):
        self.server.requests.append(self.path)
        self.send_error(403)

    do_POST = do_CONNECT

    def log_message(self, *_):
        pass


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def calls(self):
        """The last word of a shell on each of its calls, in their order."""
        last = {line["id"]: line for line in self.lines if "id" in line}
        return [(each["status"], each.get("output", each.get("error"))) for _, each in sorted(last.items())]


def run(*arguments, stdin=b""):
    stdin = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, timeout=120)
    ran = Ran(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in ran.err, ran.err
    return ran
