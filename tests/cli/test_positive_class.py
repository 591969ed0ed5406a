"""Which class is positive: by default, and by choice, in every command."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import perceptron_lab as lab
from perceptron_lab.rules.classes import class_order

X = [[1, 2], [2, 1], [0, 3], [3, 0]]
BLUE, RED, GREEN = "#2166ac", "#d6452f", "#009e73"


@pytest.fixture
def table(file):
    def write(above, below, copies=1):
        rows = [f"1,2,{above}", f"2,1,{below}", f"0,3,{above}", f"3,0,{below}"]
        return file("x1,x2,y", *rows * copies)

    return write


def axes():
    return Figure().add_subplot()


def colours(ax):
    """Each class's colour, the positive class first."""
    points = [each for each in ax.collections if each.get_zorder() == 5]
    return [(each.get_label(), to_hex(each.get_facecolor()[0])) for each in points]


@pytest.mark.parametrize(
    "pair",
    [
        "-|+", "−|+", "red|blue", "RED|Blue", "no|Yes", "FALSE|true", "neg|POS", "ham|Spam",
        "not_spam|spam", "No disease|Disease", "nonsmoker|smoker", "nein|ja", "legit|fraud",
        "low|high", "9|10", "-1|+1", "-2|-1", "2,5|10,5", "<=50K|>50K", "apple|Zebra", "B|M", "n|y",
    ],
)  # fmt: skip
def test_the_expected_class_is_last(pair):
    negative, positive = pair.split("|")
    assert class_order([negative, positive]) == [negative, positive]
    assert class_order([positive, negative]) == [negative, positive]
    assert class_order([negative, positive], negative) == [positive, negative]


def test_a_choice_is_matched_as_labels_are():
    assert class_order([0, 1], "0.0") == [1, 0]
    assert class_order([False, True], "false") == [True, False]
    assert class_order(["Yes", "yes"], "Yes") == ["yes", "Yes"]
    assert class_order(["red", "blue", "10", "9"]) == ["9", "10", "blue", "red"]


@pytest.mark.parametrize(("positive", "negative"), [("+", "-"), ("blue", "red"), ("Yes", "no")])
def test_words_trace_as_plus_and_minus_one_do(perceptron, table, positive, negative):
    assert perceptron.json("trace", table(positive, negative), "--rate", 1)["w"] == ["-2", "2"]
    chosen = lab.trace(X, [positive, negative] * 2, rate=1, positive=negative)
    assert chosen.w == lab.trace(X, [-1, 1] * 2, rate=1).w


@pytest.mark.parametrize(
    ("choice", "classes"), [([], ["-", "+"]), (["--positive", "-"], ["+", "-"])]
)
def test_every_command_agrees(perceptron, table, choice, classes):
    data = table("+", "-", copies=10)
    assert perceptron.json("trace", data, *choice)["classes"] == classes
    assert f"+1 (class {classes[1]})" in perceptron("quiz", data, *choice)
    for command in (["train"], ["train", "--stream"], ["solve"]):
        perceptron(*command, data, *choice, "-o", "m.model")
        assert list(lab.load("m.model").classes) == classes
        assert perceptron("predict", "m.model", data).split()[1:3] == ["+", "-"]
    perceptron("prove", data, *choice, "-c", "c.json")
    assert json.loads(Path("c.json").read_text())["claims"][0]["positive"] == classes[1]
    assert "Verified" in perceptron("verify", data, "c.json")
    assert "Verified" in perceptron("verify", data, "c.json", "--positive", "+")
    perceptron("play", data, *choice, "--html", "run.html")
    assert f"with {classes[1]} of y as positive" in perceptron.err
    perceptron("plot", "boundary", data, "--line", "-1,1,0", *choice, "-o", "b.svg")
    assert ("40 of 40 wrong" if choice else "All 40 right") in Path("b.svg").read_text("utf-8")


def test_a_saved_model_is_drawn_with_either_class_positive(perceptron, table):
    perceptron("train", data := table("cat", "dog"), "-o", "m.model")
    for choice, positive in [([], "dog"), (["--positive", "cat"], "cat")]:
        perceptron("plot", "boundary", data, "--model", "m.model", *choice, "-o", "b.svg")
        picture = Path("b.svg").read_text("utf-8")
        assert "All 4 right" in picture
        assert f"Class {positive} where" in picture


@pytest.mark.parametrize("labels", [[False, True], [0.0, 1.0], ["no", "yes"]])
def test_a_solution_is_drawn_whatever_the_type_of_its_labels(labels):
    solution = lab.solve(X, labels * 2)
    assert lab.plot.boundary(solution, X, labels * 2, ax=axes()).get_title() == "All 4 right"


@pytest.mark.parametrize("command", ["train", "solve", "trace", "quiz", "prove"])
def test_an_unknown_class_or_a_third_is_refused(perceptron, table, command):
    assert "'no', 'yes', not 'si'" in perceptron.error(command, table("yes", "no"), "--positive=si")
    assert "3 classes" in perceptron.error(command, "iris", "--positive", "setosa")


def test_the_playground_shows_one_class_against_the_rest(perceptron):
    perceptron("play", "iris", "--positive", "Setosa", "--html", "run.html")
    assert '["not setosa","setosa"]' in Path("run.html").read_text("utf-8")
    assert "not '7'" in perceptron.error("play", "or", "--positive", 7, "--html", "run.html")


def test_a_class_named_for_a_colour_is_drawn_in_it():
    def drawn(y, **choice):
        return colours(lab.plot.boundary(lab.trace(X, y * 2, **choice), ax=axes()))

    assert drawn(["blue", "red"]) == [("blue", BLUE), ("red", RED)]
    assert drawn(["Blue", "Red"], positive="red") == [("Red", RED), ("Blue", BLUE)]
    assert drawn(["green", "red"]) == [("green", GREEN), ("red", RED)]
    three = lab.trace(X, ["red", "green", "blue", "red"])
    assert dict(colours(lab.plot.boundary(three, ax=axes()))) == {
        "red": RED, "green": GREEN, "blue": BLUE
    }  # fmt: skip


def test_an_estimator_keeps_its_order_but_is_drawn_with_plus_positive():
    y = ["+", "-"] * 2
    model = lab.Perceptron().fit(X, y)
    assert list(model.classes_) == ["+", "-"]
    for choice, expected in [(None, [("+", BLUE), ("-", RED)]), ("-", [("-", BLUE), ("+", RED)])]:
        ax = lab.plot.boundary(model, X, y, positive=choice, ax=axes())
        assert (colours(ax), ax.get_title()) == (expected, "All 4 right")


@pytest.mark.parametrize("form", [np.array, list])
def test_one_hot_labels_are_refused_by_their_shape(form):
    y = form([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]])
    for call in (
        lambda: lab.plot.boundary(lab.Boundary([1, 1]), X, y),
        lambda: lab.plot.boundary(lab.trace(X, [0, 1, 2, 0]), X, y),
        lambda: lab.plot.lift(X, y, "x1*x2"),
        lambda: lab.trace(X, y),
        lambda: lab.separability(X, y),
        lambda: lab.solve(X, y),
    ):
        with pytest.raises(lab.InputError, match="shape"):
            call()
