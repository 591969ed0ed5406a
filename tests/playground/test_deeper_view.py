"""Go deeper, in a real Chromium."""

from browsing import banner, opened, press
from playwright.sync_api import expect

from benchmarks.browser import settled


def test_xor_is_solved_by_a_product_and_by_a_hidden_layer(page, address):
    opened(page, address, view="deeper", data="xor").get_by_role("button", name="Play").click()
    expect(banner(page)).to_contain_text("No point is wrong", timeout=15_000)
    press(page, "Pause", "Fewer layers")
    page.get_by_label("Epoch", exact=True).fill("300")
    expect(banner(settled(page))).to_contain_text("of 4 points wrong")
    page.get_by_label("x1*x2").check()
    settled(page).get_by_label("Epoch", exact=True).fill("300")
    expect(banner(settled(page))).to_contain_text("No point is wrong")
    page.get_by_label("Show the blame").check()
    expect(page.locator(".blame")).to_have_count(3)
