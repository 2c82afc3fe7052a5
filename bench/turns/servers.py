"""The servers under measurement. Each gets one core, and the mock and the clients share another."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import playwright

from bench.turns.clients import PagehandClient, PeerClient
from pagehand.core.data import new_id
from tests.providers.server import MODELS
from tests.support.servers import PAGEHAND, Process

PEER = Path(__file__).with_name("aisdk")
NODE = Path(playwright.__file__).with_name("driver") / "node"
"""The AI SDK needs a newer Node than the widget's build does, and Playwright brings one."""
SERVER_CORE, *_, CLIENT_CORE = sorted(os.sched_getaffinity(0))
RAISED = ("messages_per_minute", "connections_per_minute", "visitor_tokens_per_day", "server_tokens_per_day")
BASES = {"openai": "/v1", "anthropic": "", "gemini": "/v1beta"}
# An installed package has its bytecode, which a development shell may be told not to write.
SETTINGS = {"PYTHONDONTWRITEBYTECODE": "", "NODE_ENV": "production"}
KEYS = {f"{provider.upper()}_API_KEY": "none" for provider in MODELS}


@dataclass
class Server:
    name: str
    url: str
    pids: list[int]
    client: Callable
    """Makes a conversation, to be entered with `async with`."""
    start_seconds: float
    slow: bool = False
    """One round is enough."""

    def cpu_ms(self):
        """Of all threads, in user and kernel mode. The number is Linux's clock for a process."""
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in self.pids) * 1000

    def memory_kb(self):
        return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pids[0]}/status").read_text())[1])


class Lab(ExitStack):
    """Starts servers, and stops them when it is left."""

    def __enter__(self):
        super().__enter__()
        self.folder = self.enter_context(tempfile.TemporaryDirectory(prefix="pagehand-bench-"))
        self.mock = self._start("mock", [sys.executable, "-m", "bench.turns.mock"], PeerClient, CLIENT_CORE)
        self.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        os.sched_setaffinity(0, {CLIENT_CORE})
        return self

    def new_store(self):
        return f"sqlite:///{self.folder}/{new_id()}.db"

    def pagehand(self, protocol="openai", store=None):
        model, base = self._model(protocol)
        options = ["--model", model, "--api-base", base, "--store", store or self.new_store(), "--port", "0"]
        limits = [f"--limit={name}={10**15}" for name in RAISED]
        return self._start("Pagehand", [*PAGEHAND, "serve", *options, *limits], PagehandClient)

    def ai_sdk(self, protocol="openai"):
        if not (PEER / "node_modules").exists():
            subprocess.run(["npm", "ci", "--ignore-scripts", "--loglevel=error"], cwd=PEER, check=True)
        return self._start("AI SDK", [NODE, PEER / "server.js", *self._model(protocol)], PeerClient)

    def plain(self, protocol="openai"):
        command = [sys.executable, "-m", "bench.turns.plain", *self._model(protocol)]
        return replace(self._start("LiteLLM loop", command, PeerClient), slow=True)

    def _model(self, protocol):
        return MODELS[protocol], self.mock.url + BASES[protocol]

    def _start(self, name, command, client, core=SERVER_CORE):
        command = ["taskset", "-c", str(core), *command]
        process = Process(command, r"serving (http://[\d.:]+)/", env=os.environ | SETTINGS | KEYS)
        start = time.monotonic()
        url = process.start()[1]
        self.push(process)
        self.push(lambda failure, *_: failure and print(f"{name} said:", *process.log[-20:], file=sys.stderr))
        return Server(name, url, [process.process.pid], partial(client, url), time.monotonic() - start)
