"""Learn, in a real Chromium."""

import json

from browsing import banner, opened, press
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import settled


def test_stepping_or_gives_the_numbers_of_trace(page, address):
    opened(page, address, view="learn")
    run = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    for step in json.loads(run.table("json"))["steps"]:
        page.get_by_label("Step", exact=True).press("ArrowRight")
        cells = settled(page).locator("tr.current td").all_text_contents()
        assert [cells[5], *cells[7:]] == [step["score"], *step["w"], step["b"]]
    expect(banner(page)).to_have_text(run.reason)
    press(page, "Previous update", "Previous update")
    expect(page.locator(".steps")).to_contain_text("(0, 0.1) + 0.1·(+1)·(1, 0) = (0.1, 0.1)")
    press(page, "Next epoch", "Next epoch")
    expect(page.locator(".position:visible")).to_have_text("Step 12 of 16")
    press(page, "Play")
    expect(banner(page)).to_contain_text("Converged")
