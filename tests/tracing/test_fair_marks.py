"""Marks against a simulated student, who shares no code with the marker."""

import csv
import subprocess
import sys
from fractions import Fraction as F
from random import Random

import openpyxl
import pytest

import perceptron_lab as lab
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.quiz.marking import mark
from perceptron_lab.tracing.quiz.sheet import read_sheet
from perceptron_lab.tracing.quiz.step import describe, mark_step

X, Y = [[0, 2], [3, -3], [-3, -3], [2, 3]], [-1, -1, -1, 1]
KEY = lab.trace(X, Y, rate=1, w0=[2, -1])
THIRDS = lab.trace(X, Y, rate="1/3", w0=[1, -1], epochs=2)
FULL = "step,epoch,row,x1,x2,label,score,prediction,dw1,dw2,db,w1,w2,b"
WEIGHTS = "w1,w2,b"
LAYOUTS = [FULL, WEIGHTS, "score,w1,w2,b", "epoch,row,prediction,w1,w2,b"]
SLIPS = ["weight", "doubled", "sign", "bias", "score", "input", "needless"]


def work(key, slip=None, at=0, places=None, always=False):
    """The table, as a dict a step. The slip is made at chance number `at`, or `always`."""
    problem, rule = key.problem, key.problem.convention
    w, total, table, chances = list(problem.start[0]), [0, 0, 0], [], []
    size = len(problem.X)

    def slips(kind, possible=True):
        if slip != kind or not possible:
            return False
        chances.append(kind)
        return always or len(chances) == at + 1

    def rounded(values):
        return [round(F(value), places) if places else value for value in values]

    for epoch in range(1, 61 if key.outcome == "converged" else len(key.mistakes) + 1):
        for i, row in enumerate(problem.X):
            x, y = [row[0] + slips("input"), row[1], 1], 2 * problem.targets[i] - 1
            score = sum(a * b for a, b in zip(w, x, strict=True))
            (score,) = rounded([score + 3 * slips("score")])
            guess = 1 if score >= rule.margin else -1 if score < -rule.margin else 0
            factor = y - score if rule.rule == "delta" else y * (guess != y)
            factor = y if slips("needless", not factor) else factor
            factor *= 2 if slips("doubled", factor) else -1 if slips("sign", factor) else 1
            change = rounded([rule.rate * factor * value for value in x])
            change[2] *= not slips("bias", factor and any(row))
            change[0] += slips("weight", factor)
            total, before = [a + b for a, b in zip(total, change, strict=True)], w
            if not rule.batch or i == size - 1:
                w, total = [a + b for a, b in zip(w, total, strict=True)], [0, 0, 0]
            values = [len(table) + 1, epoch, i + 1, *x[:2], y, score, guess, *change, *w, *before]
            names = [*FULL.split(","), "old w1", "old w2", "old b"]
            table.append(dict(zip(names, values, strict=True)))
        if not any(line["dw1"] or line["dw2"] or line["db"] for line in table[-size:]):
            break
    return table if slip is None or len(chances) > at else None


def grid(table, header, spell=str):
    names = header.split(",")
    return [names, *([spell(line[name]) for name in names] for line in table)]


@pytest.fixture
def marks(tmp_path):
    def marks(key, rows, ending="csv", delimiter=","):
        path = tmp_path / f"answers.{ending}"
        if ending == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(list(row))
            book.save(path)
        else:
            with path.open("w", newline="", encoding="utf-8") as file:
                csv.writer(file, delimiter=delimiter).writerows(rows)
        found = mark(key, read_sheet(str(path), ReadOptions()))
        assert found.out_of == len(key.steps)
        return found

    return marks


@pytest.fixture
def share(marks):
    return lambda key, *args: F(str(marks(key, *args).credited)) / len(key.steps)


def exercises(count):
    random = Random(15)
    for seed in range(count):
        updates = random.choice([1, 1, 2, 3, 4, 7])
        yield make_exercise(seed, updates, rows=random.choice([2, 3, 4]) if updates < 3 else 4)


def test_one_honest_slip_keeps_four_fifths(share):
    random, tried = Random(1), 0
    for key in exercises(40):
        for slip in SLIPS:
            table = work(key, slip, at=random.randrange(3))
            # A slip that ends the run before any update is the other test's case.
            if table and any(line["db"] or line["dw1"] or line["dw2"] for line in table):
                header = FULL if slip in ("input", "score") else random.choice(LAYOUTS)
                earned, tried = share(key, grid(table, header)), tried + 1
                assert F(4, 5) <= earned < 1, (key.problem, slip, header)
    assert tried > 150


def test_a_needless_update_that_ends_the_run_is_one_slip(share):
    key = lab.trace([[1, 2], [-1, 1]], [1, 1], rate=1, w0=[1, 0], classes=[-1, 1])
    assert F(4, 5) <= share(key, grid(work(key, "needless"), FULL)) < 1


def test_no_right_update_earns_under_a_quarter(share):
    random = Random(2)
    for number, key in enumerate(exercises(40)):
        start, final, steps = key.problem.start[0], [*key.w, key.b], len(key.steps)
        padded = 200 if number < 4 else 2 * steps  # 200 lines are slow to mark

        def invented():
            return [random.randint(20, 90) * random.choice([-1, 1]) for _ in range(3)]

        tables = [
            [start] * steps,
            [start] * padded,
            [start, *[["same", "", "-"]] * steps],
            [[10 * value + 0.5 for value in final]] * steps,
            [[10 * value + 0.5 for value in final]] * padded,
            [invented() for _ in range(steps)],
            [*[start] * key.steps.mistaken[0], *[[9 * value + 0.5 for value in final]] * steps],
        ]
        if sum(key.mistakes) > 2:
            tables += [[final], [final] * steps]
        for rows in tables:
            assert share(key, [WEIGHTS.split(","), *rows]) < F(1, 4), (key.problem, rows[:3])
        # Scores made up so that no row needs an update.
        table = [line | {"score": line["label"]} for line in work(key)]
        table = [line | dict(zip(WEIGHTS.split(","), start, strict=True)) for line in table]
        assert share(key, grid(table, "row,score,w1,w2,b")) < F(1, 4)
        table = work(key, "doubled", always=True)
        if sum(line["db"] != 0 for line in table) > 1:
            assert share(key, grid(table, FULL)) < F(1, 4)


def test_one_right_update_and_a_jump_to_the_answer_is_no_slip(share):
    rows = [*grid(work(KEY)[:4], WEIGHTS), *[[20, 10, -35]] * 12]
    assert share(KEY, rows) < F(1, 2)


def test_spare_lines_change_nothing(share):
    table = work(KEY, "weight", at=3)
    answers = FULL.split(",")[6:]
    spare = [
        line | dict.fromkeys(answers, "") | {"step": n, "epoch": (n + 3) // 4}
        for n, line in enumerate(work(KEY), len(table) + 1)
    ]
    assert share(KEY, grid(table + spare, FULL)) == share(KEY, grid(table, FULL))
    assert share(KEY, grid(work(KEY)[:4], FULL)) == F(1, 4)


def test_blank_working_is_absent(share):
    blank = dict.fromkeys(["score", "prediction", "dw1", "dw2", "db"], "")
    assert share(KEY, grid([line | blank for line in work(KEY)], FULL)) == 1
    first, *rest = work(KEY)
    assert share(KEY, grid([first | blank, *rest], "score,w1,w2,b")) == 1


@pytest.mark.parametrize(
    "header", ["x1,x2,w1,w2,b,score,prediction,label", "w1,w2,b", "row,old w1,old w2,old b"]
)
def test_weights_before_the_step(share, header):
    def before(table):
        return [line | {w: line[f"old {w}"] for w in WEIGHTS.split(",")} for line in table]

    assert share(KEY, grid(before(work(KEY)), header)) == 1
    assert F(4, 5) <= share(KEY, grid(before(work(KEY, "weight", at=1)), header)) < 1


@pytest.mark.parametrize("minus", ["-", "−", "–"])
def test_plus_and_minus_are_classes(share, minus):
    signs = {1: "+", -1: minus}
    table = [line | {k: signs[line[k]] for k in ("label", "prediction")} for line in work(KEY)]
    assert share(KEY, grid(table, "score,prediction,w1,w2,b")) == 1
    assert share(KEY, grid(table, FULL)) == 1
    table[3]["prediction"] = minus
    assert share(KEY, grid(table, FULL)) < 1


@pytest.mark.parametrize("order", [("b", "w1", "w2"), ("w1", "w2", "b")])
@pytest.mark.parametrize(
    "names",
    [
        ("Weight vector before the update", "Weight vector after the update"),
        ("Current weights", "Updated weights"),
    ],
)
def test_vectors_before_and_after(share, order, names):
    def vector(line, when):
        return "({}, {}, {})".format(*(line[when + name] for name in order))

    rows = [
        [line["row"], vector(line, "old "), line["score"], line["prediction"], vector(line, "")]
        for line in work(KEY)
    ]
    assert share(KEY, [["Instance", names[0], "wx", "Predicted y", names[1]], *rows]) == 1


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_transposed_table(share, ending):
    _, *rows = grid(work(KEY), "score,prediction,w1,w2,b")
    header = ["", "weighted sum", "predicted label", "w1", "w2", "b"]
    rows = [[f"step {n}", *row] for n, row in enumerate(rows, 1)]
    assert share(KEY, zip(header, ["initial", "", "", 2, -1, 0], *rows, strict=True), ending) == 1
    assert share(KEY, [["Homework"], [], *zip(*grid(work(KEY), FULL), strict=True)], ending) == 1


@pytest.mark.parametrize(("ending", "delimiter"), [("csv", ","), ("csv", ";"), ("xlsx", "")])
def test_a_table_under_the_exercise(share, ending, delimiter):
    above = [["Homework 2"], ["Name:", "A. Student"], ["w += rate·y·x, from w = (2, -1)"], []]
    above += [["row", "x1", "x2", "label"], *([n + 1, *X[n], Y[n]] for n in range(4)), []]
    assert share(KEY, above + grid(work(KEY), FULL), ending, delimiter) == 1


def test_another_exercise_is_an_error(marks):
    for other in (make_exercise(8, 4), lab.trace(X, [1, 1, -1, 1], rate=1, w0=[2, -1])):
        with pytest.raises(lab.InputError, match="another exercise"):
            marks(other, grid(work(KEY), FULL))


def test_a_row_miscopied_throughout_is_one_slip(marks):
    miscopied = lab.trace([[0, 2], [3, -2], *X[2:]], Y, rate=1, w0=[2, -1])
    found = marks(KEY, grid(work(miscopied), FULL))
    assert [(s.step, s.slip.column, s.slip.cause) for s in found.steps if s.slip] == [
        (2, "x2", "copied")
    ]
    assert found.credited >= 12.8


def mixed(value, gap=" "):
    whole, part = divmod(abs(value), 1)
    return f"{'-' if value < 0 else ''}{whole}{gap}{part}" if whole and part else str(value)


def decimals(places):
    return lambda value: f"{float(value):.{places}f}"


@pytest.mark.parametrize(
    "spell",
    [
        mixed,
        lambda value: mixed(value, "_").replace("_1/3", "⅓").replace("_2/3", "⅔"),
        decimals(2),
        decimals(5),
        lambda value: round(float(value), 2),
    ],
)
def test_a_value_is_right_to_the_places_written(share, spell):
    assert share(THIRDS, grid(work(THIRDS), "score,w1,w2,b", spell)) == 1


@pytest.mark.parametrize("spell", [decimals(1), lambda value: decimals(2)(value) + "0"])
def test_too_few_places_or_wrong_ones_are_not_right(share, spell):
    assert share(THIRDS, grid(work(THIRDS), "score,w1,w2,b", spell)) < F(4, 5)


def test_going_on_from_rounded_numbers_is_right(share):
    assert share(THIRDS, grid(work(THIRDS, places=2), FULL, decimals(2))) == 1
    key = lab.trace(X, Y, rule="delta", rate="0.03", epochs=2)
    table = work(key, places=2)
    assert share(key, grid(table, "score,dw1,dw2,db,w1,w2,b", decimals(2))) == 1


def test_rounding_does_not_pass_a_copied_start(share):
    key = lab.trace(X, Y, rate="0.0001")
    assert share(key, [WEIGHTS.split(","), *[["0.00"] * 3] * len(key.steps)]) < F(1, 4)


@pytest.mark.parametrize(
    "rule",
    [
        {"rule": "delta", "rate": "0.05", "epochs": 2},
        {"rule": "delta", "rate": "0.05", "epochs": 3, "batch": True},
        {"batch": True, "rate": 1},
        {"margin": "2.5", "rate": 1},
    ],
)
def test_other_rules(share, rule):
    key = lab.trace(X, Y, w0=[2, -1], **rule)
    for updates_only in (False, True):
        assert share(key, csv.reader(key.table("csv", updates_only=updates_only).split("\n"))) == 1
    for header in LAYOUTS:
        assert share(key, grid(work(key), header)) == 1
        assert F(4, 5) <= share(key, grid(work(key, "weight", at=1), header)) < 1
    for weights in ([2, -1, 0], [20, 10, -35]):
        assert share(key, [WEIGHTS.split(","), *[weights] * len(key.steps)]) < F(1, 4)


def test_any_misclassified_row_may_be_picked(share):
    keys = [lab.trace(X, Y, rate=1, w0=[-2, -1], order="mistake", seed=seed) for seed in range(4)]
    tables = [list(csv.reader(key.table("csv").splitlines())) for key in keys]
    assert len({str(table[1:]) for table in tables}) > 1
    for table in tables:
        assert share(keys[0], table) == 1
    assert share(keys[0], [WEIGHTS.split(","), *[[20, 10, -35]] * 9]) < F(1, 4)
    # One update, on row 4, and then a row that is already right, over and over.
    assert share(keys[0], [["row", "w1", "w2", "b"], *[[4, 0, 2, 1]] * 20]) < F(1, 2)


def test_a_column_x0_has_the_weight_w0(share):
    key = lab.trace([[1, *x] for x in X], Y, rate=1, learn_bias=False, names=["x0", "x1", "x2"])
    rows = [step.w for step in key.steps]
    assert share(key, [["w0", "w1", "w2"], *rows]) == 1
    assert share(key, [["w"], *(["({}, {}, {})".format(*w)] for w in rows)]) == 1


@pytest.mark.parametrize(
    ("score", "after", "cause"),
    [
        (9, [-1, 2, -1], None),
        ("6+3 = 9", ["-1.00", " 2", "−1"], None),
        (9, [-1, 2, ""], "bias"),
        (9, [5, -4, 1], "sign"),
        (9, [-4, 5, -2], "doubled"),
        (9, [2, -1, 0], "missed"),
        (9, [2, -3, -1], "row"),
        (8, [-1, 2, -1], "arithmetic"),
        ("?", [-1, 2, -1], "unreadable"),
    ],
)
def test_one_step(score, after, cause):
    slip = mark_step(KEY.problem, 1, [2, -1, 0], score, after)
    assert (slip and slip.cause) == cause


def test_one_step_in_words_and_without_the_readers():
    slip = mark_step(KEY.problem, 1, [2, -1, 0], 9, [-1, 2, 0])
    assert describe(slip) == "b is 0, not -1; likely a forgotten bias"
    code = "import sys, perceptron_lab.tracing.quiz.step; sys.exit('polars' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("score", "after", "cause"),
    [
        ("0.009", ["1.997", "2.000", "-0.001"], None),
        ("0.009", ["2", "1.997", "0"], "missed"),
        ("0.009", ["2.00", "2.00", "0.00"], "arithmetic"),
        ("0.009", ["1.997", "2", "0"], "bias"),
        ("0.01", ["1.997", "2", "-0.001"], "arithmetic"),
    ],
)
def test_rounding_cannot_hide_a_small_update(score, after, cause):
    problem = lab.trace(X, Y, rate="0.001", epochs=1).problem
    slip = mark_step(problem, 1, ["2", "1.997", 0], score, after)
    assert (slip and slip.cause) == cause


def test_a_table_that_never_updates_is_wrong_at_a_small_rate(perceptron, file):
    sheet = file("w1,w2,b", *["0,0,0"] * 16)
    marks = perceptron.json("quiz", "or", "--rate", "0.001", "--mark", sheet)
    # With zero weights, the first row of each epoch is a mistake.
    assert [step["step"] for step in marks["steps"] if step["verdict"] == "wrong"] == [1, 5, 9, 13]


def test_a_score_rounded_to_0_is_no_tie():
    problem = lab.trace([[1, 0], [0, 1]], [1, -1], rate=1).problem
    before = ["-0.004", 0, 0]
    assert mark_step(problem, 0, before, "0.00", ["0.996", 0, 1]) is None
    assert mark_step(problem, 0, before, "0.00", before).cause == "missed"
