"""Lost workers, missing settings, what is sent, and what is read."""

import socket

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

import perceptron_lab as lab
from perceptron_lab.learners.dataset import Batch
from perceptron_lab.learners.settings import Settings
from perceptron_lab.training.driver import fit
from perceptron_lab.training.evaluation import evaluate

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")
dataset = pytest.importorskip("perceptron_lab.training.cluster.dataset")


@pytest.fixture
def cluster():
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


def table(n=3000):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(n, 6)), columns=list("abcdef"))
    return frame.assign(label=(frame["a"] + frame["b"] > 0).astype(int))


@pytest.mark.parametrize("options", [(), ("--stream",)])
def test_losing_the_only_worker_is_one_message(cluster, perceptron, monkeypatch, options):
    from perceptron_lab.training.cluster import mixing

    mix = mixing.mix

    def mix_and_lose_the_worker(*arguments):
        mix(*arguments)
        for worker in list(cluster.workers.values()):
            cluster.sync(worker.close)

    monkeypatch.setattr(mixing, "mix", mix_and_lose_the_worker)
    monkeypatch.setattr(dataset, "NO_WORKER_SECONDS", 0)
    table().to_csv("d.csv", index=False)
    train = "train", "d.csv", "--holdout", 0, "--scheduler", cluster.scheduler_address
    assert "lost its last worker" in perceptron.error(*train, *options)


@pytest.mark.parametrize(("scheme", "words"), [("tls", "TLS settings"), ("pigeon", "Cannot reach")])
def test_an_address_that_dask_cannot_use(perceptron, scheme, words):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"{scheme}://127.0.0.1:{server.getsockname()[1]}"
        assert words in perceptron.error("train", "or", "--scheduler", address)


def test_no_bytecode_is_sent(cluster, perceptron, monkeypatch):
    """Plain pickle refuses whatever would travel as bytecode, which another Python misreads."""
    import pickle

    delayed, sent = dask.delayed, []

    def checked(value, **options):
        sent.append(pickle.dumps(value))
        return delayed(value, **options)

    monkeypatch.setattr(dask, "delayed", checked)
    table().to_csv("d.csv", index=False)
    train = "train", "d.csv", "--scheduler", cluster.scheduler_address, "--epochs", 2
    for options in [(), ("--stream", "--class-weight", "balanced", "--features", "a*b")]:
        assert perceptron.json(*train, *options)["train_accuracy"] > 0.9
    assert sent


def test_only_the_columns_used_are_read(tmp_path, monkeypatch):
    import pyarrow.parquet

    dd.from_pandas(table().abs().assign(label=table()["label"]), npartitions=3).to_parquet(tmp_path)
    frame, read, columns = dd.read_parquet(tmp_path), pyarrow.parquet.ParquetFile.read, set()

    def noting(self, *arguments, **options):
        result = read(self, *arguments, **options)
        columns.update(name for name in result.column_names if not name.startswith("__"))
        return result

    monkeypatch.setattr(pyarrow.parquet.ParquetFile, "read", noting)
    X, y, model = frame[["a", "b"]], frame["label"], lab.Perceptron(max_iter=2)
    for call, expected in [
        (lambda: model.fit(X, y), {"a", "b", "label"}),
        (lambda: model.predict(X).compute(), {"a", "b"}),
        (lambda: model.score(X, y, frame["c"]), {"a", "b", "c", "label"}),
    ]:
        columns.clear()
        call()
        assert columns == expected


def test_rows_and_labels_come_from_the_same_random_sample():
    frame = dd.from_pandas(table(), npartitions=3).map_partitions(
        lambda part: part.sample(frac=1).reset_index(drop=True)
    )
    frame = frame.shuffle("c", shuffle_method="disk")
    model = lab.Perceptron(max_iter=5).fit(frame[["a", "b"]], frame["label"])
    assert model.score(table()[["a", "b"]], table()["label"]) > 0.98


def test_confusions_are_counted_where_the_rows_lie():
    X, y = table()[["a", "c"]].to_numpy(), table()["label"].to_numpy()
    data = dataset.DaskDataset([dataset.task(Batch, X[k::3], y[k::3]) for k in range(3)], 2)
    predictor = fit(data, Settings(2)).predictor
    expected = confusion_matrix(y, predictor.predict(X))
    assert evaluate(predictor, data, data.class_counts)[0].matrix().tolist() == expected.tolist()
    assert (data.n_rows, data.n_features) == (3000, 2)
