"""The scratch files: every row comes back once, in fair shards, for a linear number of reads."""

import io
import tempfile

import numpy as np
import pytest
from scipy import sparse

from perceptron_lab.data.columns.encoder import Chunk
from perceptron_lab.training import spool
from perceptron_lab.training.chunks import LabelledRows

CHUNK_ROWS = 200


@pytest.fixture
def reads(monkeypatch):
    sizes = []

    class Counting(io.BytesIO):
        def readinto(self, room):
            sizes.append(len(room))
            return super().readinto(room)

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Counting())
    monkeypatch.setattr(spool, "SHARD_BYTES", 12 * 2 * CHUNK_ROWS)
    monkeypatch.setattr(spool, "STRATA", 16)
    return sizes


def shards_of(chunks, seed=0, n_classes=2):
    """Each shard's X and marks. A row's mark is its number."""
    with spool.Spool(None, seed) as rows:
        first = 0
        for X in chunks:
            marks = np.arange(first, first := first + X.shape[0])
            columns = Chunk(np.empty((len(marks), 0)), X) if sparse.issparse(X) else Chunk(X, None)
            rows.add(LabelledRows(columns, marks // 2, marks % 2 == 1))
        rows.stratify(n_classes)
        shards = [rows.shard(number) for number in range(rows.n_shards)]
    return [
        (columns.numbers if columns.terms is None else columns.terms, 2 * labels + held_out)
        for columns, labels, held_out in shards
    ]


def numbered(n_chunks):
    return np.arange(1.0, n_chunks * CHUNK_ROWS + 1).reshape(n_chunks, CHUNK_ROWS, 1)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_reads_grow_as_the_data_does(reads, form):
    per_chunk = []
    for n_chunks in (30, 100, 300):
        reads.clear()
        shards = shards_of([form(X) for X in numbered(n_chunks)])
        per_chunk.append(len(reads) / n_chunks)
        assert sorted(np.concatenate([m for _, m in shards])) == list(range(n_chunks * CHUNK_ROWS))
        assert all((X.sum(axis=1) == marks + 1).all() for X, marks in shards)
    assert per_chunk[0] >= per_chunk[1] >= per_chunk[2] > 0


def test_a_shard_is_a_fair_sample_of_sorted_or_repeating_data(reads):
    marks = [marks for _, marks in shards_of(list(numbered(320)))]
    for shard in marks:
        assert np.mean(shard < 0.3 * 320 * CHUNK_ROWS) == pytest.approx(0.3, abs=1 / 16)
    # Two classes that take turns exactly once a stratum.
    shares = [np.mean(shard // (10 * CHUNK_ROWS) % 2) for shard in marks]
    assert 0 < min(shares) < max(shares) < 1


def test_a_shard_has_each_of_many_sorted_classes(reads):
    for _, marks in shards_of(list(numbered(100)), n_classes=50):
        assert len(set(marks // (2 * CHUNK_ROWS))) == 50


def test_a_stretch_of_long_rows_swells_no_shard(reads):
    short, long = sparse.csr_array((CHUNK_ROWS, 20)), sparse.csr_array(np.ones((CHUNK_ROWS, 20)))
    for X, _ in shards_of([short] * 400 + [long] * 4):
        assert 20 * X.shape[0] + 12 * X.nnz < 1.2 * spool.SHARD_BYTES


def test_without_a_seed_rows_keep_their_order(reads):
    marks = [marks for _, marks in shards_of(list(numbered(9)), seed=None)]
    assert len(marks) > 1
    assert np.concatenate(marks).tolist() == list(range(9 * CHUNK_ROWS))
