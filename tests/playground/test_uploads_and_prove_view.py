"""Uploads and Prove, in a real Chromium."""

import gzip
from itertools import combinations

import pytest
from browsing import MARKUP, answers_held, at, banner, downloaded, drag, opened, press
from playwright.sync_api import expect

from benchmarks.browser import settled

GOOD = ["a,b,c,label", "0,0,5,no", "0,1,6,yes", "1,0,7,yes", "1,1,9,yes"]


def upload(page, path):
    with page.expect_response(
        lambda response: '"refusal"' in response.text() or '"choice"' in response.text()
    ):
        page.locator("[type=file]").set_input_files(path)
    expect(page.locator(".upload")).not_to_contain_text("Reading")
    return settled(page)


def picker(page, title):
    return page.locator(".upload > .pickers").get_by_label(title, exact=True)


def refused(page):
    return page.locator(".upload .refused")


def test_xors_cycle_and_proof_and_a_live_verdict(page, address):
    press(opened(page, address), "XOR", "Learn", *["Next epoch"] * 3)
    expect(banner(page)).to_contain_text("Cycle")
    press(page, "Prove")
    expect(page.locator(".proof")).to_contain_text("w1 + w2 + 2·b < 0")
    drag(page, (1, 1), (0.2, 0.2))
    expect(banner(page)).to_contain_text("A line exists")
    for _ in range(10):
        page.locator(".main-plot").press("ArrowUp")
    expect(banner(page)).to_contain_text("No line exists")


def test_an_upload_whose_labels_stay_text(page, address, file):
    rows = [f"{i};{i % 3},5;{i * i};{MARKUP if i > 2 else 'plain'}" for i in range(6)]
    opened(page, address, view="prove").locator("[type=file]").set_input_files(
        file("a;<b>b</b>;c;label", *rows)
    )
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    picker(page, "Across").select_option("c")
    picker(page, "Blue class").select_option(MARKUP)
    expect(page.locator(".proof")).to_contain_text(f"Class {MARKUP} is where")
    press(page, "Learn", "Go deeper")
    assert page.locator("img").count() == 0
    assert downloaded(page, "Table").read_text("utf-8-sig").splitlines()[0] == "c,<b>b</b>,label"


def test_a_verdict_covers_every_row_in_a_link_too_until_a_point_is_edited(page, address, file):
    rows = [f"{i % 100},{i // 100},{'pass' if i % 100 > 49 else 'fail'}" for i in range(10_000)]
    rows[5010] = "10,50,pass"
    path = file("hours,sleep,result", *rows, "3,,fail", name="exam.csv")
    upload(opened(page, address, view="prove"), path)
    expect(banner(page)).to_contain_text("No line exists for the 10,000 complete rows of exam.csv")
    expect(page.locator(".proof td", has_text="5012").first).to_be_visible()
    press(page, "Copy link")
    link = page.get_by_label("Link", exact=True).input_value()
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".source")).to_contain_text("Plotted 1,000 of the 10,000")
    expect(page.locator(".proof")).to_contain_text("Left out 1 row with a gap")
    page.locator(".main-plot").press("Delete")
    expect(page.locator(".source")).to_contain_text("Edited from exam.csv")
    expect(banner(page)).not_to_contain_text("exam.csv")
    expect(page.locator(".proof")).not_to_contain_text("exam.csv")
    press(page, "Undo")
    expect(banner(page)).to_contain_text("exam.csv")


def test_plus_is_positive_and_thirds_are_exact(page, address, file):
    path = file("x1,x2,label", "0,0,+", "1/3,1,-", "1,3,+")
    upload(opened(page, address, view="prove"), path)
    expect(page.locator(".legend .tool-1")).to_contain_text("+")
    expect(banner(page)).to_contain_text("No line exists")


def test_a_workbooks_sheet_is_chosen_and_named(page, address, tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for title, labels in [("2023", "0111"), ("2024", "0110")]:
        sheet = book.create_sheet(title)
        for row in [("a", "b", "label"), *zip([0, 0, 1, 1], [0, 1, 0, 1], labels, strict=True)]:
            sheet.append(row)
    book.save(tmp_path / "two.xlsx")
    upload(opened(page, address, view="prove"), tmp_path / "two.xlsx")
    expect(refused(page)).to_contain_text("Choose the sheet.")
    refused(page).get_by_label("Sheet").select_option("2024")
    expect(banner(page)).to_contain_text("No line exists for the 4 rows of two.xlsx (sheet 2024)")
    expect(refused(page)).to_be_hidden()
    picker(page, "Sheet").select_option("2023")
    expect(banner(page)).to_contain_text("A line exists for the 4 rows of two.xlsx (sheet 2023)")


def test_a_refused_file_costs_nothing_and_may_be_mended_by_a_choice(page, address, file, tmp_path):
    upload(opened(page, address, view="prove"), file(*GOOD, name="good.csv"))
    controls = page.locator(".data > :not(.upload) button, .upload > .pickers select:visible")
    places = "nodes => nodes.map(n => n.getBoundingClientRect().y + scrollY)"
    before = controls.evaluate_all(places)
    for content, cause in [
        (b"", "is empty."),
        (gzip.compress(b"a,b,label\n" * 50)[:-9], "damaged gzip"),
        (b"a,b,label\n", "no rows"),
        (b"1 1:2 5000:1\n-1 2:1\n", "5,000 columns"),
        (b"a,b,label\n1,2,x\n2,3,y\n3,4,x\nfour,5,y\n", "'four' is not a number"),
        (b"a,b,c,label\n1,,3,x\n,2,4,y\n3,,5,x\n,4,6,y\n", "every row has a missing value"),
    ]:
        (tmp_path / "bad").write_bytes(content)
        upload(page, tmp_path / "bad")
        expect(refused(page)).to_contain_text(cause)
        expect(refused(page)).not_to_contain_text("--")
        expect(banner(page)).to_contain_text("the 4 rows of good.csv")
        assert controls.evaluate_all(places) == before
    refused(page).get_by_label("Up").select_option("c")
    expect(page.locator(".source")).to_contain_text("Left out 2 rows")


def test_undo_brings_back_a_file_with_its_note_and_pickers(page, address, file):
    upload(opened(page, address, view="prove"), file(*GOOD))
    picker(page, "Up").select_option("c")
    expect(page.locator(".proof")).to_contain_text("columns a and c")
    for name in ["XOR", "Clear"]:
        press(page, name)
        expect(picker(page, "Up")).to_be_hidden()
        expect(page.locator(".source")).to_be_hidden()
        press(page, "Undo")
        expect(picker(page, "Up")).to_have_value("c")
        expect(page.locator(".source")).to_contain_text("data.csv")
        expect(page.get_by_role("button", name="Move", exact=True)).to_have_attribute(
            "aria-pressed", "true"
        )
    picker(page, "Up").select_option("a")
    expect(page.locator(".proof")).to_contain_text("columns c and a")


@pytest.mark.parametrize("odd", [["01/02/2024"] * 4, ["20", "21", "twenty", "23"]])
def test_a_bad_cell_matters_only_in_a_chosen_column(page, address, file, odd):
    rows = [f"{cell},{row}" for cell, row in zip(["odd", *odd], GOOD, strict=True)]
    upload(opened(page, address, view="prove"), file(*rows))
    expect(page.locator(".proof")).to_contain_text("columns a and b")
    expect(page.locator(".upload")).to_contain_text("Not plotted: data.csv, line")
    picker(page, "Across").select_option("odd")
    expect(refused(page)).to_contain_text(odd[2])
    expect(page.locator(".upload")).not_to_contain_text("--")
    expect(picker(page, "Across")).to_have_value("a")


def test_svmlight_in_gzip_is_plotted(page, address, tmp_path):
    (tmp_path / "xor.gz").write_bytes(gzip.compress(b"-1 3:1\n1 1:1\n1 2:1\n-1 1:1 2:1\n"))
    upload(opened(page, address, view="prove"), tmp_path / "xor.gz")
    expect(banner(page)).to_contain_text("No line exists for the 4 rows of xor.gz")


def test_a_data_set_puts_down_the_drawing_tool(page, address):
    press(opened(page, address, view="prove"), "Clear", "OR")
    page.mouse.click(*at(page, 0.5, 0.5))
    expect(settled(page).locator(".proof")).to_contain_text("all 4 rows")


def test_no_proof_is_shown_while_the_next_is_awaited(page, address):
    with answers_held(opened(page, address, view="prove", data="xor")):
        page.locator(".main-plot").press("Delete")
        expect(page.locator(".proof")).to_be_hidden()
    expect(page.locator(".proof")).to_be_visible()
    expect(banner(page)).to_contain_text("A line exists")


def test_the_names_of_close_points_do_not_collide_on_a_phone(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    page.add_init_script(
        """const real = CanvasRenderingContext2D.prototype.fillText;
        window.drawn = {};
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
          if (/^point/.test(text)) drawn[text] = [x, y, this.measureText(text).width];
          real.call(this, text, x, y, ...rest);
        };"""
    )
    points = [[0, 0, 0], [0, 0.1, 1], [0.1, 0, 1], [0.1, 0.1, 0]]
    opened(page, address, view="prove", points=points, box=[-1, 9, -9, 1])
    drawn = page.evaluate("drawn")
    assert len(drawn) == 4
    for (x, y, width), (u, v, other) in combinations(drawn.values(), 2):
        assert abs(x - u) >= (width + other) / 2 or abs(y - v) >= 11


def test_a_long_proofs_certificate_is_offered_and_verifies(page, address, perceptron, tmp_path):
    points = [["1/3", 0.1234567891, 0], [1.0000001237, 1.7, 0], [0.01, 1.9876543, 1], [1.3, 0, 1]]
    opened(page, address, view="prove", points=points, classes=["no", "yes"])
    expect(page.locator(".proof")).to_contain_text("the certificate")
    downloaded(page, "Table").rename(tmp_path / "table.csv")
    downloaded(page, "Certificate").rename(tmp_path / "certificate.json")
    assert "is not separable" in perceptron("verify", "table.csv", "certificate.json")
