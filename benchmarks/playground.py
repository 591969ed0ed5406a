"""The playground

`perceptron play` in headless Chromium with no GPU, at 1440 × 880, on the 200 points of `circles`.
An edit is a change of noise, timed until its answer is drawn; the figure is the median of ten.
The browser and the server share the two cores.
"""

from statistics import median

from benchmarks.browser import CHROMIUM, chromium, link, served, settled
from benchmarks.measuring import header, row, seconds

EDIT = """async (value) => {
  const frame = () => new Promise(requestAnimationFrame);
  const [noise, start] = [document.querySelector(".data [type=range]"), performance.now()];
  noise.value = value;
  noise.dispatchEvent(new Event("input"));
  do await frame(); while (document.querySelector(".perceptron-lab[aria-busy=true]"));
  return (performance.now() - start) / 1000;
}"""
SCRUB = """async () => {
  const [scrubber, start] = [document.querySelector("[aria-label=Step]"), performance.now()];
  for (let step = 10; step <= 2000; step += 10) {
    scrubber.value = step;
    scrubber.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
  }
  return [Number(scrubber.max), 200000 / (performance.now() - start)];
}"""


def report(folder):
    if not CHROMIUM:
        yield "Skipped: this needs Chromium."
        return
    yield header("What", "Takes")
    with served() as address, chromium() as browser:
        for view in ("hand", "prove", "deeper", "learn"):
            page = browser.new_page(viewport={"width": 1440, "height": 880})
            page.goto(link(address, view=view, data="circles"))
            opened = settled(page).evaluate("performance.now()") / 1000
            if view == "hand":
                yield row("First opening the page", seconds(opened))
            edits = [page.evaluate(EDIT, k / 20) for k in range(1, 11)]
            yield row(f"An edit in `{view}`", seconds(median(edits)))
        steps, rate = page.evaluate(SCRUB)
        yield row(f"Scrubbing {steps:,} steps", f"{rate:.0f} frames a second")
