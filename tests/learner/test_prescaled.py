"""Columns that arrive scaled, as blocks of TF-IDF do, are left as they are."""

import numpy as np
import pytest
from scipy import sparse

import perceptron_lab as lab
from perceptron_lab.learners.dataset import Batch, MemoryDataset, concatenate
from perceptron_lab.learners.settings import Settings
from perceptron_lab.training.driver import fit

rng = np.random.default_rng(0)
X = rng.normal(5, 3, (60, 5))
codes = (X[:, 0] + X[:, 3] > 10).astype(int)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("block", [range(1, 3), range(5)])
def test_only_the_other_columns_are_scaled(store, block):
    data = MemoryDataset(store(X), codes, 2, prescaled=(block,))
    result = fit(data, Settings(max_iter=2, class_weight="balanced"))
    centre, factor, _ = result.weights.scaler.scaling
    alone = np.isin(np.arange(5), block)
    np.testing.assert_allclose(factor, np.where(alone, 1, 1 / X.std(axis=0)))
    np.testing.assert_allclose(centre, np.where(alone, 0, X.mean(axis=0)))


def test_parts_of_a_batch_remember_the_blocks():
    batch = Batch(X, codes, prescaled=(range(2),))
    assert concatenate(batch.take([0]), batch.take([1])).prescaled == (range(2),)


def test_beside_short_sparse_rows_the_bias_steps_in_proportion():
    """So rows half as long learn the same boundary."""
    rows = sparse.csr_array(np.eye(500)[:300] + np.eye(500)[np.arange(300) % 7 + 400])
    y = np.arange(300) % 7 < 2
    whole, half = (
        lab.Perceptron(scale=False, stop="never", max_iter=5).fit(given, y).decision_function(given)
        for given in (rows, rows / 2)
    )
    np.testing.assert_allclose(whole, 4 * half)
