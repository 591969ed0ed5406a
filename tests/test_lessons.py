"""Each row of docs/lessons.md is run as it is written there, and shows what the row says."""

import json
import re
import shlex
import shutil
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np
import pytest
import scipy.sparse
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import expect
from scipy.special import expit

import perceptron_lab as lab
from benchmarks.browser import CHROMIUM_FOR_TESTS, chromium, running, settled
from perceptron_lab.data import builtin

ROOT = Path(__file__).parents[1]
ROW = re.compile(r"^\| (\d+) \|.*?\|(.*?)\|", re.M)
TO_RUN = {
    int(number): re.findall(r"`([^`]+)`", cell)
    for number, cell in ROW.findall((ROOT / "docs" / "lessons.md").read_text("utf-8"))
}
GATE, OR, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1], [0, 1, 1, 0]
RATE = Fraction("0.1")


class Lesson:
    """Runs only what its row names, and keeps count of what is left."""

    def __init__(self, number, perceptron, request):
        self.left, self._perceptron, self._request = list(TO_RUN[number]), perceptron, request

    def _take(self, command):
        self.left.remove(command)
        return shlex.split(command)

    def call(self, source):
        self.left.remove(source)
        return eval(source, {"lab": lab, "scipy": scipy})

    def run(self, command, *more):
        return self._perceptron(*self._take(command), *more)

    def json(self, command):
        return self._perceptron.json(*self._take(command))

    def refusal(self, command):
        return self._perceptron.error(*self._take(command))

    def draw(self, command):
        """The Axes that the command saves."""
        saved = []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))
            self.run(command, "-o", "figure.png")
        return saved[0].axes

    def play(self, command):
        """Comes last in a test, since it skips the rest where there is no browser."""
        arguments = self._take(command)
        return self._request.getfixturevalue("playground")(*arguments)


@pytest.fixture
def lesson(request, perceptron):
    """The row whose number is in the test's name."""
    lesson = Lesson(int(request.node.name.split("_")[1]), perceptron, request)
    yield lesson
    assert lesson.left == []


@pytest.fixture(scope="module")
def playground():
    """Opens the page afresh on the server that some arguments of `perceptron` start."""
    if not CHROMIUM_FOR_TESTS:
        pytest.skip("no Chromium on the PATH")
    with ExitStack() as stack:
        page, addresses = stack.enter_context(chromium(CHROMIUM_FOR_TESTS)).new_page(), {}

        def opened(*arguments):
            if arguments not in addresses:
                server = running("perceptron_lab", *arguments, "--port", 0, "--no-browser")
                addresses[arguments] = stack.enter_context(server)
            page.goto("about:blank")
            page.goto(addresses[arguments])
            return settled(page)

        yield opened


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settled(page)


def banner(page):
    return settled(page).locator(".banner:visible")


def cells(text):
    """The rows of a printed table of whole numbers."""
    found = re.findall(r"^[ \d]*\d[ \d]*$", text, re.M)
    return np.array([line.split() for line in found], int)


def moves(run):
    """Each step of a run from zero, as (x and a 1, label, weights before, weights after)."""
    before = np.zeros(3, int).astype(object)
    for step in run["steps"]:
        after = np.array([*map(Fraction, [*step["w"], step["b"]])])
        yield np.array([*map(Fraction, step["x"]), 1]), int(step["label"]), before, after
        before = after


def boundary(ax):
    [part] = [part for part in [*ax.lines, *ax.collections] if part.get_gid() == "boundary"]
    return part


def trail(ax):
    return [line for line in ax.lines if str(line.get_gid()).startswith("update")]


def dots(ax, label):
    [found] = [part for part in ax.collections if part.get_label() == label]
    return found


def test_every_row_has_its_test():
    tested = [int(name.split("_")[1]) for name in globals() if re.match(r"test_\d", name)]
    assert tested == list(TO_RUN) == list(range(1, 34))


def test_1_the_boundary_is_a_point_a_line_a_plane_or_a_hyperplane(lesson):
    assert lesson.call("lab.Boundary([1], -3).inequality()") == "x > 3"
    [number_line] = lesson.draw("plot boundary not")
    assert np.ptp(boundary(number_line).get_xdata()) == 0
    assert len(number_line.get_yticks()) == 0
    [flat] = lesson.draw("plot boundary or")
    assert boundary(flat).get_xydata().sum(axis=1) == pytest.approx([0.5, 0.5])
    [solid] = lesson.draw("plot boundary majority")
    assert type(boundary(solid)).__name__ == "Poly3DCollection"
    assert "a hyperplane separates" in lesson.run("prove circles --features square")


def test_2_the_model(lesson):
    shown = lesson.run("trace or --explain 2")
    assert "score = w·x + b = 0·0 + 0·1 + (-0.1) = -0.1" in shown
    assert "below 0, so the prediction is -1" in shown


def test_3_convention_a(lesson):
    run = lesson.json("trace or --convention A")
    for x, label, before, after in moves(run):
        y, predicted = 2 * label - 1, 1 if before @ x >= 0 else -1
        assert (after == before + RATE * y * x * (predicted != y)).all()
    assert run["outcome"] == "converged"


def test_4_convention_b(lesson):
    run = lesson.json("trace or --convention B")
    for x, y, before, after in moves(run):
        assert (after == before + RATE * (y - int(before @ x > 0)) * x).all()
    assert run["outcome"] == "converged"


def test_5_training(lesson):
    shown = lesson.run("trace or --w0 random")
    start = re.search(r"start \(w, b\) = \((.*?)\)", shown)[1].split(", ")
    assert all(0 < abs(float(weight)) < 0.5 for weight in start)
    assert re.search(r"step +epoch.*Converged .* had none", shown, re.S)
    cut_short = lesson.json("trace or --epochs 2")
    assert (cut_short["outcome"], len(cut_short["steps"])) == ("limit", 8)
    digits = lesson.json("train digits --features product --epochs 5")
    assert digits["features"] * len(digits["classes"]) == 20_800
    assert digits["validation_accuracy"] > 0.9
    wide = lesson.call("lab.Perceptron().fit(scipy.sparse.eye_array(2, 10**6), [0, 1])")
    assert (wide.coef_.size, wide.converged_) == (10**6, True)


def test_6_why_labels_are_signed(lesson):
    run = lesson.json("trace or --rule unsigned")
    mistakes = [(step["label"], step["updated"]) for step in run["steps"] if step["mistake"]]
    assert set(mistakes) == {("0", False)}
    assert run["outcome"] == "cycle"


def test_7_why_the_input_is_in_the_rule(lesson):
    run = lesson.json("trace blobs --rule no-input --updates-only")
    # A weight moved the right way if its term of the score moved towards the label.
    ways = {
        (x[0] > 0, (2 * label - 1) * (after[0] - before[0]) * x[0] > 0)
        for x, label, before, after in moves(run)
    }
    assert ways == {(True, True), (False, False)}


def test_8_the_learning_rate(lesson):
    assert "turns by 129°" in lesson.run("trace or --w0 1,-1 --rate 10 --explain 2")
    assert "turns by 0.288°" in lesson.run("trace or --w0 1,-1 --rate 0.01 --explain 2")
    low, _, high = lesson.draw("plot rates or")
    assert len(trail(low)) > len(trail(high))
    slow, usual, fast = (
        np.array([line.get_xydata() for line in trail(ax)])
        for ax in lesson.draw("plot rates or --w0 0,0")
    )
    assert len(usual) > 1
    assert slow == pytest.approx(usual)
    assert fast == pytest.approx(usual)


def test_9_geometry(lesson):
    [ax] = lesson.draw("plot boundary or")
    [arrow] = [text for text in ax.texts if getattr(text, "arrow_patch", None)]
    w = np.subtract(arrow.xy, arrow.xyann)
    assert w @ np.subtract(*boundary(ax).get_xydata()) == pytest.approx(0, abs=1e-6)
    blue, red = dots(ax, "1"), dots(ax, "0")
    assert [np.argmax(each.get_facecolor()[0, :3]) for each in (red, blue)] == [0, 2]
    assert (blue.get_offsets() @ w).min() > (red.get_offsets() @ w).max()
    [vectors] = lesson.draw("plot update or")
    assert vectors.get_title() == "The update at step 7"
    assert "The boundary turns by 45°" in lesson.run("trace or --explain 7")
    assert "The boundary shifts without turning" in lesson.run("trace or --explain 5")


def test_10_weights_and_boundaries(lesson):
    assert lesson.call("lab.Boundary([2], 4).inequality()") == "x > -2"
    assert lesson.call("lab.Boundary([1], 2).inequality()") == "x > -2"
    assert lesson.call("lab.Boundary([-1], -2).inequality()") == "x < -2"


def test_11_tuning_by_hand(lesson):
    page = lesson.play("play or")
    expect(banner(page)).to_contain_text("wrong")
    for name, value in [("w1", "1"), ("w2", "1"), ("b", "-0.5")]:
        page.get_by_role("slider", name=re.compile(rf"^{name}\b")).fill(value)
    expect(banner(page)).to_contain_text("Separated")


def test_12_or_from_purple_to_yellow_and_as_a_gif(lesson):
    [ax] = lesson.draw("plot history or --w0 random")
    first, *_, last = (to_hex(line.get_color()) for line in trail(ax))
    assert (first, last) == ("#440154", "#fde725")
    lesson.run("plot animate or", "-o", "or.gif")
    with Image.open("or.gif") as gif:
        assert gif.n_frames > 5  # the start, and a frame for each update


def test_13_the_convergence_theorem(lesson):
    promise = re.compile(r"which is ([\d,]+)\. A real run.*? took ([\d,]+) updates")
    assert promise.findall(lesson.run("prove and --widest")) == [("51", "18")]
    [(bound, taken)] = promise.findall(lesson.run("prove circles --features square --widest"))
    assert int(taken) <= int(bound)
    assert "repeat for ever" in lesson.run("trace xor")


def test_14_xor_has_no_line(lesson):
    shown = lesson.run("prove xor")
    needs = re.findall(r"^\(\d\) +\d +\d +(.*)", shown, re.M)
    assert needs == ["b < 0", "w2 + b ≥ 0", "w1 + b ≥ 0", "w1 + w2 + b < 0"]
    assert "no such weights exist" in shown


def test_15_xor_never_settles(lesson):
    steps = lesson.json("trace xor --no-stop")["steps"]
    assert {step["epoch"] for step in steps if step["mistake"]} == set(range(1, 26))
    assert re.search("Removing 1 row .* the fewest possible", lesson.run("prove xor --blame"))
    page = lesson.play("play xor --view learn")
    page.get_by_role("slider", name="Step", exact=True).press("End")
    expect(page.locator(".position:visible")).to_have_text("Step 100 of 100")
    expect(banner(page)).to_contain_text("Cycle")


def test_16_xor_in_two_layers(lesson):
    shown = lesson.run("gate xor-thresholds --explain")
    for unit in ("h1 = [x1 + x2 ≥ 0.5]", "h2 = [x1 + x2 ≥ 1.5]", "out = [h1 - h2 ≥ 0.5]"):
        assert unit in shown
    passes = re.findall(r"x = \((\d), (\d)\).*?out = step.*? = (\d)$", shown, re.S | re.M)
    assert np.array(passes, int).tolist() == np.c_[GATE, XOR].tolist()


def test_17_gates_compose(lesson):
    shown = lesson.run("gate xor-gates")
    assert re.search(r"^x1 +x2 +OR\S* .*NAND\S* .* AND\(OR", shown, re.M)
    assert cells(shown).tolist() == np.c_[GATE, OR, [1, 1, 1, 0], XOR].tolist()


def test_18_the_hidden_space(lesson):
    _, hidden = lesson.draw("plot hidden xor --model xor-thresholds")
    assert sorted(dots(hidden, "0").get_offsets().tolist()) == [[0, 0], [1, 1]]
    assert dots(hidden, "1").get_offsets().tolist() == [[1, 0], [1, 0]]
    assert boundary(hidden).get_xydata() @ [1, -1] == pytest.approx([0.5, 0.5])


def test_19_new_features(lesson):
    for name in ("circles", "xor", "exponential"):
        data = builtin.load(name)
        assert lab.separability(data.X, data.y).separable is False
    assert lesson.json("train circles --features square")["converged"]
    assert lesson.json("trace xor --features product")["outcome"] == "converged"
    assert lesson.json('prove exponential --features "log(x2)"')["separable"]


def test_20_step_and_sigmoid(lesson):
    step, sigmoid = (
        next(line for line in ax.lines if line.get_label() == "slope")
        for ax in lesson.draw("plot activations")
    )
    assert np.nanmax(np.abs(step.get_ydata())) == 0
    z, slope = sigmoid.get_data()
    assert slope == pytest.approx(np.exp(-z) / (1 + np.exp(-z)) ** 2, nan_ok=True)
    refusal = lesson.refusal("train xor --model mlp --activation step")
    assert "flat" in refusal
    assert "The perceptron rule cannot train them" in refusal
    assert lesson.json("train xor --model mlp --activation sigmoid")["train_accuracy"] == 1


def test_21_credit_assignment(lesson):
    step = lesson.call(
        'lab.Network([([[1, -1], [2, 1]], [0, 0]), ([[1, -3]], [0])], "sigmoid")'
        ".backpropagate([1, 0], 1)"
    )

    def loss(nudge):
        return (expit(expit(np.add([1, 2], nudge)) @ [1, -3]) - 1) ** 2 / 2

    slopes = [(loss(nudge) - loss(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(2)]
    assert np.ravel(step.blames[0]) == pytest.approx(slopes)
    assert "share of its layer" in str(step)
    assert (
        lesson.run("backprop --x 1,0 --target 1 --weights 1,-1,2,1 --weights 1,-3") == f"{step}\n"
    )
    page = lesson.play("play xor --view deeper")
    page.get_by_label("Show error terms δ").check()
    expect(page.locator(".delta")).to_have_count(2 * 4 + 4)  # on every link of a 2-4-1 network


def test_22_a_spam_filter(lesson):
    shutil.copytree(ROOT / "examples", "examples")
    shown = lesson.run("train examples/messages.csv")
    assert "Converged" in shown
    favours = dict(re.findall(r'^"(\w+)" .* (spam|ham)$', shown, re.M))
    assert (favours["claim"], favours["the"]) == ("spam", "ham")


def test_23_the_two_ways_out(lesson):
    xor, spirals = lesson.json("solve xor"), lesson.json("solve spirals")
    assert (xor["features"], xor["training_errors"]) == (["x1*x2"], 0)
    assert spirals["kind"] == "hidden"
    assert spirals["cross_validated_accuracy"] > 0.9


def test_24_trying_architectures(lesson):
    widget = lesson.call('lab.Playground("xor", view="deeper")')
    widget.request = {"body": {"state": widget.state | {"hidden": [3, 2], "epoch": 300}}}
    assert widget.response["result"]["wrong"] == []
    page = lesson.play("play xor --view deeper")
    page.get_by_label("Epoch", exact=True).fill("300")
    expect(banner(page)).to_contain_text("No point is wrong")
    press(page, "Fewer layers")
    page.get_by_label("Epoch", exact=True).fill("300")
    expect(banner(page)).to_contain_text("of 4 points wrong")


def test_25_the_second_hidden_unit_is_and(lesson):
    assert cells(lesson.run("gate xor-thresholds"))[:, 3].tolist() == [0, 0, 0, 1]
    assert cells(lesson.run("gate xor-gates"))[:, 3].tolist() == [1, 1, 1, 0]


def test_26_the_proof_ends_on_a_real_conflict(lesson):
    sums = re.findall(r"Adding .*: (.*)", lesson.run("prove xor"))
    assert sums == ["w1 + w2 + 2·b ≥ 0", "w1 + w2 + 2·b < 0"]


def test_27_the_epochs_for_or_depend_on_the_start(lesson):
    for spread, usual in [("0.1", 4), ("0.5", 7), ("1", 12)]:
        start = {"w0": "random", "b0": "random", "spread": spread, "epochs": 200}
        epochs = [len(lab.trace(GATE, OR, seed=seed, **start).mistakes) for seed in range(300)]
        assert median(epochs) == pytest.approx(usual, abs=1)
        run = lesson.json(f"trace or --w0 random --spread {spread}")
        assert run["steps"][-1]["epoch"] == epochs[0]


def test_28_xor_moves_within_an_epoch(lesson):
    weights = [tuple(after) for *_, after in moves(lesson.json("trace xor --no-stop"))]
    assert len(set(weights[7::4])) == 1
    assert len(set(weights[-4:])) == 4
    page = lesson.play("play xor --view learn")
    page.get_by_role("slider", name="Step", exact=True).press("End")
    press(page, "Previous update")
    expect(page.locator(".position:visible")).to_have_text("Step 99 of 100")


def test_29_a_point_on_the_boundary_keeps_its_class(lesson):
    assert lesson.call("lab.Boundary([1], 2).side([-2])") == 0
    assert lesson.call("lab.Boundary([-1], -2).side([-2])") == 0


def test_30_adaline(lesson):
    found = json.loads(lesson.run("trace or --bipolar --rule delta", "--json"))
    assert all(step["updated"] and not step["mistake"] for step in found["steps"][-4:])
    before, last = map(Fraction, found["squared_errors"][-2:])
    assert last > 1
    assert abs(last - before) < 0.001


def test_31_batch_updates(lesson):
    found = json.loads(lesson.run("trace or --batch --tie mistake --rate 1", "--json"))
    assert found["mistakes"] == [4, 1, 1, 1, 0]
    assert [step["number"] for step in found["steps"] if step["updated"]] == [4, 8, 12, 16]


def test_32_a_margin(lesson):
    command = "trace and --order 4,3,2,1 --tie mistake --rate 1 --margin 1"
    steps = json.loads(lesson.run(command, "--json"))["steps"]
    assert all((step["predicted"] is None) == (abs(int(step["score"])) <= 1) for step in steps)
    assert all(abs(int(step["score"])) > 1 for step in steps[-4:])


def test_33_a_random_mistake_each_step(lesson):
    found = json.loads(lesson.run('trace "a and not b" --order mistake', "--json"))
    assert all(step["updated"] for step in found["steps"])
    assert (found["outcome"], found["errors"]) == ("converged", 0)
