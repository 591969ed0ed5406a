"""Memory, Ctrl-C and the compile cache."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import perceptron_lab as lab


@pytest.mark.parametrize("storage", [np.float64, np.float32, sparse.csr_array])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_fit_does_not_copy_the_data(storage, noise):
    rng = np.random.default_rng(0)
    y = rng.random(4000) < 0.5
    X = storage(rng.normal(size=(4000, 500)) + y[:, None] * (1 - 10 * noise))
    model = lab.Perceptron(max_iter=20).fit(X, y)  # loads the kernels, which is not the measure
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.converged_ == (noise == 0)
    assert peak < 4000 * 500  # a byte a value


@pytest.mark.parametrize(("n_classes", "keep"), [(2, "auto"), (10, "auto"), (2, "pocket")])
def test_ctrl_c_ends_a_long_fit_within_half_a_second(interrupted, n_classes, keep):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(20_000, 100)), rng.integers(n_classes, size=20_000)
    model = lab.Perceptron(max_iter=1, stop="never", keep=keep).fit(X, y)
    assert interrupted(lambda: model.set_params(max_iter=5000).fit(X, y)) < 0.5
    assert model.n_iter_ == 1


FIT = """
import numpy as np
from perceptron_lab.learners.dataset import MemoryDataset
from perceptron_lab.training.driver import fit
from perceptron_lab.learners.settings import Settings
settings = Settings(scale=False, shuffle=False, keep="last", max_iter=1)
print(fit(MemoryDataset(np.eye(2), np.arange(2), 2), settings).predictor.coef.tolist())
"""


@pytest.fixture
def install(tmp_path):
    """A copy of the package, and a function that fits with it: (weights, did it compile)."""
    package = tmp_path / "perceptron_lab"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(lab.__file__).parent, package, ignore=ignore)

    def run(**variables):
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""} | variables
        command = [sys.executable, "-c", FIT]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    return package, run


def test_the_cache_is_used_survives_damage_and_notices_a_new_rule(install):
    package, run = install
    assert run() == ("[[-1.0, 1.0]]", True)
    assert run() == ("[[-1.0, 1.0]]", False)
    for path in package.rglob("*read_out*.nbi"):
        path.write_bytes(path.read_bytes()[:40])
    assert run() == ("[[-1.0, 1.0]]", True)
    rule = package / "rules" / "update.py"
    rule.write_text(rule.read_text("utf-8").replace("add(w, rate", "add(w, 2 * rate"), "utf-8")
    assert run() == ("[[-2.0, 2.0]]", True)


def test_an_install_with_no_writable_folder_works(install):
    package, run = install
    blocker = package / "compiled" / "__pycache__"
    blocker.touch()  # a file in the way stops even root from making the folder
    assert run(HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == ("[[-1.0, 1.0]]", True)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, perceptron_lab; print({'numpy', 'numba', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
