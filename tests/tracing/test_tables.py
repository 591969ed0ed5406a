import csv
import io
import json
import re
import shutil
import subprocess
from fractions import Fraction
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import perceptron_lab as lab
from perceptron_lab.rules.numbers import exact, spell

GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
OR = [0, 1, 1, 1]
NASTY = ["a_b & 50%", "=1+1", "<img src=x onerror=y>", "a|b *c* `d` $e$", r"[x] \input{y} #^~"]


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.cells = set(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag != "span":
            self.cells.append("")

    def handle_data(self, data):
        self.cells[-1] += data.strip("\n")


def nasty_runs():
    yield lab.trace(GATE, NASTY[:4], names=NASTY[3:])
    for label in NASTY:
        yield lab.trace(GATE, [label, "z", "z", "z"], names=[label, "é"], rate="1/3")


@given(st.fractions() | st.decimals(allow_nan=False, allow_infinity=False).map(Fraction))
def test_spelling_is_exact(number):
    assert Fraction(spell(number)) == exact(spell(number)) == number


def test_csv_is_the_table_worked_by_hand():
    header, *rows = csv.reader(io.StringIO(lab.trace(GATE, OR, convention="B").table("csv")))
    assert " ".join(header[:-1]) == "step epoch row x1 x2 label score prediction Δw1 Δw2 Δb w1 w2 b"
    assert header[-1].startswith("Convention B: labels 0 and 1; a score of 0 is negative")
    assert " ".join(rows[1]).strip() == "2 1 2 0 1 1 0 0 0 0.1 0.1 0 0.1 0.1"
    assert " ".join(rows[4]).strip() == "5 2 1 0 0 0 0.1 1 0 0 -0.1 0 0.1 0"


def test_json_holds_exact_numbers_and_only_updates_when_asked():
    found = json.loads(lab.trace(GATE, OR, rate="1/3").table("json", updates_only=True, dual=True))
    assert (found["w"], found["b"], found["outcome"]) == (["1/3", "1/3"], "-1/3", "converged")
    assert [step["number"] for step in found["steps"]] == [1, 2, 5, 7, 9]
    assert found["alpha"] == ["1", "1/3", "1/3", "0"]


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_each_table_opens_with_its_convention(format):
    assert "Convention A" in lab.trace(GATE, OR).table(format).splitlines()[0]


@pytest.mark.parametrize("rule", ["signed", "error", "unsigned", "no-input"])
@pytest.mark.parametrize("labels", [(0, 1), (-1, 1)])
def test_the_sums_in_an_explanation_are_true(rule, labels):
    X, y = [[-2, 1], [3, "1/2"], [0, -1]], [labels[k] for k in (1, 0, 0)]
    run = lab.trace(X, y, rule=rule, rate="1/3", b0=-1, epochs=3, stop=False)
    checked = 0
    for step in run.steps:
        text = run.explain(step.number) + "\n"
        if rule in ("signed", "error"):
            text += run.explain(step.number, dual=True)
        for numbers, result in re.findall(r"(?:score|b ←).* = (.*) = (.*)", text):
            formula = re.sub(r"[\d.]+", r"F('\g<0>')", numbers).replace("·", "*").replace("−", "-")
            assert eval(formula, {"F": Fraction}) == Fraction(result)
            checked += 1
    assert checked > len(run.steps)


def test_an_explanation_gives_the_update_and_the_turn():
    text = lab.trace(GATE, OR).explain(7)
    assert "w ← w + rate·y·x = (0, 0.1) + 0.1·(+1)·(1, 0) = (0.1, 0.1)" in text
    assert "turns by 45°" in text


def test_users_words_stay_text():
    structure = {"p", "table", "thead", "tbody", "tr", "th", "td", "span"}
    for run in nasty_runs():
        markdown = MarkdownIt("commonmark").enable("table").render(run.table("markdown"))
        for page in (Cells(run._repr_html_()), Cells(markdown)):
            assert page.tags <= structure
            assert {*run.problem.classes, *run.problem.names} <= set(page.cells)
        cells = [cell for row in csv.reader(io.StringIO(run.table("csv"))) for cell in row]
        assert not any(cell.startswith("=") for cell in cells)
    assert "\x1b" not in lab.trace(GATE, ["\x1b[2J", "b", "b", "b"]).table()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on the PATH")
def test_latex_compiles(tmp_path):
    parts = [run.table("latex") + "\n\n" + run.explain(1, "latex") for run in nasty_runs()]
    parts.append(lab.trace(GATE, [0, 1, 1, 0], rate="1e-20", stop=False).table("latex", dual=True))
    bare = "\n\n".join([r"\documentclass{article}\begin{document}", *parts, r"\end{document}"])
    for source in (bare, next(nasty_runs()).table("latex", standalone=True)):
        (tmp_path / "table.tex").write_text(source, "utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1000:]
