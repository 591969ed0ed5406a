"""Training on two worker processes, against one process and against a naive mixing loop."""

import os
import pickle
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

import perceptron_lab as lab

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        yield client


def points(n, flipped=0.0, gap=0.0):
    """Columns in very different units, either side of a known plane."""
    random = np.random.default_rng(1)
    X = random.normal(size=(n, 8))
    score = X @ np.linspace(-1, 1, 8) + 0.3
    keep = np.abs(score) >= gap
    y = (score > 0) ^ (random.random(n) < flipped)
    return (X * np.logspace(-2, 3, 8) + 50)[keep], y[keep].astype(int)


def chunked(parts, *arrays):
    return [da.from_array(a, (-(-len(a) // parts), *a.shape[1:])) for a in arrays]


def test_separable_data_converges(client):
    X, y = points(20_000, gap=0.05)
    model = lab.Perceptron().fit(*chunked(4, X, y))
    assert model.converged_
    assert ((X @ model.coef_[0] + model.intercept_ > 0) == y).all()


@pytest.mark.parametrize("by_label", [False, True])
def test_noisy_data_is_within_half_a_point_of_one_process(client, by_label):
    X, y = points(80_000, flipped=0.05)
    unseen, X, y = (X[40_000:], y[40_000:]), X[:40_000], y[:40_000]
    rows = np.argsort(y) if by_label else slice(None)
    model = lab.Perceptron().fit(*chunked(4, X[rows], y[rows]))
    assert not model.converged_
    assert model.score(*unseen) == pytest.approx(
        lab.Perceptron().fit(X, y).score(*unseen), abs=5e-3
    )


def test_the_command_trains_on_the_cluster(cluster, perceptron):
    X, y = points(20_000, flipped=0.05)
    pd.DataFrame(X).add_prefix("x").assign(label=y).sort_values("label").to_csv(
        "d.csv", index=False
    )
    before = cluster.scheduler.n_tasks
    there = perceptron.json("train", "d.csv", "--scheduler", cluster.scheduler_address, "-o", "m")
    assert cluster.scheduler.n_tasks > before
    here = perceptron.json("train", "d.csv")
    assert there["validation_accuracy"] == pytest.approx(here["validation_accuracy"], abs=5e-3)
    assert len(perceptron("predict", "m", "d.csv").splitlines()) == 20_001


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("perceptron_lab.data.readers.source.CHUNK_BYTES", 100_000)


def test_the_workers_read_a_folder_themselves(cluster, perceptron, small_chunks, monkeypatch):
    X, y = points(12_000, flipped=0.05)
    frame = (
        pd.DataFrame(X.round(5)).add_prefix("x").assign(shop="old", label=y).sort_values("label")
    )
    frame.iloc[-99:, -2], frame.iloc[::50, 0] = "new", np.nan
    os.mkdir("parts")
    frame[:7000].to_csv("parts/1.csv", index=False)
    frame[7000:9000].to_csv("parts/2.csv.gz", index=False)
    frame[9000:10_000].to_parquet("parts/3.parquet", index=False)
    frame[10_000:].to_json("parts/4.jsonl", orient="records", lines=True)
    here = perceptron.json("train", "parts", "-o", "here")
    monkeypatch.delattr("perceptron_lab.data.readers.source._Selection.of_chunk")  # in the client
    train = "train", "parts", "--scheduler", cluster.scheduler_address
    there = perceptron.json(*train, "-o", "there")
    for key in ("rows", "classes", "columns", "filled", "validation_rows"):
        assert there[key] == here[key]
    assert lab.load("there").encoder.features == lab.load("here").encoder.features
    assert there["validation_accuracy"] == pytest.approx(here["validation_accuracy"], abs=0.01)
    for key in ("baseline_accuracy", "macro_f1", "auc"):
        assert there[key] == pytest.approx(here[key], abs=0.01)
    probabilities = [lab.load(name).predict_proba(frame) for name in ("here", "there")]
    assert np.abs(np.subtract(*probabilities)).mean() < 0.05
    assert there["train_accuracy"] == np.mean(lab.load("there").predict(frame) == frame["label"])


def test_the_workers_read_text_and_name_a_faulty_line(cluster, perceptron, file, small_chunks):
    rows = [
        f"{i % 7},this one is {'good' if i % 2 else 'bad'} {i % 9},{i % 2}" for i in range(9000)
    ]
    train = "train", "data.csv", "--stream", "--scheduler", cluster.scheduler_address
    file("x,text,label", *rows)
    report = perceptron.json(*train)
    assert (report["converged"], report["validation_accuracy"]) == (True, 1)
    assert {w["feature"] for w in report["heaviest_weights"][:4]} == {
        f'"{term}" in text' for term in ("good", "bad", "is good", "is bad")
    }
    file("x,text,label", *rows, "oops,good,1")
    assert "line 9002, column 'x'" in perceptron.error(*train)


def test_a_killed_worker_changes_nothing(cluster, client, monkeypatch):
    from perceptron_lab.training.cluster import mixing

    data = chunked(4, *points(20_000, flipped=0.05))
    calm = lab.Perceptron(max_iter=6, stop="never").fit(*data)
    mix, epochs = mixing.mix, []

    def mix_and_kill(*arguments):
        epochs.append(mix(*arguments))
        if len(epochs) == 3:
            busiest = max(cluster.scheduler.workers.values(), key=lambda worker: worker.nbytes)
            assert busiest.nbytes > 300_000  # so at least one partition dies with it
            os.kill(client.run(os.getpid)[busiest.address], signal.SIGKILL)

    monkeypatch.setattr(mixing, "mix", mix_and_kill)
    workers = set(client.nthreads())
    shaken = lab.Perceptron(max_iter=6, stop="never").fit(*data)
    assert workers - set(client.nthreads())
    for name in ("coef_", "intercept_", "mistakes_"):
        assert getattr(shaken, name).tolist() == getattr(calm, name).tolist()


# The rest need no cluster: without a client, Dask runs the same tasks on threads.


@pytest.mark.parametrize("keep", ["last", "average"])
def test_it_is_the_published_algorithm(keep):
    X, y = np.random.default_rng(0).normal(size=(90, 3)), np.arange(90) % 2
    w, seen = np.zeros(4), []
    for _ in range(4):
        ends, mistakes = [], []
        for rows in np.split(np.arange(90), 3):
            v, wrong = w, 0
            for x, sign in zip(np.c_[X, np.ones(90)][rows], 2 * y[rows] - 1, strict=True):
                if sign * (v @ x) <= 0:
                    v, wrong = v + sign * x, wrong + 1
                seen.append(v)
            ends.append(v)
            mistakes.append(wrong)
        w = np.average(ends, axis=0, weights=mistakes)
    model = lab.Perceptron(max_iter=4, stop="never", scale=False, shuffle=False, keep=keep)
    model.fit(*chunked(3, X, y))
    expected = w if keep == "last" else np.mean(seen, axis=0)
    assert np.r_[model.coef_[0], model.intercept_] == pytest.approx(expected)


@pytest.mark.parametrize(
    "settings",
    [{}, {"multiclass": "argmax"}, {"class_weight": "balanced"}, {"init": "random", "margin": 1}],
)
def test_one_partition_is_one_process(settings):
    X, y = points(300)
    y, weights = y + (X[:, 0] > 50.01), np.arange(300) % 3
    here, there = (lab.Perceptron(shuffle=False, max_iter=5, **settings) for _ in range(2))
    here.fit(X, y, sample_weight=weights)
    there.fit(*chunked(1, X, y), sample_weight=weights)
    assert there.coef_ == pytest.approx(here.coef_)
    assert there.mistakes_.tolist() == here.mistakes_.tolist()


def test_scaling_is_that_of_all_the_rows():
    X, y = points(1000)
    X[:, 0] += 1.7e9
    X[400:, 1] = 0  # full in the first partitions, but under half full in all
    model = lab.Perceptron(max_iter=1, shuffle=False).fit(*chunked(20, X, y))
    centre, factor, _ = model._online.weights.scaler.scaling
    mean, spread = X.mean(axis=0), X.std(axis=0)
    mean[1], spread[1] = 0, np.sqrt(np.mean(X[:400, 1] ** 2))
    assert centre == pytest.approx(mean)
    assert 1 / factor == pytest.approx(spread, rel=1e-4)


def test_the_reshuffle_deals_every_row_once_and_fairly(monkeypatch):
    from perceptron_lab.learners.dataset import Batch
    from perceptron_lab.training.cluster import dataset

    monkeypatch.setattr(dataset, "FAN", 3)
    rows = np.arange(1100).reshape(11, 100)
    given = [dataset.task(Batch, part[:, None], part // 100) for part in rows]
    dealt = dataset.compute(dataset.reshuffled(given, 0))
    assert sorted(np.concatenate([shard.X[:, 0] for shard in dealt])) == list(range(1100))
    for shard in dealt:
        assert (shard.X[:, 0] // 100 == shard.codes).all()
        assert set(np.bincount(shard.codes)) <= {9, 10}


def test_frames_with_an_empty_partition_and_a_late_class(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(np.repeat(np.eye(3), 100, axis=0) + random.random((300, 3)) / 9)
    frame = frame.add_prefix("x").assign(kind=np.repeat(["a", "b", "c"], 100), row=range(300))
    dd.from_pandas(frame, npartitions=6).to_parquet(tmp_path)
    spread, frame = dd.read_parquet(tmp_path).query("row >= 50"), frame[50:]
    X = spread[["x0", "x1", "x2"]]
    model = lab.Perceptron().fit(X, spread["kind"])
    assert model.converged_
    assert model.feature_names_in_.tolist() == ["x0", "x1", "x2"]
    assert model.predict(X).compute().tolist() == frame["kind"].tolist()
    local = frame[["x0", "x1", "x2"]]
    assert model.decision_function(X).compute() == pytest.approx(model.decision_function(local))
    assert model.score(X, spread["kind"]) == 1
    assert pickle.loads(pickle.dumps(model)).partial_fit(local, frame["kind"]).n_iter_ == 1
    with pytest.raises(lab.InputError, match="same order"):
        model.predict(spread[["x1", "x0", "x2"]])
    with pytest.raises(lab.InputError, match="same 6 partitions"):
        model.fit(X, frame["kind"])


def test_sparse_float32_and_uneven_chunks():
    X, y = points(600, flipped=0.1)
    dense, labels = da.from_array(X, (200, 3)), da.from_array(y, 70)
    model = lab.Perceptron(max_iter=3)
    expected, weights = model.fit(dense, labels).coef_, np.arange(600.0)
    by_hand = np.average((X @ expected[0] + model.intercept_ > 0) == y, weights=weights)
    assert model.score(dense, y, weights) == pytest.approx(by_hand)
    rows = dense.rechunk((200, 8))
    assert model.fit(rows.map_blocks(sparse.csr_array), y).coef_ == pytest.approx(expected)
    assert model.fit(rows.astype(np.float32), y).score(X, y) > 0.8


def test_many_partitions_are_not_taken_for_a_plateau():
    X = np.random.default_rng(400_020).standard_normal((200_000, 20))
    X = X[abs(X.sum(axis=1)) > 0.02 * 20**0.5]
    assert lab.Perceptron().fit(*chunked(20, X, X.sum(axis=1) > 0)).converged_


def test_a_clean_epoch_is_not_convergence_if_the_average_errs():
    X, y = points(500, gap=0.01)
    model = lab.Perceptron(keep="average").fit(*chunked(2, X, y))
    assert model.score(X, y) < 1
    assert (model.converged_, model.stop_reason_) == (False, "clean epoch")


def test_refusals_leave_the_estimator_unfitted():
    X, y = points(100)
    spoiled = X.copy()
    spoiled[57, 2] = np.nan
    for settings, data, words in [
        ({"keep": "pocket"}, (X, y), "pocket"),
        ({"n_jobs": 2}, (X, y), "n_jobs"),
        ({}, (spoiled, y), "partition 1: X contains NaN at row 7, column 2"),
        ({}, (X, 0 * y), "only one class"),
        ({}, (X, X[:, 0]), "continuous"),
        ({}, (X, y[1:]), "X has 100 and y has 99"),
        ({}, (y, y), "two dimensions"),
        ({"class_weight": {0: 0, 1: 0}}, (X, y), "nothing to learn"),
    ]:
        model = lab.Perceptron(**settings)
        with pytest.raises(lab.InputError, match=words):
            model.fit(*chunked(2, *data))
        assert not hasattr(model, "n_features_in_")


def test_the_command_refuses(cluster, perceptron, monkeypatch):
    train = "train", "xor", "--scheduler", cluster.scheduler_address
    assert "Only the perceptron" in perceptron.error(*train, "--model", "mlp")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "refused" in perceptron.error(*train[:3], "{}:{}".format(*deaf.getsockname()))
    assert "--checkpoint" in perceptron.error(
        "train", __file__, *train[2:], "--checkpoint", "state"
    )
    with monkeypatch.context() as patch:
        patch.setattr("os.path.getsize", lambda path: 1)  # the workers still see the true size
        assert "same path" in perceptron.error("train", __file__, *train[2:], "--stream")
    assert "needs an address" in perceptron.error(*train[:3], "")
    monkeypatch.setattr("perceptron_lab.training.cluster.remote.__version__", "99")
    assert "Install Perceptron Lab 99" in perceptron.error(*train)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install "dask[' in perceptron.error(*train)


def test_dask_loads_only_when_used():
    code = (
        "import sys, perceptron_lab as lab, perceptron_lab.cli.train;"
        "lab.Perceptron().fit([[0], [1]], [0, 1]).score([[0]], [0]);"
        "sys.exit('dask' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
