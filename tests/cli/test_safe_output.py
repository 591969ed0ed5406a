"""No output destroys a file of another kind, leaves a draft, or drives the terminal."""

import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import perceptron_lab as lab

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, /dev/stdout or a terminal")
COMMAND = [sys.executable, "-m", "perceptron_lab"]
WRITERS = {
    "model": ["train", "or", "-o"],
    "certificate": ["prove", "or", "-c"],
    "text": ["trace", "or", "--as", "text", "-o"],
}


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("old", WRITERS)
@pytest.mark.parametrize("new", WRITERS)
def test_a_file_is_replaced_only_by_its_own_kind(perceptron, old, new):
    perceptron(*WRITERS[old], "result")
    before = contents()
    if old == new:
        perceptron(*WRITERS[new], "result")
    else:
        assert "Will not write over result" in perceptron.error(*WRITERS[new], "result")
    assert contents() == before


@pytest.mark.parametrize(
    ("name", "content", "command"),
    [
        ("other.csv", b"a,b\n1,2\n", ["train", "or", "-o"]),
        ("other.csv", b"a,b\n1,2\n", ["solve", "or", "-o"]),
        ("settings.json", b'{"format": "mine"}', ["prove", "or", "-c"]),
        ("paper.pdf", b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n", ["plot", "history", "or", "-o"]),
        ("mine.py", b"print('mine')\n", ["export", "m.model", "-o"]),
        ("table", b"PAR1\x15\x00", ["predict", "m.model", "or", "-o"]),
        ("clf.pkl", b"\x80\x04\x95", ["train", "or", "-o"]),
    ],
)
def test_a_users_file_is_kept(perceptron, name, content, command):
    perceptron("train", "or", "-o", "m.model")
    Path(name).write_bytes(content)
    assert "Will not write over" in perceptron.error(*command, name)
    assert Path(name).read_bytes() == content
    Path(name).write_bytes(b"")  # as mktemp leaves it
    perceptron(*command, name)
    perceptron(*command, name)


@pytest.mark.parametrize("name", ["f.png", "f.svg", "f.gif"])
def test_a_figure_replaces_a_figure(perceptron, name):
    for _ in range(2):
        perceptron("trace", "or", "--epochs", 1, "--plot", name)


def test_a_checkpoint_and_an_onnx_file_are_kinds_of_their_own(perceptron, file):
    pytest.importorskip("onnx")
    train = ["train", file("x,label", *["0,a", "1,b"] * 5)]
    for _ in range(2):
        perceptron(*train, "-o", "m.model")
        perceptron("export", "m.model", "-o", "m.onnx")
    np.savez("state.npz", run="digest")
    assert "it is a checkpoint" in perceptron.error(*train, "-o", "state.npz")
    assert "it is an exported model" in perceptron.error(*train, "-o", "m.onnx")
    assert "it is a saved model" in perceptron.error(*train, "--checkpoint", "m.model")


def test_python_saves_are_as_careful(tmp_path):
    with zipfile.ZipFile(book := tmp_path / "book.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "<workbook/>")
    before, X, y = book.read_bytes(), [[0], [1]], [0, 1]
    with pytest.raises(lab.InputError, match="not a saved model"):
        lab.save(lab.Perceptron().fit(X, y), book)
    with pytest.raises(lab.InputError, match="not a certificate"):
        lab.separability(X, y).save(book)
    assert book.read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        ["quiz", "-o", "sheet.txt", "--key", "key.json"],
        ["quiz", "-o", "sheet.txt", "--key", "key.xlsx"],
        ["quiz", "-o", "sheets.xml"],
        ["trace", "or", "--plot", "run.png", "--explain", 99],
        ["trace", "or", "--plot", "run.png", "--json", "--dual", "--w0", "1,1"],
        ["play", "--html", "run.html", "--site", "."],
    ],
)
def test_a_refusal_comes_before_the_first_write(perceptron, file, command):
    file("last week's", name="sheet.txt")
    before = contents()
    perceptron.error(*command)
    assert contents() == before


def test_a_site_goes_only_into_an_empty_folder_or_over_a_site(perceptron):
    Path("site/.git").mkdir(parents=True)
    for _ in range(2):
        perceptron("play", "--site", "site")
    Path("mine").mkdir()
    for name in ("worker.js", "perceptron_lab.zip", "index.html"):
        Path("mine", name).write_text("mine")
        before = contents()
        assert "empty folder" in perceptron.error("play", "--site", "mine")
        assert contents() == before
    assert "is a file" in perceptron.error("play", "--site", "mine/worker.js")


@posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_appends(file, name):
    log = file("earlier", name="log")
    with log.open("a") as appended:
        subprocess.run([*COMMAND, "trace", "or", "-o", name], stdout=appended, check=True)
    assert log.read_text("utf-8").startswith("earlier\nConvention A")


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_save_leaves_the_old_file_and_no_draft(file, tmp_path, name):
    old, number = file("old"), getattr(signal, name)
    script = (
        "import signal, sys; from perceptron_lab.writing.files import replacing\n"
        f"signal.signal(signal.{name}, signal.SIG_DFL)\n"
        f"with replacing(sys.argv[1], 'text') as f: f.write(b'new'); signal.raise_signal({number})"
    )
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -number
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old\n")


@pytest.mark.parametrize("code", ["\x1b[31m", "\x9b31m", "\u202e"])
def test_control_codes_stay_text_on_a_terminal(perceptron, file, monkeypatch, code):
    data = file("x,label", *[f"0,a{code}a", "1,b"] * 3)
    perceptron("train", data, "-o", "m.model")
    assert code in perceptron("predict", "m.model", data)  # a pipe gets the label itself
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for command in (["predict", "m.model", data], ["trace", data, "--as", "csv"], ["prove", data]):
        shown = perceptron(*command) + perceptron.err
        assert shown.replace("\n", "").isprintable()
        assert repr(code)[1:-1] in shown


@pytest.mark.parametrize("command", ["train", "trace", "prove", "quiz"])
@pytest.mark.parametrize("place", ["label", "name"])
def test_a_huge_cell_makes_no_huge_report(perceptron, file, command, place):
    huge = "z" * 500_000
    name, label = (huge, "a") if place == "name" else ("x", huge)
    data = file(f"{name},label", f"0,{label}", "1,b", "2,b", "3,b")
    assert len(perceptron(command, data) + perceptron.err) < 50_000
