"""What is called proved is true of the user's exact values, and every command agrees."""

import json
from pathlib import Path

import pytest

import perceptron_lab as lab

# Each is separable as written, and not once it is rounded to float64 or its gaps are filled.
SEPARABLE = {
    "past 2**53": ["t,label", *(f"{17 * 10**17 + i},{'ab'[i > 4]}" for i in range(10))],
    "long decimals": ["x,label", *(f"0.1{'0' * 20}{i},{'ab'[i > 4]}" for i in range(10))],
    "a gap": ["x,label", "0,a", "1,a", "2,b", "3,b", "4,b", "5,b", ",a"],
    "gaps of both classes": ["x,label", "0,a", "1,a", "2,b", "3,b", "NA,a", "NA,b"],
}
# XOR, in features that the user did not write.
DERIVED = {
    "the words of note": (
        ["note,label", "go north east,a", "go north west,b", "go south east,b", "go south west,a"],
        ["--text", "note"],
    ),
    "the one-hot categories of p and q": (
        ["p,q,label", "red,big,a", "red,small,b", "green,big,b", "green,small,a"],
        [],
    ),
    "the elapsed time of day": (
        ["day,label", "2024-01-01,a", "2024-01-02,b", "2024-01-03,a", "2024-01-03,a"],
        [],
    ),
    "1 row with a missing value": (["x,label", "0,a", "1,b", "2,a", ",b"], []),
}
COMMANDS = [["prove"], ["train"], ["solve", "--time-limit", 0], ["trace"], ["trace", "--float"]]


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr("perceptron_lab.proofs.diagnosis.SECONDS", 60)
    monkeypatch.setattr("perceptron_lab.training.model_search._LEAST_PROOF_SECONDS", 60)


@pytest.mark.parametrize("name", SEPARABLE)
def test_every_command_judges_the_exact_values(perceptron, file, name):
    data = file(*SEPARABLE[name])
    for command, *options in COMMANDS:
        options += ["--epochs", 1] if command == "trace" else []
        assert perceptron.json(command, data, *options)["separable"] is True, command


def test_more_epochs_are_not_advised_where_floats_cannot_see_the_line(perceptron, file):
    message = perceptron.json("train", file(*SEPARABLE["past 2**53"]))["message"]
    assert "float64" in message
    assert "more epochs" not in message


@pytest.mark.parametrize("named", DERIVED)
def test_a_claim_names_the_features_that_it_means(perceptron, file, named):
    lines, kinds = DERIVED[named]
    for command, *options in COMMANDS:
        said = " ".join(perceptron(command, file(*lines), *options, *kinds).split())
        if command == "train" and "words" in named:  # it learns from word pairs too
            assert "Proved" not in said
            continue
        claim = said[said.index(" separates ") :]
        assert named in claim[: claim.index(")")], command


def test_a_claim_names_new_features_and_hidden_units(perceptron):
    for command in ("prove", "train", "trace"):
        said = " ".join(perceptron(command, "xor", "--features", "square").split())
        assert "(features include x1^2 and x2^2)" in said
    network = lab.Network.named("xor-gates")
    assert "hidden layer" in str(network.separability([[0, 0], [0, 1]], [0, 1]))


def test_argmax_converging_is_called_separable_as_prove_joint_does(perceptron, file):
    data = file("x,label", *(f"{x},{'abc'[x // 10]}" for x in (0, 1, 2, 10, 11, 12, 20, 21, 22)))
    report = perceptron.json("train", data, "--multiclass", "argmax")
    assert report["converged"]
    assert report["separable"] is perceptron.json("prove", data, "--joint")["separable"] is True
    assert perceptron.json("prove", data)["separable"] is False


def test_converging_on_rounded_values_is_not_called_separable(perceptron, file):
    # The middle point is exactly between the others, but as floats it is 256 off their line.
    base = 2**60
    data = file("p,q,label", f"0,{base},a", f"1,{base + 129},b", f"2,{base + 258},a")
    options = ["--numeric", "p", "--numeric", "q"]
    assert perceptron.json("prove", data, *options)["separable"] is False
    assert perceptron.json("train", data, *options)["separable"] is False
    report = perceptron.json("train", data, *options, "--margin", 0)
    assert (report["converged"], report["separable"]) == (True, False)


def test_python_solve_judges_the_numbers_as_given():
    X, y = [[17 * 10**17 + i] for i in range(10)], [i > 4 for i in range(10)]
    assert lab.solve(X, y, time_limit=0).proof.separable is True


PRIVATE = [
    "note,ward,age,label",
    "reference code zebra confidential,oncology,31,yes",
    "routine visit nothing found,maternity,45,no",
    "routine visit all clear,oncology,52,no",
    "reference code okapi confidential,maternity,38,yes",
]
KINDS = ["--text", "note", "--categorical", "ward"]


@pytest.mark.parametrize("more", [[], ["--features", "square"], ["--ignore", "age"]])
@pytest.mark.parametrize("conflict", [[], ["routine visit all clear,oncology,52,yes"]])
def test_a_certificate_holds_no_cell_but_the_classes(perceptron, file, more, conflict):
    data = file(*PRIVATE, *conflict)
    perceptron("prove", data, *KINDS, *more, "-c", "c.json")
    text = Path("c.json").read_text()
    words = {word for line in PRIVATE[1:] for cell in line.split(",")[:2] for word in cell.split()}
    assert not [word for word in words - {"code"} if word in text]
    assert json.loads(text)["claims"][0]["separable"] == (not conflict)
    assert perceptron.json("verify", data, "c.json")["verified"]


def test_a_released_certificate_about_words_and_categories_verifies(perceptron, file):
    certificate = Path(__file__).with_name("words-0.2.0.certificate.json")
    assert "zebra" in certificate.read_text()
    assert perceptron.json("verify", file(*PRIVATE), certificate)["verified"]


@pytest.mark.parametrize(("chosen", "positive"), [([], "+"), (["--positive", "-"], "-")])
def test_the_positive_class(perceptron, file, chosen, positive):
    data = file("p,q,label", "0,0,-", "0,1,-", "1,0,-", "1,1,+")
    sign = 1 if positive == "+" else -1
    proof = perceptron.json("prove", data, *chosen, "-c", "c.json")
    assert proof["positive"] == positive
    assert sign * int(proof["w"][0]) > 0
    assert f"class {positive} against" in perceptron("verify", data, "c.json")
    assert perceptron.json("verify", data, "c.json", "--positive", "+")["verified"]
    assert sign * perceptron.json("gate", data, *chosen)["layers"][0]["W"][0][0] > 0
    perceptron("solve", data, *chosen, "-o", "model")
    assert lab.load("model").classes[-1] == positive

    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["-", "-", "-", "+"]
    given = {"positive": positive} if chosen else {}
    solution = lab.solve(X, y, **given)
    assert sign * lab.separability(X, y, **given).w[0] > 0 < sign * solution.proof.w[0]
    assert solution.predict(X).tolist() == y


def test_an_expression_has_no_class_to_choose(perceptron):
    assert "--positive" in perceptron.error("gate", "a xor b", "--positive", "0")
