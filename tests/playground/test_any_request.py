"""Any link, request or upload gets an answer that a browser can read, or one message."""

import base64
import json
from contextlib import suppress
from random import Random

import pytest

import perceptron_lab as lab
from perceptron_lab.playground.links import from_link
from perceptron_lab.playground.service import respond
from perceptron_lab.playground.state import DATA, FEATURES, VIEWS, as_json, checked
from perceptron_lab.rules.update import TIES
from perceptron_lab.tracing.problem import RULES

ROUNDS = 50
NUMBERS = [0, 1, -1, 0.1, 2.5, 1.7e9, 1e100, -1e100, 1e-300, 5e-324]
WORDS = ["x1", "x2", "a b", "`", "1", "1.0", "log", "x1*x2", "\ud800", "nan", " ", "label"]
CELLS = ["", "0", "1", "2.5", "-3", "1e120", "inf", "NA", "a", "2024-01-02", '"', "\0", "9" * 400]


def any_state(random):
    """Each field is valid by itself, so that the views are reached."""
    pick = random.choice

    def typed(size):
        return random.choices([*NUMBERS, "1/3", "-1e-99", "0." + "3" * 90], k=size)

    state = {
        "data": pick(DATA),
        "noise": pick([0, 1e-300, 1]),
        "points": [
            [*typed(2), pick([0, 1, 1.0]), *pick([[], [7], [7]])]
            for _ in range(pick([0, 1, 3, 25]))
        ],
        "source": ["f.csv", "line", *random.choices([0, 1, 3, 5000], k=3), pick([True, False])],
        "grid": pick([0, 0.5, 1e100]),
        "box": [v for _ in "xy" for v in sorted(random.sample(NUMBERS, 2))],
        "names": random.sample(WORDS, 2),
        "classes": random.sample(WORDS, 2),
        "line": typed(3),
        "convention": pick(["A", "B", "mistake"]),
        "rate": pick(["1/3", "0", "-1", "", "999999999999", "1/0"]),
        "rule": pick(list(RULES)),
        "tie": pick(list(TIES)),
        "margin": pick([0, "1/3", -1, 1e100]),
        "order": pick(["shuffle", "mistake"]),
        "signed_labels": True,
        "batch_updates": True,
        "learn_bias": False,
        "practise": True,
        "start": pick(["zero", "random", "hand", "typed"]),
        "start_weights": typed(3),
        "epochs": pick([1, 3]),
        "step": pick([1, 10**6]),
        "features": random.sample(FEATURES, pick([0, 1, 7])),
        "formula": pick(["1/x1", "log(x2)", "x1^99", "exp(x1)", "(", "1", "product"]),
        "hidden": pick([[], [1], [2], [8, 1, 3]]),
        "activation": pick(["step", "sigmoid", "relu"]),
        "pace": pick([1e-6, 10]),
        "penalty": pick(["l1", "l2"]),
        "strength": pick([0, 10]),
        "batch": pick([7, 1000]),
        "test": pick([0, 0.9]),
        "weights": random.choices([0, 1e9, -1e9], k=pick([3, 17])),
        "epoch": pick([1, 3]),
    }
    return {name: value for name, value in state.items() if random.random() < 0.4}


def answered(request):
    return json.loads(json.dumps(respond(request), allow_nan=False))


@pytest.mark.parametrize("view", VIEWS)
def test_any_mix_of_settings(view):
    random, drawn = Random(view), 0
    for _ in range(ROUNDS):
        state = any_state(random) | {"view": view}
        drawn += "error" not in answered({"state": state})
        download = answered(
            {"state": state, "download": random.choice(["table", "model", "python"])}
        )
        assert {"error", "content"} & download.keys()
    assert drawn > ROUNDS / 4


def test_a_link_reads_back_and_a_damaged_one_is_checked():
    random, accepted = Random(0), 0
    for _ in range(ROUNDS):
        state = checked(any_state(random) | {"names": ["é", "😀"], "classes": ["a", "b"]})
        text = base64.urlsafe_b64encode(json.dumps(as_json(state)).encode()).decode().rstrip("=")
        assert from_link(f"http://localhost/#{text}") == state
        # Most damage to base64 is fatal; most changes of one digit in the JSON are not.
        plain = json.dumps(as_json(state))
        digit = random.choice([at for at, character in enumerate(plain) if character.isdigit()])
        changed = f"{plain[:digit]}{random.choice('01')}{plain[digit + 1 :]}".encode()
        cut = random.randrange(len(text))
        for damaged in (
            f"{text[:cut]}{random.choice(['', 'A', 'é', '%'])}{text[cut + 1 :]}",
            base64.urlsafe_b64encode(changed).decode(),
        ):
            with suppress(lab.InputError):
                found = from_link(f"#{damaged}")
                assert checked(as_json(found)) == found
                accepted += 1
    assert accepted > ROUNDS / 2


def test_an_upload_gives_points_that_can_be_shown_or_a_reason():
    random, shown = Random(0), 0
    for _ in range(ROUNDS):
        rows = [
            ["a", "b", "c", "label"],
            *([str(i), str(i % 5), "7", "pq"[i % 2]] for i in range(30)),
        ]
        for _ in range(random.choice([1, 4, 30])):
            random.choice(rows)[random.randrange(4)] = random.choice(CELLS)
        content = base64.b64encode("\n".join(map(",".join, rows)).encode()).decode()
        choice = {key: random.choice([None, "a", "c", "p", []]) for key in ("x", "y", "positive")}
        answer = answered({"upload": content, "name": "f.csv", "choice": choice})
        assert " --" not in json.dumps(answer)
        if not {"error", "refusal"} & answer.keys():
            assert "error" not in answered({"state": answer["state"]}), rows
            shown += 1
    assert shown > ROUNDS / 4
