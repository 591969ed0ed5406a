"""The figures that a lecture needs, read back from their artists and files."""

import html
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text

import perceptron_lab as lab
from perceptron_lab.figures import animation, style

GATE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
OR, AND, XOR = [0, 1, 1, 1], [0, 0, 0, 1], [0, 1, 1, 0]


def words(artist):
    return " ".join(" ".join(text.get_text() for text in artist.findobj(Text)).split())


def filled_at_zero(ax):
    [ends] = ax.collections
    pairs = zip(ends.get_offsets(), ends.get_facecolors(), strict=True)
    return [place[1] for place, fill in pairs if to_hex(fill) != "#ffffff"]


@pytest.fixture
def frames(monkeypatch, tmp_path):
    """Each page's words, and whether it has a current line."""

    def read(pages, path):
        for page in pages:
            found.append((words(page), any(k.get_gid() == "boundary" for k in page.axes[0].lines)))

    found = []
    monkeypatch.setattr(animation, "write_pages", read)
    return found


@pytest.fixture
def svg(perceptron):
    def draw(*command):
        perceptron(*command, "-o" if command[0] == "plot" else "--plot", "f.svg")
        return " ".join(
            " ".join(
                re.findall("<!-- (.*) -->", html.unescape(Path("f.svg").read_text("utf-8")))
            ).split()
        )

    return draw


def test_the_unit_has_a_runs_weights_and_its_step():
    ax = lab.plot.unit(lab.trace(GATE, OR, convention="B"))
    for part in "x₂", "w₁ = 0.1", "b = 0", "Σ", "ŷ = 1 if w·x + b > 0, and 0 otherwise":
        assert part in words(ax)
    assert "ŷ = +1 if w·x + b ≥ 0, and −1 otherwise" in words(lab.plot.unit())
    with pytest.raises(lab.InputError, match="not one step unit"):
        lab.plot.unit(lab.Network.named("xor-gates"))


@pytest.mark.parametrize(
    ("rule", "low", "at_zero"),
    [
        ({}, 0, [1]),
        ({"convention": "A"}, -1, [1]),
        ({"convention": "B"}, 0, [0]),
        ({"tie": "mistake"}, 0, []),
    ],
)
def test_the_step_follows_the_convention(rule, low, at_zero):
    [ax] = lab.plot.activations("step", **rule)
    assert (ax.lines[0].get_ydata()[0], filled_at_zero(ax)) == (low, at_zero)


def test_an_update_is_a_triangle_of_vectors():
    run = lab.trace([[2, 3]], [1], classes=[-1, 1], w0=[1, -2], rate=0.5)
    ax = lab.plot.update(run, 1)
    assert [patch.get_gid() for patch in ax.patches] == ["old w", "rate·y·x", "new w"]
    assert "old w (1, −2) rate·y·x (1, 1.5) new w (2, −0.5)" in words(ax)
    with pytest.raises(lab.InputError, match="Step 2 made no update"):
        lab.plot.update(run, 2)


def test_a_pdf_has_a_page_for_each_frame(tmp_path):
    path = lab.plot.animate(lab.trace(GATE, OR), tmp_path / "or.pdf")
    assert len(re.findall(rb"/Type /Page\b", path.read_bytes())) == 5 + 2


@pytest.mark.parametrize("y", [XOR, [1, 0, 0, 1], AND])
def test_every_frame_has_its_weights_and_their_line(frames, tmp_path, y):
    run = lab.trace(GATE, y, rate=1)
    lab.plot.animate(run, tmp_path / "f.pdf", title="Mine")
    for step, (shown, has_line) in zip(run.updates(), frames[1:-1], strict=True):
        assert f"w = ({step.w[0]}, {step.w[1]}), b = {step.b}".replace("-", "−") in shown
        assert "Mine" in shown
        assert has_line == any(step.w)


def test_epochs_asked_for_outlast_a_cycle(perceptron, frames):
    perceptron("plot", "animate", "xor", "--epochs", "25", "--by", "epoch", "-o", "f.pdf")
    assert "Epoch 25" in frames[-2][0]


def test_a_history_accounts_for_every_line_of_a_cycle():
    ax = lab.plot.history(lab.trace(GATE, XOR))
    numbers = [text.get_text() for text in ax.texts if text.get_text()[0].isdigit()]
    assert numbers == ["2", "3, 7", "4, 8", "5, 9", "6, 10"]
    assert "Not seen: 2 with zero weights." in words(ax)


@pytest.mark.parametrize("y", [OR, AND])
def test_rates_differ_by_default_at_one_scale(y):
    axes = lab.plot.rates(GATE, y)
    assert len({ax.lines[-1].get_xydata().tobytes() for ax in axes}) == 3
    assert len({ax.get_xlim() for ax in axes}) == 1


def test_a_margin_is_a_band_whose_rows_are_mistakes():
    run = lab.trace([[-3, 0], [0.5, 1], [3, 2]], [0, 1, 1], w0=[1, 0], margin=1, order=[0, 2])
    ax = lab.plot.boundary(run)
    [band] = [patch for patch in ax.patches if patch.get_gid() == "margin"]
    assert set(band.get_xy()[:, 0]) == {-1, 1}
    assert ax.get_title() == "1 of 3 wrong"


def test_the_delta_rule_shows_its_squared_error():
    [line] = lab.plot.mistakes(
        lab.trace([[1], [-1]], [1, -1], rule="delta", rate=0.25, epochs=2)
    ).lines
    assert line.get_ydata().tolist() == [2, 0.5]


@pytest.mark.parametrize("by", ["update", "epoch"])
def test_a_batch_has_one_frame_an_epoch(frames, tmp_path, by):
    run = lab.trace(GATE, AND, batch=True, rate=1, epochs=2)
    lab.plot.animate(run, tmp_path / "f.pdf", by)
    assert len(frames) == 2 + 2
    assert "w = (−1, −1), b = −3" in frames[1][0]  # the three negative rows at once


@pytest.mark.parametrize("rule", ["--rule delta", "--batch", "--margin 0.2", "--order mistake"])
@pytest.mark.parametrize("figure", ["history", "update"])
def test_each_rule_is_drawn(svg, figure, rule):
    assert "Mine" in svg("plot", figure, "0001", "--epochs", "3", "--title", "Mine", *rule.split())


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("x1^2", "x₁²"),
        ("x12*x3", "x₁₂x₃"),
        ("log(x2)", "log(x₂)"),
        ("x1/2*x2", "x₁/2·x₂"),
        ("x1^0.5", "x₁^0.5"),
    ]
    + [(name, name) for name in ("box1", "m^2", "a*b", "x1 size", "2020-01", "x01", "$x1$")],
)
def test_only_formulas_in_our_names_are_typeset(name, shown):
    assert style.typeset(name) == shown


def test_a_title_stays_text(tmp_path):
    title = "$\\oops$ and x1^2"
    one, many = lab.plot.unit(title=title), lab.plot.activations(title=title)
    assert one.get_title() == many[0].figure.get_suptitle() == title
    for axes in one, many:
        lab.plot.save(axes, tmp_path / "f.svg")


@pytest.mark.parametrize("name", ["xor-thresholds", "xor-gates"])
def test_hidden_units_are_named_in_both_spaces(name):
    inputs, hidden = lab.plot.hidden(lab.Network.named(name), GATE, XOR)
    assert {"h₁", "h₂"} <= {text.get_text() for text in inputs.texts}
    assert (hidden.get_xlabel()[:2], hidden.get_ylabel()[:2]) == ("h₁", "h₂")


def test_boundary_draws_the_trained_model_unless_a_rule_is_chosen(svg):
    assert int(re.search(r"(\d+) of 150 wrong", svg("plot", "boundary", "iris"))[1]) < 8
    assert 0.1 < float(re.search(r"x₁ \+ x₂ > ([.\d]*\d)", svg("plot", "boundary", "or"))[1]) < 0.9
    assert "x₁ + x₂ ≥ 1" in svg("plot", "boundary", "or", "--convention", "A")


@pytest.mark.parametrize(("name", "title"), [("or", "One layer"), ("xor", "2–2–1")])
def test_a_gates_name_is_a_network(svg, name, title):
    assert title in svg("plot", "network", name)


@pytest.mark.parametrize("model", ["perceptron", "kernel"])
def test_gaps_add_no_axis(svg, file, model):
    rows = [f"{i if i % 10 else ''},{i * 7 % 11},{'yes' if i > 20 else 'no'}" for i in range(40)]
    shown = svg("train", file("size,age,label", *rows), "--model", model)
    assert "Not drawn: 4 rows with a missing value." in shown
    assert "is missing" not in shown
    assert "projection" not in shown
