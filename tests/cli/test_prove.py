"""prove and verify."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

from perceptron_lab.proofs import checker

KNOWN = {
    "iris.data": [True, False, False],
    "sonar.all-data": [True],
    "sonar-with-preamble.txt": [True],
    "wdbc.data": [True],
    "wine.data": [True, True, True],
    "data_banknote_authentication.txt": [False],
    "ionosphere.csv": [False],
    "mushrooms.csv": [True],
    "SMSSpamCollection": [True],
    "heart_scale": [False],
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_results_hold_with_certificates(perceptron, public_data, name):
    result = perceptron.json("prove", public_data / name, "-c", "proof.json")
    assert [proof["separable"] for proof in result.get("proofs", [result])] == KNOWN[name]
    assert len(perceptron.json("verify", public_data / name, "proof.json")["proved"]) == len(
        KNOWN[name]
    )


def test_a_files_own_digits_and_lines(perceptron, file):
    rows = ["A title", "", "x,label", "0.1,a", ",b", "0.10000000000000000001,b", "1e400,b"]
    result = perceptron.json("prove", file(*rows))
    assert (result["separable"], result["left_out_lines"]) == (True, [5])
    assert Fraction("0.1") < -Fraction(result["b"]) / int(result["w"][0]) < Fraction(rows[5][:-2])
    assert "line 5" in perceptron("prove", file(*rows))
    result = perceptron.json("prove", file(*rows[:6], "", "0.10,b"))
    assert (result["conflict_lines"], result["multipliers"]) == ([4, 8], ["1", "1"])


def test_categories_dates_and_options_reach_the_certificate(perceptron, file):
    rows = [f"{'aabb'[i]},1/{i + 1}/2024 12:00:0{i},{i % 2 + 1}" for i in range(4)]
    data = file("kind,when,n", *rows)
    perceptron("prove", data, "--label", 1, "--categorical", "n", "--day-first", "-c", "proof.json")
    assert "when, n = 1 and n = 2" in perceptron("verify", data, "proof.json")


def test_verify_rejects_other_data_and_refuses_junk(perceptron, file):
    perceptron("prove", "or", "-c", "proof.json")
    assert "Verified: class 1 against class 0 is separable" in perceptron(
        "verify", "or", "proof.json"
    )
    assert "Rejected" in perceptron("verify", "and", "proof.json", status=1)
    whole = json.loads(Path("proof.json").read_text())
    for text, message in [
        (json.dumps(whole)[:50], "truncated"),
        (json.dumps(whole | {"version": 3}), "newer"),
        (json.dumps(whole | {"options": {"reading": {"skip": "x"}}}), "damaged"),
    ]:
        assert message in perceptron.error("verify", "or", file(text, name="bad.json"))


def test_a_version_1_certificate_verifies(perceptron):
    certificate = Path(__file__).with_name("version-1.certificate.json")
    assert len(perceptron.json("verify", "iris", certificate)["proved"]) == 3


def test_the_checker_runs_alone_on_the_standard_library(perceptron, file):
    data = file("a,b,label", "0,0,0", "0,1,1", "1,0,1", "1,1,0")
    perceptron("prove", data, "-c", "proof.json")
    Path("checker.py").write_bytes(Path(checker.__file__).read_bytes())
    output = subprocess.check_output([sys.executable, "-I", "-S", "checker.py", data, "proof.json"])
    assert output.strip() == b"class 1 against class 0 is not separable"


def test_out_of_time_is_undecided(perceptron):
    result = perceptron.json("prove", "circles", "--time-limit", 0, "-c", "proof.json", status=3)
    assert result["separable"] is None
    assert not Path("proof.json").exists()


def test_the_bound_stands_beside_a_real_run(perceptron):
    bound = perceptron.json("prove", "and", "--widest")["bound"]
    updates = sum(perceptron.json("trace", "and", "--tie", "mistake")["mistakes"])
    assert bound["real_run"]["updates"] == updates <= int(bound["updates"]) == 51


def test_pairs_and_blame(perceptron):
    proofs = perceptron.json("prove", "iris", "--pairs", "--blame")["proofs"]
    assert [proof["separable"] for proof in proofs] == [True, True, False]
    blame = proofs[2]["blame"]
    assert (len(blame["lines"]), blame["fewest"]) == (1, True)
    assert "fewest possible" in perceptron("prove", "xor", "--blame")


@pytest.mark.parametrize(
    ("rows", "separable"),
    [
        (["point,x1,x2,y", "A,0,0,0", "B,0,1,1", "C,1,0,1", "D,1,1,0"], False),
        (["x,label", "1/4,0", "1/2,1", "3/4,0"], False),
        (["hours,sleep,label", *(f"{i},{i * 7 % 5},{int(i > 12)}" for i in range(1, 25))], True),
        (["t,label", "2024-01-01 00:00:00.000001,0", "2024-01-01 00:00:00.000002,1"], True),
    ],
)
def test_hand_made_tables_are_judged_as_meant(perceptron, file, rows, separable):
    assert perceptron.json("prove", file(*rows))["separable"] == separable


def test_a_trailing_minus_is_judged_as_the_negative_number(perceptron, file):
    data = file("x,label", "2.5-,0", "1.5-,0", "0.5-,1", "1.5,1")
    assert "Class 1 is where x > -1." in perceptron("prove", data, "--widest")
