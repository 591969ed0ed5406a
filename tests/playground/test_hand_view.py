"""By hand, in a real Chromium."""

import pytest
from browsing import answers_held, banner, downloaded, drag, opened, press, state_sent, type_in
from PIL import Image
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import settled
from perceptron_lab.rules.numbers import exact, exact_or_none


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
    expect(page.get_by_text("Bring the line into view")).to_be_disabled()


def test_a_field_reads_what_trace_reads_and_refuses_the_rest(page, address):
    field = opened(page, address).get_by_label("w1 exactly")
    good = ["1/2", "1e-2", "−3", " .5 ", "+2.", "-1 / 3", "0.12345678901234567891", "1E3", "-0"]
    for text in good:
        type_in(page, "w1 exactly", text)
        assert exact(state_sent(page).line[0]) == exact(text)
    for text in ["0,5", "1/0", "abc", "", "1.5/2", "1 2", "0x10", "Infinity"]:
        assert exact_or_none(text) is None
        type_in(page, "w1 exactly", text)
        expect(field).to_have_attribute("aria-invalid", "true")
        expect(page.locator(".refusal:visible")).to_contain_text("0.5")
    assert state_sent(page).line[0] == 0
    field.press("Escape")
    expect(field).to_have_value("0")


def test_a_third_is_exact_and_stays_so_when_scaled(page, address):
    opened(page, address, points=[[3, 0, 0], [4, 0, 1]], line=[1, 0, -1])
    type_in(page, "w1 exactly", "1/3")
    press(page, "Halve", "Negate", "Double", "Negate")
    expect(banner(page)).to_contain_text("On the line, and so red: 1 point")
    expect(page.locator(".formula:visible")).to_have_text("Blue where x1 > 3")


@pytest.mark.parametrize(
    ("data", "line", "wrong"),
    [("or", [1, 1, 0], 0), ("or", [1, 1, -1], 2), ("and", [0.1, 0.2, -0.3], 1)],
)
def test_the_count_agrees_with_the_model_for_points_on_the_line(page, address, data, line, wrong):
    opened(page, address, data=data, line=line)
    expect(banner(page)).to_contain_text(f"{wrong} of 4" if wrong else "No point is wrong")
    model = lab.load(downloaded(page, "Model"))
    assert model.score(downloaded(page, "Table")) == 1 - wrong / 4


def test_a_verdict_is_not_green_while_an_answer_is_awaited_or_after_clear(page, address):
    expect(banner(opened(page, address, line=[1, 1, -0.5]))).to_contain_class("good")
    with answers_held(page):
        page.get_by_role("button", name="XOR").click()
        expect(banner(page)).to_have_text("Working…")
        expect(banner(page)).not_to_contain_class("good")
        expect(page.get_by_role("button", name="Picture")).to_be_disabled()
    press(page, "Prove", "OR", "Clear")
    expect(banner(page)).to_contain_text("Draw some points")
    expect(banner(page)).not_to_contain_class("good")


def test_a_slider_keeps_its_range_during_a_drag_which_is_one_undo(page, address):
    slider = opened(page, address, line=[20, 1, 0]).get_by_label("w1", exact=True)
    box, most = slider.bounding_box(), slider.get_attribute("max")
    page.mouse.move(box["x"] + 0.74 * box["width"], box["y"] + 10)
    page.mouse.down()
    for share in (0.65, 0.6, 0.55):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + 10)
        assert settled(page).get_by_label("w1", exact=True).get_attribute("max") == most
    page.mouse.up()
    assert 3 < state_sent(page).line[0] < 6
    press(page, "Undo")
    assert state_sent(page).line == (20, 1, 0)


def test_a_line_out_of_view_gets_a_note(page, address):
    page.add_init_script("""window.written = [];
      const { fillText } = CanvasRenderingContext2D.prototype;
      CanvasRenderingContext2D.prototype.fillText = function (...given) {
        written.push(given[0]);
        fillText.apply(this, given);
      };""")
    opened(page, address, classes=["cats", "dogs"])
    assert "The line is out of view" not in page.evaluate("written")
    type_in(page, "b exactly", "50")
    assert "The line is out of view" in page.evaluate("written")

    page.evaluate("written.length = 0")
    with Image.open(downloaded(page, "Picture")) as slide:
        assert slide.size == (1920, 1080)
    assert {"● dogs", "■ cats", "1 of 4 points wrong"} <= set(page.evaluate("written"))
