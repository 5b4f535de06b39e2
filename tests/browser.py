"""Opens pages in headless Chromium, over its DevTools pipe, and says what they really show.

To look at a page: python tests/browser.py PAGE.html SCREENSHOT.png [WIDTH]
"""

from __future__ import annotations

import base64
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PATIENCE = 120  # Seconds for one reply.
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
]

# Notes the text that each canvas was last given, which is otherwise only pixels.
WATCH_LABELS = """{
  const canvas = CanvasRenderingContext2D.prototype, { fillText, clearRect } = canvas;
  canvas.clearRect = function (...rest) { this.labels = []; clearRect.apply(this, rest); };
  canvas.fillText = function (...rest) { this.labels?.push(rest[0]); fillText.apply(this, rest); };
}"""

# Only pixels inside the axes count, and not the grid's, which are a pure grey.
MEASURE_CHARTS = """[...document.querySelectorAll(".chart")].map((box) => {
  const canvas = box.querySelector("canvas"), area = box.querySelector(".u-over");
  const context = canvas?.getContext("2d");
  let ink = 0;
  if (area?.clientWidth > 0 && area.clientHeight > 0) {
    const inside = [area.offsetLeft, area.offsetTop, area.clientWidth, area.clientHeight];
    const { data } = context.getImageData(...inside.map((size) => size * devicePixelRatio));
    for (let k = 0; k < data.length; k += 4) {
      const colour = [data[k], data[k + 1], data[k + 2]];
      if (data[k + 3] > 40 && Math.max(...colour) - Math.min(...colour) > 12) ++ink;
    }
  }
  return { title: box.ariaLabel, ink, labels: context?.labels ?? [],
           source: box.firstChild.textContent };
})"""


def find_chromium() -> str | None:
    names = ["chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@dataclass
class Chart:
    title: str
    ink: int  # Coloured pixels inside the axes.
    labels: list[str]
    source: str

    @property
    def drawn(self) -> bool:
        return self.ink >= 10

    @property
    def data(self) -> Any:
        return json.loads(self.source)


class Browser:
    """One tab. `errors` and `requests` are those since the last open()."""

    def __init__(self, program: str) -> None:
        self.errors: list[str] = []
        self.requests: list[str] = []
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self._profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root otherwise.
        # It reads commands from descriptor 3 and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._unread = b""
        self._count = 0
        self._loaded = False
        self._session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=WATCH_LABELS)

    def close(self) -> None:
        self._process.communicate(timeout=PATIENCE)  # It ends when its pipe does.
        self._profile.cleanup()

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            ready = select.select([self._process.stdout], [], [], PATIENCE)[0]
            piece = os.read(self._process.stdout.fileno(), 1 << 20) if ready else b""
            if not piece:
                raise RuntimeError("Chromium does not answer")
            self._unread += piece
        text, self._unread = self._unread.split(b"\0", 1)
        message = json.loads(text)
        match message.get("method"), message.get("params"):
            case "Page.loadEventFired", _:
                self._loaded = True
            case "Runtime.exceptionThrown", {"exceptionDetails": details}:
                self.errors.append(details.get("exception", {}).get("description", details["text"]))
            case "Runtime.consoleAPICalled", {"type": "error" | "warning", "args": arguments}:
                self.errors.append(" ".join(str(part.get("value")) for part in arguments))
            case "Log.entryAdded", {"entry": {"level": "error", "text": words}}:
                self.errors.append(words)
            case "Network.requestWillBeSent", {"type": kind, "request": {"url": url}}:
                if not (kind == "Document" and not self._loaded) and not url.startswith("data:"):
                    self.requests.append(url)
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        assert self._process.stdin
        self._count += 1
        command = {"id": self._count, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (reply := self._receive()).get("id") != self._count:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def evaluate(self, expression: str) -> Any:
        """The expression's value, once the page has drawn what it had to."""
        frame = "await new Promise(requestAnimationFrame);"
        script = f"(async () => {{ {frame * 3} return ({expression}); }})()"
        reply = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"]["description"])
        return reply["result"].get("value")

    def resize(self, width: int) -> None:
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, page: Path, width: int = 1000) -> list[Chart]:
        self.resize(width)
        self.errors, self.requests, self._loaded = [], [], False
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self._loaded:
            self._receive()
        return self.charts()

    def charts(self) -> list[Chart]:
        return [Chart(**chart) for chart in self.evaluate(MEASURE_CHARTS)]

    def screenshot(self, file: Path) -> None:
        size = "{ width: innerWidth, height: document.documentElement.scrollHeight }"
        clip = {"x": 0, "y": 0, "scale": 1, **self.evaluate(size)}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        file.write_bytes(base64.b64decode(shot["data"]))


def main() -> None:
    program = find_chromium()
    if not program or len(sys.argv) not in (3, 4):
        raise SystemExit(__doc__ if program else "Chromium is not installed.")
    browser = Browser(program)
    try:
        for chart in browser.open(Path(sys.argv[1]), *map(int, sys.argv[3:])):
            print(f"{chart.title}: {chart.ink} pixels")
        browser.screenshot(Path(sys.argv[2]))
        for problem in browser.errors + browser.requests:
            print("error:", problem)
    finally:
        browser.close()


if __name__ == "__main__":
    main()
