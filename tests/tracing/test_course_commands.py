"""Logic as DATA, one step of backpropagation, and the options that students try first."""

import numpy as np
import pytest


@pytest.mark.parametrize("command", ["trace", "prove"])
@pytest.mark.parametrize(
    ("logic", "name"), [("0110", "xor"), ("x1 & x2", "and"), ("0001 0111", "majority")]
)
def test_logic_is_data(perceptron, command, logic, name):
    assert perceptron(command, logic) == perceptron(command, name)


def test_an_expression_names_its_inputs(perceptron):
    found = perceptron.json("trace", "rain and not cold")
    assert found["columns"] == ["cold", "rain"]
    assert [step["label"] for step in found["steps"][:4]] == list("0100")


def test_a_file_wins_and_a_slip_in_its_name_is_pointed_out(perceptron, file):
    for name in ("0110", "a and b", "cats and dogs.csv"):
        file("size,label", "1,0", "2,1", name=name)
        assert perceptron.json("trace", name)["columns"] == ["size"]
    for slip in ("cats and dogs", "cat and dogs", "cats and dog.csv"):
        perceptron("trace", slip, status=2)
        assert "Did you mean cats and dogs.csv?" in perceptron.err
    for slip in ("011", "a and", "data/a or b", "my notes and marks"):
        perceptron("trace", slip, status=2)
        assert "no file" in perceptron.err or "neither a file" in perceptron.err


def test_mazurs_step_of_backpropagation(perceptron):
    found = perceptron.json(
        *("backprop", "--x", "0.05,0.1", "--target", "0.01,0.99", "--no-bias"),
        *("--weights", ".15,.2; .25,.3", "--biases", ".35"),
        *("--weights", "[[.4, .45], [.5, .55]]", "--biases", ".6,.6"),
    )
    published = [0.149780716, 0.19956143, 0.24975114, 0.29950229]
    published += [0.35891648, 0.408666186, 0.511301270, 0.561370121]
    weights = np.ravel([layer["W"] for layer in found["layers"]])
    assert weights == pytest.approx(published, abs=5e-9)
    assert found["loss"] == pytest.approx(0.298371109)
    assert found["layers"][1]["b"] == [0.6, 0.6]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("trace or --lr 0.5", "--rate"),
        ("trace or --eta=1", "--rate"),
        ("plot history or --alpha 1", "--rate"),
        ("trace or --bias 1", "--b0 1"),
        ("quiz --bias -0.5", "--b0 -0.5"),
        ("trace or --bias=1", "--b0 1"),
        ("prove or --lr 1", "Unknown option"),
        ("backprop --x 1,0 --target 1 --weights 1,2,3", "needs 2 weights"),
        ("backprop --x 1,0 --target 1 --weights 1,2,3;4,5,6", "needs 2 weights"),
        ("backprop --x 1,0 --target 1 --weights -1,2 --biases -1,2", "1 unit, but 2 biases"),
    ],
)
def test_first_errors(perceptron, arguments, advice):
    perceptron(*arguments.split(), status=2)
    assert advice in perceptron.err


@pytest.mark.parametrize(("convention", "fires"), [("A", "1"), ("B", "0")])
def test_the_threshold_at_equality(perceptron, convention, fires):
    found = perceptron.json("trace", "or", "--threshold", 0, "--convention", convention)
    assert found["steps"][0]["predicted"] == fires


def test_a_proof_numbers_its_weights_as_a_trace_does(perceptron):
    assert "w0 + w1 + 2·b ≥ 0" in perceptron("prove", "x0 xor x1")
