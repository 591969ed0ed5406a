"""Commands for teaching and proofs

Wall time of a new process. A command on a few numbers is set beside its floor, which is
`python -c "import numpy"`. A proof is set beside a script that reads the file with polars and asks
HiGHS the same question in float64, which proves nothing. Setting and marking a class have no peer,
and write every format. Both sides read with two threads, and then work on one.
"""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import perceptron_lab as lab
from benchmarks.measuring import compared, header, race, row, seconds
from perceptron_lab.tracing.quiz.assigning import read_class

READ = """
import sys
import numpy as np, polars as pl
from scipy import sparse
from scipy.optimize import linprog
frame = pl.read_csv(sys.argv[1])
X, y = frame.drop("label").to_numpy(), frame["label"].to_numpy()
"""
FEASIBLE = "print(linprog(np.zeros(A.shape[1]), -A, -np.ones(A.shape[0]), bounds=(None, None)))"
LINEAR_PROGRAMS = {
    "--no-bias": "A = X * (2 * y - 1)[:, None]\n" + FEASIBLE,
    "--joint": """
classes = np.eye(y.max() + 1)
rows, rivals = np.nonzero(classes[y] == 0)
signs, X = classes[y[rows]] - classes[rivals], np.c_[X, np.ones(len(X))][rows]
A = sparse.hstack([sparse.csr_array(X * sign[:, None]) for sign in signs.T])
"""
    + FEASIBLE,
    "--logistic": """
A = np.c_[X, np.ones(len(X))] * (2 * y - 1)[:, None]
print(linprog(-A.sum(axis=0), -A, np.zeros(len(A)), bounds=(-1, 1)))
""",
}
SMALL = [
    "trace or",
    "trace or --rule delta",
    "trace or --batch",
    "trace or --margin 1",
    "trace or --order mistake",
    "backprop --x 1,2 --target 1 --weights 1,-1,2,1 --weights 1,-2",
    "prove xor",
]


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, check=True, capture_output=True)


perceptron = partial(python, "-m", "perceptron_lab")


def compile_sources():
    """As an install does."""
    compileall.compile_dir(Path(lab.__file__).parent, quiet=1)


def report(folder):
    compile_sources()
    yield header("Command", "Ours", "Peer or floor", "Ratio")
    for command in SMALL:
        calls = perceptron(*command.split()), python("-c", "import numpy")
        yield row(f"`{command.partition(' --x')[0]}`", *compared(*calls))
    with tempfile.TemporaryDirectory() as scratch:
        yield from _proofs(Path(scratch, "data.csv"))
        for name, call in _class(Path(scratch)):
            yield row(name, seconds(*race(call, turns=1)), "", "")


def _proofs(path):
    rng = np.random.default_rng(0)
    for option, n, d, n_classes, noise in [
        ("--no-bias", 60, 4, 2, 0),
        ("--no-bias", 30_000, 25, 2, 0),
        ("--joint", 60, 4, 3, 0),
        ("--joint", 3000, 12, 5, 0),
        ("--joint", 3000, 12, 5, 0.3),
        ("--logistic", 60, 4, 2, 0),
        ("--logistic", 30_000, 25, 2, 3),
    ]:
        X = rng.normal(size=(n, d)).round(4)
        scores = X @ rng.normal(size=(d, n_classes)) + noise * rng.gumbel(size=(n, n_classes))
        pl.DataFrame(X).with_columns(label=scores.argmax(axis=1)).write_csv(path)
        peer = python("-c", READ + LINEAR_PROGRAMS[option], path)
        name = f"`prove {option}`, {n:,} × {d}, {n_classes} classes{', noisy' * bool(noise)}"
        yield row(name, *compared(perceptron("prove", path, option), peer, turns=2))


def _class(folder):
    roster, work, returns = folder / "roster.txt", folder / "work", folder / "returns"
    roster.write_text("".join(f"Student {1000 + i}\n" for i in range(120)))
    assign = partial(perceptron, "assign", roster, "--secret", "benchmark", "-o")
    yield "`assign` for 120", assign(work)
    yield "… with `--updates 10`", assign(folder / "longer", "--updates", 10)
    returns.mkdir()
    for i, each in enumerate(read_class(work)):
        key = each.quiz.key("csv")
        if i % 2:
            (returns / f"{each.file}.csv").write_text(key, "utf-8")
        else:
            pl.read_csv(key.encode()).write_excel(returns / f"{each.file}.xlsx")
    yield "`grade` 120 returns, half of them xlsx", perceptron("grade", work, returns)
