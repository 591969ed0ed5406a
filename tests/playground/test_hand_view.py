"""By hand, in a real Chromium."""

from browsing import banner, drag, opened, press
from playwright.sync_api import expect


def test_separating_or_by_hand(page, address):
    expect(banner(opened(page, address))).to_have_text("2 of 4 points wrong")
    for name, value in [("w1", "1"), ("w2", "1"), ("b", "-0.5")]:
        page.get_by_label(name, exact=True).fill(value)
    press(page, "Double")
    expect(banner(page)).to_contain_text("Separated")
    expect(page.locator(".formula:visible")).to_have_text("Blue where x1 + x2 > 0.5")
    drag(page, (0.25, 0.25), (0.75, 0.75))
    expect(banner(page)).to_have_text("2 of 4 points wrong")
    drag(page, (0.75, 0.75), (0.25, 0.25))
    press(page, "Negate")
    expect(banner(page)).to_have_text("4 of 4 points wrong")


def test_a_line_far_from_the_points_can_be_fetched(page, address):
    opened(page, address, points=[[150, 9, 0], [180, 2, 1]])
    expect(banner(page)).to_contain_text("1 of 2 points wrong")
    press(page, "Bring the line into view")
    expect(banner(page)).to_contain_text("Separated")
    expect(page.get_by_text("Bring the line into view")).to_be_hidden()
