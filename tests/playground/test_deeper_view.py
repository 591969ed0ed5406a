"""Go deeper, in a real Chromium."""

import re

import pytest
from browsing import answers_held, banner, downloaded, opened, press, type_in
from playwright.sync_api import expect

from benchmarks.browser import settled
from perceptron_lab.playground import network_run
from perceptron_lab.playground.service import respond

# A pass needs a total of 135, which the second point has exactly.
MARKS = [[47, 82, 0], [47, 88, 1], [53, 81, 0], [53, 88, 1]]
PHONE = {"width": 390, "height": 800}


def value(page):
    return page.get_by_label("Value", exact=True)


def pick(page, name):
    page.get_by_label("Edit a weight").select_option(label=name)


def set_weights(page, weights):
    for name, text in weights.items():
        pick(page, name)
        type_in(page, "Value", text)


def weights_drawn(page):
    """As Python answered them: from the diagram's tooltips."""
    titles = settled(page).locator(".grip title").all_text_contents()
    return {name: float(number) for name, number in (title.split(": ") for title in titles)}


def on_edge(page, index):
    """Near its end, where it has left the other edges from its input."""
    return (
        page.locator(".grip")
        .nth(index)
        .evaluate(
            """(path) => {
              const { x, y } = path.getPointAtLength(0.7 * path.getTotalLength());
              const origin = path.ownerSVGElement.getBoundingClientRect();
              return [origin.x + x, origin.y + y];
            }"""
        )
    )


def downloaded_script(page):
    return downloaded(page, "Python").read_text("utf-8")


def test_xor_is_solved_by_a_product_and_by_a_hidden_layer(page, address):
    opened(page, address, view="deeper", data="xor").get_by_role("button", name="Play").click()
    expect(banner(page)).to_contain_text("No point is wrong", timeout=15_000)
    press(page, "Pause", "Fewer layers")
    page.get_by_label("Epoch", exact=True).fill("300")
    expect(banner(settled(page))).to_contain_text("of 4 points wrong")
    page.get_by_label("x1*x2", exact=True).check()
    settled(page).get_by_label("Epoch", exact=True).fill("300")
    expect(banner(settled(page))).to_contain_text("No point is wrong")
    page.get_by_label("Show error terms δ").check()
    expect(page.locator(".delta")).to_have_count(3)


def test_a_typed_weight_goes_to_the_edge_it_was_typed_for(page, address):
    before = weights_drawn(opened(page, address, view="deeper", hidden=[2]))
    page.mouse.click(*on_edge(page, 0))
    value(page).fill("5")
    page.mouse.click(*on_edge(page, 3))
    assert weights_drawn(page) == before | {"x1 → h1": 5}
    expect(value(page)).to_have_value(f"{before['x2 → h2']:g}")


def test_the_value_box_reads_fractions_and_works_after_errors(page, address):
    type_in(opened(page, address, view="deeper"), "Value", "1/2")
    type_in(page, "Value", "0,5")
    expect(page.locator(".refusal:visible")).to_contain_text("0.5")
    assert weights_drawn(page)["x1 → h1"] == 0.5
    type_in(page, "Value", "1e50")
    expect(banner(page)).to_contain_text("too large")
    type_in(page, "Value", "3")
    assert weights_drawn(page)["x1 → h1"] == 3
    type_in(page, "or type one", "log(")
    type_in(page, "Value", "4")
    type_in(page, "or type one", "")
    assert weights_drawn(page)["x1 → h1"] == 4


@pytest.mark.parametrize("epoch", [0, 20])
def test_a_second_edit_keeps_the_first_while_answers_are_slow(page, address, epoch):
    before = weights_drawn(opened(page, address, view="deeper", epoch=epoch))
    with answers_held(page):
        for name, text in [("x1 → h1", "5"), ("x2 → h1", "7")]:
            pick(page, name)
            value(page).fill(text)
            value(page).press("Enter")
    assert weights_drawn(page) == before | {"x1 → h1": 5, "x2 → h1": 7}


def test_typing_replaces_a_weight_that_a_late_answer_has_changed(page, address):
    before = value(opened(page, address, view="deeper")).input_value()
    with answers_held(page):
        page.get_by_role("button", name="Train one epoch").click()
        value(page).focus()
    expect(value(page)).not_to_have_value(before)
    page.keyboard.type("7\n")
    assert weights_drawn(page)["x1 → h1"] == 7


def test_typed_weights_act_on_the_numbers_shown(page, address):
    opened(page, address, view="deeper", points=MARKS, hidden=[], activation="step")
    expect(page.locator(".deeper")).to_contain_text("open Learn")
    expect(page.locator(".deeper")).not_to_contain_text("rule cannot")
    set_weights(page, {"x1 → out": "1/3", "x2 → out": "1/3", "bias of out": "-45"})
    expect(banner(page)).to_contain_text("No point is wrong")
    set_weights(page, {"bias of out": "-45.01"})
    expect(banner(page)).to_contain_text("1 of 4 points wrong")
    set_weights(page, {"bias of out": "-44.8"})
    page.get_by_role("combobox", name="Units").select_option("sigmoid")
    expect(banner(settled(page))).to_contain_text("No point is wrong")


def test_weights_outlast_changes_of_shape_and_undo_restores_them(page, address):
    xor = [1, 1, 1, 1, 1, -1, -0.5, -1.5, -0.5]
    opened(page, address, view="deeper", data="xor", hidden=[2], activation="step", weights=xor)
    before = weights_drawn(page)
    press(page, "More units in layer 1")
    page.get_by_label("x1*x2", exact=True).check()
    assert weights_drawn(page).items() > before.items()
    expect(banner(page)).to_contain_text("No point is wrong")
    page.get_by_label("x1*x2", exact=True).uncheck()
    press(page, "Fewer units in layer 1", "More layers", "Fewer layers")
    press(page, "Fewer units in layer 1", "More units in layer 1")
    assert weights_drawn(page) == before
    press(page, "New start")
    assert weights_drawn(page) != before
    press(page, "Undo")
    assert weights_drawn(page) == before


def test_the_script_names_the_real_features_and_classes(page, address, capsys):
    names = {"names": ["width", "height"], "classes": ["outer", "inner"]}
    state = {"data": "circles", "features": ["x1^2", "x2^2"], "hidden": [], "epoch": 50}
    exec(downloaded_script(opened(page, address, view="deeper", **state, **names)), {})
    printed = capsys.readouterr().out
    assert re.search(r"out = .*width\^2.*height\^2", printed)
    assert "x1" not in printed
    assert "inner where" in printed


def test_the_script_has_the_weights_on_show_however_training_goes(page, address, capsys):
    opened(page, address, view="deeper", data="spirals", pace=0.1, test=0, epoch=40)
    wrong = banner(page).inner_text().split()[0]
    script = downloaded_script(page)
    exec(script, {})
    assert f"Trained again here: {wrong} wrong" in capsys.readouterr().out
    exec(script.replace("rate=0.1", "rate=1e-9"), {})
    printed = capsys.readouterr().out.splitlines()
    assert printed[0] != f"Trained again here: {wrong} wrong"
    assert printed[-1] == f"{wrong} wrong"


def test_names_are_whole_and_delta_is_explained(page, address):
    page.set_viewport_size(PHONE)
    names = ["MajorAxisLength", "Hours of sleep on the night before"]
    opened(page, address, view="deeper", points=MARKS, names=names)
    for name in names:
        box = page.locator(".network").get_by_text(name, exact=True).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= PHONE["width"]
    page.get_by_label("Show error terms δ").check()
    expect(page.get_by_text("δ is a unit's error term")).to_be_visible()


def test_a_unit_is_enlarged_by_click_or_key(page, address):
    def picture():
        return settled(page).locator(".main-plot").evaluate("(canvas) => canvas.toDataURL()")

    opened(page, address, view="deeper", data="xor")
    whole = picture()
    press(page, "Enlarge h2")
    expect(banner(page)).to_contain_text("Showing h2")
    enlarged = picture()
    assert enlarged != whole
    for expected in (whole, enlarged):
        page.keyboard.press("Enter")
        assert picture() == expected


def test_the_epoch_slider_keeps_its_range_during_a_drag(page, address):
    slider = opened(page, address, view="deeper", epoch=800).get_by_label("Epoch", exact=True)
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 5, middle := box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0, 0.5):
        page.mouse.move(box["x"] + share * box["width"], middle)
        expect(settled(page).get_by_label("Epoch", exact=True)).to_have_attribute("max", "800")
    assert int(slider.input_value()) == pytest.approx(400, abs=20)


@pytest.mark.parametrize("width", [390, 1280])
def test_controls_stay_put(page, address, width):
    def places():
        names = ("Play", "More layers", "More units in layer 1", "New start")
        buttons = [settled(page).get_by_role("button", name=name, exact=True) for name in names]
        where = "(node) => [node.getClientRects()[0].x, node.getClientRects()[0].y + scrollY]"
        return [button.evaluate(where) for button in buttons]

    page.set_viewport_size(PHONE | {"width": width})
    opened(page, address, view="deeper", hidden=[1])
    before = places()
    assert before[0][1] == min(y for _, y in before) < PHONE["height"] - 200
    press(page, *["More layers"] * 3, *["More units in layer 1"] * 4)
    page.get_by_role("combobox", name="Units").select_option("step")
    page.get_by_label("Show error terms δ").check()
    assert places() == before


def test_a_low_screen_keeps_the_plot_as_large_as_in_other_views(page, address):
    page.set_viewport_size({"width": 1280, "height": 720})
    plot = opened(page, address).locator(".main-plot")
    before = plot.bounding_box()
    press(page, "Go deeper")
    assert plot.bounding_box() == before


def test_a_scroll_that_starts_on_an_edge_selects_nothing(page, address):
    edge = opened(page, address, view="deeper").locator(".grip").nth(3)
    for event in ("pointerdown", "pointercancel"):  # what a browser sends for a scroll
        edge.dispatch_event(event, {"pointerType": "touch"})
    expect(settled(page).get_by_label("Edit a weight")).to_have_value("0")


@pytest.mark.parametrize("name", ["Undo", "More layers"])
def test_play_stops_at_a_change(page, address, name):
    press(opened(page, address, view="deeper"), "More layers")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".position:visible")).not_to_have_text("Epoch 0")
    press(page, name)
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    expect(page.locator(".position:visible")).to_have_text("Epoch 0")


def test_a_class_shares_a_server_without_training_twice(monkeypatch):
    def ask(**state):
        assert "error" not in respond({"state": {"view": "deeper", **state}})

    for seed in range(30):
        ask(seed=seed, epoch=2)
    for k in range(60):  # one student drags a point
        ask(points=[[k, 0, 0], [0, 1, 1]])
    monkeypatch.setattr(network_run, "descend", None)
    for seed in range(30):
        ask(seed=seed, epoch=3, rate=2, step=4, box=[0, 1, 0, 1], classes=["a", "b"])
