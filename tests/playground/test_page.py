"""Links, undo and layout, in a real Chromium."""

from random import Random

import pytest
from browsing import (
    answers_held,
    at,
    banner,
    downloaded,
    opened,
    press,
    state_of,
    state_sent,
    type_in,
)
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import link, settled
from perceptron_lab.playground.links import from_link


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


def test_hidden_parts_stay_hidden_in_every_view(page, address):
    for view in ("hand", "learn", "prove", "deeper"):
        opened(page, address, view=view, hide=["views", "data", "settings", "downloads"])
        expect(page.locator(f".perceptron-lab[data-view={view}]")).to_be_visible()
        expect(page.locator("[data-part]:visible")).to_have_count(0)


def test_every_view_downloads_a_model_and_python_for_fractions(page, address, capsys):
    points = [["1/3", 2, 1], [-1, "1/7", 0], [2, -1, 0], [0.5, 3, 1]]
    opened(page, address, points=points, classes=["no", "yes"], line=[0, 1, -1], step=99, epoch=99)
    table = downloaded(page, "Table")
    for view, words in [
        ("By hand", "0 wrong"),
        ("Learn", "Converged"),
        ("Prove", "Separable"),
        ("Go deeper", "\n0 wrong"),
    ]:
        press(page, view)
        assert lab.load(downloaded(page, "Model")).score(table) == 1
        exec(downloaded(page, "Python").read_text("utf-8"), {})
        assert words in capsys.readouterr().out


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


def test_the_page_is_busy_while_another_link_opens(page, address):
    with answers_held(opened(page, address, view="learn", practise=True)):
        page.goto(link(address, view="learn", practise=True, step=15))
        expect(page.locator(".perceptron-lab")).to_have_attribute("aria-busy", "true")
        expect(page.locator(".practise")).to_have_attribute("inert", "")
    assert page.locator(".question").inner_text().startswith("Step 16")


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


DRAWN = ((0.5, 2, 1), (1, 1, 0), (3, 0.25, 1))


@pytest.mark.parametrize("loss", ["XOR", "Clear"])
def test_undo_and_back_bring_the_work_back(page, address, loss):
    press(opened(page, address, points=DRAWN), loss)
    lost = state_of(page).points
    assert lost != DRAWN
    for act, points in [
        (page.go_back, DRAWN),
        (page.go_forward, lost),
        (lambda: press(page, "Undo"), DRAWN),
        (lambda: page.keyboard.press("Control+Shift+Z"), lost),
        (lambda: page.keyboard.press("Control+Z"), DRAWN),
        (lambda: press(page, "Redo"), lost),
    ]:
        act()
        assert state_of(page).points == points


def test_back_still_works_after_a_reload(page, address):
    press(opened(page, address, points=DRAWN), "XOR")
    page.reload()
    expect(settled(page).get_by_role("button", name="XOR")).to_have_attribute(
        "aria-pressed", "true"
    )
    page.go_back()
    expect(banner(page)).to_contain_text("of 3 points")
    assert state_of(page).points == DRAWN


def test_back_and_forward_keep_their_order_after_a_reload(page, address):
    press(opened(page, address, points=DRAWN), "XOR", "AND", "NAND")
    page.reload()
    with answers_held(settled(page)):
        page.go_back()
        page.go_back()
    assert state_of(page).data == "xor"
    page.go_back()
    assert state_of(page).points == DRAWN
    press(page, "Redo")
    page.go_forward()
    assert state_of(page).data == "and"


def test_back_drops_a_half_typed_number_and_the_keys_undo_a_finished_one(page, address):
    press(opened(page, address, points=DRAWN), "XOR")
    page.get_by_label("x1 of point 1").fill("77")
    page.go_back()
    settled(page).get_by_label("x1 of point 1").blur()
    assert state_of(page).points == DRAWN
    type_in(page, "x1 of point 1", "9")
    page.keyboard.press("Control+Z")
    assert state_of(page).points == DRAWN


def test_a_reload_during_play_keeps_the_place(page, address):
    opened(page, address, view="learn", data="moons").get_by_role("button", name="Play").click()
    page.wait_for_url(lambda url: from_link(url).step > 10)
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    seen = int(page.get_by_label("Step", exact=True).input_value())
    page.reload()
    assert int(settled(page).get_by_label("Step", exact=True).input_value()) >= seen


def test_a_reload_keeps_a_change_whose_address_comes_too_late(page, address):
    page.add_init_script(
        """window.setTimeout = () => 1;
        addEventListener("pagehide", () => history.replaceState(history.state, "", "#late"));"""
    )
    press(opened(page, address), "Prove")
    page.reload()
    expect(banner(page)).to_contain_text("A line exists")
    assert state_of(page).view == "prove"


def test_a_reload_that_loses_the_entry_keeps_the_last_change_and_the_way_back(page, address):
    """Chromium forgets an entry's state when its address changes just as a reload begins."""
    page.add_init_script('window.setTimeout = () => 1; history.replaceState(null, "");')
    press(opened(page, address, points=DRAWN), "XOR", "AND", "NAND")
    page.reload()
    assert state_sent(page).data == "nand"
    for earlier in ("and", "xor"):
        page.go_back()
        assert state_sent(page).data == earlier


def test_a_rate_with_an_exponent_breaks_nothing(page, address):
    type_in(opened(page, address, view="learn", points=DRAWN), "Rate", "1e-2")
    press(page, "By hand")
    page.reload()
    expect(banner(settled(page))).to_contain_text("of 3 points")
    assert (state_of(page).rate, state_of(page).points) == (0.01, DRAWN)


def test_a_thousand_points_make_a_short_link_that_opens_whole(page, address):
    random = Random(0)
    points = tuple(
        (random.randrange(-300, 300) / 100, random.randrange(-300, 300) / 100, i % 2)
        for i in range(1000)
    )
    press(opened(page, address, points=points, names=["é", "😀"]), "Copy link")
    shared = page.get_by_label("Link", exact=True).input_value()
    assert len(shared) < 6000
    assert (from_link(shared).points, from_link(shared).names) == (points, ("é", "😀"))
    page.goto("about:blank")
    page.goto(shared[:-9])
    expect(page.get_by_role("alert")).to_contain_text("cut short")


@pytest.mark.parametrize("size", [(390, 800), (900, 700), (1280, 720)])
@pytest.mark.parametrize("view", ["hand", "learn", "deeper"])
def test_the_plot_stays_in_view_with_any_control(page, address, view, size):
    page.set_viewport_size({"width": size[0], "height": size[1]})
    opened(page, address, view=view)
    for control in (
        page.locator(".panel button:visible").last,
        page.get_by_label("Snap to a grid"),
    ):
        control.scroll_into_view_if_needed()
        expect(page.locator(".main-plot")).to_be_in_viewport(ratio=0.99)
        expect(banner(page)).to_be_in_viewport(ratio=0.99)


def test_there_are_no_pickers_before_an_upload(page, address):
    expect(opened(page, address).locator(".data select:visible")).to_have_count(0)
