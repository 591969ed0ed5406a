import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from hypothesis import settings

from perceptron_lab.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
# For a long search: pytest tests/stress --hypothesis-profile thorough
settings.register_profile("thorough", deadline=None, database=None, max_examples=3000)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which are not ours to ship."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PERCEPTRON_LAB_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("no public data sets: set PERCEPTRON_LAB_DATA to their folder")
    return folder


class Command:
    """Runs `perceptron` in this process, inside a folder of its own."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, status=0):
        found = main(list(map(str, arguments)))
        self.out, self.err = self._capsys.readouterr()
        assert found == status, self.err
        return self.out

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status))

    def error(self, *arguments):
        """The one message of a refusal."""
        assert self(*arguments, status=2) == ""
        assert self.err.count("error:") == 1
        return self.err


@pytest.fixture
def perceptron(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Command(capsys)


@pytest.fixture
def file(tmp_path):
    def write(*lines, name="data.csv"):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def interrupted():
    """Presses Ctrl-C during a call, and gives the seconds that the call took to stop."""

    def interrupted(call):
        pressed = []

        def press():
            pressed.append(time.perf_counter())
            signal.raise_signal(signal.SIGINT)

        timer = threading.Timer(0.1, press)
        timer.start()
        try:
            with pytest.raises(KeyboardInterrupt):
                call()
        finally:
            timer.cancel()
        return time.perf_counter() - pressed[0]

    # A process started in the background inherits a SIGINT that is ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield interrupted
    signal.signal(signal.SIGINT, inherited)
