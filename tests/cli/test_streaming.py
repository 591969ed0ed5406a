"""Streaming, in chunks of a few kilobytes, against the run that reads the file whole."""

import errno
import gzip
import io
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_svmlight_file

import perceptron_lab as lab
from perceptron_lab.data.readers import files, source, svmlight
from perceptron_lab.data.table import ReadOptions
from perceptron_lab.errors import InputError
from perceptron_lab.rules.ngrams import bucket_of
from perceptron_lab.training import checkpoint, split, spool, train


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, perceptron):
    monkeypatch.setattr(source, "CHUNK_BYTES", 20_000)
    monkeypatch.setattr(spool, "SHARD_BYTES", 30_000)


def noisy(n=4000, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 4))
    score = X @ [1, -2, 0.5, 1] + random.normal(size=n) / 2
    frame = pl.DataFrame((X * [1, 100, 0.01, 5] + 50).round(5), schema=list("abcd"))
    return frame.with_columns(kind=np.where(score > 0, "yes", "no"))


def accuracy(model, frame):
    return np.mean(lab.load(model).predict(frame) == frame["kind"].to_numpy())


def test_a_sorted_file_learns_as_well_as_one_in_memory(perceptron):
    noisy(12_000).sort("kind").with_row_index("n").write_csv("data.csv")
    whole = perceptron.json("train", "data.csv", "-o", "whole")
    streamed = perceptron.json("train", "data.csv", "--stream", "-o", "streamed")
    for key in ("rows", "label", "classes", "columns", "left_out", "features", "stop_reason"):
        assert streamed[key] == whole[key]
    assert np.sum(streamed["confusion_matrix"]) == streamed["validation_rows"]
    assert streamed["train_accuracy"] == accuracy("streamed", noisy(12_000))
    fresh = noisy(20_000, seed=1)
    assert accuracy("streamed", fresh) == pytest.approx(accuracy("whole", fresh), abs=0.005)


@pytest.mark.parametrize("data", ["parts", "parts/p*"])
def test_folders_and_globs_mix_formats(perceptron, data):
    frame = noisy().sort("kind")
    Path("parts").mkdir()
    Path("parts/_SUCCESS").write_text("done")
    frame[:0].write_parquet("parts/p0.parquet")
    frame[:0].write_csv("parts/p9.csv")
    frame[:1000].write_csv("parts/p1.csv")
    frame[1000:3500].write_parquet("parts/p2.parquet")
    Path("parts/p3.gz").write_bytes(gzip.compress(frame[3500:].write_csv().encode()))
    assert perceptron.json("train", data, "-o", "model")["rows"] == 4000
    assert perceptron("predict", "model", data).split()[1:] == list(
        lab.load("model").predict(frame)
    )
    assert f"{accuracy('model', frame):.2%}" in perceptron.err
    frame.drop("b").write_csv("parts/p4.csv")
    assert "same columns" in perceptron.error("train", data)


@pytest.mark.parametrize("multiclass", ["ovr", "argmax"])
def test_late_classes_categories_and_gaps(perceptron, file, multiclass):
    rows = [f"{i % 7},{'red,a' if i % 2 else 'blue,b'}" for i in range(8000)]
    path = file("x,colour,label", *rows, *["NA,Amber,c", "3,RED,A", "1,red,"] * 30)
    options = "train", path, "--multiclass", multiclass, "--class-weight", "balanced"
    whole = perceptron.json(*options, "-o", "whole")
    streamed = perceptron.json(*options, "--stream", "-o", "streamed")
    for key in ("rows", "rows_without_label", "classes", "filled", "converged", "train_accuracy"):
        assert streamed[key] == whole[key]
    (x, colour), expected = (lab.load(name).encoder.features for name in ("streamed", "whole"))
    assert (x.fill, colour) == (pytest.approx(expected[0].fill), expected[1])
    predict = "predict", "streamed", path, "--scores", "--copy", "x"
    assert perceptron(*predict, "--stream") == perceptron(*predict)
    assert perceptron.json(*predict, "--stream") == perceptron.json(*predict)


def test_text_is_hashed_and_quoted_cells_span_chunks(perceptron, file):
    rows = [
        f'"well, ""this""\nis {"good" if i % 2 else "bad"}\nto me",{i % 2}' for i in range(3000)
    ]
    report = perceptron.json(
        "train", file("text,label", *rows), "--separator", ",", "--stream", "-o", "model"
    )
    assert (report["rows"], report["validation_accuracy"]) == (3000, 1)
    assert {w["feature"] for w in report["heaviest_weights"][:6]} == {
        f'"{term.format(word)}"' for word in ("good", "bad") for term in ("{}", "is {}", "{} to")
    }
    new = file("so good, so new", "bad", name="new.txt")
    assert perceptron("predict", "model", new, "--stream").split() == ["prediction", "1", "0"]
    # The published check value of CRC-32, and a well-known collision.
    assert bucket_of("123456789") == 0xCBF43926 % 2**20
    file("text,label", *["plumless,1", "other,0"] * 20)
    perceptron("train", "data.csv", "--stream", "--text", "text", "-o", "model")
    frame = pl.DataFrame({"text": ["buckeroo"]})
    model = lab.load("model")
    assert model.encoder.features[0].places(["buckeroo", "plumless"]).min() >= 0
    assert model.predict(frame).tolist() == [1]


@pytest.mark.parametrize("stride", [1, 100_000])
def test_svmlight(perceptron, file, stride):
    rows = [f"{'+1' if i % 50 < 25 else '-1'} {(i % 50 + 1) * stride}:1.5" for i in range(6000)]
    path = file("# a comment", *sorted(rows), f"7 {60 * stride}:1e0")
    assert perceptron.json("train", path, "--stream", "-o", "streamed")["converged"]
    perceptron("train", path, "-o", "whole")
    assert lab.load("streamed").encoder == lab.load("whole").encoder
    assert perceptron("predict", "streamed", path, "--stream") == perceptron(
        "predict", "whole", path
    )


def test_the_scanner_agrees_with_scikit_learn(monkeypatch):
    random = np.random.default_rng(0)
    numbers = [f"{x:.{i % 12}f}" for i, x in enumerate(random.normal(size=500) * 100)]
    text = "".join(f"-1 0:{x} 7:.5 12:3. \n+2\n" for x in numbers).encode()
    monkeypatch.delattr(svmlight, "parse_svmlight")
    table, (X, y) = svmlight.scan_svmlight(text, "f", 1), load_svmlight_file(io.BytesIO(text))
    for ours, theirs in [
        (table.sparse.values, X.data),
        (table.sparse.indices, X.indices),
        (table.sparse.indptr, X.indptr),
    ]:
        assert ours.tolist() == theirs.tolist()
    assert table.cells(0).cast(float).to_list() == y.tolist()


@pytest.mark.parametrize("line", ["1 2:", "1 2:-", "1 2:1 2:1", "1 2:1:3", "1,2 3:1", "1 2", "2:1"])
def test_the_scanner_leaves_faults_to_the_reader(line):
    with pytest.raises(InputError, match="line 11"):
        svmlight.scan_svmlight(f"1 1:1\n{line}\n".encode(), "f", 10)


def test_held_out_rows_teach_the_measuring_model_nothing(perceptron, monkeypatch):
    weights, fit = {}, train.fit

    def recorded(data, *arguments, **options):
        result = fit(data, *arguments, **options)
        weights.setdefault(data.n_rows, []).append(result.predictor.coef.tolist())
        return result

    monkeypatch.setattr(train, "fit", recorded)
    monkeypatch.setattr(
        split, "hold_out_of_stream", lambda _, codes, *__: np.arange(len(codes)) % 5 == 0
    )
    monkeypatch.setattr(source, "CHUNK_BYTES", 10**6)
    row, a = pl.int_range(pl.len()), pl.col("a")
    frame = noisy().with_columns(pl.when(row % 7 > 0).then(a))
    for data in (frame, frame.with_columns(pl.when(row % 5 > 0).then(a).otherwise(a * 9))):
        data.write_csv("data.csv")
        perceptron("train", "data.csv", "--stream")
    assert weights[3200][0] == weights[3200][1]
    assert weights[4000][0] != weights[4000][1]


def test_an_interrupted_run_ends_with_the_same_model(perceptron, monkeypatch):
    noisy().write_csv("data.csv")
    perceptron("train", "data.csv", "--stream", "-o", "unbroken")
    save, command = checkpoint.CheckpointFile.save, ("train", "data.csv", "--checkpoint", "state")

    def save_and_die(self, prefix, arrays):
        save(self, prefix, arrays)
        if prefix == "final.":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.CheckpointFile, "save", save_and_die)
        for _ in range(2):
            with pytest.raises(SystemExit, match="130"):
                perceptron(*command)
    assert "other options" in perceptron.error(*command, "--seed", 1)
    perceptron(*command, "-o", "resumed")
    assert "Resumed after epoch 2." in perceptron.err
    assert Path("resumed").read_bytes() == Path("unbroken").read_bytes()
    assert not Path("state").exists()
    Path("state").write_text("my notes")
    assert "not a checkpoint" in perceptron.error(*command)


def test_a_large_file_streams_by_itself(perceptron, monkeypatch):
    noisy().write_csv("data.csv")
    monkeypatch.setattr(files, "ALWAYS_STREAMED", 1000)
    perceptron("train", "data.csv")
    assert "Streamed" in perceptron.err
    perceptron("train", "data.csv", "--no-stream")
    assert "Streamed" not in perceptron.err


@pytest.mark.parametrize(
    "option", ["--model kernel", "--model mlp --epochs 20", "--keep pocket", "--plot regions.png"]
)
def test_no_option_is_refused_because_the_data_is_streamed(perceptron, option):
    noisy(2000).sort("kind").write_csv("data.csv")
    command = "train", "data.csv", *option.split()
    streamed = perceptron.json(*command, "--stream")
    assert Path("regions.png").exists() == ("plot" in option)
    whole = perceptron.json(*command)
    assert streamed["train_accuracy"] == pytest.approx(whole["train_accuracy"], abs=0.02)


@pytest.mark.parametrize("filled", ["yes", "1.5"])
def test_a_column_that_the_sample_missed_is_not_left_out(perceptron, monkeypatch, file, filled):
    monkeypatch.setattr(source, "_SAMPLE_BYTES", 300)
    rare = range(61_100, 61_140)
    rows = (f"{i % 7},{filled},b" if i in rare else f"{i % 7},,a" for i in range(80_000))
    path = file("x,flag,label", "1,,b", *rows)
    sample = source.Source("data", [str(path)], ReadOptions()).sample
    assert not sample.text("flag").count()
    assert list(same_as_in_memory(perceptron)["columns"]) == ["x", "flag"]


def test_a_late_fault_names_its_line(perceptron):
    Path("data.csv").write_text(noisy(9000).write_csv() + "\n1,2,oops,4,yes\n")
    assert "line 9003, column 'c'" in perceptron.error("train", "data.csv", "--stream")


def test_a_stray_quote_empty_stretches_and_a_late_accent(perceptron):
    rows = ['1,5" disk,a', *["1,tape,a", "2,reel,b"] * 20_000, *["3,,"] * 12_000, *[""] * 50_000]
    text = "\r\n".join(["x,item,label", *rows, *["2,café crème,b"] * 9])
    Path("data.csv").write_bytes(text.encode("cp1252"))
    report = perceptron.json("train", "data.csv", "--stream", "--categorical", 2, "-o", "model")
    assert (report["rows"], report["rows_without_label"]) == (40_010, 12_000)
    assert lab.load("model").encoder.features[1].terms == ['5" disk', "café crème", "reel", "tape"]


def test_a_full_disk_is_explained(perceptron, monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    noisy().write_csv("data.csv")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    message = perceptron.error("train", "data.csv", "--stream")
    assert "No space left" in message
    assert "--scratch" in message


def same_as_in_memory(perceptron, *options):
    """In file order and with no split, nothing but rounding may tell the two apart."""
    train = "train", "data.csv", "--no-shuffle", "--holdout", 0, "--epochs", 2, *options
    reports = [
        perceptron.json(*train, "-o", "whole"),
        perceptron.json(*train, "--stream", "-o", "m"),
    ]
    for key in ("rows", "classes", "columns", "filled", "features", "confusion_matrix"):
        assert reports[1][key] == reports[0][key]
    whole, streamed = lab.load("whole"), lab.load("m")
    assert streamed.predictor.coef == pytest.approx(whole.predictor.coef)
    predict = "predict", "whole", "data.csv", "--scores"
    scores = perceptron.json(*predict)["scores"]
    assert np.allclose(perceptron.json(*predict, "--stream")["scores"], scores)
    return reports[1]


@pytest.mark.parametrize("categories", [0, 50])
def test_new_features_and_file_order(perceptron, categories):
    row = pl.int_range(pl.len())
    frame = noisy(2000).with_columns(pl.when(row % 7 > 0).then("a"))
    if categories:
        frame = frame.insert_column(0, pl.format("shop{}", row % categories).alias("shop")).rename(
            {"kind": "label"}
        )
    frame.write_csv("data.csv")
    assert same_as_in_memory(perceptron, "--features", "square,a*c")["features"] == 10 + categories
    frame.with_columns(pl.when(row == 1501).then(-1).otherwise("d").alias("d")).write_csv(
        "data.csv"
    )
    message = perceptron.error("train", "data.csv", "--stream", "--features", "log(d)")
    assert "line 1503, column 'd'" in message


def test_a_chunk_is_read_as_the_whole_column_is(perceptron, file):
    early = [f"NA;unknown;{1 + i % 9}.500;{i % 2}" for i in range(2000)]
    late = [f"{'EU' if i % 2 else 'AS'};{i % 3};{i % 9},25;{i % 2}" for i in range(3000)]
    unlabelled = ["SA;1;1;"] * 3000
    file("region;size;price;label", *early * 8, *late * 2, *unlabelled)
    report = same_as_in_memory(perceptron, "--categorical", "size")
    region, size, _ = lab.load("m").encoder.features
    assert (region.terms, size.terms) == (["AS", "EU", "NA"], ["0", "1", "2"])
    assert report["rows_without_label"] == 3000


@pytest.mark.parametrize("write", [pl.DataFrame.write_csv, pl.DataFrame.write_parquet])
def test_a_last_row_of_totals(perceptron, write):
    frame = noisy()
    write(
        pl.concat([frame, frame.select(pl.exclude("kind").sum(), kind=pl.lit("Total"))]), "data.csv"
    )
    assert same_as_in_memory(perceptron)["classes"] == ["no", "yes"]
    perceptron("train", "data.csv", "--stream")
    assert "it holds the totals" in perceptron.err


def test_the_sample_spans_a_gzip_file_in_one_pass(monkeypatch):
    text = noisy(40_000).with_row_index().write_csv().encode()
    Path("data.gz").write_bytes(gzip.compress(text, 1))
    monkeypatch.setattr(source, "_SAMPLE_BYTES", 15_000)
    data = source.Source("data", ["data.gz"], ReadOptions())
    monkeypatch.delattr(gzip.GzipFile, "seek")
    rows = data.sample.numbers("index").values
    assert len(rows) < 15_000
    assert np.histogram(rows, 8, (0, 40_000))[0].min() > 0


def test_small_files_hold_out_their_share_of_a_rare_class(perceptron, file):
    Path("days").mkdir()
    for day in range(15):
        file("x,label", *[f"{x}.5,usual" for x in range(9)], "20.5,rare", name=f"days/{day}.csv")
    held = np.sum(perceptron.json("train", "days", "--holdout", 0.5)["confusion_matrix"], axis=1)
    assert held.sum() == 75
    assert 3 <= held[0] <= 12
    assert perceptron.json("train", "days/1.csv", "--stream")["validation_rows"] == 0


def test_rows_with_no_values_are_predicted_wherever_a_chunk_ends(perceptron, file):
    noisy(100).write_csv("train.csv")
    perceptron("train", "train.csv", "-o", "model")
    path = file("a,b,c,d", *["1,2,3,4", *[",,,", '"",,,'] * 3000] * 3)
    assert perceptron.json("predict", "model", path, "--stream")["rows"] == 3 * 6001
