"""Whatever Python's csv module writes is read back, with no word on its separator or title."""

import csv
import io
from random import Random

import pytest

from perceptron_lab.data.readers import read_bytes
from perceptron_lab.data.table import ReadOptions

# Most put a space or another separator into every row of their column.
CELLS = [
    *["{n}", "{n}.{k}", "{n},{k}", "{n} €", "${k},{n}", "{k} %", "{k} {n}", "Room {n}", "#{n}"],
    *["{k} Dec 2{n}", "Dec {k}, 2{n}", "2021-03-{k} 17:{k}", "{k}.{n}, {k}.{n}", "[{k}, {n}]"],
    *["{a} {b}", "{a}, {b}", "{a};{b}", "{a}|{b}", "{a} {b}, {b} {a}", "{a} {b}\n{a}", "O'{a}"],
    *['{k}"', 'said "{a}"', "/find?a={k};b={n}"],
]
WORDS = ["rain", "came", "nobody", "saw", "what", "happened", "there"]
NAMES = ["price", "first name", "Größe", "weight (kg)"]
TITLES = ["", "Survey results\n", "Export of 3 May, 2021\n", "May 3, 2021\n\n", "Table 1: all\n\n"]


def column(random, form, n_rows):
    def cell():
        a, b = random.sample(WORDS, 2)
        return form.format(n=random.randint(100, 999), k=random.randint(10, 28), a=a, b=b)

    return [cell() for _ in range(n_rows)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("title", TITLES)
def test_cells_that_hold_other_separators_are_read_whole(separator, title):
    random = Random(separator + title)
    for form in CELLS:
        n_rows, forms = random.choice([6, 40]), [form, *random.sample(CELLS, random.randrange(2))]
        names = random.sample(NAMES, len(forms))
        columns = [column(random, each, n_rows) for each in forms]
        classes, place = random.choice([("0", "1"), ("no", "yes")]), random.choice([0, len(forms)])
        names.insert(place, "label")
        columns.insert(place, list(classes * (n_rows // 2)))
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows([names, *zip(*columns, strict=True)])
        table = read_bytes((title + text.getvalue()).encode(), ReadOptions(), "f.csv")
        assert table.names == names, text.getvalue()
        assert [table.text(name).to_list() for name in names] == columns


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("first", ["text,1", "message,1", "message,?", "fax,1", "fax,often"])
def test_a_header_stays_the_header_above_an_empty_row_or_a_common_name(gap, first):
    text = f"kind,spam{gap}{first}\n" + "text,1\nimage,0\n" * 5
    table = read_bytes(text.encode(), ReadOptions(), "f.csv")
    assert (table.names, len(table)) == (["kind", "spam"], 11)


@pytest.mark.parametrize("rows", ["1.5,1\n2,0\n", "big,yes\nsmall,no\n"])
@pytest.mark.parametrize(
    "details", ["May 3, 2021", "Survey\nRows,10", "Wave 2, final\nBy the office", "Made on,3 May"]
)
def test_details_are_left_above_an_empty_row(details, rows):
    text = f"{details}\n\nsize,passed\n" + rows * 5
    table = read_bytes(text.encode(), ReadOptions(), "f.csv")
    assert (table.names, len(table)) == (["size", "passed"], 10)


@pytest.mark.parametrize("day", ["2021-03-12", "12/3/2021", "12.03.2021", "12-Mar-2021"])
def test_a_column_of_moments_is_not_svmlight(day):
    options = ReadOptions(expected_names=["when"])
    table = read_bytes(f"when\n{day} 22:37\n{day} 9:05\n".encode(), options, "f.csv")
    assert table.text("when").to_list() == [f"{day} 22:37", f"{day} 9:05"]


def test_a_short_table_above_an_empty_row_and_its_header_again_is_kept():
    part = "size in cm,label\n1.5,yes\n2,no\n2.5,no\n"
    assert len(read_bytes(f"{part}\n{part}".encode(), ReadOptions(), "f.csv")) == 6
