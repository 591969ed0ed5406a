import csv
import io
import json
import re
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest

import perceptron_lab as lab
from perceptron_lab.tracing.quiz.assigning import read_class
from perceptron_lab.tracing.quiz.roster import Owners, Student, read_roster

SECRET = "a long secret"
NAMES = [f"Given{chr(97 + i % 26)} Family{chr(97 + i // 26)}" for i in range(120)]


def read_csv(path):
    return list(csv.reader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def write_table(path, rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def worked(sheet, forget_bias=False):
    """The sheet filled in by a naive loop that reads nothing but the sheet."""
    w = list(map(int, re.search(r"\(w, b\) = \((.*?)\)", str(sheet))[1].split(",")))
    rows, clean = [list(row) for row in sheet], 0
    for row in rows:
        if not row[0].isdigit() or (clean >= 4 and row[2] == "1"):
            continue
        x, y = [int(row[3]), int(row[4]), 1], int(row[5])
        score = sum(a * b for a, b in zip(w, x, strict=True))
        guess = 1 if score >= 0 else -1
        change = [y * value * (guess != y) for value in x]
        clean = clean + 1 if guess == y else 0
        if forget_bias and guess != y:
            change[2], forget_bias = 0, False
        w = [a + b for a, b in zip(w, change, strict=True)]
        row[6:] = [score, guess, *change, *w]
    return rows


def test_a_class_of_120(perceptron):
    roster = [[*name.split(), 5000 + i] for i, name in enumerate(NAMES)]
    write_table(Path("roster.csv"), [["First name", "Last name", "ID number"], *roster])
    perceptron("assign", "roster.csv", "--secret", SECRET, "-o", "hw")
    returns, expected, exercises = Path("returns"), {}, set()
    returns.mkdir()
    for i, (first, last, number) in enumerate(roster):
        stem = f"{first}-{last}-{number}"
        sheet = read_csv(f"hw/sheets/csv/{stem}.csv")
        exercises.add(str(sheet[2:]))
        rows = worked(sheet, forget_bias=i % 10 == 4)
        table = [row for row in rows if row[0] == "step" or (row[0].isdigit() and row[6] != "")]
        expected[str(number)] = "slip" if i % 10 == 4 else "full"
        if i == 0:
            expected[str(number)] = "missing"
        elif i == 1:
            (returns / f"{stem}.xlsx").write_bytes(b"PK\x03\x04 cut short")
            expected[str(number)] = "unreadable"
        elif i == 2:
            write_table(returns / f"{stem}.csv", rows)
            write_table(returns / f"{stem} (1).csv", worked(sheet, forget_bias=True))
            expected[str(number)] = "doubled"
        elif i == 3:
            write_table(returns / "my answers.csv", rows)
        elif i % 5 == 0:
            book = openpyxl.load_workbook(f"hw/sheets/xlsx/{stem}.xlsx")
            for r, row in enumerate(rows, 1):
                for c in range(6, 14) if row[0].isdigit() else ():
                    book.active.cell(r, c + 1, str(row[c]) or None)
            book.save(returns / f"{stem}.xlsx")
        elif i % 5 == 1:
            write_table(returns / f"{first} {last}_{i}_assignsubmission_file/hw.csv", table, ";")
        elif i % 5 == 2:
            weights = [row[-3:] for row in table]
            write_table(returns / f"{last}{first}_LATE_77_88_hw 1.csv".lower(), weights)
        elif i % 5 == 3:
            no_working = [table[0], *([*row[:6], *[""] * 5, *row[-3:]] for row in table[1:])]
            write_table(returns / f"HW1_{number}_attempt_2026-01-05_a.txt", no_working, "\t")
        else:
            write_table(returns / f"{last}, {first}.csv", rows)
    (returns / "homework.csv").write_text("w1,w2,b\n1,1,1\n")
    (returns / ".DS_Store").write_bytes(b"\0")
    summary = perceptron("grade", "hw", "returns")

    def kind(status, percent):
        if status != "marked":
            return status + percent
        return "full" if float(percent) == 100 else "slip" if float(percent) >= 80 else percent

    book = read_csv("hw/marks/gradebook.csv")[1:]
    assert {row[1]: kind(row[2], row[5]) for row in book} == expected
    assert len(exercises) == 120
    assert len({row[4] for row in book if row[2] == "marked"}) == 1
    assert re.search(r"12 +a forgotten bias", summary)
    assert "homework.csv: not marked" in summary
    assert "DS_Store" not in summary
    assert "forgotten bias" in Path("hw/marks/feedback/Givene-Familya-5004.html").read_text("utf-8")


def test_adding_a_student_changes_nobody_else(tmp_path):
    def set_for(names, folder, secret=SECRET):
        assigned = lab.assign(names, secret, tmp_path / folder)
        return {each.student.label: each.quiz.run.table() for each in assigned}

    before, more = set_for(NAMES[:4], "a"), [NAMES[9], *NAMES[:4], NAMES[0]]
    assert before.items() < set_for(more, "a").items()
    assert before.items() < set_for(more, "b").items()
    assert not set(before.values()) & set(set_for(NAMES[:4], "c", "another secret").values())
    with pytest.raises(lab.InputError, match="another secret"):
        set_for(more, "a", "another secret")
    with pytest.raises(lab.InputError, match="other files"):
        lab.assign(more, SECRET, tmp_path)


def test_names_stay_text_and_inside_the_folder(tmp_path):
    names = ["=1+1", "../x", r"<b>\input{a}$", "{1:NM:=1}", "CON", "..", "a/b", "a b"]
    assigned = lab.assign(names, SECRET, tmp_path / "hw", title="=2+2")
    assert [path.name for path in tmp_path.iterdir()] == ["hw"]
    assert len(list(tmp_path.glob("hw/sheets/csv/*.csv"))) == len(names)
    sheets = tmp_path / "hw/sheets"
    assert "<b>" not in (sheets / "sheets.html").read_text("utf-8")
    assert r"\input" not in (sheets / "sheets.tex").read_text("utf-8")
    cell = openpyxl.load_workbook(sheets / f"xlsx/{assigned[0].file}.xlsx").active["A1"]
    assert (cell.value, cell.data_type) == ("=2+2", "s")
    assert read_csv(sheets / f"csv/{assigned[0].file}.csv")[0][0] == "'=2+2"
    lab.grade(tmp_path / "hw", sheets / "csv", tmp_path / "out")
    assert read_csv(tmp_path / "out/gradebook.csv")[1][0] == "'=1+1"


def test_namesakes_are_told_apart_by_their_exercises(tmp_path):
    assigned = lab.assign([NAMES[0]] * 2, SECRET, tmp_path / "hw")
    for number, each in zip((8, 7), assigned, strict=True):
        rows = worked(read_csv(tmp_path / f"hw/sheets/csv/{each.file}.csv"))
        write_table(tmp_path / f"in/{NAMES[0]}_{number}_assignsubmission_file/a.csv", rows)
    results = lab.grade(tmp_path / "hw", tmp_path / "in").results
    assert [r.marks.credited / r.marks.out_of for r in results] == [1, 1]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Aa Bb\n\nNull\r\naa  bb\n", ["Aa Bb", "Null", "aa bb (2)"]),
        ("Bb, Aa\nDd, Cc\n", ["Bb, Aa", "Dd, Cc"]),
        ('name,id\n-,-\nAa,1001.0\nBb,"1,002"\nTotal,2003\n', ["Aa (1001)", "Bb (1002)"]),
        ("Name\nBb, Aa\n", ["Bb, Aa"]),
        ("Aa Bb,007\nAa Bb,8\nAa Bb,8\n", ["Aa Bb (007)", "Aa Bb (8)"]),
        ("Term 1\n\nSurname;First name;Email\nBb;Aa;a@example.org\n", ["Aa Bb (a@example.org)"]),
        ('Student,ID,SIS User ID\n  Points Possible,,\n"Bb, Aa",3,77\n', ["Bb, Aa (77)"]),
    ],
)
def test_rosters(tmp_path, text, labels):
    (tmp_path / "r.csv").write_text(text)
    assert [student.label for student in read_roster(tmp_path / "r.csv")] == labels


def test_a_workbook_roster_and_a_shared_id(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Class list"], [], ["Name", "Student ID"], ["Aa", 1], ["NA", 2]]:
        book.active.append(row)
    book.save(tmp_path / "r.xlsx")
    assert [student.label for student in read_roster(tmp_path / "r.xlsx")] == ["Aa (1)", "NA (2)"]
    book.active.append(["Cc", 2])
    book.save(tmp_path / "r.xlsx")
    with pytest.raises(lab.InputError, match="same ID"):
        read_roster(tmp_path / "r.xlsx")


def test_a_name_within_another_and_a_short_number():
    owners = Owners([Student("Aa Bé", "1"), Student("Aa Bé Cc", "2")])
    paths = ["aa_be hw 2", "Aa Be Cc_1_file", "hw 2", "2"]
    assert list(map(owners.of, paths)) == [[0], [1], [], [1]]


@pytest.mark.parametrize("order", ["shuffle", "mistake"])
@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html", "csv", "json"])
def test_a_sheet_is_complete_and_hides_its_key(perceptron, format, order):
    sheet = perceptron("quiz", "--seed", 987654, "--rate", 3, "--order", order, "--as", format)
    assert not re.search("987654|seed|Answer key|Converged", sheet)
    assert "start" in sheet
    assert re.search(r"rate \$?3", sheet)


def test_the_table_does_not_show_when_the_run_ends(perceptron):
    assert len({len(lab.quiz(seed, updates=4).run.steps) for seed in range(9)}) > 1
    exercises = perceptron.json("quiz", "--count", 9, "--updates", 4, "--with-key")["exercises"]
    assert {len(each["lines"]) for each in exercises} == {16}
    assert {sum(each["key"]["mistakes"]) for each in exercises} == {4}


@pytest.mark.parametrize(
    ("settings", "X", "start"),
    [
        ({}, [(-3, 0), (-3, 1), (-1, 3), (2, 2)], (2, 0, -1)),
        ({"updates": 4}, [(0, 2), (3, -3), (-3, -3), (2, 3)], (2, -1, 0)),
        (
            {"updates": 4, "ties": True, "convention": "B"},
            [(3, 1), (1, 2), (0, 1), (1, -1)],
            (1, 2, 1),
        ),
    ],
)
def test_a_seed_keeps_the_exercise_of_release_0_2(settings, X, start):
    problem = lab.quiz(7, **settings).run.problem
    assert (list(problem.X), problem.start[0]) == (X, start)


def test_the_rows_to_try_lead_to_the_key():
    for seed in range(5):
        quiz = lab.quiz(seed, order="mistake")
        problem, lines = quiz.run.problem, json.loads(quiz.sheet("json"))["exercises"][0]["lines"]
        for step, line in zip(quiz.run.steps, lines, strict=False):
            scores = [
                step.w_before[0] * a + step.w_before[1] * b + step.b_before for a, b in problem.X
            ]
            rows = [int(row) - 1 for row in line[1].split(">")]
            assert step.row == next(r for r in rows if (scores[r] >= 0) != problem.targets[r])


def test_moodle_gaps_hold_the_weights_and_reward_the_updates():
    quiz = lab.quiz(7, updates=4, rate="1/3")
    text = quiz.sheet("moodle")
    category, question = ElementTree.fromstring(text)
    assert text.startswith("<?xml ")
    assert category.findtext("category/text") == "$course$/Exercise"
    assert (question.get("type"), question.find("questiontext").get("format")) == ("cloze", "html")
    page = question.findtext("questiontext/text")
    gaps = re.findall(r"\{([1-9]\d*):NUMERICAL:=(-?[\d.]+):([\d.]+)\}", page)
    assert len(gaps) == page.count("{") == 16 * 3
    weights = [w for step in quiz.run.steps for w in (*step.w, step.b)]
    for weight, (_, answer, tolerance) in zip(weights, gaps, strict=False):
        assert abs(round(weight, 2) - Fraction(answer)) <= Fraction(tolerance) < 0.01
    marks = [int(gap[0]) for gap in gaps]
    assert marks.count(1) <= sum(marks) / 5
    own = lab.Quiz(lab.trace([[0], [1]], [0, 1], names=["\0" + "1:NM:=1\0{1:NM:=1}"]))
    assert "{1:NM" not in own.sheet("moodle")
    ElementTree.fromstring(own.sheet("moodle"))


def test_a_blank_workbook_is_replaced_but_a_filled_one_is_not(perceptron):
    perceptron("quiz", "-o", "sheet.xlsx", "--key", "key.txt")
    perceptron("quiz", "-o", "sheet.xlsx")
    openpyxl.load_workbook("sheet.xlsx").save("sheet.xlsx")
    assert "Will not write over" in perceptron.error("quiz", "-o", "sheet.xlsx")


@pytest.mark.parametrize(
    "rule",
    ["--rule delta", "--batch", "--margin 1", "--order mistake", "--order shuffle --threshold 1/2"],
)
def test_a_filled_sheet_earns_full_marks_under_each_rule(perceptron, rule):
    Path("roster.txt").write_text(NAMES[0])
    perceptron("assign", "roster.txt", "--secret", SECRET, "-o", "hw", *rule.split())
    (each,) = read_class(Path("hw"))
    sheet = read_csv(f"hw/sheets/csv/{each.file}.csv")
    lines = [row for row in sheet if row[0].isdigit()]
    for line, answer in zip(lines, each.quiz.key("csv").splitlines()[1:], strict=False):
        line[2:] = answer.split(",")[2:]
    write_table(Path(f"in/{each.file}.csv"), sheet)
    (result,) = lab.grade("hw", "in").results
    assert result.marks.credited == result.marks.out_of
