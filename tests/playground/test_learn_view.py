"""Learn, in a real Chromium."""

import json
import re

import pytest
from browsing import banner, downloaded, opened, practise, press, type_in
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import settled
from perceptron_lab.playground.pages import replay_page
from perceptron_lab.playground.state import State


def test_stepping_or_gives_the_numbers_of_trace(page, address):
    opened(page, address, view="learn").get_by_label("Step", exact=True).focus()
    run = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    for step in json.loads(run.table("json"))["steps"]:
        page.keyboard.press("ArrowRight")
        cells = settled(page).locator("tr.current td").all_text_contents()
        assert [cells[5], *cells[7:]] == [step["score"], *step["w"], step["b"]]
    expect(banner(page)).to_have_text(run.reason)
    press(page, "Previous update", "Previous update")
    expect(page.locator(".steps")).to_contain_text("(0, 0.1) + 0.1·(+1)·(1, 0) = (0.1, 0.1)")
    press(page, "Next epoch", "Next epoch")
    expect(page.locator(".position:visible")).to_have_text("Step 12 of 16")
    press(page, *["Next step"] * 3, "Play")
    expect(banner(page)).to_contain_text("Converged")


def pick(page, name, value):
    page.get_by_role("combobox", name=re.compile(f"^{name}")).select_option(value)
    settled(page)


def current_row(page):
    return settled(page).locator(".updates tr.current td").all_text_contents()


def steps_of(run):
    return [
        [str(s.row + 1), *map(run.problem.convention.spell, (s.score, *s.w, s.b))]
        for s in run.steps
    ]


def table_of(page):
    rows = page.locator(".updates tbody tr").evaluate_all(
        "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return [[row[1], row[5], *row[-3:]] for row in rows]


# What to choose, the same for `trace`, and the working of the first step.
RULES = [
    ({"Convention": "B"}, {"convention": "B"}, "b ← 1 + 0.5·(0 − 1) = 0.5"),
    (
        {"Rule": "error", "Labels ±1 in y − ŷ": True},
        {"rule": "error", "y": [-1, 1, 1]},
        "w ← (1/3, 0) + 0.5·(-1 − (+1))·(3, -1) = (-8/3, 1)",
    ),
    (
        {"Rule": "delta"},
        {"rule": "delta"},
        "y − score = -1 − 2 = -3 w ← (0.333333, 0) + 0.5·(-3)·(3, -1)",
    ),
    ({"Rule": "unsigned"}, {"rule": "unsigned"}, "+ 0.5·0·(3, -1) = (1/3, 0)"),
    ({"Rule": "no-input"}, {"rule": "no-input"}, "+ 0.5·(0 − 1)·(1, 1) = (-1/6, -0.5)"),
    ({"Batch updates": True}, {"batch": True}, "Δ(w, b) = 0.5·(-1)·(3, -1, 1) = (-1.5, 0.5, -0.5)"),
    ({"Learn the bias": False}, {"learn_bias": False}, "b is fixed at 1."),
    ({"Ties": "mistake", "Margin": 2}, {"tie": "mistake", "margin": 2}, "Within the margin"),
    ({"Order": "shuffle", "Seed": 3}, {"order": "shuffle", "seed": 3}, "score = (1/3)·"),
    ({"Order": "mistake"}, {"order": "mistake"}, "a mistake on row 1"),
]


@pytest.mark.parametrize(("choices", "keywords", "working"), RULES)
def test_an_exercise_is_entered_as_set(page, address, choices, keywords, working):
    start = {"start": "typed", "start_weights": ["1/3", 0, 1]}
    points = [[3, -1, 0], [1, 2, 1], [-2, 1, 1]]
    opened(page, address, view="learn", points=points, rate=0.5, epochs=3, **start)
    page.get_by_text("More rules and settings").click()
    for name, value in choices.items():
        if isinstance(value, bool):
            page.get_by_label(name).set_checked(value)
        elif isinstance(value, int):
            page.locator(".learn").get_by_label(name, exact=True).fill(str(value))
            page.keyboard.press("Enter")
        else:
            pick(page, name, value)
    given = {"y": [0, 1, 1], "w0": ["1/3", 0], "b0": 1, "rate": 0.5, "epochs": 3}
    run = lab.trace([point[:2] for point in points], **given | keywords, stop="converged")
    assert table_of(settled(page)) == steps_of(run)
    press(page, "Next step")
    expect(page.locator(".steps")).to_contain_text(working)


def test_a_batch_moves_the_weights_at_the_end_of_its_epoch(page, address):
    opened(page, address, view="learn", batch_updates=True, tie="mistake", rate=1, practise=True)
    expect(page.get_by_text("does not go with batch updates")).to_be_visible()
    press(page, "Next update")
    assert current_row(page) == ["1", "4", "1", "1", "+1", "0", "tie", *"111", *"222"]
    expect(page.locator(".steps")).to_contain_text("(w, b) ← (0, 0, 0) + (2, 2, 2) = (2, 2, 2)")
    press(page, "Previous step")
    expect(page.locator(".steps")).to_contain_text("The weights wait")


def test_fields_read_what_trace_reads_and_refuse_the_rest(page, address):
    opened(page, address, view="learn")
    rate = page.locator(".learn").get_by_label("Rate", exact=True)
    type_in(page, "Start w₁", "1/2")
    type_in(page, "Start b", "-1/3")
    for typed, refusal in [("0,5", "0.5"), ("0", "above 0"), ("-1", "above 0"), ("1e-2", None)]:
        rate.fill(typed)
        rate.press("Enter")
        if refusal:
            expect(page.locator(".refusal:visible")).to_contain_text(refusal)
            expect(page.locator(".convention")).to_contain_text("rate 0.1;")
    expect(page.locator(".convention")).to_contain_text(
        "rate 0.01; bias learned; start (w, b) = (0.5, 0, -1/3)"
    )


def test_epochs_are_honoured_as_far_as_a_stated_limit(page, address):
    def narrow_gap(x):
        return [[x, 0, 0], [x + 1, 0, 1]] + [[0, k % 2, 0] for k in range(298)]

    points = narrow_gap(4)
    run = lab.trace([p[:2] for p in points], [p[2] for p in points], epochs=50)
    assert (run.outcome, len(run.steps) > 2000) == ("converged", True)
    opened(page, address, view="learn", points=points, epochs=5, step=10**6)
    expect(banner(page)).to_contain_text("more epochs are needed")
    type_in(page, "Epochs", "50")
    page.get_by_label("Step", exact=True).press("End")
    expect(banner(page)).to_have_text(run.reason)
    opened(page, address, view="learn", points=narrow_gap(60), epochs=60, step=10**6)
    expect(banner(page)).to_contain_text("Learn stops at epoch 50 on 300 points")
    expect(banner(page)).not_to_contain_text("more epochs")


@pytest.mark.parametrize("width", [1280, 390])
def test_the_table_has_every_step_and_cuts_no_number(page, address, width):
    page.set_viewport_size({"width": width, "height": 720})
    start = {"start": "typed", "start_weights": [120.25, -77.5, -33]}
    opened(page, address, view="learn", data="moons", step=1, **start)
    table = page.locator(".updates")
    assert current_row(page)[-1].startswith("-3")
    cut = """(table) => [...table.querySelectorAll("td, th")].filter((cell) =>
      cell.scrollWidth > cell.clientWidth ||
      cell.getBoundingClientRect().right > table.getBoundingClientRect().right + 0.5).length"""
    assert table.evaluate(cut) == 0
    page.get_by_label("Step", exact=True).fill("3333")
    row, box = settled(page).locator("tr.current").bounding_box(), table.bounding_box()
    assert box["y"] < row["y"] < box["y"] + box["height"] - row["height"]
    assert page.evaluate("scrollY") == 0
    table.evaluate("(table) => (table.scrollTop = table.scrollHeight)")
    settled(page).locator(".updates tbody tr").last.click()
    expect(page.locator(".position:visible")).to_have_text("Step 5000 of 5000")


def test_points_are_named_by_their_row_in_the_file(page, address):
    points = [[1, 1, 0, 7], [2, 0, 1, 9]]
    opened(page, address, view="learn", points=points, rule="unsigned", step=1)
    assert [row[0] for row in table_of(page)[:2]] == ["7", "9"]
    expect(page.locator(".steps")).to_contain_text("a mistake on row 7")
    lines = downloaded(page, "Table").read_text("utf-8-sig").splitlines()
    assert [line.split(",")[2] for line in lines[:3]] == ["row", "7", "9"]
    press(page, "Next epoch")
    expect(banner(page)).to_contain_text("on row 7 changed nothing")


def test_a_proof_about_a_sample_says_so(page, address):
    points, source = [[4, 0, 0, 7], [5, 0, 1, 9]], ["big.csv", "row", 1200, 2, 0, False]
    opened(page, address, view="learn", points=points, source=source, epochs=1, step=2)
    expect(banner(page)).to_contain_text("on the plotted points")


def test_no_control_moves_as_the_steps_go_by(page, address):
    page.set_viewport_size({"width": 390, "height": 800})
    opened(page, address, view="learn", data="xor", epochs=3)
    places = (
        """(controls) => controls.map((each) => JSON.stringify(each.getBoundingClientRect()))"""
    )
    controls = page.locator(".learn :is(button, input, select, .updates)")
    before = controls.evaluate_all(places)
    box = page.get_by_role("button", name="Next update").bounding_box()
    assert box["y"] + box["height"] < 800
    for _ in range(10):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        settled(page)
        assert controls.evaluate_all(places) == before
    expect(page.locator(".position:visible")).to_have_text(re.compile(r"Step 1\d of 12"))


def test_a_line_out_of_view_gets_a_note(page, address):
    page.add_init_script(
        "window.drawn = []; CanvasRenderingContext2D.prototype.fillText = (t) => drawn.push(t);"
    )
    opened(page, address, view="learn", start="typed", start_weights=[1, 1, -33])
    assert "The line is out of view" in page.evaluate("drawn")


def test_practise_names_a_slip_and_takes_another_try(page, address):
    opened(page, address, view="learn", practise=True, hide=["settings"], step=1)
    expect(page.get_by_label("Practise")).to_be_hidden()
    expect(page.locator(".question")).to_contain_text("Step 2, row 2: x = (0, 1) and y = +1")
    expect(practise(page, "")).to_have_text("Type the score first.")
    expect(practise(page, "0")).to_have_text("score is not 0; likely a forgotten bias.")
    expect(practise(page, "-0.1", "0", "0.2", "0.1")).to_contain_text("likely a doubled step")
    practise(page, "-0.1", "0", "0,1", "0")
    expect(page.locator(".refusal:visible")).to_contain_text("0.1")
    expect(practise(page, "-1/10", "", "1e-1", "0")).to_have_text("Step 2 is right.")
    expect(page.get_by_label("Score", exact=True)).to_have_value("")
    press(page, "Reveal")
    expect(page.locator(".steps")).to_contain_text("Step 3: score = 0·1 + 0.1·0 + 0 = 0")
    opened(page, address, view="learn", practise=True, step=15)
    expect(practise(page, "0.1")).to_have_text("Step 16 is right.")
    expect(banner(page)).to_contain_text("Converged")
    expect(page.get_by_role("button", name="Check")).to_be_disabled()


def test_practise_wants_even_a_small_update(page, address):
    opened(page, address, view="learn", practise=True, rate=0.001)
    expect(practise(page, "0", "0", "0", "0")).to_contain_text("b is not 0")
    expect(practise(page, "0", "0", "0", "-0.001")).to_have_text("Step 1 is right.")


def test_practise_gives_nothing_away(page, address):
    opened(page, address, view="learn", step=16)
    page.get_by_label("Practise").check()
    press(settled(page), "Reveal", "Reveal")
    assert len(table_of(page)) == 2
    expect(page.locator(".position:visible")).to_have_text("2 steps done")
    expect(banner(page)).to_have_text("The first epoch.")
    expect(page.get_by_label("Step", exact=True)).to_have_attribute("max", "2")
    for name in ("Play", "Next step", "Next update", "Next epoch"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()
    for name in ("Table", "Python"):
        press(page, name)
        expect(page.locator(".sharing")).to_contain_text("holds the answers")


def test_a_replay_has_no_marker_and_so_no_practise(page, tmp_path):
    (tmp_path / "run.html").write_text(replay_page(State(view="learn", practise=True)), "utf-8")
    page.goto((tmp_path / "run.html").as_uri())
    press(settled(page), "Next step")
    expect(page.locator(".position:visible")).to_have_text("Step 1 of 16")
    expect(page.get_by_text("Practise", exact=True)).to_be_hidden()
