"""File formats

Wall time of a new process, on 100,000 × 20 numbers unless the row says otherwise; each is run once,
after a run that fills the caches. `train` reads, holds out a fifth, fits, scores, fits again on
every row and saves. `predict` opens the model, reads the same file and writes a CSV.

The peer is a scikit-learn script that is told the format, where ours has to work it out. It reads
with polars wherever polars alone can. It scales numbers, fills gaps, one-hot encodes categories or
takes TF-IDF of words and pairs, as the file needs, and fits two epochs of an averaged
`SGDClassifier`. polars has two threads on both sides; ours trains with up to two, and the peer one.

`lab.save` waits for the disk and `lab.load` checks what it reads; pickle does neither.
"""

import gzip
import pickle
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from sklearn.datasets import dump_svmlight_file

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.commands import compile_sources, perceptron, python
from benchmarks.measuring import compared, header, row

READ = """
import pickle, sys
import polars as pl
path = sys.argv[1]
{read}
"""
TRAIN = """
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
{prepare}
model = make_pipeline(encoder, SGDClassifier(average=True, max_iter=2, tol=None))
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(model.fit(X_train, y_train).score(X_test, y_test))
pickle.dump(model.fit(X, y), open(sys.argv[2], "wb"))
"""
PREDICT = """
predictions = pickle.load(open(sys.argv[2], "rb")).predict(X)
pl.DataFrame({"prediction": predictions}).write_csv(sys.stdout.buffer)
print((predictions == y).mean(), file=sys.stderr)
"""
NUMBERS = "encoder = StandardScaler()"
SPARSE = "encoder = StandardScaler(with_mean=False)"
MIXED = """
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
numbers = [name for name, kind in X.schema.items() if kind.is_numeric()]
scaled = make_pipeline(SimpleImputer(), StandardScaler())
others = OneHotEncoder(handle_unknown="ignore")
encoder = make_column_transformer((scaled, numbers), remainder=others)
"""
TEXT = """
from sklearn.feature_extraction.text import TfidfVectorizer
encoder = TfidfVectorizer(ngram_range=(1, 2))
"""


def numbers(n, d=20):
    X, y = datasets.dense(n, d)
    return pl.DataFrame(X.round(6)).with_columns(label=y)


def picks(words, n, seed=0):
    return pl.Series(words).gather(np.random.default_rng(seed).integers(len(words), size=n))


def with_towns(n, towns):
    return numbers(n).insert_column(3, picks(towns, n).alias("town"))


def categories(n):
    columns = {f"c{j}": picks([f"kind{k}" for k in range(3 + j * j)], n, j) for j in range(20)}
    return pl.DataFrame(columns).with_columns(label=pl.col("c1") < "kind2")


def genes(n):
    columns = {f"site{j}": picks(list("ACGT"), 50, j) for j in range(n // 50)}
    return pl.DataFrame(columns).with_columns(label=pl.col("site0") < "G")


def dates(n):
    seconds = pl.Series(np.random.default_rng(0).integers(16e8, 17e8, n))
    return numbers(n).insert_column(0, pl.from_epoch(seconds).dt.to_string("%F %T").alias("when"))


def gaps(n):
    gone = pl.int_range(n).shuffle(0) < n // 20
    return numbers(n).with_columns(pl.when(~gone).then(pl.exclude("label")).name.keep())


def texts(n):
    return datasets.prose(n // 10).drop("words")


def cp1252(frame, path):
    path.write_bytes(frame.write_csv().encode("cp1252"))


def csv(**dialect):
    return lambda frame, path: frame.write_csv(path, **dialect)


def aligned(frame, path):
    formats = ["%10.6f"] * (frame.width - 1) + ["%d"]
    np.savetxt(path, frame.to_numpy(), formats, header=" ".join(frame.columns), comments="")


def gzipped(frame, path):
    path.write_bytes(gzip.compress(frame.write_csv().encode(), 4))


def workbook(frame, path):
    frame.to_pandas().to_excel(path.with_suffix(".xlsx"), index=False)
    path.with_suffix(".xlsx").rename(path)


def svmlight(frame, path):
    dump_svmlight_file(frame.drop("label").to_numpy(), frame["label"].to_numpy(), str(path))


def arff(frame, path):
    attributes = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    head = f"@relation numbers\n{attributes}@attribute label {{0,1}}\n@data\n"
    path.write_text(head + frame.write_csv(include_header=False))


def folders(frame, path):
    for i, (text, label) in enumerate(frame.rows()):
        (path / f"class{label}").mkdir(parents=True, exist_ok=True)
        (path / f"class{label}" / f"{i}.txt").write_text(text)


def table(call="pl.read_csv(path)"):
    return f"X = {call}\ny = X.drop_in_place(X.columns[-1]).to_numpy()"


class Case(NamedTuple):
    make: Callable = numbers
    write: Callable = pl.DataFrame.write_csv
    read: str = table()  # the peer's code, as is `encode`
    encode: str = NUMBERS
    rows: int = 100_000


CASES = {
    "CSV, 100 rows": Case(rows=100),
    "CSV": Case(),
    "CSV, 500,000 rows": Case(rows=500_000),
    "A quoted comma in each row": Case(
        partial(with_towns, towns=["Paris, TX", "Rome, GA", "Athens, OH"]), encode=MIXED
    ),
    "Semicolons, decimal commas": Case(
        numbers,
        csv(separator=";", decimal_comma=True),
        table("pl.read_csv(path, separator=';', decimal_comma=True)"),
    ),
    "cp1252": Case(
        partial(with_towns, towns=["Orléans", "Besançon", "Nîmes"]),
        cp1252,
        table("pl.read_csv(path, encoding='cp1252')"),
        MIXED,
    ),
    "Aligned with spaces": Case(
        numbers, aligned, "import numpy\n" + table("pl.DataFrame(numpy.loadtxt(path, skiprows=1))")
    ),
    "gzip": Case(write=gzipped),
    "xlsx, 10,000 rows": Case(
        numbers,
        workbook,
        "import pandas\n" + table("pl.DataFrame(pandas.read_excel(path, engine='calamine'))"),
        rows=10_000,
    ),
    "Parquet": Case(numbers, pl.DataFrame.write_parquet, table("pl.read_parquet(path)")),
    "JSON lines": Case(numbers, pl.DataFrame.write_ndjson, table("pl.read_ndjson(path)")),
    "ARFF": Case(numbers, arff, table("pl.read_csv(path, has_header=False, comment_prefix='@')")),
    "svmlight": Case(
        numbers,
        svmlight,
        "from sklearn.datasets import load_svmlight_file\nX, y = load_svmlight_file(path)\n"
        "X.indices, X.indptr = X.indices.astype('i4'), X.indptr.astype('i4')",
        SPARSE,
    ),
    "fastText lines, 10,000 texts": Case(
        texts,
        datasets.write_fasttext,
        "y, X = zip(*(line.split(' ', 1) for line in open(path)))",
        TEXT,
    ),
    "A folder for each class, 10,000 texts": Case(
        texts,
        folders,
        "from sklearn.datasets import load_files\n"
        "files = load_files(path, encoding='utf-8')\nX, y = files.data, files.target",
        TEXT,
    ),
    "20 columns of categories": Case(categories, encode=MIXED),
    "A column of times": Case(
        dates, read=table("pl.read_csv(path, try_parse_dates=True).cast({'when': pl.Int64})")
    ),
    "5% gaps, written NA": Case(
        gaps, csv(null_value="NA"), table("pl.read_csv(path, null_values='NA')"), MIXED
    ),
    "50 rows × 2,000 columns of categories": Case(genes, encode=MIXED),
    "100 rows × 20,000 columns": Case(partial(numbers, d=20_000), rows=100),
}


def commands(case, path):
    """Our `train` and the peer's, then our `predict` and the peer's."""
    model = path.with_suffix(".model")
    for mine, script in [
        (perceptron("train", path, "-o", model), TRAIN.format(prepare=case.encode)),
        (perceptron("predict", model, path), PREDICT),
    ]:
        script = READ.format(read=case.read) + script
        yield mine, python("-c", script, path, path.with_suffix(".pickle"))


def report(folder):
    compile_sources()
    python("-c", "import sklearn.linear_model")()  # into the page cache
    yield header("File", "`train`", "Peer", "Ratio", "`predict`", "Peer", "Ratio")
    for name, case in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            case.write(case.make(case.rows), path := Path(scratch, "data"))
            train, predict = commands(case, path)
            train[0]()  # Numba may have code to compile
            yield row(name, *compared(*train, turns=1), *compared(*predict, turns=1))
    yield ""
    with tempfile.TemporaryDirectory() as scratch:
        yield from saving(Path(scratch, "model"))
    yield ""
    yield header("Start-up", "Ours", "`import sklearn.linear_model`", "Ratio")
    for title, ours in [
        ("`import perceptron_lab`", python("-c", "import perceptron_lab")),
        ("`perceptron --help`", perceptron("--help")),
    ]:
        yield row(title, *compared(ours, python("-c", "import sklearn.linear_model"), turns=2))


def saving(path):
    yield header("Model", "`lab.save`", "pickle", "Ratio", "`lab.load`", "pickle", "Ratio")
    other = path.with_suffix(".pickle")
    for width, classes in [(20, 2), (784, 10), (100_000, 2), (20_000, 100)]:
        X = np.random.default_rng(0).standard_normal((200, width))
        model = lab.Perceptron(max_iter=2).fit(X, np.arange(200) % classes)
        save = compared(
            partial(lab.save, model, path), lambda m=model: other.write_bytes(pickle.dumps(m))
        )
        load = compared(partial(lab.load, path), lambda: pickle.loads(other.read_bytes()))
        yield row(f"{width:,} features, {classes} classes", *save, *load)
