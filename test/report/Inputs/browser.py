"""Drives a headless Chromium through its DevTools pipe, which needs no port and no driver."""

import json
import os
import subprocess
from pathlib import Path

FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic",
         "--no-first-run", "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"]
FAULTS = {"Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"}


class Browser:
    def __init__(self, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # Chromium reads descriptor 3 and writes descriptor 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >&2', "sh", *flags]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.number, self.address, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.address = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.resize(1280)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert "error" not in message and message.get("method") not in FAULTS, message
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.number += 1
        message = {"id": self.number, "method": method, "params": parameters, **self.address}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.number:
            pass
        return reply["result"]

    def events_named(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.events_named("Page.loadEventFired"):
            self.receive()

    def resize(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=2600,
                  deviceScaleFactor=1, mobile=False)
        self.value("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{elements}.map(e => {expression})")

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def mouse(self, action, selector, across=0.5, down=0.5):
        """The action is Moved, Pressed or Released, at these fractions of the element."""
        box = self.boxes(selector)[0]
        self.call("Input.dispatchMouseEvent", type=f"mouse{action}", clickCount=1,
                  button="none" if action == "Moved" else "left",
                  x=box["left"] + across * box["width"], y=box["top"] + down * box["height"])

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def choose(self, selector, text):
        index = self.each(f"{selector} option").index(text)
        self.each(selector, f"(e.selectedIndex = {index}, e.dispatchEvent(new Event('change')))")
