"""Real servers on loopback: Pagehand in this process or its own, PostgreSQL, and nginx."""

import asyncio
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from pagehand.core.data import new_id

PAGEHAND = [sys.executable, "-c", "from pagehand.cli import main; main(prog_name='pagehand')"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def mounted(assistant):
    app = FastAPI()
    app.include_router(assistant.router, prefix="/pagehand")
    return app


@asynccontextmanager
async def serving(app):
    """Serve an app on the test's own event loop, and give the assistant's address."""

    class Server(uvicorn.Server):
        @contextmanager
        def capture_signals(self):
            yield

    server = Server(uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        async with app.router.lifespan_context(app):
            task = asyncio.create_task(server.serve([listener]))
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/pagehand"
            finally:
                server.should_exit = True
                await task


class Process:
    """A program that prints when it is ready."""

    def __init__(self, command, ready, **options):
        self._command, self._ready, self._options = command, ready, options
        self.log = []
        self.process = None

    def start(self):
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **self._options
        )
        for line in self.process.stdout:
            self.log.append(line)
            if found := re.search(self._ready, line):
                self._logger = threading.Thread(
                    target=self.log.extend, args=[self.process.stdout], daemon=True
                )
                self._logger.start()
                return found
        raise AssertionError(f"{self._command[0]} did not start:\n{''.join(self.log)}")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        code = self.process.wait()
        self._logger.join()
        self.process.stdout.close()
        return code

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()


class Worker(Process):
    """`pagehand serve`. It comes back on the same port when it is started again."""

    def __init__(self, *arguments, **options):
        super().__init__(
            [*PAGEHAND, "serve", *map(str, arguments), "--port", "0"], r"serving (\S+:(\d+))/", **options
        )

    def start(self):
        self.url, self._command[-1] = super().start().groups()
        self.port = int(self._command[-1])


class Postgres(Process):
    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
        assert found[-1], "PostgreSQL is not installed. On Debian: apt-get install postgresql"
        self._bin = Path(found[-1]).resolve().parent
        self._folder = tempfile.mkdtemp(prefix="pagehand-postgres-")
        options = {"cwd": self._folder, "env": {**os.environ, "LC_ALL": "C"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, options.setdefault("user", "nobody"))
        initdb = [self._bin / "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        self.port = free_port()
        command = [
            self._bin / "postgres",
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
            "-F",
        ]
        super().__init__(command, "ready to accept connections", **options)

    def new_database(self):
        name = f"test_{new_id()}"
        subprocess.run(
            [self._bin / "createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "test", name], check=True
        )
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def stop(self, how=signal.SIGINT):
        return super().stop(how)

    def __exit__(self, *_):
        super().__exit__()
        shutil.rmtree(self._folder)


NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; error_log stderr notice;
events {{}}
http {{
    access_log off;
    client_body_temp_path {folder}/body; proxy_temp_path {folder}/proxy; fastcgi_temp_path {folder}/fastcgi;
    uwsgi_temp_path {folder}/uwsgi; scgi_temp_path {folder}/scgi;
    gzip on; gzip_types *; gzip_proxied any;
    upstream pagehand {{ {servers} }}
    server {{
        listen 127.0.0.1:{port};
        location /assistant/ {{
            proxy_pass http://pagehand/;
            proxy_http_version 1.1;
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-For $remote_addr;
            client_max_body_size 7m;
            {upgrade}
            {extra}
        }}
    }}
}}
"""
UPGRADE = "proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection;"


class Nginx(Process):
    """Round robin with no stickiness, gzip on for everything, and buffering left on."""

    def __init__(self, folder, ports, *, sockets=True, extra=""):
        program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        assert program, "nginx is not installed. On Debian: apt-get install nginx-light"
        port = free_port()
        servers = " ".join(f"server 127.0.0.1:{each} max_fails=0;" for each in ports)
        upgrade = UPGRADE if sockets else ""
        config = folder / "nginx.conf"
        config.write_text(
            NGINX.format(folder=folder, port=port, servers=servers, upgrade=upgrade, extra=extra)
        )
        self.url = f"http://127.0.0.1:{port}/assistant"
        super().__init__([program, "-e", "stderr", "-c", config], "getrlimit")
