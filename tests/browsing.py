"""Using the playground's page as a person would."""

from contextlib import contextmanager

from benchmarks.browser import link, settled
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.state import checked

MARKUP = "<img src=x onerror=alert(1)></script>"


def opened(page, address, **state):
    page.goto(link(address, **state))
    return settled(page)


def press(page, *names):
    for name in names:
        # Several times quicker than a search by role.
        named = f"[@aria-label='{name}' or (not(@aria-label) and .='{name}')]"
        page.locator(
            f"//*[@class='perceptron-lab']//button{named}[not(ancestor::*[@hidden])]"
        ).click()
        settled(page)


def banner(page):
    return page.locator(".banner:visible")


def at(page, x, y):
    return place_in(page.locator(".main-plot").bounding_box(), x, y)


def place_in(box, x, y):
    """Where a point of a gate's box, from -0.4 to 1.4, is on the screen."""
    margin = 44 * min(max(box["width"] / 520, 0.85), 1.6)
    size = box["width"] - margin - 8
    return box["x"] + margin + (x + 0.4) / 1.8 * size, box["y"] + 8 + (1.4 - y) / 1.8 * size


def drag(page, start, end):
    page.mouse.move(*at(page, *start))
    page.mouse.down()
    page.mouse.move(*at(page, *end), steps=4)
    page.mouse.up()
    settled(page)


def type_in(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")
    settled(page)


def state_of(page):
    """The state in the address, which must catch up with the one that the server was sent."""
    sent = state_sent(page)
    page.wait_for_url(lambda url: "#z." in url and from_link(url) == sent, wait_until="commit")
    return sent


def state_sent(page):
    """The last state that the server was asked about, which needs no wait for the address."""
    bodies = (request.post_data_json for request in reversed(settled(page).requests()))
    return checked(next(body["state"] for body in bodies if body and "state" in body))


def downloaded(page, name):
    with page.expect_download() as saved:
        press(page, name)
    return saved.value.path()


def practise(page, *texts):
    """Answers a step, and gives the feedback."""
    for label, text in zip(["Score", "New w₁", "New w₂", "New b"], texts, strict=False):
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Check")
    return page.locator(".feedback")


@contextmanager
def answers_held(page):
    """Python's answers arrive only once the block ends."""
    page.evaluate(
        """() => {
          const [real, released] = [fetch, new Promise((done) => (window.release = done))];
          window.fetch = (...request) => released.then(() => real(...request));
        }"""
    )
    yield
    page.evaluate("release()")
    settled(page)
