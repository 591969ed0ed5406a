import json
import pickle
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import perceptron_lab as lab

EXAMPLES = json.loads((Path(__file__).parents[1] / "worked_examples.json").read_text())
GATE, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]


def example(name):
    found = next(each for each in EXAMPLES if each["name"] == name)
    layers = list(zip(found["w0"], found["b0"], strict=True))
    return lab.Network(layers, found["network"]["activations"]), found, found["expected"]


def test_goodfellows_relu_network():
    network, case, expected = example("goodfellow_xor_relu")
    assert network.hidden(case["X"]).tolist() == np.array(expected["hidden"], float).tolist()
    assert network.scores(case["X"])[:, 0].tolist() == list(map(float, expected["output"]))


def test_mazurs_backpropagation_step():
    network, case, expected = example("mazur_backprop_step")
    step = network.backpropagate(case["X"][0], case["y"][0], case["rate"], learn_bias=False)
    found = [
        *step.outputs[1],
        step.outputs[2][0],
        step.loss,
        *np.ravel([W for W, _ in step.after.layers]),
    ]
    wanted = [
        *expected["hidden"],
        expected["first_output"],
        expected["loss_before"],
        *np.ravel(expected["w"]),
    ]
    assert found == pytest.approx(list(map(float, wanted)), abs=float(case["tolerance"]))
    assert step.after.layers[0][1].tolist() == [0.35, 0.35]
    assert all(number in step.explain() for number in ("0.298371109", "0.138498562", "0.149780716"))


@pytest.mark.parametrize("activation", ["sigmoid", "tanh", "relu", "identity"])
@pytest.mark.parametrize(
    ("last", "loss"),
    [
        ("sigmoid", "cross-entropy"),
        ("softmax", "cross-entropy"),
        ("sigmoid", "squared"),
        (None, "squared"),
    ],
)
def test_gradients_match_finite_differences(activation, last, loss):
    rng = np.random.default_rng(3)
    layers = [(rng.normal(size=(m, n)), rng.normal(size=m)) for n, m in [(3, 4), (4, 5), (5, 2)]]
    x, target = rng.normal(size=3), np.array([0.25, 0.75])
    kinds = [activation, activation, last or activation]

    def loss_now():
        out = lab.Network(layers, kinds).scores([x])[0]
        if loss == "squared":
            return ((out - target) ** 2).sum() / 2
        return -target @ np.log(out) - (last == "sigmoid") * (1 - target) @ np.log(1 - out)

    step = lab.Network(layers, kinds).backpropagate(x, target, loss=loss)
    assert step.loss == pytest.approx(loss_now())
    for layer, gradients in zip(layers, step.gradients, strict=True):
        for array, gradient in zip(layer, gradients, strict=True):
            for index in np.ndindex(array.shape):
                array[index] += 1e-6
                above = loss_now()
                array[index] -= 2e-6
                assert (above - loss_now()) / 2e-6 == pytest.approx(gradient[index], abs=1e-6)
                array[index] += 1e-6


def test_xor_in_two_layers_and_its_hidden_space():
    network = lab.Network.named("xor-thresholds")
    assert network.predict(GATE).tolist() == XOR
    assert network.hidden(GATE).tolist() == [[0, 0], [1, 0], [1, 0], [1, 1]]
    assert "h1 - h2 > 0.5" in str(network.separability(GATE, XOR))
    assert "h2 = step(1·0 + 1·1 + (-1.5)) = step(-0.5) = 0" in network.explain()


def test_xor_as_and_of_or_and_nand():
    table = lab.Network.named("xor-gates").table(format="csv").splitlines()
    assert table[0].startswith('x1,x2,"OR(x1, x2)","NAND(x1, x2)","AND(')
    assert table[1:] == ["0,0,0,1,0", "0,1,1,1,1", "1,0,1,1,1", "1,1,1,0,0"]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_step_fires_at_a_true_zero(dtype):
    network = lab.Network([([[-1, -1]], [0.3]), ([["1/3"]], [F(-1, 3)])])
    assert network.predict(np.array([[0.1, 0.2], [0.1, 0.21]], dtype)).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a xor b xor c", lambda a, b, c: a ^ b ^ c),
        ("a or b and not c", lambda a, b, c: a or (b and not c)),
        ("~(a | b) ^ c & 1", lambda a, b, c: (not (a or b)) ^ c),
        ("a NAND b nand c", lambda a, b, c: not ((not (a and b)) and c)),
        ("xnor(majority(a, b, c), a)", lambda a, b, c: (a + b + c >= 2) == a),
        ("nor(c, and(b, b, a), 0)", lambda a, b, c: not (c or (a and b))),
    ],
)
def test_expressions_mean_what_python_says(text, meaning):
    X = list(product([0, 1], repeat=3))
    expected = [int(bool(meaning(*x))) for x in X]
    assert lab.compose(text).predict(X).tolist() == expected
    assert lab.synthesize(text).predict(X).tolist() == expected


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: lab.Network([([[1, 1]], [0]), ([[1, 1]], [0])]), "takes 2 inputs"),
        (lambda: lab.Network([([[1, 1]], [0, 0])]), "a bias, for each unit"),
        (lambda: lab.Network([([[1]], [0])], "cube"), "activation"),
        (lambda: lab.Network([([[1, 1]], [0])]).predict([[1]]), "2 inputs, not 1"),
        (lambda: lab.Network([([[1]], [0])]).backpropagate([1], 1), "flat"),
        (lambda: lab.MLP(activation="step").fit(GATE, XOR), "flat"),
        (lambda: lab.synthesize("a xor"), "at its end"),
        (lambda: lab.synthesize("__import__('os')"), "Cannot read"),
        (lambda: lab.synthesize("a and 01"), "at '01'"),
        (lambda: lab.synthesize("^".join("a" * 990)), "too deeply"),
        (lambda: lab.compose("not " * 400 + "a"), "too deeply"),
        (lambda: lab.compose(" xnor ".join("abcdefghijklmnopqrstuvwxyz")), "doubles"),
        (lambda: lab.Network([([[10**400]], [0])]), "finite"),
        (lambda: lab.Network([([[1, 1]], [0])]).predict([1, 1]), r"pass \[x\]"),
        (lambda: lab.MLP((20_000, 20_000)).fit(GATE, XOR), "past the limit"),
        (
            lambda: lab.KernelPerceptron().fit(np.ones((20_000, 1)), np.arange(20_000) // 2),
            "scores",
        ),
        (lambda: lab.Features().fit(np.ones((1, 100_000))), "over 100,000"),
        (lambda: lab.synthesize("011"), "2, 4, 8"),
        (lambda: lab.synthesize(" or ".join(f"x{k}" for k in range(40))), "up to 14"),
    ],
)
def test_bad_input(call, cause):
    with pytest.raises(lab.InputError, match=cause):
        call()


def test_a_network_survives_saving_and_pickling(tmp_path):
    network = lab.synthesize("0110")
    lab.save(network, tmp_path / "model")
    assert lab.load(tmp_path / "model").predict(GATE).tolist() == XOR
    assert str(pickle.loads(pickle.dumps(network))) == str(network)
    with pytest.raises(lab.InputError, match="would change"):
        lab.save(lab.Network([([["1/3"]], [0])]), tmp_path / "model")
