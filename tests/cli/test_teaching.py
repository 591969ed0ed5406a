"""trace and quiz."""

import subprocess
import sys
from pathlib import Path

import pytest

import perceptron_lab as lab


@pytest.mark.parametrize(
    ("options", "final"),
    [
        ([], ["0.1", "0.1", "-0.1"]),
        (["--convention", "B"], ["0.1", "0.1", "0"]),
        (["--tie", "mistake"], ["0.2", "0.2", "-0.1"]),
        (["--w0", "-1,2", "--threshold", "1/2", "--rate", "1"], ["1", "2", "-0.5"]),
        (["--order", "2,1", "--rate", "1", "--float"], [0, 1, -1]),
    ],
)
def test_or(perceptron, options, final):
    run = perceptron.json("trace", "or", *options)
    assert [*run["w"], run["b"]] == final


def test_a_file_is_traced_with_every_digit(perceptron, file):
    data = file("a_b & c;label", "0,10000000000000000001;no", ";no", "0,3;yes")
    run = perceptron.json("trace", data, "--epochs", 1, "--rate", 1)
    assert run["steps"][0]["w"] == ["-0.10000000000000000001"]
    assert "line 3" in perceptron.err
    perceptron("trace", data, "-o", "table.tex", "--standalone")
    assert r"a\_b \& c" in Path("table.tex").read_text("utf-8")


def test_the_ending_says_whether_a_line_exists(perceptron):
    assert "no line separates" in perceptron("trace", "xor")
    assert "period of 1 epoch" in perceptron.out
    assert "more epochs are needed" in perceptron("trace", "and", "--epochs", 1)
    assert "no line through the origin" in perceptron("trace", "and", "--no-bias")
    assert "not sure to find it" in perceptron("trace", "or", "--rule", "unsigned")


def test_explaining_and_refusing(perceptron):
    run = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1])
    assert run.explain(7) in perceptron("trace", "or", "--explain", 7)
    assert "steps 1 to 16" in perceptron.error("trace", "or", "--explain", 17)
    assert "perceptron train" in perceptron.error("trace", "digits", "--epochs", 1000)
    assert "1 to 4" in perceptron.error("trace", "or", "--order", "0,1")


@pytest.mark.parametrize("command", ["trace or", "trace xor", "prove xor", "prove or", "quiz"])
def test_classroom_commands_load_nothing_heavy(command):
    code = (
        "import sys; from perceptron_lab.cli.main import main; status = main(sys.argv[1:]);"
        "print(status, {'numba', 'scipy', 'sklearn', 'polars', 'flint'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code, *command.split()])
    assert output.splitlines()[-1] == b"0 set()"


def test_a_quiz_from_setting_to_marking(perceptron):
    exercise = ["quiz", "--seed", 5, "--updates", 4, "--ties", "--convention", "B"]
    perceptron(*exercise, "-o", "sheet.md", "--key", "key.csv")
    assert "Answer key" not in Path("sheet.md").read_text("utf-8")
    marks = perceptron.json(*exercise, "--mark", "key.csv")
    assert (marks["credited"], marks["first_wrong"]) == (marks["out_of"], None)

    lines = Path("key.csv").read_text("utf-8").splitlines()
    cells = lines[2].split(",")
    cells[6] = "77"
    Path("student.csv").write_text("\n".join([*lines[:2], ",".join(cells), *lines[3:]]), "utf-8")
    assert "score on line 3 is 77" in perceptron(*exercise, "--mark", "student.csv")


def test_a_teachers_own_exercise(perceptron):
    perceptron("trace", "or", "--convention", "B", "-o", "student.csv")
    assert "likely another tie rule" in perceptron("quiz", "or", "--mark", "student.csv")
    assert perceptron("quiz", "--count", 3, "--with-key").count("Answer key") == 3


@pytest.mark.parametrize("options", [["--w0", "1,1"], ["--w0", "1,1", "--rule", "error"]])
def test_no_more_epochs_are_asked_for_when_no_row_is_wrong(perceptron, options):
    report = perceptron("trace", "or", "--epochs", 1, *options)
    assert "Rows wrong: 0" in report
    assert "already right" in report
    assert "more epochs" not in report.lower()
