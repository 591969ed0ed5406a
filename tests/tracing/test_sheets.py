import io
import re

import openpyxl
import pytest

import perceptron_lab as lab
from perceptron_lab.errors import InputError
from perceptron_lab.tracing.quiz import exercises

X = [[0, 0], [0, 1], [1, 0], [1, 1]]


def marked(run, tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    return lab.Quiz(run).mark(tmp_path / "table.csv")


@pytest.mark.parametrize("cell", ["(0.33)", "( 1/3 )", '"(0,33)"'])
def test_an_accounting_negative_is_not_read_as_positive(tmp_path, cell):
    run = lab.trace([[1, 0]], [-1], rate="1/3", epochs=1)
    with pytest.raises(InputError, match=r"line 2: .* under 'w1' may be .* in accounts, -"):
        marked(run, tmp_path, f"w1,w2,b\n{cell},0,-0.33\n")


def test_brackets_that_cannot_be_a_minus_are_read(tmp_path):
    run = lab.trace([[1], [-3]], [-1, -1], rate=1, epochs=1)
    marks = marked(run, tmp_path, "step,w,b\n(1),(-1),[-1]\n(2),(2),-2\n")
    assert marks.credited == marks.out_of == 2


@pytest.mark.parametrize("names", [["a", "b"], ["x", "y"]])
def test_an_input_named_as_another_column_need_not_be_copied(tmp_path, names):
    run = lab.trace(X, [-1, -1, -1, 1], rate=1, names=names)
    lines = [f"{step.label},{step.w[0]},{step.w[1]},{step.b}" for step in run.steps]
    marks = marked(run, tmp_path, "\n".join(["y,w1,w2,b", *lines]))
    assert marks.credited == marks.out_of


@pytest.mark.parametrize("settings", [{"rule": "delta"}, {"order": "mistake", "rows": 8}])
def test_a_workbook_cuts_no_cell_short(settings):
    sheet = openpyxl.load_workbook(io.BytesIO(lab.quiz(1, **settings).sheet("xlsx"))).active
    top = next(cell.row for cell in sheet["A"] if cell.value == "step")
    for columns in sheet.column_dimensions.values():
        for row in sheet.iter_rows(top, None, columns.min, columns.max):
            assert all(len(str(cell.value or "")) < columns.width for cell in row)
    assert sheet.page_setup.orientation == "landscape"
    assert sheet.print_title_rows == f"${top}:${top}"


def test_a_printed_delta_sheet_says_what_the_error_is_and_fits_the_page():
    quiz = lab.quiz(1, rule="delta")
    assert "The error is the label minus the score." in quiz.sheet()
    widths = list(map(int, re.findall(r"<th [^>]*width:(\d+)%", quiz.sheet("html"))))
    assert len(widths) == 16
    assert sum(widths) <= 100
    assert r"\makebox[3.2em]{$b$}" in quiz.sheet("latex")


def test_the_search_checks_its_settings_once(monkeypatch):
    calls = []
    monkeypatch.setattr(exercises, "trace", lambda *a, **k: calls.append(k) or lab.trace(*a, **k))
    assert sum(exercises.make_exercise(1, updates=8).mistakes) == 8
    assert len(calls) == 2  # the first attempt, and the one that is kept


@pytest.mark.parametrize(
    "settings",
    [{}, {"convention": "B", "ties": True}, {"margin": 1, "rate": "1/2"}, {"order": [2, 0, 1, 2]}],
)
def test_ruling_draws_out_early_changes_no_exercise(monkeypatch, settings):
    quick = [exercises.make_exercise(seed, 5, **settings).problem for seed in range(5)]

    class ByWholeRuns(exercises._Search):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            assert self._is_usual
            self._is_usual = False

    monkeypatch.setattr(exercises, "_Search", ByWholeRuns)
    assert quick == [exercises.make_exercise(seed, 5, **settings).problem for seed in range(5)]


@pytest.mark.parametrize("text", ["Student ID\ns1\ns2\n", "ID,Email,\ns1,a@x.org,\ns2,b@x.org,\n"])
def test_the_header_of_a_roster_of_ids_gets_no_sheet(tmp_path, text):
    (tmp_path / "roster.csv").write_text(text)
    assigned = lab.assign(tmp_path / "roster.csv", "a long secret", tmp_path / "hw")
    assert [each.student.id for each in assigned] == ["s1", "s2"]
