"""A strict model provider on loopback, which speaks the OpenAI, Anthropic and Gemini protocols.

def decide(request):
    return Reply(request.results[-1]) if request.results else Reply(calls=[("list_projects", {})])

with Provider(decide) as provider:
    ProviderModel("openai/any", api_base=provider.api_base())
"""

import contextlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

from tests.providers import anthropic, gemini, openai, responses
from tests.providers.exchange import Refusal, Reply, Request, require

__all__ = ["MODELS", "Provider", "Reply", "Request"]

MODELS = {
    "openai": "openai/gpt-4o",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "gemini": "gemini/gemini-3-flash-preview",
}


_ENDINGS = {"completions": openai, "responses": responses, "messages": anthropic}


class Provider:
    """Serves from a thread. `decide` turns each accepted `Request` into a `Reply`, or into its text."""

    def __init__(self, decide=lambda request: "Hello.", *, window=None):
        self.decide = decide
        self.window = window
        self.requests = []
        self.refusals = []
        """Why each refused request was."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.provider = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def api_base(self, protocol="openai"):
        path = {"openai": "/v1", "anthropic": "", "gemini": "/v1beta"}[protocol]
        return f"http://127.0.0.1:{self._server.server_port}{path}"

    def play(self, *replies):
        """Answer with each of `replies` in turn, and with the last from then on."""
        waiting = list(replies)
        self.decide = lambda request: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        provider = self.server.provider
        raw = self.rfile.read(int(self.headers["content-length"]))
        protocol = _ENDINGS.get(self.path.rpartition("/")[2], gemini)
        try:
            request = self._accept(protocol, raw, provider.window)
        except (Refusal, LookupError, TypeError, ValueError) as refusal:
            provider.refusals.append(f"{self.path}: {refusal!r}")
            return self._fail(protocol, Reply(status=400, error=str(refusal)))
        provider.requests.append(request)
        reply = provider.decide(request)
        reply = Reply(reply) if isinstance(reply, str) else reply
        if reply.status != 200:
            return self._fail(protocol, reply)
        return self._stream(reply.events or protocol.events(request, reply), reply)

    def _accept(self, protocol, raw, window):
        body = json.loads(raw)
        json.dumps(body, ensure_ascii=False, allow_nan=False).encode()  # Fails on a lone surrogate.
        request = protocol.read(body, self.path)
        request.path, request.headers = self.path, {key.lower(): value for key, value in self.headers.items()}
        if window:
            tokens = request.tokens
            require(tokens <= window, protocol.OVERFLOW.format(tokens=tokens, window=window))
        return request

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _fail(self, protocol, reply):
        body = json.dumps(protocol.error(reply.status, reply.error or "Failed.")).encode()
        self._start(
            reply.status, {"content-type": "application/json", "content-length": len(body), **reply.headers}
        )
        self.wfile.write(body)

    def _stream(self, events, reply):
        self._start(
            200, {"content-type": "text/event-stream", "transfer-encoding": "chunked", **reply.headers}
        )
        for event in islice(events, reply.stop_after):
            name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
            data = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            whole = f"{name}data: {data}\n\n".encode(errors="backslashreplace")
            for part in [bytes([byte]) for byte in whole] if reply.bytewise else [whole]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            if reply.pace:
                time.sleep(reply.pace)
        if reply.hang:
            self.close_connection = True
            with contextlib.suppress(ConnectionError):
                self.rfile.read(1)
            reply.closed.set()
        else:
            self.wfile.write(b"0\r\n\r\n")
