"""Links, undo, editing and layout, in a real Chromium."""

import pytest
from browsing import at, banner, opened, press
from playwright.sync_api import expect

from benchmarks.browser import settled


def test_a_link_restores_drawn_points_and_edited_weights(page, address):
    press(opened(page, address, view="deeper"), "Draw red points")
    page.mouse.click(*at(page, 0.5, 0.5))
    settled(page).get_by_label("Value").fill("3.5")
    page.get_by_label("Value").press("Enter")
    press(page, "Train one epoch", "Train one epoch")
    page.get_by_text("Hide controls").click()
    page.get_by_label("settings", exact=True).check()
    press(page, "Copy link")
    shared = page.get_by_label("Link", exact=True).input_value()
    seen = page.locator(".network title, .banner:visible, .position:visible").all_text_contents()
    assert "x1 → h1: 3.4" in " ".join(seen) or "x1 → h1: 3.5" in " ".join(seen)
    page.goto("about:blank")
    page.goto(shared)
    assert (
        settled(page)
        .locator(".network title, .banner:visible, .position:visible")
        .all_text_contents()
        == seen
    )
    expect(banner(page)).to_contain_text("of 5 points")
    expect(page.get_by_label("Penalty")).to_be_hidden()


def test_a_slow_answer_does_not_overwrite_a_newer_one(page, address):
    opened(page, address, view="prove")
    page.evaluate("""() => {
      const real = fetch;
      window.fetch = async (path, options) => {
        const answer = await real(path, options);
        if (options.body.includes('"xor"')) await new Promise((done) => setTimeout(done, 500));
        return answer;
      };
    }""")
    for name in ("XOR", "AND"):
        page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_timeout(800)
    expect(banner(settled(page))).to_contain_text("A line exists")


@pytest.mark.parametrize("ending", ["#eyJ2aWV3Ijoi", "#eyJ2aWV3Ijo3fQ"])
def test_a_bad_link_says_so_and_the_page_still_works(page, address, ending):
    page.goto(address + ending)
    expect(page.get_by_role("alert")).to_be_visible()
    press(page, "AND")
    expect(banner(page)).to_contain_text("of 4 points wrong")


@pytest.mark.parametrize("view", ["hand", "learn", "prove", "deeper"])
def test_a_phone_needs_no_sideways_scrolling(page, address, view):
    page.set_viewport_size({"width": 390, "height": 800})
    opened(page, address, view=view, data="moons", step=150, hidden=[8] * 4)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
