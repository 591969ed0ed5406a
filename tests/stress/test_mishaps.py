"""Full disks, closed pipes, kills, Ctrl-C and input past a limit, each in a real process."""

import gzip
import os
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and ulimit")


def shell(line):
    """Runs a line in which `perceptron` is the command."""
    start = f'perceptron() {{ exec "{sys.executable}" -m perceptron_lab "$@"; }}; '
    return subprocess.run(["bash", "-c", start + line], capture_output=True, text=True, timeout=120)


def test_results_on_a_full_disk(perceptron):
    done = shell("perceptron trace or > /dev/full")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "No space left" in done.stderr


@pytest.mark.parametrize("notes", ["2> /dev/full", "2>&-"])
def test_notes_with_nowhere_to_go_spare_the_result(perceptron, notes):
    perceptron("train", "or", "-o", "model")
    done = shell(f"perceptron predict model or {notes}")
    assert (done.returncode, done.stdout.split()) == (0, ["prediction", "0", "1", "1", "1"])


@pytest.mark.parametrize(
    "command",
    [
        "train xor -o old.model",
        "solve or -o old.model",
        "predict model or -o old.csv",
        "export model -o old.py",
        "trace or -o old.csv",
    ],
)
def test_a_disk_that_fills_midway_spares_the_old_file(perceptron, command):
    import resource

    perceptron("train", "or", "-o", "model")
    perceptron(*command.split())  # so that caches are written beforehand
    old = Path(command.split()[-1])
    old.write_bytes(precious := old.read_bytes() + b"precious")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10, limits[1]))
    try:
        message = perceptron.error(*command.split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"Cannot write {old.name}: File too large" in message
    assert (old.read_bytes(), sorted(os.listdir())) == (precious, ["model", old.name])


def test_a_kill_during_a_save_spares_the_old_file(file):
    old = file("precious")
    script = (
        "import os, sys; from perceptron_lab.writing.files import replacing\n"
        "with replacing(sys.argv[1], 'text') as f: f.write(bytes(10**6)); os.kill(os.getpid(), 9)"
    )
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -signal.SIGKILL
    assert old.read_text() == "precious\n"


def test_ctrl_c_while_waiting_for_input(perceptron):
    perceptron("train", "or", "-o", "model")
    os.mkfifo("pipe")
    with subprocess.Popen(
        [sys.executable, "-m", "perceptron_lab", "predict", "model", "pipe", "-o", "result"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        with open("pipe", "w"):  # returns once the command has opened the other end
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    assert sorted(os.listdir()) == ["model", "pipe"]


@pytest.mark.parametrize("n_jobs", [None, 1])  # side by side, or one waiting for the other
def test_ctrl_c_stops_both_fits_of_train(perceptron, interrupted, n_jobs):
    from perceptron_lab.cli.train import Learning, train

    perceptron("train", "moons", "-o", old := Path("old.model"))
    precious, endless = old.read_bytes(), Learning(max_iter=10**9, stop="never", n_jobs=n_jobs)
    interrupted(lambda: train("moons", output=old, learning=endless))
    assert old.read_bytes() == precious


def test_small_files_that_would_fill_the_memory(perceptron, tmp_path):
    (tmp_path / "gzip").write_bytes(gzip.compress(b"1,2\n" * 2**18) * 1000)
    words = pd.Categorical.from_codes([0] * 10**4, ["long " * 10**5])
    pd.DataFrame({"text": words, "label": 1}).to_parquet("parquet", write_statistics=False)
    with zipfile.ZipFile("model", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", "{}")
        archive.getinfo("model.json").file_size = 2**30
    for command, message in [
        ("prove gzip", "unpacks to more than"),
        ("prove parquet", "unpacks to more than"),
        ("predict model or", "not a model file"),
    ]:
        done = shell(f"export POLARS_MAX_THREADS=2; ulimit -d 1500000; perceptron {command}")
        assert done.returncode == 2
        assert message in done.stderr


def test_a_class_for_every_row_is_refused_even_if_asked_for(perceptron, file):
    data = file("x,label", *(f"{i % 7},c{i}" for i in range(32_000)))
    assert "hardly ever repeats" in perceptron.error("train", data)
    assert "over the limit" in perceptron.error("train", data, "--categorical", "label")
