"""Generated and public data for the benchmarks, read without the product's own readers."""

import gzip

import numpy as np
from scipy import sparse

DENSE_SHAPES = [(1_000_000, 20), (200_000, 100), (20_000, 1000)]


def dense(n, d, dtype=np.float64, noise=0.05):
    """Gaussian rows labelled by a random plane, with a share of the labels flipped."""
    rng = np.random.default_rng(n + d)
    X = rng.standard_normal((n, d), dtype)
    return X, _labels(X, rng, noise)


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


def mnist(folder, part="train"):
    def read(name, offset):
        content = gzip.decompress((folder / "mnist" / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=offset)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8).astype(int)


def table(path, label=-1, drop=()):
    cells = np.loadtxt(path, str, delimiter=",")
    return np.delete(cells, [label, *drop], axis=1).astype(float), cells[:, label]


def sms_counts(folder):
    from sklearn.feature_extraction.text import CountVectorizer

    lines = (folder / "SMSSpamCollection").read_text("utf-8").splitlines()
    labels, messages = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return CountVectorizer(dtype=np.float64).fit_transform(messages), np.array(labels)


def shape_name(X):
    return f"{X.shape[0]:,} × {X.shape[1]:,} {'sparse' if sparse.issparse(X) else X.dtype}"


def _labels(X, rng, noise):
    side = X @ rng.standard_normal(X.shape[1]).astype(X.dtype) > 0
    return (side ^ (rng.random(len(side)) < noise)).astype(int)
