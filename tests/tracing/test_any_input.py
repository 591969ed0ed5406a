"""Whatever is typed as a number or handed in as a table gets a right result or one message."""

import csv
import re
from contextlib import suppress
from fractions import Fraction as F
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import perceptron_lab as lab
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.rules.numbers import exact, spell, spell_ratio
from perceptron_lab.tracing.quiz import feedback, marking
from perceptron_lab.tracing.quiz.exercises import make_exercise
from perceptron_lab.tracing.quiz.sheet import read_sheet
from perceptron_lab.writing.formats import render

ROUNDS = 25
CELLS = ["", "-", "same", "?", "#REF!", "0", "-1", "7", "1/0", "1e3999", "1e99999", "nan", "0,5"]
CELLS += ["(1, 2)", "[1 2 3]T", "2*3 = 6", "=", "Epoch 2", "Final", "999999999", "\0", "²", '"']
CELLS += ["w", "θ", "new w1", "Δw", "w·x", "y", "t", "old b", "step", "w9999", "1" * 5000]


@given(st.text("0123456789+-−./eE_ ,nainf٣²", max_size=12))
def test_any_text_is_the_number_it_spells_or_is_refused(text):
    try:
        found = exact(text)
    except lab.InputError:
        assert not re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?(e[+-]?[0-9]{1,3})?", text)
    else:
        assert found == F(re.sub("[ _]", "", text).replace("−", "-"))


@given(st.integers(), st.integers(0, 60), st.integers(0, 60), st.sampled_from([1, 3, 21]))
def test_a_spelled_number_reads_back_and_does_not_depend_on_its_terms(top, twos, fives, rest):
    bottom = 2**twos * 5**fives * rest
    assert F(spell_ratio(top, bottom)) == F(top, bottom)
    assert spell_ratio(30 * top, 30 * bottom) == spell(F(top, bottom))


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_float_is_the_decimal_that_prints_it(value):
    assert exact(value) == F(repr(value)) == F(spell(value))


def test_a_table_far_longer_than_the_exercise_is_refused(perceptron, file):
    typo = file("epoch,row,w1,w2,b", "200000,1,1,1,1")
    assert "fit no order" in perceptron.error("quiz", "--mark", typo)
    assert "right file" in perceptron.error("quiz", "--mark", file("w1,w2,b", *["1,1,1"] * 3000))


@pytest.mark.parametrize("convention", ["A", "B"])
def test_a_mangled_answer_sheet_is_marked_or_refused(convention, tmp_path):
    random, key = Random(convention), make_exercise(1, 4, ties=True, convention=convention)
    right, path, marked = list(csv.reader(key.table("csv").splitlines())), tmp_path / "s.csv", 0
    for _ in range(ROUNDS):
        columns = [j for j in range(len(right[0]) - 1) if random.random() < 0.97]
        rows = [[row[j] for j in columns] for row in right if random.random() < 0.95]
        for _ in range(random.choice([1, 1, 3, 20])):
            random.choice(rows)[random.randrange(len(columns))] = random.choice(CELLS)
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=random.choice(",;\t")).writerows(rows)
        with suppress(lab.InputError):
            marks = marking.mark(key, read_sheet(str(path), ReadOptions()))
            assert 0 <= marks.credited <= marks.out_of == len(key.steps)
            assert render(feedback.document(key, marks), "latex")
            marked += 1
    assert marked > ROUNDS / 2
