import csv
from fractions import Fraction as F

import openpyxl
import pytest

import perceptron_lab as lab
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.tracing.quiz import marking
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.quiz.sheet import read_sheet

HEADER = ["epoch", "row", "score", "prediction", "dw1", "dw2", "db", "w1", "w2", "b"]


def mark(key, path):
    return marking.mark(key, read_sheet(str(path), ReadOptions())).steps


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
        return mark(key, path)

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
    verdicts = [step.verdict for step in mark(key, path)]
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
    assert {step.verdict for step in mark(key, tmp_path / "answers.xlsx")} == {"right"}


def test_missing_steps_blanks_and_columns(marked):
    key = make_exercise(0, 3)
    rows, _ = work(key)
    rows[1][2] = ""
    steps = marked(key, rows[:3])
    assert [step.verdict for step in steps[:4]] == ["right", "right", "right", "missing"]
    assert len(steps) == len(key.steps)
    with pytest.raises(lab.InputError, match="no column for the new weights w2"):
        marked(key, rows, columns=[0, 1, 7, 9])


OR = ["quiz", "or", "--convention", "B", "--rate", 1, "--mark"]
OR_RUN = lab.trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1], convention="B", rate=1)
NEW = "{w1},{w2},{b}"


def or_lines(pattern, updates_only=False):
    """The right working for OR, one line a step. p, q and r are the weights before it."""
    steps = [step for step in OR_RUN.steps if step.updated or not updates_only]
    return [
        pattern.format(
            **dict(zip(["x1", "x2", "w1", "w2"], [*s.x, *s.w], strict=True)),
            **dict(zip("pqr", [*s.w_before, s.b_before], strict=True)),
            **s._asdict() | {"row": s.row + 1, "n": n, "theta": -s.b},
            dot=s.score - s.b_before,
            d=f"{s.w[0] - s.w_before[0]},{s.w[1] - s.w_before[1]},{s.b - s.b_before}",
        )
        for n, s in enumerate(steps, 1)
    ]


@pytest.mark.parametrize(
    ("header", "pattern", "read_as"),
    [
        (
            "x1,x2,y,w1,w2,b,net,out,w1,w2,b",
            "{x1},{x2},{label},{p},{q},{r},{score},{predicted}," + NEW,
            {"w1": "old w1", "w1 (2)": "w1", "y": "label"},
        ),
        ("new w1,new w2,b (new value),w1,w2,b", NEW + ",{p},{q},{r}", {"b": "old b"}),
        ("w1,w2,b,dw1,dw2,db", "{p},{q},{r},{d}", {"b": "old b"}),
        ("t,y_in,y,w1,w2,b", "{label},{score},{predicted}," + NEW, {"y": "prediction"}),
        ("w·x,y^,w1,w2,b", "{dot},{predicted}," + NEW, {"w·x": "w·x", "y^": "prediction"}),
        ("w·x,w1,w2,b", "{score}," + NEW, {"w·x": "score"}),
        ("output,w1,w2,b", "{label}," + NEW, {"output": "label"}),
        ("output,w1,w2,b", "{predicted}," + NEW, {"output": "prediction"}),
        ("net,w1,w2,b", "{p}*{x1}+{q}*{x2}+{r} = {score}," + NEW, {}),
        ("net,w1,w2,θ", "{dot},{w1},{w2},{theta}", {"θ": "-b"}),
        ("w,b", '"[{w1}, {w2}]T",{b}', {}),
        ("w,b", '"({w1} , {w2})",{b}', {}),
        ("row,w", '{row},"({w1}, {w2}, {b})"', {"w": "(w1, w2, b)"}),
        ("row,w", '{row},"({b},{w1},{w2})"', {"w": "(b, w1, w2)"}),
        ('row,"(w1, w2, b)"', '{row},"({w1}, {w2}, {b})"', {}),
        ("?w1,?w2,?b,w1,w2,b", "{d}," + NEW, {"?b": "Δb"}),
        ("bias,w1,w2,w0", "1," + NEW, {"w0": "b"}),
        ("w1,w2,wb", NEW, {"wb": "b"}),
        ("row,w1,w2,b", "{number}," + NEW, {}),
        ("step,w1,w2,b", "{n}," + NEW, {}),
        ("step,w1,w2,b", "{row}," + NEW, {}),
        ("epoch,w1,w2,b", "{epoch}," + NEW, {}),
    ],
)
@pytest.mark.parametrize("updates_only", [False, True])
def test_right_work_in_any_layout(perceptron, file, header, pattern, read_as, updates_only):
    lines = or_lines(pattern, updates_only)
    marks = perceptron.json(*OR, file(header, *lines))
    assert [step["verdict"] for step in marks["steps"]] == ["right"] * len(lines)
    assert read_as.items() <= marks["columns"].items()


@pytest.mark.parametrize("updates_only", [False, True])
def test_a_first_line_of_starting_weights(perceptron, file, updates_only):
    lines = or_lines(NEW, updates_only)
    marks = perceptron.json(*OR, file("w1,w2,b", "0,0,0", *lines))
    assert (marks["credited"], marks["out_of"]) == (16, 16)
    assert marks["skipped_lines"] == ["line 2"]


@pytest.mark.parametrize("padding", ["", ",,,,,,"])
@pytest.mark.parametrize("last", ["Converged", "Final,,,,1,1,0"])
def test_headings_and_a_summary_are_not_steps(perceptron, file, padding, last):
    lines = or_lines("{x1},{x2},{score},{predicted}," + NEW)
    for epoch in (4, 3, 2, 1):
        lines.insert(4 * epoch - 4, f"Epoch {epoch}{padding}")
    marks = perceptron.json(*OR, file("x1,x2,net,out,w1,w2,b", *lines, last))
    assert (marks["credited"], marks["out_of"]) == (16, 16)
    assert "line 22" in marks["skipped_lines"]


def test_updates_numbered_within_each_epoch(perceptron, file):
    lines = ["1,1,0,1,1", "2,1,0,1,0", "2,2,1,1,1", "3,1,1,1,0"]
    marks = perceptron.json(*OR, file("epoch,step,w1,w2,b", *lines))
    assert (marks["credited"], marks["out_of"]) == (16, 16)


def test_a_first_epoch_is_not_taken_for_the_updates(perceptron, file):
    marks = perceptron.json(*OR, file("w1,w2,b", *or_lines(NEW)[:4]))
    # One update of four at 3.2 marks each, and three other steps of twelve at 3.2 in all.
    assert (marks["credited"], marks["out_of"], marks["first_wrong"]) == (4, 16, None)


@pytest.mark.parametrize("cell", ["#REF!", "#VALUE!", "?", "n/a", "one", "1+1 ="])
def test_an_unreadable_cell_costs_its_step(perceptron, file, cell):
    lines = or_lines(NEW)
    lines[2] = f"0,{cell},1"
    path = file("w1,w2,b", *lines)
    marks = perceptron.json(*OR, path)
    assert (marks["credited"], marks["first_wrong"]["verdict"]) == (15.73, "unreadable")
    assert f"w2 on line 4 is {cell!r}, which cannot be read" in perceptron(*OR, path)


@pytest.mark.parametrize("name", ["b (new value)", "y_in", "y^", "output", "old b"])
def test_nonsense_in_a_known_column_earns_nothing(perceptron, file, name):
    marks = perceptron.json(*OR, file(f"w1,w2,b,{name}", *or_lines(NEW + ",{n}77")))
    assert marks["credited"] == 0


def test_what_was_not_read_is_named(perceptron, file):
    path = file("w1,w2,b,θ,notes", *or_lines(NEW + ",77,hm"))
    assert perceptron.json(*OR, path)["ignored_columns"] == ["θ", "notes"]
    assert "Columns ignored: θ and notes." in perceptron(*OR, path)
    assert "new weights b" in perceptron.error(*OR, file("w1,w2", *or_lines("{w1},{w2}")))


def test_blank_weights_do_not_pass_for_right_ones(perceptron, file):
    header, lines = "dw1,dw2,db,old w1,old w2,old b", or_lines("{d},{p},{q},")
    assert "nothing under old b" in perceptron.error(*OR, file(header, *lines))
    blank = file("w1,w2,b", "0,0,0", *or_lines("{w1},{w2},")[1:])
    assert perceptron.json(*OR, blank)["first_wrong"]["slip"]["cause"] == "bias"


def test_a_slip_in_a_vector_names_its_part(perceptron, file):
    assert "w2 in w on line 3 is 7, not 1" in perceptron(*OR, file("w,b", "0 0,0", "0 7,1"))


def test_an_ambiguous_column_stops_the_marking(perceptron, file):
    lines = ["0,0,0,0", "0,0,1,1", "1,0,1,1", "1,0,1,1", "0,0,1,0"]
    assert "'output' may hold" in perceptron.error(*OR, file("output,w1,w2,b", *lines))


def test_the_longest_exercise_needs_no_tie():
    run = make_exercise(0, 20)
    assert (run.outcome, sum(run.mistakes)) == ("converged", 20)
    assert all(step.score != 0 for step in run.steps)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("or --updates 7 --ties --rows 9", "--updates, --ties and --rows cannot"),
        ("--label y", "--label cannot"),
        ("--sheet 2", "--sheet cannot"),
        ("--mark a.csv --key b.csv", "--key cannot"),
        ("--w0 0 --b0 0", "start at zero"),
    ],
)
def test_options_that_do_not_apply_are_refused(perceptron, options, message):
    assert message in perceptron.error("quiz", *options.split())
