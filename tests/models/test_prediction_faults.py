"""One output row for each input row, or a message that says why there can be none."""

import csv
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import perceptron_lab as lab

REVIEWS = [
    *(f"the soup was great tasty lovely {when},good" for when in ("today", "again", "as usual")),
    *(f"my dinner was awful cold stale {when},bad" for when in ("today", "again", "as usual")),
]
HEIGHTS = ["height,income,label", "1.1,900,no", "1.3,700,no", "2.7,900,yes", "2.9,700,yes"]


@pytest.fixture
def train(perceptron, file):
    def train(*lines, options=()):
        perceptron("train", file(*lines, name="training.csv"), "-o", "m", *options)
        return lab.load("m")

    return train


@pytest.fixture
def predict(perceptron, file):
    """The predictions, once streaming has given the same output and the same notes."""

    def predict(*lines, options=()):
        path = file(*lines)
        whole = perceptron.json("predict", "m", path, *options), perceptron.err
        streamed = perceptron.json("predict", "m", path, "--stream", *options), perceptron.err
        assert streamed == whole
        return whole[0]["predictions"]

    return predict


@pytest.fixture
def refusal(perceptron, file):
    return lambda *lines: perceptron.error("predict", "m", file(*lines))


@pytest.mark.parametrize("others", [[], ["EU,1"], ["EU,1", "Other,1"], ["1,1", "2,1"]])
def test_the_category_na_is_one_in_any_company(train, predict, others):
    model = train("region,x,label", *["NA,1,yes", "EU,1,no", "AS,1,no"] * 4)
    assert predict("region,x", "NA,1", *others)[0] == "yes"
    assert model.predict({"region": "NA", "x": 1}).tolist() == ["yes"]


def test_dates_keep_the_order_of_training(train, predict, refusal):
    early, late = ["13/01/2024,early", "02/02/2024,early"], ["15/11/2024,late", "03/12/2024,late"]
    train("day,label", *early, *late)
    assert predict("day", "01/12/2024") == ["late"]
    assert "--month-first" in refusal("day", "01/12/2024", "01/13/2024")
    assert predict("day", "01/12/2024", "01/13/2024", options=["--month-first"]) == ["early"] * 2


@pytest.mark.parametrize("name", ["%fat", "#fat"])
def test_a_header_that_starts_like_a_comment(train, predict, name):
    train(f"{name},age,label", "10,60,lean", "12,55,lean", "35,20,obese", "38,25,obese")
    assert predict(f"age,{name}", "60,10", "20,35") == ["lean", "obese"]
    assert predict(f"{name},age", "10,60", "35,20") == ["lean", "obese"]


@pytest.mark.parametrize(
    "lines",
    [
        ["id,message", "1,the soup was great", "2,my dinner was awful"],
        ["id, message", "1, the soup was great", "2, my dinner was awful"],
        ["author\tmessage", "ann\tthe soup was great", "bob\tmy dinner was awful"],
        ["message,sentiment", "the soup was great,good", "my dinner was awful,bad"],
        ["message", "the soup was great", "my dinner was awful"],
        ["review text", "the soup was great", "my dinner was awful"],
    ],
)
def test_a_renamed_text_column_is_no_message(train, refusal, lines):
    train("text,label", *REVIEWS)
    assert "no column 'text'" in refusal(*lines)


def test_a_first_message_of_one_word_must_be_known_or_vouched_for(train, predict, refusal):
    train("text,label", *REVIEWS)
    assert predict("Great", "awful cold") == ["good", "bad"]
    assert "--no-header" in refusal("feedback", "awful cold")
    assert len(predict("feedback", "awful cold", options=["--no-header"])) == 2


def test_a_renamed_header_over_categories_is_no_row(train, predict, refusal):
    train("colour,size,label", *["red,big,yes", "blue,small,no"] * 3)
    assert "no column 'colour'" in refusal("hue,bulk", "red,big", "blue,small")
    assert predict("red,big", "blue,small") == ["yes", "no"]


def test_a_saved_index_shifts_no_feature(train, predict, refusal):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers([20, 0, 0], [80, 6, 2], (40, 3)))
    labelled = frame.assign(label=(frame[0] > 50).astype(int))
    train(*labelled.to_csv(header=False, index=False).splitlines(), options=["--label", 4])
    expected = predict(*frame.to_csv(header=False, index=False).splitlines())
    assert {*expected} == {"0", "1"}
    assert predict(*frame.to_csv().splitlines()) == expected
    assert predict(*frame[::-1].to_csv().splitlines()) == expected[::-1]
    assert predict(*labelled.to_csv().splitlines()) == expected
    assert predict(*frame.add_prefix("x").to_csv(index_label="id").splitlines()) == expected
    assert "index" in refusal(*frame.to_csv(header=False).splitlines())


def test_no_row_is_dropped_as_units_or_a_total(train, predict, refusal):
    train(*HEIGHTS)
    assert predict("height,income", "-,-", "1.2,900.5", "2.9,900.5") == [None, "no", "yes"]
    assert "line 2" in refusal("height,income", "m,USD", "1.2,900.5", "2.9,900.5")
    train("kind,x,label", *["a,1,p", "b,2,q"] * 3)
    assert len(predict("kind,x", "a,1", "b,3", "total,4")) == 3
    assert len(predict("kind,x", "a,1", "b,3", "Total,")) == 3


def test_an_empty_row_has_an_empty_prediction(perceptron, train, predict):
    model = train(*HEIGHTS)
    lines = ["id,height,income", "a,1.2,800", ",,", "NA,NA,?", "d,2.8,800"]
    assert predict(*lines) == ["no", None, None, "yes"]
    assert perceptron.err.splitlines()[1:] == [
        "No prediction for 2 rows in which every cell that the model reads is empty."
    ]
    written = pd.read_csv(io.StringIO(perceptron("predict", "m", "data.csv")))
    assert written["prediction"].isna().tolist() == [False, True, True, False]
    out = perceptron("predict", "m", "data.csv", "--copy", "id", "--scores")
    assert list(csv.reader(io.StringIO(out)))[3] == ["NA", "", ""]
    assert model.predict("data.csv").tolist() == ["no", None, None, "yes"]
    assert model.predict({"height": None, "income": ""}).tolist() == [None]
    assert np.isnan(model.decision_function("data.csv")).all(axis=1).tolist() == [0, 1, 1, 0]


def test_a_model_with_no_fill_values_skips_an_empty_row_too(predict, refusal):
    lab.save(lab.Perceptron().fit(pd.DataFrame({"a": [0, 1], "b": [1, 0]}), [0, 1]), "m")
    assert predict("a,b", "0,1", ",", "1,0") == ["0", None, "1"]
    assert "line 3" in refusal("a,b", ",", "1,")


@pytest.mark.parametrize(("trained", "given"), [(1, 0), (0, 1)])
def test_svmlight_from_another_base(perceptron, train, predict, refusal, trained, given):
    def lines(base):
        return [f"{y} {base}:{3 - 2 * y} {base + 1}:{1 + 2 * y} {base + 2}:1" for y in (0, 1, 1)]

    model = train(*lines(trained))
    assert f"--index-base {given}" in refusal(*lines(given))
    assert predict(*lines(given), options=["--index-base", given]) == ["0", "1", "1"]
    assert model.score("data.csv", index_base=given) == 1
    with pytest.raises(lab.InputError, match="--index-base"):
        model.predict("data.csv", stream=True)
    assert predict(*lines(trained), options=["--index-base", trained]) == ["0", "1", "1"]


@pytest.mark.parametrize("options", [[], ["--stream"]])
def test_a_text_with_no_known_word_is_noted(perceptron, train, predict, options):
    train("text,label", *REVIEWS, options=options)
    predict("text", "zzz qqq", "great zzz", "qqq")
    assert "no word was known in 2 rows" in perceptron.err


def test_notes_count_every_chunk(perceptron, train, predict, monkeypatch):
    train("colour,x,label", *["red,1,yes", "blue,3,no"] * 3)
    monkeypatch.setattr("perceptron_lab.data.readers.source.CHUNK_BYTES", 200)
    predict("colour,x,label", *["green,1,yes", "red,,maybe", ",,no", "blue,3,no"] * 50)
    assert perceptron.err.count(" 50 ") == 4


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_column_near_1e15_predicts_alike_alone_and_in_a_batch(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=400)
    X = rng.normal(size=(400, 9))
    X[:, 4] = 1e15 + 0.1 * (4 * y + rng.integers(3, size=400))
    model = lab.Perceptron().fit(X, y)
    alone = [model.predict(row[None])[0] for row in X]
    for batch in (X, np.asfortranarray(X), csr_array(X)):
        assert model.predict(batch).tolist() == alone
    assert not model.converged_ or alone == y.tolist()


@pytest.mark.parametrize("n_rows", [600, 30_000])
def test_huge_columns_that_cancel_among_ordinary_rows(n_rows):
    rng = np.random.default_rng(0)
    model = lab.Perceptron().fit(np.eye(2, 8), [0, 1])
    model.coef_, model.intercept_ = np.array([[0.3, *rng.normal(size=6), -0.3]]), np.array([0.01])
    X = rng.normal(size=(n_rows, 8))
    X[::3, [0, -1]] += 1e16
    expected = []
    for x in X.tolist():
        total = 0.0
        for value, weight in zip(x, model.coef_[0].tolist(), strict=True):
            total += value * weight
        expected.append(int(total + 0.01 > 0))
    assert model.predict(X).tolist() == model.predict(csr_array(X)).tolist() == expected


def test_a_network_on_a_column_near_1e15():
    rng = np.random.default_rng(0)
    W = rng.normal(size=(4, 9))
    net = lab.Network([(W, -1e15 * W[:, 4]), (rng.normal(size=(1, 4)), [0.0])], "tanh")
    X = rng.normal(size=(200, 9))
    X[:, 4] += 1e15
    alone = [net.predict(row[None])[0] for row in X]
    assert net.predict(X).tolist() == net.predict(csr_array(X)).tolist() == alone


@pytest.mark.parametrize("seed", range(8))
def test_rows_far_from_all_that_a_kernel_model_holds(seed):
    rng = np.random.default_rng(seed)
    X = np.hstack([np.eye(3)[rng.integers(3, size=80)] for _ in range(4)])
    model = lab.KernelPerceptron(kernel="rbf", max_iter=5).fit(X[:20], rng.integers(2, size=20))
    X[40:] *= 40
    assert model.predict(X).tolist() == [model.predict(row[None])[0] for row in X]


def test_a_long_label_is_held_once(train):
    long = "x" * 2000
    model = train("x,label", "1,a", "2,a", f"8,{long}", f"9,{long}")
    Path("many.csv").write_text("x\n" + "1\n9\n" * 50_000)
    tracemalloc.start()
    predictions = model.predict("many.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert predictions[-2:].tolist() == ["a", long]
    assert peak < 30e6
