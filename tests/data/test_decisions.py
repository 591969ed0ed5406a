"""What training decides about a column, and that the model keeps to it."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from perceptron_lab.data.columns.kinds import Kind
from perceptron_lab.data.columns.schema import ColumnOptions, contradicts, infer_schema
from perceptron_lab.data.columns.values import read_values
from perceptron_lab.data.readers import read
from perceptron_lab.errors import InputError

ROWS = range(40)


def table_of(cells, name="a"):
    rows = range(len(cells))
    rest = {"size": [row % 7 + 0.5 for row in rows], "label": [row % 2 for row in rows]}
    return read(pl.DataFrame({name: cells, **rest}))


def values_of(table, **options):
    return read_values(table, infer_schema(table, ColumnOptions(**options)).inputs[0])


@pytest.fixture
def predict(perceptron, file):
    def predict(*rows, options=()):
        return perceptron("predict", "m", file(*rows, name="new.csv"), *options).split()[1:]

    return predict


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_na_is_a_category_whatever_is_beside_it(perceptron, file, predict, stream):
    rows = ["NA,1,yes", "EU,1,no", "AS,1,no"] * 4
    perceptron("train", file("region,x,label", *rows), "-o", "m")
    for others in [], ["EU,1"], ["EU,1", "Other,1"], ["7,1", "8,1"]:
        assert predict("region,x", "NA,1", *others, options=stream)[0] == "yes"


@pytest.mark.parametrize("stream", [[], ["--stream"]])
def test_dates_keep_the_order_of_training(perceptron, file, predict, stream):
    rows = ["13/01/2024,early", "02/02/2024,early", "15/11/2024,late", "03/12/2024,late"]
    perceptron("train", file("day,label", *rows), "-o", "m")
    assert predict("day", "01/12/2024", options=stream) == ["late"]
    new = ["day", "01/12/2024", "01/13/2024"]
    message = perceptron.error("predict", "m", file(*new), *stream)
    assert "line 3" in message
    assert "--month-first" in message
    assert predict(*new, options=["--month-first", *stream]) == ["early", "early"]


def test_the_century_is_printed_and_kept(perceptron, file, predict):
    rows = [f"15/03/{year},{'retired' if year < 60 else 'working'}" for year in range(35, 95)]
    perceptron("train", file("born,label", *rows), "-o", "m")
    assert "1935 to 1994" in perceptron.err
    assert predict("born", "15/03/30", "15/03/01", "1936-03-15") == [
        "retired",
        "working",
        "retired",
    ]


@pytest.mark.parametrize(
    ("years", "options"),
    [
        (range(1935, 1995), {}),
        (range(1925, 2006), {}),
        (range(1998, 2004), {}),
        (range(2024, 2045), {}),
        (range(1905, 1920), {"first_year": 1900}),
    ],
)
def test_two_digit_years_make_one_span(years, options):
    days = values_of(table_of([f"15/03/{year % 100:02}" for year in years]), **options)
    assert days.tolist() == [(date(year, 3, 15) - date(1970, 1, 1)).days for year in years]


@pytest.mark.parametrize(
    "form",
    [
        *["USD {}", "{} EUR", "R$ {}", "R {}", "{} kr.", "{} руб.", "円{}"],
        *["{}kg", "{} km/h", "{}K", "{} °C", "{} sq ft", "{} sq. m."],
    ],
)
@pytest.mark.parametrize("mark", ".,")
def test_amounts_in_one_unit_are_numbers(form, mark):
    cells = [form.format(f"{row}{mark}25") for row in ROWS]
    assert values_of(table_of(cells)).tolist() == [row + 0.25 for row in ROWS]


@pytest.mark.parametrize("n_rows", [12, 300])
def test_digits_grouped_in_lakhs_are_numbers(n_rows):
    cells = ["₹1,23,456.50", "₹12,34,56,789.00", "₹4,500.25"] * (n_rows // 3)
    assert values_of(table_of(cells))[:3].tolist() == [123456.5, 123456789, 4500.25]


@pytest.mark.parametrize("form", ["£{}.25", "£{}", "£ {}", "{} €", "{}°C", "{} µg"])
@pytest.mark.parametrize("n_rows", [12, 300])
def test_amounts_are_numbers_in_a_file_with_no_word_to_show_its_encoding(tmp_path, form, n_rows):
    rows = [f"{form.format(row * 7 % 311)},{row % 2}" for row in range(n_rows)]
    found = {}
    for encoding in ("utf-8", "cp1252"):
        (path := tmp_path / "prices.csv").write_text("\n".join(["price,label", *rows]), encoding)
        found[encoding] = values_of(read(path)).tolist()
    assert found["cp1252"] == found["utf-8"]
    assert list(map(int, found["cp1252"])) == [row * 7 % 311 for row in range(n_rows)]


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ("{}.5K", "8.02M"),
        ("{}K", "950"),
        ("USD {}", "EUR 3"),
        ("${}.50", "€3.50"),
        ("{} kg", "7 lb"),
        ("{} days", "2 weeks"),
    ],
)
def test_amounts_in_two_units_are_refused(usual, odd):
    with pytest.raises(InputError, match=f"row 41.*{odd}"):
        values_of(table_of([*map(usual.format, ROWS), odd]))


@pytest.mark.parametrize(
    "cells",
    [
        ["3G", "4G", "5G"],
        [f"{row}{seat}" for row in range(20) for seat in "ACD"],
        ["V30", "V31"],
        [f"{wing}{row}" for row in range(20) for wing in "БЖ"],
    ],
)
def test_codes_are_not_amounts(cells):
    assert infer_schema(table_of(cells * 3)).inputs[0].kind is Kind.CATEGORICAL


@pytest.mark.parametrize(
    "codes", [["0389", "389", "250.1", "250.10", "V30"], ["250.1", "250.10", "V30"], ["042", "42"]]
)
def test_codes_differ_by_their_spelling(perceptron, file, predict, codes):
    labels = ["no", "yes", "no", "yes", "no"][: len(codes)]
    rows = [f"{code},{label}" for code, label in zip(codes, labels, strict=True)]
    perceptron("train", file("code,label", *rows * 15), "-o", "m")
    assert predict("code", *codes) == labels


def test_padded_months_are_numbers():
    assert values_of(table_of(["01", "1", "02", "11"])).tolist() == [1, 1, 2, 11]


@pytest.mark.parametrize("name", ["NA", "N/A", "null"])
def test_a_class_may_be_called_na(perceptron, file, name):
    data = file("a,label", *[f"1,{name}", "5,founder", "9,born_in", "3,"] * 5)
    assert len(perceptron.json("train", data)["classes"]) == 2
    assert f"Took the label {name!r} for a gap (--categorical 'label'" in perceptron.err
    report = perceptron.json("train", data, "--categorical", "label")
    assert (sorted(report["classes"]), report["rows"]) == (sorted([name, "born_in", "founder"]), 15)


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("age,Attrition,overtime,years", ["Attrition", "overtime", "years"]),
        ("age,left,overtime,years", ["left", "overtime", "years"]),
        ("age,survived,alone,class", ["survived", "class"]),
        ("age,class,years,satisfied", ["class", "satisfied"]),
        ("age,fraud,years,online", ["fraud", "online"]),
    ],
)
def test_a_doubtful_label_is_asked_for(file, header, named):
    def cell(name, row):
        counts = {"age": 20 + row % 40, "years": row % 15, "class": "ABC"[row % 3]}
        return str(counts.get(name, ["Yes", "No"][row * len(name) % 11 % 2]))

    rows = [",".join(cell(name, row) for name in header.split(",")) for row in range(200)]
    with pytest.raises(InputError, match=f"could be {' or '.join(map(repr, named))}.*--label"):
        infer_schema(read(file(header, *rows)))


INDEXES = {
    "in order": list(ROWS),
    "shuffled": [7 * row % 41 for row in ROWS],
    "filtered": [3 * row + 5 for row in ROWS],
    "repeated": [row % 20 for row in ROWS],
    "strings": [f"case {row} of the study" for row in ROWS],
}


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@pytest.mark.parametrize(
    "names",
    [
        [""],
        ["", ""],
        ["", "Unnamed: 0"],
        ["Unnamed: 0.1", "Unnamed: 0"],
        ["__index_level_0__"],
        ["index"],
        ["level_0", "index"],
        ["level_0", "level_1"],
        ["...1"],
        ["rownames"],
    ],
    ids=str,
)
def test_a_saved_index_is_left_out(file, names, index):
    rows = [
        f"{f'{key},' * len(names)}{row % 7}.5,{row % 3},{row % 2}" for row, key in enumerate(index)
    ]
    schema = infer_schema(read(file(",".join([*names, "a", "b", "label"]), *rows)))
    assert [column.name for column in schema.inputs] == ["a", "b"]


def test_an_index_saved_by_pandas_is_left_out_even_beside_one_feature(tmp_path):
    frame = pd.DataFrame({"a": list("pqrs"), "label": [0, 0, 1, 1]}, index=[5, 5, 9, 9])
    frame.to_csv(tmp_path / "data.csv")
    frame.to_parquet(tmp_path / "data.parquet")
    for name in "data.csv", "data.parquet":
        assert [column.name for column in infer_schema(read(tmp_path / name)).inputs] == ["a"]


@pytest.mark.parametrize(
    ("name", "cells", "kept"),
    [
        ("X", INDEXES["shuffled"], False),
        ("row_nr", INDEXES["filtered"], False),
        ("index", [row / 7 for row in ROWS], True),
        ("index", [row % 5 for row in ROWS], True),
        ("index", ["DAX", "FTSE"] * 20, True),
    ],
)
def test_a_feature_may_have_the_name_of_an_index(name, cells, kept):
    assert (name not in infer_schema(table_of(cells, name)).left_out) == kept


def test_a_sample_needs_the_head_to_show_a_counter():
    sample, head = table_of(list(range(0, 5000, 25))), table_of(list(range(200)))
    assert not infer_schema(sample).left_out
    assert list(infer_schema(sample, head=head).left_out) == ["a"]


@pytest.mark.parametrize(
    ("sample", "same", "other"),
    [
        (["", "", ""], ["", "NA"], ["", "3"]),
        (["ann", "bob", "cy"], ["di", "ed", "flo"], ["di", "di", "di"]),
        (["1.234", "2.345"], ["1.5", "7"], ["1,5", "7"]),
        (["1.5", "2"], ["1/4", "1.234"], ["1,234", "1,234.5"]),
        (["2024-01-02"] * 2, ["2 May 2024", "1999-01-01"], ["13/01/2024"] * 2),
        (["13/01/70", "13/01/90"], ["01/02/80"] * 2, ["01/02/30"] * 2),
        (["EU", "NA", "EU"], ["USA", "NA"], ["Other", "NA"]),
        (["a", "7", "a", "b", "b"], ["7", "b"], ["007", "7"]),
    ],
)
def test_a_chunk_contradicts_a_sample_until_it_is_part_of_it(sample, same, other):
    schema = infer_schema(table_of(sample))
    assert not contradicts(table_of(same), schema)
    assert contradicts(table_of(other), schema)
    assert not contradicts(table_of(other), infer_schema(table_of(sample + other)))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["n,y", '"1,234",a', '"5,678",b'], "line 2, column 'n'.*--decimal"),
        (["n;y", "1.234;a", "567;b"], "may be 1.234 or 1234"),
        (["n;y", "1.5;a", "2,5;b", "1,250;a"], "point in '1.5'.*line 2.*comma in '2,5'.*line 3"),
    ],
)
def test_a_number_with_two_readings_is_asked_about(file, lines, cause):
    with pytest.raises(InputError, match=cause):
        values_of(read(file(*lines)), label="y")


def test_both_decimal_marks_in_one_column_are_numbers(file):
    table = read(file("w;label", "1,25;a", "1.5;a", "8,75;b", "9.5;b"))
    np.testing.assert_equal(values_of(table), [1.25, 1.5, 8.75, 9.5])


def test_files_with_different_decimal_marks_are_named(perceptron, file):
    file("w;z;label", "1,25;1;low", "8,75;1;high", name="a.csv")
    file("w,z,label", "1.5,1,low", "9.5,1,high", name="b.csv")
    message = perceptron.error("train", "*.csv")
    assert "a.csv" in message
    assert "b.csv" in message


@pytest.mark.parametrize("values", [["AA", "AG", "NA"], ["1-5", "6 to 9", "très bien", "n/a"]])
def test_short_columns_of_categories_cost_no_query_each(file, monkeypatch, values):
    """A polars query has a fixed cost, which thousands of columns would multiply."""
    rows = [",".join([values[row % len(values)]] * 100 + ["ab"[row % 2]]) for row in range(30)]
    table = read(file(",".join([*(f"g{k}" for k in range(100)), "label"]), *rows))
    queries, collect = [], pl.LazyFrame.collect
    monkeypatch.setattr(
        pl.LazyFrame, "collect", lambda *args, **more: queries.append(1) or collect(*args, **more)
    )
    inputs = infer_schema(table).inputs
    assert [len(read_values(table, column).names) for column in inputs] == [3] * 100
    assert len(queries) <= 150
