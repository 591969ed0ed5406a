"""fastText lines, a folder for each class, ARFF and JSON lines: formats that say what they hold."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy.io import arff
from sklearn.datasets import load_files

import perceptron_lab as lab
from perceptron_lab.data.columns.schema import infer_schema
from perceptron_lab.data.readers import read, source
from perceptron_lab.data.readers.files import files_of
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError

PHRASES = {"good": "a fine, warm meal", "bad": "cold and late"}
ROWS = [(label, f"{text} on day {day}") for day in range(30) for label, text in PHRASES.items()]
LABELS = [label for label, _ in ROWS]
HEADER = (
    "@relation toy\n@attribute colour {red,blue}\n@attribute size numeric\n@attribute ok {y,n}\n"
)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(source, "CHUNK_BYTES", 500)


def save(text, name="data"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def lines(pattern, header=""):
    return save(header + "".join(pattern.format(*row) + "\n" for row in ROWS))


def folders(ending=".txt"):
    for number, (label, text) in enumerate(ROWS):
        save(f"{text}\n\nThat is all.\n", f"data/{label}/{number:02}{ending}")
    return "data"


def cells(table):
    return {name: table.text(name).to_list() for name in table.names}


def kinds(data):
    return {column.name: column.kind for column in infer_schema(read(data)).inputs}


FORMS = {
    "fasttext": lambda: lines("__label__{} {}"),
    "fasttext, label last": lambda: lines("{1}\t__label__{0}"),
    "fasttext, label inside": lambda: lines("so __label__{} {}"),
    "jsonl": lambda: lines('{{"text": "{1}", "label": "{0}"}}'),
    "arff": lambda: lines(
        "'{1}',{0}", "@relation r\n@attribute text string\n@attribute mood {good,bad}\n@data\n"
    ),
    "folders": folders,
    "folders, no ending": lambda: folders(""),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("how", ["--no-stream", "--stream"])
def test_each_form_trains_and_predicts(perceptron, form, how):
    data, format = FORMS[form](), form.partition(",")[0]
    perceptron("train", data, how, "-o", "m")
    assert kinds(data) == {"text": "text"}
    for extra in [], ["--format", format]:
        result = perceptron.json("predict", "m", data, how, *extra)
        assert result["predictions"] == (sorted(LABELS) if format == "folders" else LABELS)
        assert result["accuracy"] == 1


@pytest.mark.parametrize("form", FORMS)
def test_splits_can_be_sent_to_workers_and_hold_every_row(form):
    data = FORMS[form]()
    found = source.Source(data, files_of(data), ReadOptions())
    opener = pickle.loads(pickle.dumps(found.open))
    splits = pickle.loads(pickle.dumps([s for path in found.paths for s in opener(path).splits()]))
    texts = [text for split in splits for chunk in split() for text in chunk().text("text")]
    assert 1 < len(splits) < 10
    assert texts == read(data).text("text").to_list()


@pytest.mark.parametrize("text", ["404", "2024-01-31", "null", "Total"])
def test_text_is_text_whatever_it_looks_like(text):
    model = lab.train(save(f"__label__NA {text}\n__label__b 7\n" * 5))
    assert kinds("data") == {"text": "text"}
    assert model.predict([text]).tolist() == ["NA"]


def test_short_texts_in_json_lines_are_text():
    save('{"text": "a fine meal", "label": 1}\n{"text": "cold", "label": 0}\n' * 3)
    assert kinds("data") == {"text": "text"}


def test_lines_with_no_label_are_predicted_in_their_places(perceptron):
    perceptron("train", FORMS["fasttext"](), "-o", "m")
    save("bad, cold and late\n\na fine, warm meal\n", "bare")
    save("__label__bad cold and late\n\na fine, warm meal\n", "some")
    for name in "bare", "some":
        assert perceptron.json("predict", "m", name)["predictions"] == ["bad", None, "good"]


@pytest.mark.parametrize("how", ["--no-stream", "--stream"])
@pytest.mark.parametrize(
    ("form", "line"),
    [
        ("fasttext", "__label__good __label__bad fine but late"),
        ("fasttext", "__label__good fine but late __label__bad"),
        ("fasttext", "__label__good,__label__bad fine but late"),
        ("jsonl", '{"text": "fine but late", "label": ["good", "bad"]}'),
    ],
)
def test_several_labels_on_one_row(perceptron, form, line, how):
    save(Path(FORMS[form]()).read_text() + line + "\n")
    assert "line 61: this row has several labels" in perceptron.error("train", "data", how)


def test_several_numbered_labels_among_single_ones(perceptron):
    save('{"text": "a b", "label": 1}\n{"text": "c d", "label": [1, 2]}\n')
    assert "line 2: this row has several labels" in perceptron.error("train", "data")


def test_a_list_of_labels_is_not_passed_over_for_another_column(perceptron):
    rows = [{"text": text, "labels": [label, "food"], "lang": label[0]} for label, text in ROWS]
    save("\n".join(map(json.dumps, rows)))
    assert "several labels" in perceptron.error("train", "data")
    perceptron("train", "data", "--label", "lang")


@pytest.mark.parametrize("header", ["", "label,text\n"])
def test_a_table_with_such_labels_is_still_a_table(header):
    table = read(save(header + "__label__a,so good\n__label__b,so bad\n" * 9))
    assert table.text(table.names[1]).to_list() == ["so good", "so bad"] * 9


def test_folders_are_read_as_scikit_learn_reads_them():
    save("About these reviews", f"{folders()}/README")
    save("très bon, très chaud", "data/good/accents.txt")
    theirs, ours = load_files("data", encoding="utf-8", shuffle=False), cells(read("data"))
    assert ours["text"] == [text.strip() for text in theirs.data]
    assert ours["label"] == [theirs.target_names[code] for code in theirs.target]


def test_a_text_has_the_same_line_ends_however_it_was_saved():
    for number, end in enumerate(["\n", "\r\n", "\r"]):
        save(f"so good{end}so warm{end}", f"data/good/{number}.txt")
    assert cells(read("data"))["text"] == ["so good\nso warm"] * 3


def test_each_file_gets_one_named_prediction(perceptron):
    perceptron("train", folders(), "-o", "m")
    for name, text in {"a": "cold\nand\nlate", "b": "", "c": "fine, warm".encode("utf-16")}.items():
        save(text, f"new/{name}.txt")
    expected = ["file,prediction", "a.txt,bad", "b.txt,", "c.txt,good"]
    assert perceptron("predict", "m", "new").splitlines() == expected
    assert perceptron("predict", "m", "new/*.txt").splitlines() == expected
    alone = perceptron("predict", "m", "new/a.txt", "--format", "folders")
    assert alone.splitlines() == expected[:2]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("202{}/part.csv", "x,label\n1,a\n2,b\n"),
        ("202{}/part.txt", "1 2 a\n3 4 b\n"),
        ("202{}/000000_0", "ham\tsee you soon\nspam\twin a prize now\n"),
        ("202{}/train.txt", "__label__a so good\n__label__b so bad\n"),
        ("year=202{}/part", "x,label\n1,a\n2,b\n"),
    ],
)
def test_parts_of_a_table_are_not_texts(name, text):
    for digit in "34":
        save(text * 4, f"data/{name.format(digit)}")
    assert len(read("data")) == 16


def test_texts_with_as_many_words_on_each_line_are_no_table():
    for label in "good", "bad":
        save(f"{label} meal for 2\nso {label} at 8\n", f"data/{label}/1.txt")
    assert cells(read("data"))["label"] == ["bad", "good"]


def test_folders_of_folders_are_not_guessed_at():
    for part in "train/good", "train/bad", "test/good", "test/bad":
        save("what a meal", f"data/{part}/1.txt")
    with pytest.raises(InputError, match="could be 'test' or 'bad'"):
        read("data")
    assert cells(read("data/train"))["label"] == ["bad", "good"]


@pytest.mark.parametrize(
    "rows",
    [
        "@data\nred,28,n\nblue,?,y\nred,0,y\n",
        "@data\nred,28,n\nblue,?,y\nred,0,y\n%\n%\n",
        "% it's\n@DATA % here\n\n'red', 28, \"n\" % it's big\n% a,b\nblue\t?\ty\nred,0,y,{2}\n",
        "@data\n{1 28, 2 n}\n{0 'blue',1 ?}, {3}\n{}\n",
        "@data\r\nred,28,n\r\n{1 ?, 0 blue}\r\nred,0,y",
    ],
)
def test_every_way_of_writing_arff_rows(rows):
    assert cells(read(save(f"% A toy\n{HEADER}{rows}"))) == {
        "colour": ["red", "blue", "red"],
        "size": ["28", None, "0"],
        "ok": ["n", "y", "y"],
    }


def test_arff_declares_the_kinds_and_the_label():
    save(
        "@RELATION 'a b'\n@ATTRIBUTE 'post code' {1, 2, NA}\n@attribute type{a,b}\n"
        "@attribute note STRING\n@attribute seen date \"dd/MM/yyyy 'at' HH:mm\"\n"
        "@attribute born date\n@attribute n integer\n@attribute grade {1,2}\n@data\n"
        "1,a,'it\\'s 5%, {so}','01/02/2024 at 06:00',2001-04-03T12:00:00,4,1\n"
        "NA,b,7,'02/02/2024 at 18:00',?,5,2\n"
    )
    table = read("data")
    schema = infer_schema(table)
    assert (schema.label, cells(table)["note"]) == ("grade", ["it's 5%, {so}", "7"])
    expected = ["categorical", "categorical", "text", "date", "date", "numeric"]
    assert [column.kind for column in schema.inputs] == expected
    assert cells(table)["seen"][0].startswith("01 Feb 2024 06:00")
    assert "na" not in schema.inputs[0].markers


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("red,1", "has 2 values, but there are 3"),
        ("green,1,y", "'green' is not among the values of 'colour'"),
        ("red,big,y", "'big' is not a number"),
        ("{3 1}", "indices below 3"),
        ("{1 1", "a sparse row is written"),
        ("{1 1, 1 2}", "a second time"),
    ],
)
def test_a_broken_arff_row_is_named(perceptron, row, message):
    error = perceptron.error("train", save(f"{HEADER}@data\nred,1,y\nblue,2,n\n{row}\n"))
    assert "line 8" in error
    assert message in error


@pytest.mark.parametrize("name", ["credit.g.arff", "vote.arff"])
def test_public_arff_files_are_read_as_scipy_reads_them(public_data, name):
    rows, meta = arff.loadarff(public_data / name)
    table = read(public_data / name)
    assert table.names == meta.names()
    for column, kind in zip(meta.names(), meta.types(), strict=True):
        if kind == "numeric":
            np.testing.assert_array_equal(table.numbers(column).values, rows[column])
        else:
            theirs = [cell.decode().strip("'") for cell in rows[column]]
            assert table.text(column).fill_null("?").to_list() == theirs
    assert infer_schema(table).label == meta.names()[-1]


@pytest.mark.parametrize(
    "text",
    [
        "យើងនេះយើងម្ហូបល្អ",
        "ອາຫານແຊບຫຼາຍ",
        "အစားအစာကောင်းတယ်",
        "ཁ་ལག་ཞིམ་པོ་འདུག",
        "อาหารอร่อยมาก",
        "我今天买了一些牛奶",
        "とてもおいしいです",
        "the server alpha returned status 200 today",
    ],
)
def test_sentences_are_text_with_or_without_spaces(text):
    assert kinds({"text": [text, text[1:]] * 20, "label": ["a", "b"] * 20}) == {"text": "text"}
