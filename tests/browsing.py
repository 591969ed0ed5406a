"""Using the playground's page as a person would."""

from benchmarks.browser import link, settled
from perceptron_lab.playground.links import from_link

MARKUP = "<img src=x onerror=alert(1)></script>"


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
    page.get_by_label(label, exact=True).press("Enter")
    settled(page)


def state_of(page):
    """The state in the address, once it has caught up."""
    page.wait_for_timeout(250)
    return from_link(page.url)


def downloaded(page, name):
    with page.expect_download() as saved:
        press(page, name)
    return saved.value.path()


def slow_answers(page, milliseconds):
    page.evaluate(
        """(delay) => {
          const real = fetch;
          window.fetch = async (...request) => {
            const answer = await real(...request);
            await new Promise((done) => setTimeout(done, delay));
            return answer;
          };
        }""",
        milliseconds,
    )
