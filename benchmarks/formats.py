"""File formats

Wall time of a new process, on 100,000 × 20 numbers unless the row says otherwise. The peer is a
pandas and scikit-learn script that is told the format, where ours has to work it out. `train`
reads, holds out a fifth, fits, scores, fits again on every row and saves. `predict` opens the
model, reads the same file and writes a CSV. With categories, dates or gaps the script encodes,
fills and scales in a Pipeline; otherwise it does not even scale. `lab.save` waits for the disk
and `lab.load` checks what it reads; pickle does neither.
"""

import compileall
import gzip
import pickle
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import dump_svmlight_file

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.commands import python
from benchmarks.measuring import header, race, row, seconds, times

READ = """
import pickle, sys
import pandas as pd
path = sys.argv[1]
{read}
"""
TRAIN = """
from sklearn.linear_model import Perceptron
from sklearn.model_selection import train_test_split
model = Perceptron()
{prepare}
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
print(model.fit(X_train, y_train).score(X_test, y_test))
pickle.dump(model.fit(X, y), open(sys.argv[2], "wb"))
"""
PREDICT = """
predictions = pickle.load(open(sys.argv[2], "rb")).predict(X)
pd.DataFrame({"prediction": predictions}).to_csv(sys.stdout, index=False)
print((predictions == y).mean(), file=sys.stderr)
"""
PIPELINE = """
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
numbers = make_column_selector(dtype_include="number")
scaled = make_pipeline(SimpleImputer(), StandardScaler())
others = OneHotEncoder(handle_unknown="ignore")
model = make_pipeline(make_column_transformer((scaled, numbers), remainder=others), model)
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


def encoded(encoding):
    return lambda frame, path: path.write_bytes(frame.write_csv().encode(encoding))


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


def table(call="read_csv(path)", then=""):
    return f"X = pd.{call}\ny = X.pop('label')\n{then}"


# For each case: its rows, how they are written, how the peer reads them, and whether it encodes.
CASES = {
    "CSV": (numbers, csv(), table(), False),
    "CSV on standard input": (numbers, csv(), table("read_csv(sys.stdin.buffer)"), False),
    "Every cell quoted": (numbers, csv(quote_style="always"), table(), False),
    "A quoted comma in each row": (
        partial(with_towns, towns=["Paris, TX", "Rome, GA", "Athens, OH"]),
        csv(),
        table(),
        True,
    ),
    "Semicolons, decimal commas": (
        numbers,
        csv(separator=";", decimal_comma=True),
        table("read_csv(path, sep=';', decimal=',')"),
        False,
    ),
    "cp1252": (
        partial(with_towns, towns=["Orléans", "Besançon", "Nîmes"]),
        encoded("cp1252"),
        table("read_csv(path, encoding='cp1252')"),
        True,
    ),
    "UTF-16": (numbers, encoded("utf-16"), table("read_csv(path, encoding='utf-16')"), False),
    "Aligned with spaces": (numbers, aligned, table(r"read_csv(path, sep=r'\s+')"), False),
    "gzip": (numbers, gzipped, table("read_csv(path, compression='gzip')"), False),
    "xlsx, a tenth of the rows": (
        lambda n: numbers(max(n // 10, 100)),
        workbook,
        table("read_excel(path, engine='calamine')"),
        False,
    ),
    "Parquet": (numbers, pl.DataFrame.write_parquet, table("read_parquet(path)"), False),
    "svmlight": (
        numbers,
        svmlight,
        "from sklearn.datasets import load_svmlight_file\nX, y = load_svmlight_file(path)\n"
        "X.indices, X.indptr = X.indices.astype('i4'), X.indptr.astype('i4')",
        False,
    ),
    "20 columns of categories": (categories, csv(), table(), True),
    "A column of times": (
        dates,
        csv(),
        table(then="X['when'] = pd.to_datetime(X['when']).astype('int64')"),
        True,
    ),
    "5% gaps, written NA": (gaps, csv(null_value="NA"), table(), True),
    "50 rows × 2,000 columns of categories": (genes, csv(), table(), True),
    "100 rows × 20,000 columns": (lambda n: numbers(100, n // 5), csv(), table(), False),
}


def commands(name, path):
    """Our `train` and the peer's, then our `predict` and the peer's."""
    _, _, read, encodes = CASES[name]
    stdin = path.read_bytes() if "standard input" in name else None
    ours = partial(python, "-m", "perceptron_lab", stdin=stdin)
    data, model = "-" if stdin else path, path.with_suffix(".model")
    for mine, script in [
        (ours("train", data, "-o", model), TRAIN.format(prepare=PIPELINE * encodes)),
        (ours("predict", model, data), PREDICT),
    ]:
        script = READ.format(read=read) + script
        yield mine, python("-c", script, path, path.with_suffix(".pickle"), stdin=stdin)


def compared(ours, theirs, **how):
    mine, peer = race(ours, theirs, **how)
    return seconds(mine), seconds(peer), times(peer / mine)


def report(folder):
    compileall.compile_dir(Path(lab.__file__).parent, quiet=1)  # as an install does
    yield header("File", "`train`", "Peer", "Ratio", "`predict`", "Peer", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "data")
        sized = [(name, name, 100_000) for name in CASES]
        for title, name, n in [("CSV, 100 rows", "CSV", 100), *sized]:
            make, write, _, _ = CASES[name]
            write(make(n), path)
            train, predict = (compared(*pair, turns=2) for pair in commands(name, path))
            yield row(title, *train, *predict)
        yield ""
        yield from saving(path)
    yield ""
    yield header("Start-up", "Ours", "`import sklearn.linear_model`", "Ratio")
    for title, arguments in [
        ("`import perceptron_lab`", ["-c", "import perceptron_lab"]),
        ("`perceptron --help`", ["-m", "perceptron_lab", "--help"]),
    ]:
        yield row(title, *compared(python(*arguments), python("-c", "import sklearn.linear_model")))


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
