"""The places that the playground runs: a server, one file, a static site and a notebook."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
from browsing import MARKUP, banner, press
from playwright.sync_api import expect

import perceptron_lab as lab
from benchmarks.browser import link, running, settled

PYODIDE = Path(sys.prefix) / "node_modules" / "pyodide"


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
