"""Results print, and data stays whole, where standard output or the locale lacks our symbols."""

import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import perceptron_lab as lab
from perceptron_lab.cli.main import COMMANDS, main
from perceptron_lab.rules.printing import ConsoleText

ENCODINGS = pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
linux = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are Unicode")
X, OR, XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1], [0, 1, 1, 0]
COLUMNS = {"größe": [1, 2, 3, 7, 8, 9], "miasto": ["Łódź"] * 3 + ["東京"] * 3}
ROWS = ["größe,miasto", *map("{},{}".format, *COLUMNS.values())]
SECRET = "a long secret"


def piped(encoding, call):
    with io.TextIOWrapper(io.BytesIO(), encoding) as pipe, contextlib.redirect_stdout(pipe):
        call()
        pipe.flush()
        return pipe.buffer.getvalue()


def in_ascii_locale(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | ASCII_LOCALE, capture_output=True, encoding="utf-8"
    )


RESULTS = {
    "trace": lambda: lab.trace(X, OR),
    "table": lambda: lab.trace(X, OR).table(dual=True),
    "step": lambda: lab.trace(X, OR).explain(1),
    "boundary": lambda: lab.Boundary([1, 2], 3, tie="positive"),
    "quiz": lambda: lab.quiz(seed=1),
    "key": lambda: lab.quiz(seed=1).key(),
    "line": lambda: lab.separability([[1], [2]], ["Łódź", "東京"]),
    "conflict": lambda: lab.separability(X, XOR),
    "separation": lambda: lab.separation(pl.DataFrame(COLUMNS), "miasto"),
    "solve": lambda: lab.solve(X, XOR),
    "report": lambda: lab.train(COLUMNS, "miasto").report,
    "network": lambda: lab.synthesize("a xor b"),
}


@ENCODINGS
@pytest.mark.parametrize("name", RESULTS)
def test_a_result_prints_with_every_symbol_spelled(name, encoding):
    result = RESULTS[name]()
    printed = piped(encoding, lambda: print(result)).decode(encoding)
    assert printed.count("\n") == str(result).count("\n") + 1
    for word in ("Łódź", "東京", "größe"):
        printed = printed.replace(word.encode(encoding, "backslashreplace").decode(encoding), "")
    assert "\\" not in printed


@pytest.mark.parametrize(
    ("encoding", "printed"),
    [
        ("utf-8", "2·x² − x¹⁰ ≥ é東"),
        ("cp1252", r"2·x² - x^10 >= é\u6771"),
        ("ascii", r"2*x^2 - x^10 >= \xe9\u6771"),
    ],
)
def test_only_what_the_encoding_lacks_is_respelled(encoding, printed):
    text = ConsoleText("2·x² − x¹⁰ ≥ é東")
    assert piped(encoding, lambda: print(text, end="")).decode(encoding) == printed


def test_data_is_never_respelled():
    with pytest.raises(UnicodeEncodeError):
        piped("ascii", lambda: print(lab.trace(X, OR).table("csv")))


def test_saved_files_do_not_depend_on_standard_output(tmp_path):
    def save():
        lab.save(lab.train(COLUMNS, "miasto"), tmp_path / "m")
        lab.assign(["Zoë Łuk"], SECRET, tmp_path / "hw")
        (tmp_path / "returns").mkdir()
        (tmp_path / "returns" / "東京.csv").write_text("1,2\n")
        lab.grade(tmp_path / "hw", tmp_path / "returns", tmp_path / "marks")

    piped("ascii", save)
    assert "Łódź" in str(lab.load(tmp_path / "m").report)
    assert "東京" in (tmp_path / "marks" / "summary.txt").read_text("utf-8")


@ENCODINGS
def test_every_command_writes_utf8(encoding, perceptron, file):
    def run(*arguments):
        statuses = []
        printed = piped(encoding, lambda: statuses.append(main(list(map(str, arguments)))))
        assert statuses == [0], arguments
        return printed.decode("utf-8")

    data = file(*ROWS)
    assert "Usage" in run("--help")
    for command in COMMANDS:
        assert "Usage" in run(command, "--help")
    assert "Łódź" in run("train", data, "-o", "m")
    assert "Łódź" in json.loads(run("train", data, "--json"))["classes"]
    predictions = list(csv.reader(run("predict", "m", data).splitlines()))
    assert [row[-1] for row in predictions[1:]] == COLUMNS["miasto"]
    assert "Δ" in run("trace", "or", "--as", "csv")
    for command in ("solve", "prove", "gate"):
        assert run(command, "xor")
    assert run("quiz")
    assert run("backprop", "--x", "1,0", "--target", "1", "--weights", "1,-1")


@linux
def test_a_class_with_accents_in_an_ascii_locale(perceptron, file):
    roster = file("Zoë Łuk", "Ann Lee", name="clàss.txt")
    command = ["-m", "perceptron_lab"]
    done = in_ascii_locale(
        *command, "assign", roster, "--secret", SECRET, "--title", "Übung", "-o", "hw"
    )
    assert done.returncode == 0, done.stderr
    assert "Übung" in Path("hw/sheets/csv/Zoë-Łuk.csv").read_text("utf-8")
    shutil.copytree("hw/sheets/csv", "returns")
    done = in_ascii_locale(*command, "grade", "hw", "returns")
    assert done.returncode == 0, done.stderr
    assert Path("hw/marks/feedback/Zoë-Łuk.html").exists()


@linux
def test_python_refuses_a_file_name_that_the_locale_cannot_hold(tmp_path):
    code = f"import perceptron_lab as lab; lab.assign(['Zo\\xeb'], {SECRET!r}, {str(tmp_path)!r})"
    assert "PYTHONUTF8=1" in in_ascii_locale("-c", code).stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())
