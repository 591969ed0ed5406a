"""The playground in a real Chromium."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import CHROMIUM, chromium, link, running, served, settled

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on the PATH")
PYODIDE = Path(sys.prefix) / "node_modules" / "pyodide"
MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def address():
    with served() as address:
        yield address


@pytest.fixture
def page(browser):
    """A page that must log no error, open no dialog and ask nothing of the outside world."""
    page, faults = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    local = ("http://127.0.0.1:", "data:", "blob:", "file:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def opened(page, address, **state):
    page.goto(link(address, **state))
    return settled(page)


def press(page, *names):
    for name in names:
        page.locator(".perceptron-lab").get_by_role("button", name=name, exact=True).click()
        settled(page)


def banner(page):
    return page.locator(".banner:visible")


def at(page, x, y):
    """Where a point of a gate's box, from -0.4 to 1.4, is on the screen."""
    box = page.locator(".main-plot").bounding_box()
    margin = 44 * box["width"] / 520
    size = box["width"] - margin - 8
    return box["x"] + margin + (x + 0.4) / 1.8 * size, box["y"] + 8 + (1.4 - y) / 1.8 * size


def drag(page, start, end):
    page.mouse.move(*at(page, *start))
    page.mouse.down()
    page.mouse.move(*at(page, *end), steps=4)
    page.mouse.up()
    settled(page)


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


def test_stepping_or_gives_the_numbers_of_trace(page, address):
    opened(page, address, view="learn")
    run = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    for step in json.loads(run.table("json"))["steps"]:
        page.get_by_label("Step", exact=True).press("ArrowRight")
        cells = settled(page).locator("tr.current td").all_text_contents()
        assert [cells[5], *cells[7:]] == [step["score"], *step["w"], step["b"]]
    expect(banner(page)).to_have_text(run.reason)
    press(page, "Previous update", "Previous update")
    expect(page.locator(".steps")).to_contain_text("(0, 0.1) + 0.1·(+1)·(1, 0) = (0.1, 0.1)")
    press(page, "Next epoch", "Next epoch")
    expect(page.locator(".position:visible")).to_have_text("Step 12 of 16")
    press(page, "Play")
    expect(banner(page)).to_contain_text("Converged")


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


def test_a_line_far_from_the_points_can_be_fetched(page, address):
    opened(page, address, points=[[150, 9, 0], [180, 2, 1]])
    expect(page.locator(".panel")).to_contain_text("1 of 2 points wrong")
    press(page, "Bring the line into view")
    expect(page.locator(".panel")).to_contain_text("Separated")
    expect(page.get_by_text("Bring the line into view")).to_be_hidden()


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


def test_one_file_replays_a_run(page, perceptron, file, tmp_path):
    data = file("a,b,label", "0,0,a", f"0,1,{MARKUP}", f"1,0,{MARKUP}", "1,1,a")
    perceptron("play", data, "--html", "run.html")
    page.goto((tmp_path / "run.html").as_uri())
    press(settled(page), *["Next epoch"] * 4)
    expect(banner(page)).to_contain_text("Cycle")
    expect(page.locator(".legend")).to_contain_text(MARKUP)
    press(page, "Go deeper")
    page.get_by_label("Epoch", exact=True).fill("300")
    expect(banner(page)).to_contain_text("No point is wrong")


@pytest.mark.skipif(not PYODIDE.is_dir(), reason="no local Pyodide: run make browser-extras")
def test_the_static_site_runs_under_pyodide(page, perceptron):
    perceptron("play", "--site", "site", "--pyodide", PYODIDE)
    with running("http.server", 0, "--bind", "127.0.0.1", "--directory", "site") as site:
        page.goto(link(site, view="learn", step=16))
        expect(banner(settled(page, 120_000))).to_contain_text("Converged after 5 mistakes")
        press(page, "Moons", "Prove")
        expect(banner(page)).to_contain_text("No line exists")
        press(page, "Go deeper", "Train one epoch")
        expect(page.locator(".position:visible")).to_have_text("Epoch 1")
        with page.expect_download() as saved:
            press(page, "Model")
        assert lab.load(saved.value.path()).predictor.sizes == [4, 4, 1]


@pytest.mark.skipif(not find_spec("jupyterlab"), reason="no JupyterLab: run make browser-extras")
def test_the_widget_runs_in_jupyterlab(browser, tmp_path):
    cell = nbformat.v4.new_code_cell(
        "import perceptron_lab as lab; lab.Playground('xor', view='prove')"
    )
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "lesson.ipynb"
    )
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--ServerApp.root_dir={tmp_path}"),
        *("--LabApp.news_url=None", "--LabApp.extension_manager=readonly"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with running("jupyterlab", *options, env=os.environ | {"HOME": str(tmp_path)}) as address:
        page = browser.new_page(viewport={"width": 1440, "height": 1200})
        page.goto(address.replace("/lab?", "/lab/tree/lesson.ipynb?"))
        page.get_by_text("| Idle").wait_for(timeout=90_000)
        page.locator(".jp-Cell .cm-content").first.press("Control+Enter")
        expect(banner(page)).to_contain_text("No line exists", timeout=60_000)
        press(page, "OR")
        expect(banner(page)).to_contain_text("A line exists")
        page.screenshot(path=tmp_path / "widget.png")
        page.close()
