"""Runs each lesson as a student would, and holds its prose to what its cells give."""

import html
import re
from functools import cache
from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[1] / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"

# The results that each lesson's prose relies on.
RESULTS = {
    "1-lines-by-hand": [
        "x > 3",
        "x = (0, 0)   score = -1   answer = 0",
        "x1 > 0.5: turned by 45°",
        "x1 + x2 > 1.5: turned by 0°",
        "x > -2  (same)",
        "x < -2  (flipped)",
    ],
    "2-learning-or": [
        "Converged after 5 mistakes: epoch 4 had none.",
        "w = (0.1, 0.1), b = -0.1.",
        "The boundary shifts without turning.",
        "The boundary turns by 45°.",
        "Converged after 4 mistakes",
        "w = (0.1, 0.1), b = 0.",
        "changed nothing",
        "without x: the score goes from -1 to -2",
        "with x: the score goes from -1 to 0",
        "rate 0.01: 103 epochs",
        "rate 10: 5 epochs",
        "spread 0.1: a median of 4 epochs",
        "spread 1: a median of 12 epochs",
        "'claim free cash' scores 3: spam",
        "'lunch at home' scores -3: not spam",
    ],
    "3-xor-and-its-proof": [
        "R² = 3, γ² = 1/17: at most 51 updates",
        "A real run: 18 updates",
        str([3, 3] + [4] * 23),
        "w1 + w2 + 2·b ≥ 0",
        "w1 + w2 + 2·b < 0",
        "The fewest rows that a line can get wrong: 1",
        "Rows wrong at the end of the run: 2",
    ],
    "4-past-one-line": [
        "epoch 8 had none",
        "circles: separable as it is? False. With square? True.",
        "exponential: separable as it is? False. With log(x2)? True.",
        "Right: 100%",
        " 1   1   1   1    0",
        "-0.138590056",
        "0.437 → 0.467",
        "Predictions: [0, 1, 1, 0]",
    ],
}
WRITING = "5-write-the-rule"
lessons = pytest.mark.parametrize("name", RESULTS)


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def code(notebook, tag=None):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if tag is None or tag in cell.metadata.get("tags", [])]


def answered(exercise, answer):
    """A copy of an exercise, with the answer printed below it filled in."""
    line = re.search(r"```python\n(.*)\n```", answer.source)[1]
    source = re.sub(r".*# your answer", lambda _: line, exercise.source)
    return nbformat.v4.new_code_cell(source, metadata={"tags": ["answered"]})


def words(output):
    """What a student reads in one output: printed text, or a table without its markup."""
    markup = output.get("data", {}).get("text/html", "")
    return output.get("text") or html.unescape(re.sub(r"<[^>]*>", "", markup))


def text(*cells):
    return "".join(words(output) for cell in cells for output in cell.outputs)


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """Runs a lesson once in an empty folder, and then its exercises again with their answers."""

    @cache
    def run(name):
        notebook = read(name)
        for exercise in code(notebook, "exercise"):
            answer = notebook.cells[notebook.cells.index(exercise) + 1]
            notebook.cells.append(answered(exercise, answer))
        resources = {"metadata": {"path": str(tmp_path_factory.mktemp(name))}}
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("MPLBACKEND", raising=False)  # so that the kernel draws inline
            return nbclient.NotebookClient(notebook, timeout=120, resources=resources).execute()

    return run


def test_every_notebook_is_tested():
    assert sorted(path.stem for path in FOLDER.glob("*.ipynb")) == [*RESULTS, WRITING]
    assert [path.stem for path in FOLDER.glob("answers/*.ipynb")] == [WRITING]


@pytest.mark.parametrize("name", [*RESULTS, WRITING, f"answers/{WRITING}"])
def test_is_valid_and_saved_without_outputs(name):
    notebook = read(name)
    nbformat.validate(notebook)
    assert not any(cell.outputs or cell.execution_count for cell in code(notebook))


@lessons
def test_gives_the_results_in_its_prose(ran, name):
    shown = text(*code(ran(name)))
    assert [result for result in RESULTS[name] if result not in shown] == []


def test_the_network_learns_the_spirals(ran):
    shown = text(*code(ran("4-past-one-line")))
    assert int(re.search(r"Right on unseen points: (\d+)%", shown)[1]) >= 90


@lessons
def test_setting_up_does_nothing_once_installed(ran, name):
    first = code(ran(name))[0]
    assert "%pip install" in first.source
    assert first.outputs == []


@lessons
def test_each_picture_and_playground_is_shown_once(ran, name):
    calls = {
        "image/png": r"lab\.plot\.(?!animate)",
        "image/gif": r"lab\.plot\.animate",
        WIDGET: r"lab\.Playground",
    }
    for cell in code(ran(name)):
        for kind, call in calls.items():
            shown = sum(kind in output.get("data", {}) for output in cell.outputs)
            assert shown == len(re.findall(call, cell.source)), cell.source


@lessons
def test_exercises_accept_their_answers_but_not_their_starting_guesses(ran, name):
    assert [text(cell) for cell in code(ran(name), "exercise")] == ["Not yet.\n"] * 3
    assert [text(cell) for cell in code(ran(name), "answered")] == ["Right!\n"] * 3


def test_the_students_copy_is_the_answers_with_the_answers_taken_out():
    answers = read(f"answers/{WRITING}")
    for cell in code(answers, "exercise"):
        cell.source, found = re.subn(r"(?s)(# your answer\n).+?(    return)", r"\1\2", cell.source)
        assert found == 1
    assert answers == read(WRITING)


def run_here(name, capsys):
    """The names that a lesson defines, and what each exercise prints. It needs no kernel."""
    notebook, names, printed = read(name), {}, []
    for cell in code(notebook)[1:2] + code(notebook, "exercise"):
        exec(cell.source, names)
        printed.append(capsys.readouterr().out)
    return names, printed[1:]


def test_the_written_rules_are_right_and_the_blank_ones_are_not(capsys, tmp_path):
    answers = read(f"answers/{WRITING}")
    nbclient.NotebookClient(answers, resources={"metadata": {"path": str(tmp_path)}}).execute()
    assert [text(cell) for cell in code(answers, "exercise")] == ["Right!\n"] * 4
    assert [shown[:8] for shown in run_here(WRITING, capsys)[1]] == ["Not yet."] * 4


@pytest.mark.parametrize(
    ("right", "slip", "step", "hint"),
    [
        (">= 0", "> 0", 1, "exactly 0"),
        ("+ rate", "- rate", 1, "wrong sign"),
        ("rate * y", "y", 1, "multiplied by the rate"),
        ("b + rate * y", "b", 1, "bias"),
        ("y * x", "y", 1, "its own input"),
        ("predicted != y", "True", 3, "already right"),
        ("predicted != y", "False", 1, "it did not"),
        ("return w, b", "return w", None, "return w, b"),
    ],
)
def test_a_slip_is_named_at_the_first_step_that_differs(capsys, right, slip, step, hint):
    names, _ = run_here(f"answers/{WRITING}", capsys)
    exec(code(read(f"answers/{WRITING}"), "exercise")[0].source.replace(right, slip), names)
    shown = capsys.readouterr().out
    assert hint in shown
    assert step is None or f"On OR, step {step} is" in shown
