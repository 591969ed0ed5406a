"""Saved files depend on words, terms and their buckets, so each fast way must match a plain one."""

import zlib

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import perceptron_lab as lab
from perceptron_lab.data.columns import statistics, tfidf, words
from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.data.columns.kinds import Input, Kind
from perceptron_lab.rules.ngrams import terms_of
from perceptron_lab.training.options import TrainOptions
from perceptron_lab.training.train import load

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
ASCII = "".join(map(chr, range(128)))
TRICKY = "aZ09 \t\n\x1f\x85\xa0.'éΣς\u0301İßﬁ²٣日本かไក𠀀😀\u200d™"
# Python and polars may know different versions of Unicode.
ANY = st.text(st.characters(exclude_categories=["Cn", "Cs"]))
CELLS = st.lists(st.none() | st.text(TRICKY) | st.text("ab19 ") | st.text(ASCII) | ANY, max_size=8)


def version_1_words(cells):
    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\d", "0")
    found = text.str.extract_all(rf"[{UNSPACED}]|[\p{{L}}\p{{M}}--{UNSPACED}]+|\d+|\S")
    return [sorted(set(row or ())) for row in found.to_list()]


def bucket(term):
    return zlib.crc32(term.encode()) % 2**20 + 2**20 * (" " in term)


@settings(max_examples=60)
@given(CELLS)
def test_single_words(cells):
    cells = pl.Series([*cells, ASCII, ASCII + TRICKY][: 2 * len(cells)], dtype=pl.String)
    names, rows, codes = words.split(cells)
    found = [[names[c] for c in codes[rows == row]] for row in range(len(cells))]
    assert found == version_1_words(cells)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Not  BAD", ["not", "bad", "not bad"]),
        ("£20 refunded", ["£", "20", "£ 20", "##", "refunded", "20 refunded", "refun…"]),
        ("牛奶好a", ["牛", "奶", "牛 奶", "好", "奶 好", "牛 奶 好", "a", "好 a"]),
        ("ｏｋ\u200bहिंदी", ["ok", "हिंदी", "ok हिंदी", "हिंदी…"]),
    ],
)
def test_terms(text, terms):
    assert terms_of(text) == terms


@pytest.mark.parametrize(
    ("compiled_from", "block", "every_bucket_from"),
    [(10**9, 10**9, 10**9), (1, 10**9, 10**9), (1, 150, 1)],
)
@settings(max_examples=25)
@given(CELLS)
def test_the_scanner_finds_those_terms(compiled_from, block, every_bucket_from, cells):
    cells = [*cells, "x" * 70 + "é" * 9, ASCII + TRICKY, "日" * 30, None]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tfidf, "_WORTH_COMPILING", compiled_from)
        patch.setattr(tfidf, "_BLOCK_BYTES", block)
        patch.setattr(tfidf, "_WORTH_EVERY_BUCKET", every_bucket_from)
        X, ngrams = tfidf.scan(pl.Series(cells, dtype=pl.String))
    rows = [ngrams.buckets[row].tolist() for row in np.split(X.indices, X.indptr[1:-1])]
    assert rows == [[*dict.fromkeys(map(bucket, terms_of(cell or "")))] for cell in cells]
    assert len(ngrams.buckets) == X.shape[1]


def texts(n, seed):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(list("abcdefgh"), random.integers(0, 7))) for _ in range(n)]


def test_weights_are_scikit_learns_beside_other_columns(monkeypatch):
    monkeypatch.setattr("perceptron_lab.data.columns.encoder._BLOCK_ENTRIES", 50)
    first, second, number = texts(60, 0), texts(60, 1), np.arange(60.0)
    inputs = [Input("a", Kind.TEXT), Input("n", Kind.NUMERIC), Input("b", Kind.TEXT)]
    chunk = Chunk.of([tfidf.scan(pl.Series(first)), number, tfidf.scan(pl.Series(second))], 60)
    encoder, X = statistics.fit_transform(inputs, chunk, np.arange(60) < 30)
    found = dict(zip(encoder.names(range(encoder.width)), X.toarray().T, strict=True))
    assert (found.pop("n") == number).all()
    for name, column in ("a", first), ("b", second):
        peer = TfidfVectorizer(token_pattern=r"\w", ngram_range=(1, 2), binary=True)
        weights = peer.fit(column[:30]).transform(column).toarray()
        expected = normalize(
            weights * [0.7 if " " in t else 1 for t in peer.get_feature_names_out()]
        )
        for term, place in peer.vocabulary_.items():
            assert found.pop(f'"{term}" in {name}') == pytest.approx(expected[:, place], rel=0.03)
    assert not found


def test_only_the_commonest_terms_are_kept(monkeypatch):
    monkeypatch.setattr("perceptron_lab.training.chunks.MOST_NGRAMS", 3)
    rows = [{"text": f"w{k} {'ab'[k % 2]} v{k} so", "label": k % 2} for k in range(40)]
    model = lab.train(rows, text="text")
    assert sorted(model.encoder.names(range(model.encoder.width))) == ['"a"', '"b"', '"so"']


def test_in_much_text_rare_words_are_kept_and_rare_pairs_are_not():
    words = pl.Series(np.random.default_rng(0).integers(3000, size=1_000_000)).cast(pl.String)
    cells = ("w" + words).reshape((-1, 100)).arr.join(" ").to_list()
    cells = [f"not good {cell}" if k < 50 else cell for k, cell in enumerate([*cells, "once"])]
    chunk = Chunk.of([tfidf.scan(pl.Series(cells))], len(cells))
    encoder, _ = statistics.fit_transform([Input("a", Kind.TEXT)], chunk, np.ones(len(cells), bool))
    assert encoder.features[0].places(["once", "not good"]).min() >= 0
    assert encoder.width < 20_000  # of 900,000 terms


@pytest.mark.parametrize("stream", [False, True])
def test_the_report_names_terms_wherever_they_are(file, monkeypatch, stream):
    monkeypatch.setattr(tfidf, "_WORTH_COMPILING", 1)
    monkeypatch.setattr(tfidf, "_BLOCK_BYTES", 500)
    monkeypatch.setattr("perceptron_lab.data.readers.source.CHUNK_BYTES", 2000)
    monkeypatch.setattr("perceptron_lab.data.readers.source._SAMPLE_PLACES", 1)
    monkeypatch.setattr("perceptron_lab.data.readers.source._SAMPLE_BYTES", 100)
    monkeypatch.setattr("perceptron_lab.data.readers.text._HEAD_BYTES", 500)
    rows = ["so it is,0", "so,1"] * 300 + ["late,0"] * 20 + ["so it is late,1"] * 20
    model = lab.train(file("text,label", *rows), text="text", stream=stream, holdout=0)
    named = {weight["feature"] for weight in model.report["heaviest_weights"]}
    assert named == {f'"{term}"' for term in terms_of("so it is late")}


def test_text_that_x_has_replaced_can_still_be_drawn():
    rows = [{"text": text, "label": k % 2} for k, text in enumerate(texts(50, 0))]
    with load(rows, TrainOptions.of("perceptron", text="text", holdout=0)) as data:
        first, second = (data.labelled_sample()[0].toarray() for _ in range(2))
    assert first.any()
    assert (first == second).all()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("pattern", "one", "other"),
    [
        ("the server {} returned status {} today", "200", "500"),
        ("it is {} and so we say {} now", "good not bad", "bad not good"),
        ("我今天{}买了一些{}，真的很不错", "牛奶", "奶牛"),
        ("ហាងថ្ងៃនេះ{}សេវា{}ណាស់", "ល្អ", "អាក្រក់"),
    ],
)
def test_what_single_words_cannot_tell_apart(file, stream, pattern, one, other):
    rows = [f"{pattern.format(k % 7, [one, other][k % 2])},{'ab'[k % 2]}" for k in range(140)]
    report = lab.train(file("text,label", *rows), text="text", stream=stream).report
    assert (report["train_accuracy"], report["validation_accuracy"]) == (1, 1)


@pytest.mark.parametrize("cell", [str, lambda k: f"2024-01-{k % 28 + 1:02}"])
def test_a_gap_is_a_feature(file, cell):
    rows = [f"{'' if k % 3 == 0 else cell(k * 37 % 101)},{k % 5},{k % 3 == 0}" for k in range(150)]
    model = lab.train(path := file("x,z,label", *rows))
    assert model.report["validation_accuracy"] == model.score(path) == 1
    assert model.report["heaviest_weights"][0]["feature"] == "x is missing"
    assert model.predict([{"x": None, "z": 1}, {"x": cell(50), "z": 1}]).tolist() == [
        "True",
        "False",
    ]
