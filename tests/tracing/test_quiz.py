import csv
from fractions import Fraction as F

import openpyxl
import pytest

import perceptron_lab as lab
from perceptron_lab.data.readers import read
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.quiz.marking import mark

HEADER = ["epoch", "row", "score", "prediction", "dw1", "dw2", "db", "w1", "w2", "b"]


def work(key, slip=None):
    """A student's table in convention A. The slip is made once, at its first chance."""
    problem, rows, slipped = key.problem, [], None
    w, rate = list(problem.start[0]), problem.convention.rate

    def slips(kind, possible):
        nonlocal slipped
        if slip == kind and possible and slipped is None:
            slipped = len(rows) + 1
            return True
        return False

    for epoch in range(1, len(key.mistakes) + 1):
        before = len([row for row in rows if any(row[4:7])])
        for i, x in enumerate(problem.X):
            x, y = (*x, 1), problem.sign(i)
            score = w[0] * x[0] + w[1] * x[1] + w[2]
            if slips("bias in score", w[2]):
                score -= w[2]
            guess = 1 if score >= 0 and not slips("tie", score == 0) else -1
            updates = guess != y or slips("needless", score and any(x[:2]))
            size = rate * y * (updates and not slips("missed", score != 0))
            size *= 2 if slips("doubled", size) else -1 if slips("sign", size) else 1
            change = [size * x[0], size * x[1], 0 if slips("bias", size and any(x[:2])) else size]
            w = [weight + part for weight, part in zip(w, change, strict=True)]
            w[0] += F(7, 100) * slips("arithmetic", size)
            rows.append([epoch, i + 1, score, guess, *change, *w])
        if before == len([row for row in rows if any(row[4:7])]):
            break
    return rows, slipped


@pytest.fixture
def marked(tmp_path):
    def marked(key, rows, header=HEADER, columns=None, delimiter=","):
        path = tmp_path / "answers.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            lines = [[row[j] for j in columns or range(len(row))] for row in [header, *rows]]
            csv.writer(file, delimiter=delimiter).writerows(lines)
        return mark(key, read(path, ReadOptions(header=True)))

    return marked


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("updates", [1, 4, 9])
@pytest.mark.parametrize("convention", ["A", "B"])
def test_exercises_are_as_ordered(ties, updates, convention):
    runs = [make_exercise(seed, updates, ties, convention=convention) for seed in (0, 1, 0)]
    assert runs[0].steps == runs[2].steps != runs[1].steps
    for run in runs:
        assert (run.outcome, sum(step.updated for step in run.steps)) == ("converged", updates)
        assert any(step.score == 0 for step in run.steps) == ties
        assert all(abs(value) <= 3 for x in run.problem.X for value in x)


@pytest.mark.parametrize("updates_only", [False, True])
@pytest.mark.parametrize("settings", [{}, {"convention": "B"}, {"tie": "mistake", "rate": "1/3"}])
def test_the_key_gets_full_marks(tmp_path, updates_only, settings):
    key = make_exercise(2, 4, ties=True, **settings)
    path = tmp_path / "key.csv"
    path.write_text(key.table("csv", updates_only=updates_only), "utf-8")
    verdicts = [step.verdict for step in mark(key, read(path))]
    assert verdicts == ["right"] * (4 if updates_only else len(key.steps))


@pytest.mark.parametrize(
    ("slip", "cause", "columns"),
    [
        ("tie", "tie", {"prediction"}),
        ("doubled", "doubled", {"dw1", "dw2", "db"}),
        ("bias", "bias", {"db"}),
        ("bias in score", "bias", {"score"}),
        ("sign", "sign", {"dw1", "dw2", "db"}),
        ("needless", "needless", {"dw1", "dw2"}),
        ("missed", "missed", {"dw1", "dw2", "db"}),
        ("arithmetic", "arithmetic", {"w1"}),
    ],
)
def test_a_planted_slip_is_found_named_and_costs_one_step(marked, slip, cause, columns):
    for seed in range(8):
        key = make_exercise(seed, 4, ties=True, rate="0.5")
        (right, _), (rows, slipped) = work(key), work(key, slip)
        pairs = zip(HEADER, rows[slipped - 1], right[slipped - 1], strict=True)
        first = next(name for name, theirs, ours in pairs if theirs != ours)
        steps = marked(key, rows)
        (wrong,) = (step for step in steps if step.verdict not in ("right", "follow-through"))
        assert first in columns
        assert (wrong.step, wrong.slip.column, wrong.slip.cause) == (slipped, first, cause)
        assert wrong.slip.place == f"line {slipped + 1}"
        for step, theirs, ours in zip(
            steps[slipped:], rows[slipped:], right[slipped:], strict=False
        ):
            assert step.verdict == ("right" if theirs == ours else "follow-through")


@pytest.mark.parametrize("slip", ["tie", "doubled", "bias", "sign", "needless"])
def test_slips_show_in_the_weights_alone(marked, slip):
    key = make_exercise(3, 4, ties=True)
    rows, slipped = work(key, slip)
    wrong = next(step for step in marked(key, rows, columns=[0, 1, 7, 8, 9]) if step.slip)
    assert (wrong.step, wrong.slip.cause) == (slipped, slip)


def test_a_table_as_a_student_types_it(marked):
    key = make_exercise(1, 3, rate="0.5")
    rows = [["start", "", "", "", "(9, 9)", 9]]
    for epoch, row, score, guess, *change, w1, w2, b in work(key)[0]:
        numbers = [str(float(value)).replace(".", ",") for value in (score, w1, w2, b)]
        new = [f"({numbers[1]}; {numbers[2]})", numbers[3]] if any(change) else ["same", "-"]
        rows.append([epoch if row == 1 else "", row, numbers[0], f"{guess:+}", *new])
    header = ["EPOCH", "Example", "Net input", "ŷ", "New weights", "Bias"]
    verdicts = [step.verdict for step in marked(key, rows, header, delimiter=";")]
    assert verdicts == ["right"] * len(key.steps)


def test_a_workbook_with_float_noise(tmp_path):
    key = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    book = openpyxl.Workbook()
    for row in [
        HEADER,
        *([float(value) + 3e-16 * (j > 3) for j, value in enumerate(row)] for row in work(key)[0]),
    ]:
        book.active.append(row)
    book.save(tmp_path / "answers.xlsx")
    assert {step.verdict for step in mark(key, read(tmp_path / "answers.xlsx"))} == {"right"}


def test_missing_steps_blanks_and_columns(marked):
    key = make_exercise(0, 3)
    rows, _ = work(key)
    rows[1][2] = ""
    steps = marked(key, rows[:3])
    assert [step.verdict for step in steps[:4]] == ["right", "wrong", "right", "missing"]
    assert (len(steps), steps[1].slip.cause) == (len(key.steps), "blank")
    with pytest.raises(lab.InputError, match="no column for the new weights w2"):
        marked(key, rows, columns=[0, 1, 7, 9])
