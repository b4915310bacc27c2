"""A real dashboard server on loopback, and a browser tab that drives it as a user would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180_000  # milliseconds; a first run compiles kernels
expect.set_options(timeout=30_000)
_STOPWATCH = """
    addEventListener("pointerup", () => window.clickedAt = performance.now(), true);
    addEventListener("change", ({target}) => {
        if (target.type === "file") window.clickedAt = window.sentAt = performance.now();
    }, true);
    const drawn = () => requestAnimationFrame(() => window.drawnAt = performance.now());
    new MutationObserver(() => {
        window.ranAt = performance.now();
        drawn();
    }).observe(document, {subtree: true, attributeFilter: ["data-test-script-state"]});
    // A very short run can begin and end within one frame, and never change that attribute.
    window.WebSocket = class extends WebSocket {
        constructor(...given) {
            super(...given);
            this.addEventListener("message", drawn);
        }
    };
    // A large figure is still being drawn after the script has ended.
    new PerformanceObserver(tasks => tasks.getEntries().forEach(({startTime, duration}) => {
        window.busyAt = window.drawnAt = Math.max(window.drawnAt ?? 0, startTime + duration);
    })).observe({type: "longtask"});
"""


@contextmanager
def serve(script="app.py", **environment):
    """Yields the address and process of a fresh server."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = ["streamlit", "run", str(script), f"--server.port={port}", "--server.headless=true"]
    process = subprocess.Popen(
        [sys.executable, "-m", *command],
        cwd=ROOT,
        env=os.environ | {"BCSL_WARM_UP": "0"} | environment,
        stdout=subprocess.DEVNULL,
    )
    address = f"http://127.0.0.1:{port}"
    try:
        while not answers(address):
            assert process.poll() is None, "the server stopped as it started"
            time.sleep(0.1)
        yield address, process
    finally:
        process.kill()
        process.wait()


def answers(address):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{address}/_stcore/health"):
            return True
    except OSError:
        return False


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class Tab:
    """One user. `page` is Playwright's; `outside` lists the requests that tried to leave."""

    def __init__(self, browser, address, dark=False, width=1440, height=900):
        self.address, self.outside, self.script_errors = address, [], []
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
        )
        self.context.route(self._is_outside, self._block)
        self.context.add_init_script(_STOPWATCH)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        self.main = self.page.get_by_test_id("stMainBlockContainer")

    def _is_outside(self, url):
        return url.startswith("http") and urlsplit(url).netloc != urlsplit(self.address).netloc

    def _block(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def visit(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.main.get_by_role("heading", level=1).wait_for()
        return self.settle()

    def go_to(self, name):
        """Follow the menu."""
        self.page.locator(".st-key-menu a").filter(has_text=name).click()
        title = "BCSL Studio" if name == "Home" else name
        expect(self.main).to_contain_text(re.compile(rf"^\s*{title}"), use_inner_text=True)
        return self.settle()

    def click(self, label):
        """Press a button, tab, choice or expander by its text, and wait for any job it starts."""
        self.page.get_by_text(label, exact=True).locator("visible=true").last.click()
        return self.settle()

    def select(self, label, option):
        box = self.main.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        return self.settle()

    def fill(self, label, text):
        box = self.main.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def upload(self, path):
        self.page.locator("input[type=file]").first.set_input_files(path)
        return self.settle(quiet=800)

    def settle(self, quiet=350):
        """Wait until no script or job has run for `quiet` milliseconds."""
        self.page.evaluate("window.busyAt = performance.now()")
        self.page.wait_for_function(
            """quiet => {
                const app = document.querySelector('[data-testid=stApp]');
                const busy = '[class*=st-key-job_], [data-testid=stSkeleton]';
                if (app?.dataset.testScriptState !== 'notRunning' || document.querySelector(busy))
                    window.busyAt = performance.now();
                return performance.now() - window.busyAt > quiet;
            }""",
            arg=quiet,
            polling=50,
            timeout=PATIENCE,
        )
        return self

    def last_wait(self):
        """Seconds from the last click or upload until its page had finished and was drawn."""
        self.page.wait_for_function("!(window.sentAt > ranAt)", timeout=PATIENCE)
        return self.settle().page.evaluate("(drawnAt - clickedAt) / 1000")

    def click_graph(self, *names, which=0):
        """Click a variable, or the middle of the edge between two, with the mouse."""
        self.page.mouse.click(*self.graph_point(*names, which=which))
        return self.settle()

    def graph_point(self, *names, which=0):
        view = self.page.locator(".network").nth(which)
        view.locator("canvas").scroll_into_view_if_needed()
        return view.evaluate(
            """({view}, names) => {
                const box = view.part('canvas').getBoundingClientRect();
                const points = names.map(
                    name => view.network.canvasToDOM(view.network.getPosition(view.ids.get(name))));
                const mean = axis => points.reduce((sum, at) => sum + at[axis], 0) / points.length;
                return [box.left + mean('x'), box.top + mean('y')];
            }""",
            names,
        )

    def errors(self):
        """The error boxes on the page."""
        boxes = "[data-testid=stAlertContentError], [data-testid=stException]"
        return self.page.locator(boxes).all_inner_texts()

    def screenshot(self, path):
        """The whole page, however long."""
        size = self.page.viewport_size
        tall = int(self.main.bounding_box()["height"]) + 20
        self.page.set_viewport_size(size | {"height": max(tall, size["height"])})
        self.settle().page.screenshot(path=path)
        self.page.set_viewport_size(size)
