"""Headless Chromium, driven through its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 120
_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
]
_DRAWN = """new Promise((done, fail) => {
    const look = () => document.body?.dataset.drawn === "" ? done() : setTimeout(look, 20);
    setTimeout(look, 20);
    setTimeout(() => fail(new Error("the page did not finish drawing")), 60000);
})"""


class Tab:
    """One tab, with every event that it has sent."""

    def __init__(self, process):
        self.process, self.events, self.unread, self.session = process, [], b"", {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self._next()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def open(self, path, width):
        self.events.clear()
        screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Page.navigate", url=path.as_uri())
        self._wait_for_the_page()

    def reload(self):
        self.events.clear()
        self.call("Page.reload")
        self._wait_for_the_page()

    def _wait_for_the_page(self):
        while not self.sent("Page.loadEventFired"):
            self.events.append(self._next())
        self.run(_DRAWN)

    def run(self, script):
        answer = self.call(
            "Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, (answer, self.complaints())
        return answer["result"].get("value")

    def choose(self, name, value):
        """Set one of the page's filters, as a reader would."""
        self.run(f"""{{
            const select = document.querySelector("#filters [name={name}]");
            select.value = {json.dumps(value)};
            select.dispatchEvent(new Event("change", {{ bubbles: true }}));
        }}""")
        self.run(_DRAWN)

    def click(self, selector):
        """Click every element that matches, and wait for what that sets off."""
        self.run(f"document.querySelectorAll({json.dumps(selector)}).forEach((e) => e.click())")
        self.run("new Promise((done) => setTimeout(() => requestAnimationFrame(done)))")
        self.run(_DRAWN)

    def press_enter(self, selector):
        self.run(f"document.querySelector({json.dumps(selector)}).focus()")
        self.call("Input.dispatchKeyEvent", type="keyDown", key="Enter", text="\r")
        self.run(_DRAWN)

    def texts(self, selector):
        """The text of each element that matches and can be seen."""
        return self.run(f"""[...document.querySelectorAll({json.dumps(selector)})]
            .filter((e) => e.checkVisibility()).map((e) => e.innerText ?? e.textContent)""")

    def saved(self, selector):
        """The name and the text of the file that a button saves."""
        return self.run(f"""new Promise((done) => {{
            let blob;
            URL.createObjectURL = (own) => ((blob = own), "");
            HTMLAnchorElement.prototype.click = async function () {{
                done([this.download, await blob.text()]);
            }};
            document.querySelector({json.dumps(selector)}).click();
        }})""")

    def sent(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def complaints(self):
        """Everything in the console, warnings included."""
        return self.sent("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requests(self):
        urls = (event["request"]["url"] for event in self.sent("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]

    def _next(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            chunk = os.read(self.process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)


@contextmanager
def browser(profile):
    """A tab in a browser that keeps its files in the folder `profile`."""
    # Chromium refuses to start its sandbox as root.
    flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    on_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with subprocess.Popen(
        [*on_pipes, PROGRAM, *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            yield Tab(process)
        finally:
            process.terminate()
