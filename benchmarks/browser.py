"""The playground in a real Chromium, for tests and timings. Run it to take the README's picture."""

import base64
import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
# The same engine without the browser's own interface, which takes over a third of a test's time.
CHROMIUM_FOR_TESTS = shutil.which("chromium-headless-shell") or CHROMIUM


@contextmanager
def chromium(path=CHROMIUM):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def running(*arguments, **options):
    """Start a Python module that serves on loopback, and give the first address that it prints."""
    command = [sys.executable, "-u", "-m", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            found = (
                re.search(r"http://127\.0\.0\.1:[1-9]\d*/[^\s)]*", line) for line in process.stdout
            )
            yield next(filter(None, found))[0]
        finally:
            process.terminate()


def served(*arguments):
    return running("perceptron_lab", "play", *arguments, "--port", 0, "--no-browser")


def link(address, **state):
    return f"{address}#{base64.urlsafe_b64encode(json.dumps(state).encode()).decode().rstrip('=')}"


SETTLE = """async (timeout) => {
  const [frame, end] = [() => new Promise(requestAnimationFrame), performance.now() + timeout];
  await frame();
  do {
    await frame();
    if (performance.now() > end) throw new Error("The playground is still busy.");
  } while (!document.querySelector(".perceptron-lab[aria-busy=false]"));
}"""


def settled(page, timeout=30_000):
    """Wait until Python has answered and the answer is drawn."""
    page.evaluate(SETTLE, timeout)
    return page


if __name__ == "__main__":
    with served() as address, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 880})
        page.goto(link(address, view="deeper", data="spirals", hidden=[8, 4], epoch=400, seed=1))
        settled(page).screenshot(path=sys.argv[1])
