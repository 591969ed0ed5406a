"""--features, --model, gate and solve."""

import pytest


@pytest.mark.parametrize(
    "options",
    [
        ["--features", "square"],
        ["--features", "x1^2 + x2^2"],
        ["--model", "kernel", "--degree", 2],
        ["--model", "kernel", "--kernel", "rbf", "--keep", "voted", "--stop", "never"],
        ["--model", "mlp", "--hidden", "8,4", "--activation", "relu"],
    ],
)
def test_every_learner_saves_and_predicts(perceptron, options):
    report = perceptron.json("train", "circles", "-o", "model", *options)
    assert report["validation_accuracy"] >= 0.95
    assert (
        perceptron.json("predict", "model", "circles")["accuracy"] == report["train_accuracy"] == 1
    )
    assert "Converged" in perceptron("train", "circles", *options)


def test_the_boundary_is_in_the_original_columns(perceptron):
    assert (
        "(x1^2 + x2^2)"
        in perceptron.json("train", "circles", "--features", "x1^2+x2^2")["boundary"]
    )


def test_features_are_exact_in_traces_and_proofs(perceptron, file):
    assert (
        perceptron.json("trace", "xor", "--features", "product", "--epochs", 50)["outcome"]
        == "converged"
    )
    # All three rows lie on one circle in decimals, and on none in floats.
    data = file("a,b,label", "0.3,0.4,0", "0.5,0,0", "0.4,0.2,1", "0.14,0.48,1")
    step = perceptron.json("trace", data, "--features", "a^2+b^2")["steps"][3]
    assert step["x"] == ["0.14", "0.48", "0.25"]
    assert perceptron.json("prove", "circles", "--features", "square", "-c", "proof.json")[
        "separable"
    ]
    assert "x1^2" in perceptron("verify", "circles", "proof.json")


@pytest.mark.parametrize("command", ["train", "trace", "prove"])
def test_the_log_of_zero_names_its_cell(perceptron, file, command):
    data = file("a,b,label", "1,2,0", "3,0,1", "2,1,1")
    assert "line 3, column 'b'" in perceptron.error(command, data, "--features", "log")


def test_options_of_another_learner_are_refused(perceptron):
    assert "--hidden does not apply" in perceptron.error("train", "xor", "--hidden", 2)
    assert "no gradient passes" in perceptron.error(
        "train", "xor", "--model", "mlp", "--activation", "step"
    )


def test_gate_takes_an_expression_bits_or_a_file(perceptron, file):
    table = file("p,q,out", "T,T,F", "F,F,F", "T,F,T", "F,T,T")
    first, *others = (
        perceptron.json("gate", given)["layers"] for given in ("a xor b", "0110", table)
    )
    assert others == [first, first]
    assert "cannot be both" in perceptron("gate", "a xor b")
    assert "NAND(a, b)" in perceptron("gate", "a xor b", "--as-written")
    assert "step(1.5)" in perceptron("gate", "xor-thresholds", "--explain")
    assert "3 of the 2^2 rows" in perceptron.error("gate", file("a,b,y", "0,0,0", "0,1,1", "1,0,1"))


@pytest.mark.parametrize("name", ["xor", "exponential", "moons", "parity4", "iris"])
def test_solve_saves_what_it_chose(perceptron, name):
    chosen = perceptron.json("solve", name, "-o", "model")
    predicted = perceptron.json("predict", "model", name)
    assert predicted["accuracy"] == pytest.approx(1 - chosen["training_errors"] / predicted["rows"])
    assert predicted["accuracy"] > 0.9


def test_solve_copes_with_categories_and_gaps(perceptron, public_data):
    chosen = perceptron.json("solve", public_data / "penguins.csv")
    assert (chosen["kind"], chosen["solved"]) == ("line", True)


def test_the_longest_formula_opens_again(perceptron):
    perceptron("train", "and", "--features", "+".join(["x1"] * 160), "-o", "model")
    assert perceptron.json("predict", "model", "and")["accuracy"] == 1


def test_gate_takes_an_expression_without_quotes_and_counts_rows_from_one(perceptron):
    assert perceptron.json("gate", "a", "xor", "b")["hidden"] == [2]
    assert "(4)    4" in perceptron("gate", "xor")
