"""Headless Chromium, driven through its debugging pipe."""

import json
import os
import select
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

_PATIENCE_S = 120
_FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
)
_LAYOUT_FAULTS = """(() => {
  const faults = [], page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  for (const svg of document.querySelectorAll("svg")) {
    const frame = svg.getBoundingClientRect(), level = [];
    if (!frame.width) continue;
    for (const text of svg.querySelectorAll("text")) {
      const box = text.getBoundingClientRect(), turn = text.getScreenCTM(), says = text.textContent;
      const beyond = Math.max(frame.left - box.left, box.right - frame.right,
                              frame.top - box.top, box.bottom - frame.bottom);
      if (beyond > 2) faults.push(`clipped: ${says}`);
      const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(turn.a, turn.b);
      if (size < 7) faults.push(`too small: ${says}`);
      if (Math.abs(turn.a * turn.b) > 0.01) continue;  // a slanted text's box says little
      for (const [other, name] of level) {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        if (across > 1 && down > 3) faults.push(`overlap: ${says} and ${name}`);
      }
      level.push([box, says]);
    }
  }
  return faults;
})()"""


@dataclass
class Visit:
    requests: list  # for anything but the page itself and the data inside it
    errors: list
    layout_faults: list


class Browser:
    def __init__(self, process):
        self._process, self._unread, self._events = process, b"", []
        self._calls, self._session = 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], _PATIENCE_S)[0], "no answer"
            self._unread += (more := self._process.stdout.read(2**20))
            assert more, "Chromium has ended"
        message, self._unread = self._unread.split(b"\0", 1)
        self._events.append(json.loads(message))
        return self._events[-1]

    def call(self, method, **params):
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in message, message
        return message["result"]

    def _seen(self, method):
        return [event["params"] for event in self._events if event.get("method") == method]

    def visit(self, path, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self._events.clear()
        assert "errorText" not in self.call("Page.navigate", url=path.as_uri())
        while not self._seen("Page.loadEventFired"):
            self._receive()
        layout = self.call("Runtime.evaluate", expression=_LAYOUT_FAULTS, returnByValue=True)
        urls = [sent["request"]["url"] for sent in self._seen("Network.requestWillBeSent")]
        return Visit(
            [url for url in urls if url != path.as_uri() and not url.startswith("data:")],
            self._seen("Log.entryAdded") + self._seen("Runtime.exceptionThrown"),
            layout["result"]["value"],
        )


@contextmanager
def open_browser(program, profile_folder):
    flags = [*_FLAGS, f"--user-data-dir={profile_folder}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")  # without it, Chromium refuses to run as root
    # The pipe is descriptors 3 and 4. Chromium ends when it closes.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([*shell, program, *flags], **pipes) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
