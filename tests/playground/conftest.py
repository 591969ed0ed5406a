import pytest

from benchmarks.browser import CHROMIUM, chromium, served


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def window(browser):
    """A tab opens in half the time of a window, so a blank one keeps this open."""
    window = browser.new_context(viewport={"width": 1440, "height": 900})
    window.new_page()
    return window


@pytest.fixture(scope="session")
def address():
    with served() as address:
        yield address


@pytest.fixture
def page(window):
    """A page that must log no error, open no dialog and ask nothing of the outside world."""
    page, faults = window.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    local = ("http://127.0.0.1:", "data:", "blob:", "file:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
