"""No change to a certificate makes it prove something false, or ends in a traceback."""

import json
from pathlib import Path
from random import Random

import pytest

from perceptron_lab.cli.main import main

ROUNDS = 35
JUNK = [None, True, False, 0, -1, 3, 2.5, 10**30, float("nan"), float("inf"), "", "0", "1", "-1"]
JUNK += ["1/0", "1e999999999", "nan", "\0", "\ud800", [], [0], ["1", "1"], [[]], {}, {"a": 1}]


def places_in(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places_in(value[key])


@pytest.mark.parametrize(("data", "separable"), [("xor", False), ("or", True)])
def test_a_mangled_certificate(perceptron, capsys, data, separable):
    random, path, statuses = Random(data), Path("c.json"), set()
    texts, verdicts = [], []
    for source in ("xor", "or"):
        perceptron("prove", source, "-c", path)
        texts.append(path.read_text())
    for _ in range(ROUNDS):
        certificate = json.loads(random.choice(texts))
        holder, key = random.choice(list(places_in(certificate)))
        if random.random() < 0.15:
            del holder[key]
        else:
            holder[key] = random.choice(JUNK)
        path.write_text(json.dumps(certificate)[: random.choice([*[None] * 9, 99])])
        statuses.add(status := main(["verify", data, str(path), "--json"]))
        said = capsys.readouterr().out
        # Saved options may choose other columns, about which other things are true.
        if status == 0 and json.loads(said)["columns"] == ["x1", "x2"]:
            verdicts += [claim["separable"] for claim in certificate["claims"]]
    assert statuses == {0, 1, 2}
    assert set(verdicts) == {separable}
