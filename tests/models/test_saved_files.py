"""Model files of every released version open, and predict as their own release did."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import perceptron_lab as lab

SAVED = Path(__file__).with_name("version-2")
RECORDED = json.loads((SAVED / "predictions.json").read_text())  # by release 0.2.0


def version_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))["version"]


@pytest.mark.parametrize("name", RECORDED)
def test_version_2_predicts_as_before_and_after_saving_again(perceptron, name):
    path, recorded = SAVED / f"{name}.model", RECORDED[name]
    data = "xor" if recorded["data"] == "xor" else SAVED / recorded["data"]
    lab.save(lab.load(path), "again")
    for model in (path, "again"):
        found = perceptron.json("predict", model, data, "--scores")
        assert found["predictions"] == recorded["predictions"]
        assert np.allclose(found["scores"], recorded["scores"], atol=1e-5)


def test_version_3_text_and_gaps_predict_as_when_saved():
    """Its terms are known only by their hashes, so a change in splitting text would go unseen."""
    model = lab.load(SAVED.with_name("version-3.model"))
    rows = [
        {"text": "Refunded £20, not good", "age": None},
        {"text": "牛奶很好 call 0871", "age": 41},
    ]
    scores = model.decision_function(rows)[:, 1]
    assert scores == pytest.approx([10.5710137, -16.1376475])


def test_version_3_is_written_only_where_it_is_needed(perceptron):
    lab.save(lab.Perceptron().fit(np.eye(2), [0, 1]), "estimator")
    perceptron("train", "and", "-o", "table")
    assert (version_of("estimator"), version_of("table")) == (2, 3)


@pytest.mark.parametrize("estimator", [lab.KernelPerceptron, lab.MLP])
def test_an_estimator_with_new_parameters_is_version_3(tmp_path, estimator):
    """Release 0.2.0 knows no class_weight for these, and calls such a version 2 file damaged."""
    lab.save(estimator(max_iter=1).fit(np.eye(2), [0, 1]), tmp_path / "model")
    assert version_of(tmp_path / "model") == 3
