"""Entering points: by mouse, by finger, in the table and by pasting."""

import pytest
from browsing import MARKUP, at, banner, drag, opened, press, state_sent, type_in
from playwright.sync_api import expect

from benchmarks.browser import settled
from perceptron_lab.playground.service import respond

BOX = [-0.4, 1.4, -0.4, 1.4]
OR = ((0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1))


def test_a_slip_moves_nothing_and_a_drag_snaps_and_is_one_undo(page, address):
    opened(page, address, view="prove", points=OR)
    x, y = at(page, 1.02, 0.98)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 2, y + 1)
    page.mouse.up()
    expect(settled(page).get_by_label("Undo")).to_be_disabled()
    drag(page, (1, 1), (0.52, 0.69))
    assert state_sent(page).points == (*OR[:3], (0.5, 0.7, 1))
    press(page, "Undo")
    assert state_sent(page).points == OR


def test_drawn_points_land_on_the_grid_unless_it_is_off(page, address):
    press(opened(page, address, points=[], box=BOX), "Draw blue points")
    page.mouse.click(*at(page, 1.01, 0.99))
    page.get_by_label("Snap to a grid").select_option("0.25")
    settled(page).mouse.click(*at(page, 0.2, 0.7))
    page.get_by_label("Snap to a grid").select_option("0")
    settled(page).mouse.click(*at(page, 0.43, 0.17))
    assert state_sent(page).points == ((1, 1, 1), (0.25, 0.75, 1), (0.43, 0.17, 1))


def test_one_click_erases_one_point(page, address):
    press(
        opened(page, address, points=[[0.5, 0.5 + k / 200, 1] for k in range(4)], box=BOX), "Erase"
    )
    x, y = at(page, 0.5, 0.5)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 2, y, steps=2)
    page.mouse.up()
    assert len(state_sent(page).points) == 3


def test_a_finger_scrolls_from_a_point_and_drags_it_after_a_rest(browser, address):
    phone = browser.new_context(viewport={"width": 390, "height": 800}, has_touch=True)
    page = opened(phone.new_page(), address, view="prove", points=OR)
    screen = phone.new_cdp_session(page)

    def swipe(start, end, rest=0):
        (x, y), (u, v) = at(page, *start), at(page, *end)
        for k in range(9):
            touch = [{"x": x + (u - x) * k / 8, "y": y + (v - y) * k / 8}]
            kind = "touchMove" if k else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touch})
            page.wait_for_timeout(0 if k else rest)
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        settled(page)

    swipe((1, 1), (1, 0.5), rest=400)
    assert (state_sent(page).points[3], page.evaluate("scrollY")) == ((1, 0.5, 1), 0)
    swipe((0, 0), (0.1, 0.9))
    assert state_sent(page).points[0] == (0, 0, 0)
    assert page.evaluate("scrollY") > 0
    phone.close()


def test_an_exercise_is_typed_and_put_in_order(page, address):
    press(opened(page, address, view="prove"), "Erase point 2", "Add a point")
    type_in(page, "x1 of point 4", "1/3")
    type_in(page, "x2 of point 4", "-7")
    press(page, "Class of point 4: 1", "Move point 4 up")
    assert state_sent(page).points == ((0, 0, 0), (1, 0, 1), ("1/3", -7, 0), (1, 1, 1))
    type_in(page, "x1 of point 1", "0,5")
    expect(page.locator(".refusal:visible")).to_have_text("Write decimals with a point: 0.5")
    assert state_sent(page).points[0] == (0, 0, 0)


def test_a_page_turn_keeps_a_typed_number_with_its_point(page, address):
    opened(page, address, points=[[0, k, k % 2] for k in range(8)])
    page.get_by_label("x2 of point 2").fill("1/")
    page.get_by_label("x1 of point 2").fill("1/")
    page.get_by_label("x1 of point 1").fill("5")
    press(page, "Later points")
    assert [point[0] for point in state_sent(page).points] == [5] + [0] * 7
    expect(page.get_by_label("x1 of point 8")).to_have_value("0")
    expect(page.locator(".refusal:visible")).to_have_count(0)


def test_rows_are_pasted_over_the_points_or_from_a_cell_on(page, address):
    box = opened(page, address, view="prove").get_by_label("Paste points")
    box.fill(f"height\tage\tclass\n1\t2\t{MARKUP}\n3\t4\tb\n5\t6\tb")
    box.blur()
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    page.get_by_label("x1 of point 3").evaluate("""(cell) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "0 0 b\\n7 7 B");
      cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
    }""")
    expect(page.locator(".points")).to_contain_text("4 points")
    state = state_sent(page)
    assert [(*x, state.classes[k]) for *x, k in state.points] == [
        (1, 2, MARKUP), (3, 4, "b"), (0, 0, "b"), (7, 7, "b")
    ]  # fmt: skip
    box.fill("1 2")
    box.blur()
    expect(page.locator(".points .refused")).to_contain_text("two numbers and a class")
    assert state_sent(page) == state
    expect(banner(page)).to_contain_text("line exists")


def pasted(text):
    return respond({"paste": text, "classes": ["0", "1"]})


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1,+\n2,3,-",
        "\n0,5\t−1\t+\r\n\r\n2\t3\t−\r\n",
        "0,5; -1; +\n2; 3; -\n;;",
        "(1/2, -1): +\n(2, 3): -",
        "(0.5, -1, +)\n(2,3,-)",
        "  0.5   -1  +\n 2 3 -",
        "| x1 | x2 | y |\n|---|---|---|\n| 0.5 | -1 | + |\n| 2 | 3 | - |",
    ],
)
def test_pasted_rows_as_people_type_them(text):
    state = pasted(text)["state"]
    assert (state["points"], state["classes"]) == ([[0.5, -1, 1], [2, 3, 0]], ("-", "+"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,000\t2\ta\n3\t4\tb", "thousands"),
        ("1 2 a\n3 4 b\n5 6 c", "two classes, not 3"),
        ("1 2 a\n3 x b", "not a number"),
        ("1 2 a\n" * 1002, "1,000"),
        ("x y class", "no rows"),
    ],
)
def test_pasted_rows_that_are_refused(text, cause):
    assert cause in pasted(text)["error"]
