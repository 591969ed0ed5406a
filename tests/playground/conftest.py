from contextlib import ExitStack

import pytest

from benchmarks.browser import CHROMIUM_FOR_TESTS, chromium, served

SCREEN = {"width": 1440, "height": 900}


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: Playwright's event loop is in the way of other tests."""
    if not CHROMIUM_FOR_TESTS:
        pytest.skip("no Chromium on the PATH")
    with chromium(CHROMIUM_FOR_TESTS) as browser:
        yield browser


@pytest.fixture(scope="package")
def shared_page(browser):
    """A page and its faults. Loading into an open tab takes under half the time of a new one."""
    page, faults = browser.new_page(viewport=SCREEN), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
    page.on("console", lambda message: message.type == "error" and faults.append(message))
    local = ("http://127.0.0.1:", "data:", "blob:", "file:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    return page, faults


@pytest.fixture(scope="session")
def address():
    with served() as address:
        yield address


@pytest.fixture
def page(shared_page, monkeypatch):
    """A blank page that must log no error, open no dialog and ask nothing of the outside world."""
    page, faults = shared_page
    faults.clear()
    add = page.add_init_script
    with ExitStack() as scripts:
        monkeypatch.setattr(page, "add_init_script", lambda text: scripts.enter_context(add(text)))
        yield page
    page.goto("about:blank")
    page.mouse.up()
    page.unroute_all()
    page.set_viewport_size(SCREEN)
    assert faults == []
