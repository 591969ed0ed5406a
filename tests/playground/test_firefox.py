"""The playground's main paths, in a real Firefox."""

import json
import shutil

import pytest
from browsing import MARKUP, place_in
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import perceptron_lab as lab
from benchmarks.browser import link
from perceptron_lab.playground.links import from_link

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")
pytestmark = pytest.mark.skipif(
    not (FIREFOX and GECKODRIVER), reason="no Firefox, or no geckodriver, on the PATH"
)
NO_BACKGROUND_NETWORKING = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # for whatever the rest miss: the tests need no name
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}


class Tab:
    """Each action returns once Python has answered and the answer is drawn."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def until(self, condition):
        return WebDriverWait(self.driver, 20, poll_frequency=0.02).until(lambda _: condition())

    def find(self, selector):
        return self.until(
            lambda: self.driver.execute_script(
                "return [...document.querySelectorAll(arguments[0])]"
                ".find((node) => node.checkVisibility())",
                selector,
            )
        )

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )
        self.find(".perceptron-lab[aria-busy=false]")

    def open(self, address):
        self.driver.get("about:blank")
        self.driver.get(address)
        self.driver.execute_script(
            "window.faults = [];"
            "addEventListener('error', ({ message }) => faults.push(message));"
            "addEventListener('unhandledrejection', ({ reason }) => faults.push(String(reason)));"
        )
        self.settle()

    def press(self, *names):
        for name in names:
            path = f"//button[@aria-label='{name}' or .='{name}'][not(ancestor::*[@hidden])]"
            self.driver.find_element(By.XPATH, path).click()
            self.settle()

    def field(self, label):
        return self.find(f"[aria-label='{label}']")

    def type_in(self, label, text):
        self.field(label).send_keys(Keys.CONTROL, "a")
        self.field(label).send_keys(text, Keys.ENTER)
        self.settle()

    def drag(self, start, end):
        actions = ActionChains(self.driver, duration=30)
        box = self.driver.execute_script(
            "return arguments[0].getBoundingClientRect()", self.find(".main-plot")
        )
        mouse = actions.w3c_actions.pointer_action
        mouse.move_to_location(*place_in(box, *start)).pointer_down()
        mouse.move_to_location(*place_in(box, *end)).pointer_up()
        actions.perform()
        self.settle()

    def shows(self, words, selector=".banner"):
        self.until(lambda: words in self.find(selector).text)

    def download(self, name, pattern):
        self.press(name)
        # Firefox makes an empty file first, and then moves the whole one over it.
        return self.until(
            lambda: next((p for p in self.downloads.glob(pattern) if p.stat().st_size), None)
        )


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    saving = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    for name, value in (NO_BACKGROUND_NETWORKING | saving).items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium never runs its manager, which downloads and reports.
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:
        driver.set_window_size(1440, 1000)
        yield Tab(driver, downloads)


@pytest.fixture
def tab(firefox):
    yield firefox
    assert firefox.driver.execute_script("return faults") == []


def test_by_hand(tab, address):
    tab.open(address)
    for name, value in [("w1", "1"), ("w2", "1"), ("b", "-1/2")]:
        tab.type_in(f"{name} exactly", value)
    tab.shows("Separated")
    tab.shows("x1 + x2 > 0.5", ".formula")
    tab.drag((0.25, 0.25), (0.75, 0.75))
    tab.shows("2 of 4 points wrong")


def test_the_table_of_points(tab, address):
    tab.open(link(address, view="prove"))
    tab.field("Paste points").send_keys("0, 0, -\n1, 1, +\n2, 2, -", Keys.TAB)
    tab.shows("No line exists")
    tab.type_in("x2 of point 2", "1/3")
    tab.shows("A line exists")
    tab.press("Move point 2 up")
    assert tab.field("x2 of point 1").get_property("value") == "1/3"


def test_learn(tab, address):
    tab.open(link(address, view="learn"))
    run = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    step = json.loads(run.table("json"))["steps"][3]
    tab.press("Next epoch")
    assert tab.find("tr.current").text.split()[-3:] == [*step["w"], step["b"]]
    tab.field("Step").send_keys(Keys.END)
    tab.shows("Converged after 5 mistakes")


def test_practise(tab, address):
    tab.open(link(address, view="learn", practise=True, step=3))
    tab.type_in("Score", "0")
    tab.shows("score is not 0;", ".feedback")
    tab.type_in("Score", "1/10")
    tab.shows("Step 4 is right", ".feedback")


def test_prove_with_undo_back_and_reload(tab, address):
    tab.open(link(address, view="prove"))
    tab.press("XOR")
    tab.shows("w1 + w2 + 2·b < 0", ".proof")
    tab.drag((1, 1), (0.2, 0.2))
    tab.shows("A line exists")
    ActionChains(tab.driver).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()
    tab.shows("No line exists")
    tab.press("Redo")
    tab.shows("A line exists")
    tab.driver.back()
    tab.shows("No line exists")
    tab.driver.refresh()
    tab.shows("No line exists")
    tab.open(tab.driver.current_url)
    tab.shows("No line exists")


def test_go_deeper_and_its_downloads(tab, address):
    tab.open(link(address, view="deeper", data="xor"))
    tab.press("Train one epoch")
    tab.shows("Epoch 1", ".position")
    tab.field("Epoch").send_keys(Keys.END)
    tab.shows("No point is wrong")
    model = lab.load(tab.download("Model", "*.model"))
    assert list(map(int, model.predict(tab.download("Table", "*.csv")))) == [0, 1, 1, 0]
    assert tab.download("Picture", "*.png").read_bytes().startswith(b"\x89PNG")


def test_an_upload_goes_round_in_a_link(tab, address, file):
    rows = [[i, i * i % 7, int(i > 2)] for i in range(6)]
    data = file("größe,b,label", *(f"{x},{y},{['no', 'yes' + MARKUP][k]}" for x, y, k in rows))
    tab.open(link(address, view="prove"))
    tab.driver.find_element(By.CSS_SELECTOR, "[type=file]").send_keys(str(data))
    tab.shows(MARKUP, ".legend")
    tab.press("Copy link")
    shared = tab.field("Link").get_property("value")
    assert "#z." in shared
    assert [list(point[:3]) for point in from_link(shared).points] == rows
    tab.open(shared)
    tab.shows("größe", ".proof")
