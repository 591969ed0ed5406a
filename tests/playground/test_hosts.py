"""The places that the playground runs: a server, one file, a static site and a notebook."""

import http.client
import json
import os
import re
import shutil
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import nbformat
import pytest
import uvicorn
from browsing import MARKUP, at, banner, downloaded, opened, practise, press
from playwright.sync_api import ConsoleMessage, expect

import perceptron_lab as lab
from benchmarks.browser import CHROMIUM, link, running, served, settled
from perceptron_lab.playground import addresses, deeper, pages
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.server import application
from perceptron_lab.playground.state import State

PYODIDE = Path(sys.prefix) / "node_modules" / "pyodide"
needs_pyodide = pytest.mark.skipif(
    not PYODIDE.is_dir(), reason="no local Pyodide: run make browser-extras"
)
LAPTOP = f"{socket.gethostname().partition('.')[0].lower()}.local"
TEACHERS_POINTS = [[0, 0, 0], [1, 1, 0], [0, 1, 1], [1, 0, 1], [0.5, 0.25, 1]]


def connect(address):
    return http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)


def status(address, method="GET", path="/", body=None, **headers):
    with closing(connect(address)) as connection:
        connection.request(method, path, body, headers)
        return connection.getresponse().status


def notice(page):
    return page.locator(".perceptron-lab-notice")


@pytest.fixture
def troubled_page(page, shared_page):
    """Unlike `page`, it may log failed requests."""
    yield page
    page.goto("about:blank")
    _, faults = shared_page
    faults[:] = [fault for fault in faults if not isinstance(fault, ConsoleMessage)]


@pytest.fixture(scope="module")
def class_address():
    with served("--host", "0.0.0.0") as address:
        yield address


@pytest.fixture
def interfaces(monkeypatch):
    """A laptop with Docker, a VPN, an unplugged cable and Wi-Fi."""
    given = {
        "lo": ["127.0.0.1", "::1"],
        "docker0": ["203.0.113.1"],
        "utun3": ["198.51.100.9"],
        "eth0": ["192.0.2.99"],
        "wlan0": ["fe80::1%wlan0", "2001:db8::7", "192.0.2.7"],
    }

    def entry(ip):
        return SimpleNamespace(address=ip, family=socket.AF_INET6 if ":" in ip else socket.AF_INET)

    monkeypatch.setattr(
        "psutil.net_if_addrs", lambda: {name: list(map(entry, given[name])) for name in given}
    )
    monkeypatch.setattr(
        "psutil.net_if_stats",
        lambda: {name: SimpleNamespace(isup=name != "eth0") for name in given},
    )
    return given


@contextmanager
def served_in_this_process(app, port=0):
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", lifespan="off"))
    listener = socket.create_server(("127.0.0.1", port))
    address = addresses.url(*listener.getsockname())
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    try:
        yield address
    finally:
        server.should_exit = True
        thread.join()


def test_the_server_checks_host_origin_and_size(address, class_address):
    for server in (address, class_address):
        assert status(server) == status(server, "POST", "/respond", "{}", Origin=server[:-1]) == 200
        for name in ("example.org", "127.0.0.1.example.org", f"{LAPTOP}.example.org:80", ""):
            assert status(server, Host=name) == 400
            assert status(server, "POST", "/respond", "{}", Host=name) == 400
        for origin in ("https://example.org", "http://192.0.2.7", "null"):
            assert status(server, "POST", "/respond", "{}", Origin=origin) == 403
    assert status(address, "POST", "/respond", "[" * 10**5) == 400
    assert status(address, "POST", "/respond", " " * 15_000_001) == 413
    assert status(address, path="/../pyproject.toml") == 404


def test_a_class_may_use_any_address_or_name_of_the_machine(address, class_address):
    for host in ("192.0.2.7:8765", "[2001:db8::7]:8765", LAPTOP.upper(), socket.gethostname()):
        sender = {"Host": host, "Origin": f"http://{host}"}
        assert status(class_address, "POST", "/respond", "{}", **sender) == 200
    assert status(address, Host=LAPTOP) == 400


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="no IPv6")
def test_every_ipv6_address_includes_ipv4():
    with served("--host", "::") as address:
        assert status(address, Host=LAPTOP) == 200


def test_the_address_to_share_is_printed(perceptron, file, interfaces, monkeypatch):
    monkeypatch.setattr("uvicorn.Server.run", lambda _, listeners: listeners[0].close())
    play = ("play", "--port", 0, "--no-browser")
    perceptron(*play)
    assert "Share" not in perceptron.err
    perceptron(*play, file("a,b,label", "0,0,no", "1,2,yes"), "--host", "0.0.0.0")
    assert re.search(r"\nShare this address: http://192\.0\.2\.7:\d+/ .*\)\n", perceptron.err)
    assert "see the points" in perceptron.err
    in_order = ["192.0.2.7", "2001:db8::7", "203.0.113.1", "198.51.100.9"]
    assert addresses.network_addresses(ipv6=True) == in_order
    interfaces.clear()
    perceptron(*play, "--host", "0.0.0.0")
    assert "no address to share" in perceptron.err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port 0" in perceptron.error("play", "--port", taken.getsockname()[1])


def test_the_teachers_link_has_the_address_to_share(page):
    with served_in_this_process(application(State(), [], "http://192.0.2.7:8765/")) as address:
        press(opened(page, address), "XOR", "Copy link")
        expect(page.get_by_label("Link", exact=True)).to_have_value(
            re.compile(r"^http://192\.0\.2\.7:8765/#z\.")
        )


@pytest.mark.skipif(not CHROMIUM, reason="no full Chromium on the PATH")
def test_a_student_shares_uploads_and_downloads_without_a_secure_context(
    browser, class_address, file
):
    rules = f"--host-resolver-rules=MAP {LAPTOP} 127.0.0.1"
    address = class_address.replace("127.0.0.1", LAPTOP)
    switches = {"executable_path": CHROMIUM, "args": [rules, "--no-proxy-server"]}
    with closing(browser.browser_type.launch(**switches)) as students:
        page = opened(students.new_page(), address, view="prove")
        assert not page.evaluate("isSecureContext")
        data = file("a,b,label", "0,0,no", "1,2,yes", "2,4,no")
        page.locator("[type=file]").set_input_files(data)
        expect(banner(page)).to_contain_text("No line exists")
        press(page, "Copy link")
        expect(shared := page.get_by_label("Link", exact=True)).to_be_visible()
        expect(page.get_by_text("Copied.")).to_be_visible()
        assert shared.input_value().startswith(f"{address}#z.")
        assert from_link(shared.input_value()).names == ("a", "b")
        assert "2,4,no" in downloaded(page, "Table").read_text("utf-8-sig")


def test_a_large_class_is_not_turned_away(class_address):
    with ExitStack() as stack:
        for _ in range(210):
            stack.enter_context(closing(connect(class_address))).connect()
        assert status(class_address, "POST", "/respond", "{}") == 200


def test_long_training_keeps_no_one_else_waiting(monkeypatch):
    training, finish, show = threading.Event(), threading.Event(), deeper.show

    def slow_show(state, scene):
        if state.epoch:
            training.set()
            finish.wait()
        return show(state, scene)

    def ask(**state):
        return status(address, "POST", "/respond", json.dumps({"state": state}))

    monkeypatch.setattr(deeper, "show", slow_show)
    with (
        served_in_this_process(application(State(), [])) as address,
        ThreadPoolExecutor(50) as pool,
    ):
        try:
            slow = [pool.submit(ask, view="deeper", epoch=9)]
            assert training.wait(30)
            assert ask(view="deeper", data="xor") == 200
            slow += [pool.submit(ask, view="deeper", epoch=9) for _ in range(49)]
            assert [ask(view=view) for view in ("hand", "learn", "prove")] == [200] * 3
        finally:
            finish.set()
        assert [each.result() for each in slow] == [200] * 50


def test_a_page_outlives_its_server(troubled_page):
    page = troubled_page
    with served_in_this_process(application(State(), [])) as address:
        opened(page, address, view="prove")
    page.get_by_role("button", name="XOR", exact=True).click()
    expect(notice(page)).to_contain_text("The server has stopped")
    expect(banner(page)).not_to_contain_text("A line exists")
    with served_in_this_process(application(State(), []), urlsplit(address).port):
        expect(banner(page)).to_contain_text("No line exists", timeout=30_000)
        expect(notice(page)).to_be_hidden()
        press(page, "Undo")
        expect(banner(page)).to_contain_text("A line exists")


def test_a_page_without_javascript_says_so(browser, page, address):
    with closing(browser.new_page(java_script_enabled=False)) as plain:
        plain.goto(address)
        assert "needs JavaScript" in plain.inner_text("body")
    assert "needs JavaScript" not in opened(page, address).inner_text("body")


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


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """A folder, and the address at which a plain web server has it."""
    folder = tmp_path_factory.mktemp("sites")
    with running("http.server", 0, "--bind", "127.0.0.1", "--directory", folder) as address:
        yield folder, address


@pytest.fixture
def site(sites, page, tmp_path):
    """A site with the teacher's points and its own Pyodide, and its address."""
    folder, address = sites
    name = tmp_path.name  # a new one each time, as the browser caches the files
    pages.write_site(folder / name, State(view="prove", points=TEACHERS_POINTS), PYODIDE)
    yield folder / name, f"{address}{name}/"
    page.goto("about:blank")  # Pyodide may still be fetching, and would fail on a missing file
    shutil.rmtree(folder / name)


def test_a_site_opened_from_disk_says_how_to_serve_it(page, perceptron, tmp_path, monkeypatch):
    monkeypatch.setattr(pages, "PYODIDE_CDN", "absent/")
    perceptron("play", "--site", "site")
    page.goto((tmp_path / "site" / "index.html").as_uri())
    expect(notice(page)).to_contain_text("from disk. In its folder, run python -m http.server")
    expect(banner(page)).to_have_text("Python could not start.")


def test_a_site_says_when_pyodide_is_out_of_reach(troubled_page, sites, monkeypatch):
    folder, address = sites
    monkeypatch.setattr(pages, "PYODIDE_CDN", f"{address}cdn/")
    pages.write_site(folder / "blocked", State(), None)
    troubled_page.route("**/cdn/*", lambda route: route.abort())
    troubled_page.goto(f"{address}blocked/")
    expect(notice(troubled_page)).to_contain_text(re.compile("out of reach.* with --pyodide"))


@needs_pyodide
def test_a_site_names_its_missing_file(troubled_page, site):
    folder, address = site
    troubled_page.route("**/nothing", lambda route: route.abort())  # any route turns the cache off
    needed = [path for path in folder.rglob("*.*") if path.name != "index.html"]
    assert len(needed) == 8
    for path in needed:
        aside = path.rename(folder / "aside")
        troubled_page.goto(address)
        expect(notice(troubled_page)).to_contain_text(f"{path.name} is missing. Write the site")
        aside.rename(path)


@needs_pyodide
@pytest.mark.parametrize(
    ("kind", "words"), [("text/html", "is missing"), ("text/plain", "as application/wasm")]
)
def test_a_site_names_a_file_of_the_wrong_type(troubled_page, site, kind, words):
    troubled_page.route("**/*.wasm", lambda route: route.fulfill(content_type=kind))
    troubled_page.goto(site[1])
    expect(notice(troubled_page)).to_contain_text(words)


@needs_pyodide
@pytest.mark.parametrize("name", ["worker.js", "pyodide/pyodide.mjs", "pyodide/pyodide.asm.wasm"])
def test_a_site_with_a_damaged_file_does_not_wait_for_ever(troubled_page, site, name):
    folder, address = site
    (folder / name).write_text("cut (")
    if name.endswith("wasm"):  # Pyodide reports nothing, so a minute must pass
        troubled_page.add_init_script(
            """const real = setTimeout;
            window.setTimeout = (call, ms, ...rest) => real(call, ms - 60_000, ...rest);"""
        )
    troubled_page.goto(address)
    expect(notice(troubled_page)).to_contain_text("Write the site again")


@needs_pyodide
def test_the_static_site_runs_under_pyodide_and_ignores_clicks_until_then(page, site):
    held = []
    page.route("**/worker.js", lambda route: held.append(route), times=1)
    page.goto(site[1])
    expect(banner(page)).to_contain_text("Loading Python")
    for name in ("Learn", "Clear", "AND"):
        page.locator("button", has_text=name).first.click(force=True)
    page.mouse.click(*at(page, 0.5, 0.5))
    held[0].continue_()
    expect(banner(settled(page, 120_000))).to_contain_text("No line exists")
    press(page, "By hand")
    page.wait_for_url(lambda url: "#" in url and from_link(url).view == "hand")
    assert list(map(list, from_link(page.url).points)) == TEACHERS_POINTS

    page.goto(link(site[1], view="learn", step=16))
    expect(banner(page)).to_contain_text("Converged after 5 mistakes")
    page.get_by_label("Practise").check()
    expect(practise(settled(page), "0", "0", "0", "0.1")).to_contain_text("likely a wrong sign")
    expect(practise(page, "0", "0", "0", "-0.1")).to_have_text("Step 1 is right.")
    press(page, "Moons", "Prove")
    expect(banner(page)).to_contain_text("No line exists")
    assert not json.loads(downloaded(page, "Certificate").read_text())["claims"][0]["separable"]
    press(page, "Go deeper", "Train one epoch")
    expect(page.locator(".position:visible")).to_have_text("Epoch 1")
    assert lab.load(downloaded(page, "Model")).predictor.sizes == [4, 4, 1]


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
        source = page.locator(".jp-Cell .cm-content").first
        source.press("End")
        source.press_sequentially(" # typed")
        source.press("Control+Enter")
        expect(banner(page)).to_contain_text("No line exists", timeout=60_000)
        press(page, "OR")
        expect(banner(page)).to_contain_text("A line exists")
        page.keyboard.press("Control+z")
        expect(banner(page)).to_contain_text("No line exists")
        page.keyboard.press("Control+z")
        press(page, "By hand")
        page.locator(".panel input[type=text]:visible").first.press("Control+z")
        page.locator(".main-plot").press("x")
        settled(page)
        expect(source).to_contain_text("# typed")
        assert "#" not in page.url
        page.close()
