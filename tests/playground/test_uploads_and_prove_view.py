"""Uploads and Prove, in a real Chromium."""

from browsing import MARKUP, banner, drag, opened, press
from playwright.sync_api import expect


def test_xors_cycle_and_proof_and_a_live_verdict(page, address):
    press(opened(page, address), "XOR", "Learn", *["Next epoch"] * 3)
    expect(banner(page)).to_contain_text("Cycle")
    press(page, "Prove")
    expect(page.locator(".proof")).to_contain_text("w1 + w2 + 2·b < 0")
    drag(page, (1, 1), (0.2, 0.2))
    expect(banner(page)).to_contain_text("A line exists")
    for key in ["n", "n", "n", *["ArrowUp"] * 20]:
        page.locator(".main-plot").press(key)
    expect(banner(page)).to_contain_text("No line exists")


def test_an_upload_whose_labels_stay_text(page, address, file):
    rows = [f"{i};{i % 3},5;{i * i};{MARKUP if i > 2 else 'plain'}" for i in range(6)]
    opened(page, address, view="prove").locator("[type=file]").set_input_files(
        file("a;<b>b</b>;c;label", *rows)
    )
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    page.get_by_label("Across").select_option("c")
    page.get_by_label("Blue class").select_option(MARKUP)
    expect(page.locator(".proof")).to_contain_text(f"Class {MARKUP} is where")
    press(page, "Learn", "Go deeper")
    assert page.locator("img").count() == 0
    with page.expect_download() as saved:
        press(page, "Table")
    assert saved.value.path().read_text("utf-8-sig").splitlines()[0] == "c,<b>b</b>,label"
