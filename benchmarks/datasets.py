"""Generated and public data for the benchmarks, read without the product's own readers."""

import gzip
import re
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

DENSE_SHAPES = [(1_000_000, 20), (200_000, 100), (20_000, 1000)]
# A Chinese character, a word, or a mark of punctuation.
TOKEN = r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|\S"

_BARE = {"header": None}
# The label, the columns to leave out, and how pandas reads the file.
_TABLES = {
    "iris.data": (4, [], _BARE),
    "wine.data": (0, [], _BARE),
    "wdbc.data": (1, [0], _BARE),
    "breast-cancer-wisconsin.data": (10, [0], _BARE),
    "sonar.all-data": (60, [], _BARE),
    "ionosphere.csv": (34, [], _BARE),
    "spambase.data": (57, [], _BARE),
    "data_banknote_authentication.txt": (4, [], _BARE),
    "pima-indians-diabetes.csv": (8, [], _BARE),
    "letter-recognition.data": (0, [], _BARE),
    "oil-spill.csv": (49, [0], _BARE),
    "seeds_dataset.txt": (7, [], {"header": None, "sep": r"\s+"}),
    "mushrooms.csv": ("type", [], {}),
    "penguins.csv": ("species", [], {}),
    "titanic.csv": ("Survived", ["PassengerId", "Name", "Ticket", "Cabin"], {}),
    "attrition.csv": ("Attrition", ["EmployeeNumber"], {}),
    "Dry_Bean_Dataset.csv": ("Class", ["Bean ID"], {"sep": ";", "decimal": ","}),
}


def dense(n, d, dtype=np.float64, noise=0.05):
    """Gaussian rows labelled by a random plane, with a share of the labels flipped."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d), dtype)
    return X, _labels(X, rng, noise)


def overlapping(n, d, n_classes):
    """Raw columns of unlike scales and offsets, labelled by the highest of noisy linear scores."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d))
    scores = X @ rng.standard_normal((d, n_classes)) * (4 / d**0.5)
    y = np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)
    X += rng.normal(size=d)
    X *= rng.lognormal(size=d)
    return X, y


def wide_sparse(n=300_000, d=2**18, per_row=50, noise=0.05, like_words=False):
    """Columns are used evenly, or as hashed words are: the k-th commonest with chance 1/k."""
    rng = np.random.default_rng(n + d)
    columns = rng.integers(d, size=n * per_row, dtype=np.int32)
    if like_words:
        ranks = (d ** rng.random(n * per_row)).astype(int) - 1
        columns = rng.permutation(d).astype(np.int32)[ranks]
    starts = np.arange(0, n * per_row + 1, per_row, dtype=np.int32)
    X = sparse.csr_array((rng.random(n * per_row), columns, starts), (n, d))
    X.sum_duplicates()
    return X, _labels(X, rng, noise)


def prose(n, length=24, size=200_000):
    """The k-th commonest word has chance 1/k, and each of a text's distinct words has a vote."""
    rng = np.random.default_rng(0)
    letters = (np.log2(np.arange(size) + 2) / 2 + rng.integers(1, 3, size)).astype(int)
    spellings = pl.Series([rng.integers(97, 123, k, np.uint8).tobytes().decode() for k in letters])
    ranks = np.sort((size ** rng.random((n, length))).astype(np.int32) - 1)
    votes = (rng.standard_normal(size)[ranks] * (np.diff(ranks, prepend=-1) > 0)).sum(axis=1)
    y = (votes > np.median(votes)) ^ (rng.random(n) < 0.05)
    words = spellings.gather(ranks.ravel()).reshape((n, length)).arr.to_list()
    first, rest = words.list.head(9).list.join(" "), words.list.slice(9).list.join(" ")
    return pl.select(
        text=pl.format("{}, {}.", first.str.to_titlecase(), rest),
        label=pl.Series(2 * y.astype(int) - 1),
        words=(pl.format("{} , {} .", first, rest)).str.split(" "),
    ).with_columns(pl.col("words").list.unique(maintain_order=True))


def orders(n):
    """Numbers with gaps, categories, a date and a note. Each has a say in the label."""
    rng, notes = np.random.default_rng(n), prose(n, length=12, size=20_000)
    columns, score = {}, 1.5 * notes["label"].to_numpy()
    for name, scale in {"price": 40, "weight": 2, "age": 12, "visits": 5}.items():
        values = rng.standard_normal(n)
        score += values
        columns[name] = np.where(rng.random(n) < 0.05, np.nan, (scale * (values + 4)).round(2))
    for name, size in {"channel": 4, "country": 30, "product": 200}.items():
        levels = (size ** rng.random(n)).astype(int)
        score += rng.standard_normal(size)[levels]
        columns[name] = [f"{name}{level}" for level in levels]
    days = rng.integers(-500, 500, n)
    score += days / 500 + rng.logistic(size=n) / 2
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        placed=np.datetime64("2022-01-01") + days,
        note=notes["text"],
        label=pl.Series(np.where(score > np.median(score), "kept", "returned")),
    )


def write_fasttext(frame, path):
    with path.open("w", encoding="utf-8") as file:
        for label, text in frame.select("label", "text").rows():
            print(f"__label__{label}", *re.findall(TOKEN, text.lower()), file=file)


def mnist(folder, part="train"):
    def read(name, offset):
        content = gzip.decompress((folder / "mnist" / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=offset)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8).astype(int)


def tables(folder):
    """Each public table as (name, X, y): categories one-hot, gaps at the median, IDs left out."""
    import pandas as pd
    from scipy.io import arff
    from sklearn.datasets import load_digits, load_svmlight_file

    def split(frame, label, drop=()):
        features = pd.get_dummies(frame.drop(columns=[label, *drop])).astype(float)
        X = np.ascontiguousarray(features.fillna(features.median()))
        return X, np.unique(frame[label].to_numpy(str), return_inverse=True)[1]

    yield "digits", *load_digits(return_X_y=True)
    if not folder:
        return
    for file, (label, drop, options) in _TABLES.items():
        frame = pd.read_csv(folder / file, na_values="?", **options)
        yield Path(file).stem.lower(), *split(frame, label, drop)
    for path in sorted(folder.glob("tables/*.csv")):
        yield path.stem, *split(pd.read_csv(path, na_values="?"), "label")
    for file in ("credit.g.arff", "vote.arff"):
        frame = pd.DataFrame(arff.loadarff(folder / file)[0])
        yield file.partition(".")[0], *split(frame, frame.columns[-1])
    for file in ("heart_scale", "a1a"):
        X, y = load_svmlight_file(folder / file)
        yield file, X.toarray(), (y > 0).astype(int)


def texts(folder):
    """Each public text as (name, [train, test]): frames of `text` and `label`."""
    for name in ("banking77", "sst2", "movie-sentences", "waimai"):
        paths = (folder / "text" / f"{name}.{part}.csv" for part in ("train", "test"))
        yield name, [pl.read_csv(path, infer_schema=False).fill_null("") for path in paths]
    lines = (folder / "SMSSpamCollection").read_text("utf-8").splitlines()
    sms = pl.DataFrame([line.split("\t", 1) for line in lines], ["label", "text"], orient="row")
    yield "SMS", [sms[::2], sms[1::2]]


def table(path, label=-1, drop=()):
    cells = np.loadtxt(path, str, delimiter=",")
    return np.delete(cells, [label, *drop], axis=1).astype(float), cells[:, label]


def shape_name(X):
    return f"{X.shape[0]:,} × {X.shape[1]:,} {'sparse' if sparse.issparse(X) else X.dtype}"


def _labels(X, rng, noise):
    side = X @ rng.standard_normal(X.shape[1]).astype(X.dtype) > 0
    return (side ^ (rng.random(len(side)) < noise)).astype(int)
