import csv
import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

from perceptron_lab.data import builtin
from perceptron_lab.data.columns.encoder import Encoder, Feature
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.data.formulas import FUNCTIONS, parse
from perceptron_lab.errors import InputError
from perceptron_lab.exporting.as_python import python_file
from perceptron_lab.models.file import read_model, write_model
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model, TrainingColumns
from perceptron_lab.networks.network import Network

DRIVER = """
import json, runpy, sys
model = runpy.run_path("m.py")
def answer(row):
    try:
        return model["predict"](row), model["scores"](row)
    except ValueError:
        return None, None
print(json.dumps([answer(row) for row in json.load(sys.stdin)]))
"""


def run_python(rows):
    command = [sys.executable, "-I", "-S", "-c", DRIVER]
    return json.loads(subprocess.check_output(command, input=json.dumps(rows).encode()))


def run_onnx(rows):
    onnx.checker.check_model("m.onnx", full_check=True)
    runner = onnxruntime.InferenceSession("m.onnx")
    names = {k: json.loads(v) for k, v in runner.get_modelmeta().custom_metadata_map.items()}
    numbers = [[row.get(str(name), 0) for name in names["numbers"]] for row in rows]
    given = {
        "numbers": np.array([[None if c in ("", "NA") else c for c in r] for r in numbers], float),
        "categories": np.array([[row[n] for n in names["categories"]] for row in rows], object),
    }
    labels, indices, scores = runner.run(None, {i.name: given[i.name] for i in runner.get_inputs()})
    assert labels.tolist() == [[*names["classes"], ""][index] for index in indices]
    assert (np.isnan(scores).all(axis=1) == (indices < 0)).all()
    return [(labels[i], scores[i]) if indices[i] >= 0 else (None, None) for i in range(len(rows))]


@pytest.fixture
def compare(perceptron):
    """Checks both exports of m.model against it. Gives the rows that each rejected."""

    def check(rows, source=None, formats=("m.py", "m.onnx")):
        model, rejected = read_model("m.model")[0], []
        if source is None:
            pl.DataFrame(rows).write_parquet(source := "rows.parquet")
        own = model.scorer(source).whole(with_scores=True)
        for name in formats:
            perceptron("export", "m.model", "-o", name)
            answers = run_python(rows) if name == "m.py" else run_onnx(rows)
            rejected.append([i for i, (label, _) in enumerate(answers) if label is None])
            for (label, scores), code, true in zip(answers, own.codes, own.scores, strict=True):
                if label is not None:
                    assert code >= 0
                    assert label == model.classes[code]
                    assert np.allclose(scores, true, rtol=1e-11, atol=1e-11)
        return rejected

    return check


def rows_of(name):
    data = builtin.load(name)
    return [dict(zip(data.columns, row, strict=True)) for row in data.X.tolist()]


def number(name, fill=None):
    return Feature(Input(name, Kind.NUMERIC), fill)


def category(name, *terms):
    return Feature(Input(name, Kind.CATEGORICAL), terms=list(terms))


def save(predictor, features, classes="ab", formulas=(), **reading):
    names = [feature.column.name for feature in features]
    features = [f._replace(column=f.column.overridden(**reading)) for f in features]
    encoding = Encoder(features, [parse(text, names) for text in formulas])
    model = Model(predictor, list(classes), encoding, TrainingColumns(names, True, None))
    write_model("m.model", model)
    return model


def line(weights, bias=0.0, tie="mistake"):
    W = np.array(weights, float, ndmin=2)
    return LinearModel(W, np.full(len(W), bias), tie)


@pytest.mark.parametrize(
    "command",
    [
        "train wine",
        "train wine --model mlp",
        "train wine --features square --features log",
        "train moons --model mlp",
        "train and",
        "solve xor",
    ],
)
def test_trained_models(perceptron, compare, command):
    perceptron(*command.split(), "-o", "m.model")
    assert compare(rows_of(command.split()[1])) == [[], []]


@pytest.mark.parametrize("kind", [[], ["--model", "mlp"]])
def test_penguins(perceptron, compare, public_data, kind):
    path = public_data / "penguins.csv"
    perceptron("train", path, "--label", "species", *kind, "-o", "m.model")
    assert compare(list(csv.DictReader(path.read_text().splitlines())), path) == [[], []]


def test_svmlight(perceptron, compare, file):
    perceptron("train", file("1 1:2 3:1", "-1 2:1.5", "1 3:4", name="a.svm"), "-o", "m.model")
    new = file("1 2:3 9:1", "1 1:0.3", name="b.svm")
    assert compare([{"2": 3, "9": 1}, {"1": 0.3}], new) == [[], []]


@pytest.mark.parametrize("activation", ["step", "sigmoid", "tanh", "relu", "identity"])
@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_every_activation(compare, activation, classes):
    normal, width = np.random.default_rng(0).normal, 3 if classes == "abc" else 1
    layers = [(normal(size=(5, 2)), normal(size=5)), (normal(size=(width, 5)), normal(size=width))]
    save(Network(layers, ["tanh", activation]), [number("x1"), number("x2")], classes)
    in_python, in_onnx = compare(rows_of("moons"))
    assert in_python == in_onnx
    assert not in_python or activation == "relu"  # whose outputs can all be zero


def test_every_operation(compare):
    formulas = [f"{f}(x/3 + 1)" for f in FUNCTIONS] + ["x^y", "-x^3 - 2^-1", "1/exp(x)*y^2"]
    features = [number("x", 0.7), category("c", "p", "q"), number("y", 2.0)]
    save(line(np.cos(np.arange(14))), features, formulas=formulas)
    rows = [{"x": x, "c": "q", "y": 1.3} for x in (0.1, None, 9.9)]
    assert compare(rows) == [[], []]
    bad = [{"x": x, "c": "q", "y": 2} for x in (-3, -4, 800, 1e151)]
    assert [label for label, _ in run_python(bad) + run_onnx(bad)] == [None] * 8


@pytest.mark.parametrize("tie", ["mistake", "positive", "negative"])
@pytest.mark.parametrize("weights", [[1, -1], [[1, 0], [0, 1], [0.5, 0.5]]])
def test_exact_ties_follow_the_model(compare, tie, weights):
    save(line(weights, tie=tie), [number("x1"), number("x2")], "abc"[: len(weights)])
    assert compare(rows_of("xor")) == [[], []]


@pytest.mark.parametrize("make", [line, lambda W, b: Network([([W], [b])])])
def test_a_tie_that_rounding_decides_is_rejected(compare, make):
    save(make([0.1, 0.2], -0.3), [number("x1"), number("x2")])
    assert compare(rows_of("xor")) == [[3], [3]]


def test_formulas_round_as_written(compare):
    save(line([0, 0, 1], -1, "positive"), [number("x"), number("y")], formulas=["1/x*y"])
    assert compare([{"x": 49, "y": 49}, {"x": 2, "y": 2}]) == [[0], [0]]


def test_the_longest_formula(compare):
    save(line([1, 1]), [number("x")], formulas=["+".join("x" * 125)])
    assert compare([{"x": 0.3}]) == [[], []]


def test_spellings_and_gaps(compare):
    terms = ["Yes", "1", "a b", "École", "ΟΔΟΣ"]
    features = [category("c", *terms), number("x", 0.5), category("d", "none", "some")]
    save(line(np.arange(1, 9), -9.1), features, missing=("-999", "Gone"))
    known = [*terms, "", "NA", "gone", "-999", "unknown"]
    other = [
        " yes.",
        "ＹＥＳ",
        "+1.0",
        "1,00",
        "1,000",
        "1_",
        "A \tb",
        "a\x1cb",
        "E\u0301COLE",
        "οδος",
    ]
    cells = zip([*known, *other], ["-999.0", "2", "", "1e-1"] * 5, strict=True)
    rows = [{"c": c, "x": x, "d": "none"} for c, x in cells]
    assert compare(rows) == [[], list(range(10, 20))]


def test_python_rejects_cells_that_only_the_readers_understand(perceptron):
    save(line([1]), [number("x")], decimal=",")
    perceptron("export", "m.model", "-o", "m.py")
    bad = [[cell] for cell in ("1,5", "1.500", "$2", "1/4", "1_0", "inf", None)] + [{}, [1, 2], "1"]
    assert [label for label, _ in run_python([*bad, [1.125]])] == [None] * len(bad) + ["b"]


def test_hostile_names_and_labels_stay_data(compare):
    attack = "open('made', 'w')"
    names = [f'"""+{attack}+"""', f"'+{attack}+'\\", "numbers", "LAYERS: {0} \\1 `é`"]
    labels = [f"a\n{attack}\nCLASSES: \r#" * 9, "\u202e\u2028'\"", "# coding: utf-7"]
    features = [*map(number, names), category("v0", names[0], names[1])]
    save(line(np.eye(3, 7) + 0.1), features, labels, ["x1*x4"])
    rows = [dict(zip(names, row, strict=True)) | {"v0": names[1]} for row in np.eye(3, 4).tolist()]
    assert compare(rows) == [[], []]
    assert [label for label, _ in run_python(rows)] == labels
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("feature", "name", "reason"),
    [
        (Feature(Input("c", Kind.TEXT), terms=["a", "b"]), "m.py", "Train it again"),
        (Feature(Input("c", Kind.DATE), 0.0), "m.onnx", "as date"),
    ],
)
def test_columns_that_are_refused(perceptron, feature, name, reason):
    save(line([1] * feature.width), [feature])
    assert reason in perceptron.error("export", "m.model", "-o", name)
    assert not Path(name).exists()


@pytest.mark.parametrize("options", ["", "--model mlp --epochs 5", "--ignore when,size,title"])
def test_text_and_dates_as_python(perceptron, compare, options):
    random, words = np.random.default_rng(0), ["Free", "refunded", "£100", "牛奶好", "é", "\n", "!"]

    def row(k):
        return {
            "body": " ".join(random.choice(words, 6)) if k % 9 else "",
            "when": f"{k % 28 + 1}/{k % 12 + 1}/{60 + k % 39} {k % 24}:30" if k % 7 else "NA",
            "size": str(k % 13) if k % 5 else "",
            "title": " ".join(random.choice(words, 5)),
            "label": "abc"[k % 3],
        }

    pl.DataFrame([row(k) for k in range(1, 150)]).write_csv("data.csv")
    perceptron("train", "data.csv", "--text", "body", *options.split(), "-o", "m.model")
    rows = [row(k) | {"body": f"never {row(k)['body']} seen"} for k in range(150, 220)]
    assert compare(rows, formats=["m.py"]) == [[]]
    assert "ONNX has no way" in perceptron.error("export", "m.model", "-o", "m.onnx")
    if "ignore" in options:
        assert run_python([rows[0]["body"]]) == run_python(rows[:1])
    else:
        assert run_python([rows[0] | {"when": "1/13/99"}]) == [[None, None]]


def test_other_refusals(perceptron):
    model = save(line([1]), [number("x")], ["a\0b", "c"])
    assert ".py or .onnx" in perceptron.error("export", "m.model", "-o", "m.txt")
    assert "ONNX text" in perceptron.error("export", "m.model", "-o", "m.onnx")
    model.predictor = object()
    with pytest.raises(InputError, match="cannot be exported"):
        python_file(model)


def test_a_new_part_of_a_model_is_not_overlooked():
    """If this fails, teach the exports to follow the new field or to refuse it."""
    fields = [field.name for field in dataclasses.fields(Encoder)]
    assert " ".join([*fields, *Feature._fields, *Input._fields, *LinearModel._fields]) == (
        "features formulas column fill terms indices tfidf flags_gaps name kind day_first years "
        "missing not_missing decimal grouping unit codes match_case coef intercept tie"
    )


def test_each_column_keeps_its_own_markers_and_codes(compare):
    region = Input("region", Kind.CATEGORICAL, not_missing=frozenset({"na"}))
    features = [
        Feature(region, terms=["EU", "NA"]),
        Feature(Input("code", Kind.CATEGORICAL, codes=True), terms=["0389", "389", "none"]),
        Feature(Input("x", Kind.NUMERIC, missing=frozenset({"-1"})), 0.5),
        number("y", 0.25),
    ]
    save(line(np.arange(1, 8), -3.1), features)
    cells = [
        ("NA", "NA", "-1", "-1"),
        ("EU", "0389", "2", ""),
        ("N/A", "none", "-1.0", "1"),
        ("na", "389.0", "1", "1"),
        ("", "", "-1", ""),  # empty, so the model too has no class for it
    ]
    rows = [dict(zip(["region", "code", "x", "y"], row, strict=True)) for row in cells]
    assert compare(rows) == [[4], [3, 4]]


def test_the_missing_extra_is_named(perceptron, monkeypatch):
    save(line([1]), [number("x")])
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "perceptron_lab.exporting.as_onnx", raising=False)
    assert 'pip install "onnx>=1.17"' in perceptron.error("export", "m.model", "-o", "m.onnx")
    perceptron("export", "m.model", "-o", "m.py")


def test_python_takes_the_header_that_training_read(perceptron, file):
    path = file(
        "\ufeffa, two  words ,e\u0301,label", *(f"{i},{i % 3},1,{i > 9}" for i in range(20))
    )
    perceptron("train", path, "--numeric", "a", "-o", "m.model")
    perceptron("export", "m.model", "-o", "m.py")
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
    assert [label for label, _ in run_python(rows)] == [row["label"] for row in rows]
