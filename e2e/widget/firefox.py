"""Firefox over WebDriver BiDi, since Playwright can drive only its own build."""

import itertools
import json
import shutil
import subprocess
import threading
from contextlib import contextmanager

from websockets.sync.client import connect

LISTENING = "WebDriver BiDi listening on "
# No name is resolved, and the services that would ask for one are off.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "toolkit.telemetry.enabled": False,
}
UNTIL = """new Promise((resolve) => {{
  const look = () => {{ const found = {}; found ? resolve(found) : setTimeout(look, 20) }};
  look();
}})"""


class Firefox:
    def __init__(self, socket):
        self._socket = socket
        self._ids = itertools.count()
        self.command("session.new", capabilities={})
        self.context = self.command("browsingContext.create", type="tab")["context"]

    def command(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.command("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def until(self, expression):
        """Wait for a truthy value, and return it in BiDi's form."""
        target = {"context": self.context}
        answer = self.command(
            "script.evaluate", expression=UNTIL.format(expression), target=target, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return answer["result"]

    def find(self, selector):
        return self.until(f"widget.shadowRoot?.querySelector({json.dumps(selector)})")

    def click(self, selector):
        origin = {"type": "element", "element": {"sharedId": self.find(selector)["sharedId"]}}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press])

    def say(self, text):
        self.find("textarea:focus")
        keys = f"{text}\ue007"  # WebDriver's Enter.
        self._perform("key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.command("input.performActions", context=self.context, actions=[source])


@contextmanager
def firefox(profile):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "Firefox was not found. Install Debian's firefox-esr."
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if LISTENING in line).split(LISTENING)[1].strip()
            threading.Thread(target=process.stderr.read, daemon=True).start()
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
