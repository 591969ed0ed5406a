"""Delimited text as people save and type it."""

import csv
import gzip
import io
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perceptron_lab.data.readers import read
from perceptron_lab.data.readers.delimited import parse_delimited
from perceptron_lab.data.readers.layout import decide_layout
from perceptron_lab.data.readers.text import split_lines
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

CLEAN = "größe,price,label\n1.5,1200,yes\n-2.25,30,no\n3,4500.75,café\n"
CONTENT = {"größe": [1.5, -2.25, 3], "price": [1200, 30, 4500.75], "label": ["yes", "no", "café"]}


@pytest.fixture
def load(tmp_path):
    def write_and_read(content, **options):
        path = tmp_path / "f"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, ReadOptions(**options))

    return write_and_read


def content(table):
    return {
        name: table.text(name).to_list()
        if len(table.numbers(name).bad_rows)
        else [None if np.isnan(value) else value for value in table.numbers(name).values]
        for name in table.names
    }


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "runs of tabs": CLEAN.replace(",", "\t").replace("30\t", "30\t\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "größe   price label\n  1.5    1200 yes\n-2.25      30 no \n 3 \t4500.75 café",
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",yes", ', "yes" '),
    "all quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "decomposed": CLEAN.replace("é", "e\u0301").replace("ö", "o\u0308"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "empty rows": "\n" + CLEAN.replace("no\n", "no\n\n  \n") + ",,\n,,\n\n",
    "title": "Survey results\n\n" + CLEAN,
    "padded title": "Survey,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nRows,3\n\n" + CLEAN,
    "group names": "Measures,,Answer\n" + CLEAN,
    "units": CLEAN.replace("label\n", "label\ncm,EUR,\n"),
    "units with dashes": CLEAN.replace("label\n", "label\ncm,-,-\n"),
    "dashes": CLEAN.replace("label\n", "label\n-,-,-\n"),
    "comments": "# one, two, three\n" * 300 + CLEAN + "# end\n",
    "commented header": "# " + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "excel hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing in the header": CLEAN.replace("label", "label,"),
    "trailing in the rows": CLEAN.replace("\n", ",\n").replace("label,", "label"),
    "totals": CLEAN + "Total,5730.75,\n",
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("4500.75", '"4,500.75"'),
    "thousands points": "größe;price;label\n1,5;1.200;yes\n-2,25;30;no\n3;4.500,75;café\n",
    "thousands spaces": "größe;price;label\n1,5;1\u00a0200;yes\n−2,25;30;no\n3;4 500,75;café\n",
    "trailing minus": CLEAN.replace("-2.25", "2.25-"),
    "accounts": CLEAN.replace("-2.25", "(2.25)").replace("30", "$30").replace("1.5", "150%"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(load, form):
    assert content(load(SAVED_AS[form])) == CONTENT


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2,label\n5,6,7,0\n8,9,1,1\n", ["0", "1", "2", "label"]),
        ("0,1,2\n0.5,1.5,0\n2.5,0.1,1\n", ["0", "1", "2"]),
        ("2019,2020,2021,kind\n5,6,7,a\n8,9,1,b\n2,2,2,a\n", ["2019", "2020", "2021", "kind"]),
        (",a,b\n0,5,x\n1,6,y\n", ["column 1", "a", "b"]),
        ('"a" "b"\n"1" 5 "x y"\n"2" 6 ""\n', ["column 1", "a", "b"]),
        ("#,a,b\n1,5,x\n2,6,y\n", ["#", "a", "b"]),
        ("a,a,a (2)\n1,2,3\n", ["a", "a (3)", "a (2)"]),
        ("colour,buy\nred,yes\nblue,no\nred,no\n", ["colour", "buy"]),
        ("text,spam\nhi there,ham\nwin now,spam\n", ["text", "spam"]),
        ("size\n1\n2\n", ["size"]),
        ("0,1\n1,0\n", None),
        ("0,0,0\n0,1,1\n1,0,1\n1,1,1\n", None),
        ("1,2,a\n3,4,b\n5,6,b\n", None),
        ("red,yes\nblue,no\nred,no\n", None),
        ("oops,2,a\n3,4,b\n5,6,a\n", None),
        ("% off today,spam\nhi,ham\nyo,ham\nwin,spam\n", None),
        ("spam\tyou have won a prize\nham\tsee you at six\nham\tI am on my way\n", None),
        ("?,?,a\n3,4,b\n5,6,a\n", None),
        (",,a\n3,4,b\n5,6,a\n", None),
        ("#fff,1,a\n#000,2,b\n", None),
        ("5.1,3.5,setosa\n", None),
    ],
)
def test_header(load, text, names):
    table = load(text)
    assert table.has_header == bool(names)
    assert len(table) == text.count("\n") - bool(names)
    assert table.names == (names or [f"column {i + 1}" for i in range(len(table.names))])


@pytest.mark.parametrize(
    ("text", "expected", "result"),
    [
        ("b,a\nred,big\n", ["a", "b"], {"b": ["red"], "a": ["big"]}),
        ("red,big\n", ["a", "b"], {"column 1": ["red"], "column 2": ["big"]}),
        ("v2\nhi, you\nwin, now\n", ["v2"], {"v2": ["hi, you", "win, now"]}),
        ("win a prize\nsee you soon\n", ["v2"], {"column 1": ["win a prize", "see you soon"]}),
        ("1,\n", ["column 1", "column 2"], {"column 1": [1], "column 2": [None]}),
    ],
)
def test_a_models_names_settle_small_files(load, text, expected, result):
    assert content(load(text, expected_names=expected)) == result


def test_lines_count_titles_blanks_and_quoted_breaks(load):
    table = load('Title\n\nn,note\n1,"a\nb\n\nc"\n\n2,"x, ""y"""\n3,z\n')
    assert table.lines.tolist() == [4, 9, 10]
    assert table.text("note").to_list() == ["a\nb\n\nc", 'x, "y"', "z"]
    assert table.where(1, "n").endswith("f, line 9, column 'n'")


def test_stray_quotes_swallow_no_rows(load):
    messages = ['"Hello', "fine", 'a 5" nail', 'bye"', '"Yes" he said']
    assert load("".join(f"ham\t{m}\n" for m in messages)).text("column 2").to_list() == messages
    two_strays = 'ham\t"Hello\nham\tbye"\nham\tok\nham\tno\n'
    assert len(load(two_strays, format="tsv")) == 4
    assert len(load(two_strays, format="csv")) == 3
    with pytest.raises(InputError, match=r"line 1: a quote.*--format"):
        load(two_strays)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n1,2\n3,4,5\n6,7,8\n", "line 2: this row has 2 cells"),
        ("a,b,c\n1,2,3\n3,4,5,6\n", "line 3: this row has 4 cells"),
        ("a,b,c\n1,2,3\n3,4\n", "line 3: this row has 2 cells"),
        ("a,b,c\n1,2,3,4\n5,6,7,8\n5,6,7,9\n", "line 1: this row has 3 cells"),
        ("1,2\n3,4,5\n6,7,8\n", "line 1: this row has 2 cells"),
        ("1.5\n3,4,5,6\n6,7,8,9\n", "line 1: this row has 1 cell,"),
        ("ham\nham,hi\nspam,win\nham,yo\n", "line 1: this row has 1 cell,"),
        ("a\n1,5\n2,5\n", "one number or two"),
        ("a,b,c\n1,2,x\n3,4\n5,6\n", "line 3: this row has 2 cells"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n", "no rows"),
        ("ann,rome\nbob,oslo\n", "--header or --no-header"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(load, text, cause):
    with pytest.raises(InputError, match=cause):
        content(load(text))


@pytest.mark.parametrize("bad", ["1.5,2", "1.5,2,3,4", "1.5,2,3,", "1,2\n1,2,3,4", "1,2,3,4\n1,2"])
@pytest.mark.parametrize("below", [0, 5000])
def test_a_ragged_row_far_below_the_sample(load, bad, below):
    rows = [f"{i}.5,{i},{i}.25\n" for i in range(20_000)]
    with pytest.raises(InputError, match="line 20001: this row"):
        load("".join([*rows, bad, "\n", *rows[:below]]))


def test_surprises_far_below_the_sample(load):
    rows = "".join(f"{i}.5,a\n" for i in range(20_000))
    last = ' 7 ,"b,c"\nNA,a\nabc,a\n1e999,a\n"1,000.5",São Paulo\n'
    table = load((rows + last).encode("cp1252"))
    values, bad_rows = table.numbers("column 1")
    np.testing.assert_equal(values[-5:], [7, np.nan, np.nan, np.inf, 1000.5])
    assert bad_rows.tolist() == [20_002]
    assert table.text("column 2")[-5:].to_list() == ["b,c", "a", "a", "a", "São Paulo"]


def test_a_character_cut_by_the_encoding_sample(load):
    # Rows of 4,096 bytes, placed so that every block of 65,536 ends inside an é.
    table = load("a,b\n" + ("1" * 4090 + ",éxx\n") * 200)
    assert table.text("b").unique().to_list() == ["éxx"]


@pytest.mark.parametrize("separator", ",\t")
def test_long_documents_before_the_label(load, separator):
    documents = ["Well, some words. " * (300 + i) + "End" for i in range(5)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(zip(documents, "01010", strict=True))
    assert load(text.getvalue()).text("column 1").to_list() == documents


@pytest.mark.parametrize("encoding", ["ascii", "utf-16-le", "utf-16-be"])
def test_nul_bytes_are_padding_or_utf_16(load, encoding):
    text = "size,label\n1,yes\n2,no\n".replace("yes", "yes\0\0" if encoding == "ascii" else "yes")
    assert content(load(text.encode(encoding))) == {"size": [1, 2], "label": ["yes", "no"]}


def test_dashes_under_the_header_are_gaps_if_other_gaps_are_dashes(load):
    assert content(load("a,b\n-,-\n1,-\n3,4\n")) == {"a": [None, 1, 3], "b": [None, None, 4]}


def test_missing_markers_spare_real_categories(load):
    table = load("n,pain,region,sex\n1,None,NA,NA\nNone,mild,EU,male\n#N/A,?,EU,n/a\n2,-,AS,\n")
    assert content(table) == {
        "n": [1, None, None, 2],
        "pain": ["None", "mild", None, "-"],
        "region": ["NA", "EU", "EU", "AS"],
        "sex": [None, "male", None, None],
    }
    assert table.text("n").to_list() == ["1", None, None, "2"]


@pytest.mark.parametrize(
    ("text", "options", "result"),
    [
        ("a\n1\n-999.0\nX\n", {"missing": ("-999", "x")}, {"a": [1, None, None]}),
        ("a;b\n1,234;5\n", {"decimal": ","}, {"a": [1.234], "b": [5]}),
        ("a;b\n1,234;5\n", {"decimal": "."}, {"a": [1234], "b": [5]}),
        ("a\n1,5\n2,5\n", {"decimal": ","}, {"a": [1.5, 2.5]}),
        ("a:b\n1:2\n", {"separator": ":"}, {"a": [1], "b": [2]}),
        ("7,8\n1,2\n", {"header": True}, {"7": [1], "8": [2]}),
        ("a\n1\n", {"header": False}, {"column 1": ["a", "1"]}),
        ("9,9\n9,9\na,b\n1,2\n", {"skip": 2}, {"a": [1], "b": [2]}),
        ("я\n1\n".encode("koi8-r"), {"encoding": "koi8-r"}, {"я": [1]}),
    ],
)
def test_overrides(load, text, options, result):
    assert content(load(text, **options)) == result


def test_exact_keeps_every_digit(load):
    table = load("a;b\n0,10000000000000000001;x\n9.007.199.254.740.993;x\n;x\n1e-400;x\ninf;x\n")
    assert [text and Fraction(text) for text in table.exact("a")] == [
        Fraction(10**19 + 1, 10**20),
        2**53 + 1,
        None,
        Fraction(1, 10**400),
        None,
    ]


def test_a_layout_parses_later_chunks():
    layout = decide_layout(b"Title\na;b\n1,5;x\n", ReadOptions(), "f")
    raw = parse_delimited(b"2,5;y\n\n3,5;z\n", layout, "f", skip=0, first_line=100)
    assert raw.lines.tolist() == [100, 102]
    assert raw.cells(1).to_list() == ["y", "z"]


def test_wide_tables_and_huge_cells(load):
    numbers = np.random.default_rng(0).integers(1000, size=(3, 5000)) / 8
    table = load("\n".join(",".join(map(str, row)) for row in numbers))
    assert np.array_equal([table.numbers(name).values for name in table.names], numbers.T)
    cell = "word, " * 300_000 + "end"
    assert load(f'n,text\n1,"{cell}"\n2,b\n').text("text").to_list() == [cell, "b"]


words = st.text('ab ,;\t"\n', max_size=8).map(lambda inner: f"x{inner}x")


@settings(max_examples=80)
@given(
    rows=st.lists(st.tuples(st.floats(allow_nan=False), words), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_reads_back_what_the_csv_module_writes(tmp_path_factory, rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("n", "text"), *rows])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode())
    table = read(path, ReadOptions(format="csv", separator=separator))
    assert list(zip(table.numbers("n").values, table.text("text"), strict=True)) == rows


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("lines_a_cell", [3, 40])
def test_every_row_may_have_a_cell_of_many_lines(tmp_path, separator, lines_a_cell):
    letter = "\n".join(["some words here"] * lines_a_cell)
    with (tmp_path / "letters").open("w", newline="") as file:
        rows = [["x", "letter", "label"], *([i / 7, letter, i % 2] for i in range(60))]
        csv.writer(file, delimiter=separator).writerows(rows)
    table = read(tmp_path / "letters")
    assert (table.names, table.text("letter").to_list()) == (rows[0], [letter] * 60)


@pytest.mark.parametrize("above", ["", "when,x,label\n", "Readings of 2021\nread at,x,label\n"])
@pytest.mark.parametrize("separator", ",;|")
@pytest.mark.parametrize("moment", ["{:02} Dec 2021 06:22", "2021-12-{:02} 06:22:01", "Room {} b"])
def test_spaces_inside_every_row_separate_nothing(load, above, separator, moment):
    rows = "".join(f"{moment.format(i)},{i}.81,{i % 2}\n" for i in range(1, 25))
    table = load((above + rows).replace(",", separator))
    assert (len(table), len(table.names)) == (24, 3)
    assert table.text(table.names[0])[0] == moment.format(1)


@pytest.mark.parametrize("n_rows", [12, 100])
@pytest.mark.parametrize("cell", ["{} €", "{} kg", "Room {}", "8 Dec 2{:03}"])
@pytest.mark.parametrize("above", ["a,label", "My rooms\na,label", "a, label"])
def test_a_comma_between_digits_separates_below_a_header_that_has_it(load, above, cell, n_rows):
    cells = [cell.format(i * 7) for i in range(n_rows)]
    table = load("\n".join([above, *(f"{text},{i % 2}" for i, text in enumerate(cells))]))
    assert (table.names, table.text("a").to_list()) == (["a", "label"], cells)


@pytest.mark.parametrize("n_rows", [12, 100])
@pytest.mark.parametrize(
    ("above", "row"),
    [
        ("x y label\n", "{0},5 {0} {1}"),
        ("x y label\n", "{0},5 {0},25 class{1}"),
        ("Measured in Kiel, Germany\nx y label\n", "{0},5 {0} {1}"),
        ("", "{0},5 {0},25 {1}"),
    ],
)
def test_a_decimal_comma_in_every_row_separates_nothing(load, above, row, n_rows):
    table = load(above + "".join(f"{row.format(i * 7, i % 2)}\n" for i in range(n_rows)))
    assert len(table.names) == 3
    assert table.numbers(table.names[0]).values.tolist() == [i * 7 + 0.5 for i in range(n_rows)]


def test_decimal_commas_between_spaces_separate_nothing(load):
    assert content(load("a b\n1,5 2,5\n3,5 4,25\n")) == {"a": [1.5, 3.5], "b": [2.5, 4.25]}


@pytest.mark.parametrize("options", [{}, {"header": True}, {"expected_names": ["label"]}])
@pytest.mark.parametrize("name", ["%fat", "% fat", "%", "#kids at home", "//x"])
@pytest.mark.parametrize("cells", ["123", "xyx"])
def test_a_name_that_starts_like_a_comment(load, name, cells, options):
    rows = "".join(f"{cell},{label}\n" for cell, label in zip(cells, "pqp", strict=True))
    table = load(f"% measured in 2020\n{name},label\n{rows}", **options)
    assert (table.names, len(table)) == ([name, "label"], 3)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("a,b\n-,-\n1,2\n3,4\n", [None, 2, 4]),
        ("a,b\n(cm),(kg)\n1,2\n3,4\n", [None, 2, 4]),
        ("a,b\nx,1\ny,3\ntotal,4\n", [1, 3, 4]),
        ("a,b\n1,2\n,\n,\n", [2, None, None]),
        ("a,b\n# 1,2\n% x,3\ny,4\n", [2, 3, 4]),
        ("# one,\nx,3\ny,4\n", [None, 3, 4]),
        ("Oslo,\n\nx,3\ny,4\n", [None, 3, 4]),
        ("# new\nsale\n%\nsale\n", ["# new", "sale", "%", "sale"]),
    ],
)
def test_for_a_model_no_row_is_dropped(load, text, result):
    table = load(text, keep_empty_rows=True, expected_names=["a", "b"])
    assert content(table)[table.names[-1]] == result


@pytest.mark.parametrize("name", ["x^2", "x^y", "xڠ"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_text_that_starts_as_zlib_does_is_not_unpacked(load, name, gap):
    table = load(f"{name},label\n1,a\n{gap}4,b\n")
    assert table.text(name).to_list() == ["1", "4"]


@given(st.lists(st.text('x^,"# é\0', max_size=4), max_size=6))
def test_every_line_is_kept_as_written(lines):
    assert split_lines("".join(f"{line}\n" for line in lines).encode()).to_list() == lines
