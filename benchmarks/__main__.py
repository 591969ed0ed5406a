"""Time Perceptron Lab beside its peers and print the ratios as Markdown."""

import argparse
import os
import re
import sys
import time
import traceback
import warnings
from importlib import import_module
from inspect import cleandoc
from pathlib import Path

from benchmarks.measuring import machine, seconds

# Each module's docstring is its heading and method; its `report` yields the figures.
SECTIONS = [
    "equal_accuracy",
    "defaults",
    "training",
    "long_runs",
    "inputs",
    "peers",
    "small_calls",
    "frames",
    "accuracy",
    "text",
    "probabilities",
    "formats",
    "first_run",
    "streaming",
    "proofs",
    "hard_proofs",
    "mnist_proofs",
    "separation",
    "nonlinear_accuracy",
    "networks",
    "network_inputs",
    "cluster",
    "teaching",
    "commands",
    "playground",
]
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`make bench ARGS="--data FOLDER --write"` rebuilds this page in about 15 minutes; name sections
to run only those. FOLDER holds the [public data sets](development.md#public-data); cases that
need it are skipped without it, as are peers that `pip install ".[peers]"` would add. A ratio is the
peer's time over ours, both taken in one run and, unless a section says otherwise, each the best of
two or three turns. Below 1, the peer wins. BLAS and OpenMP have a thread for each core. The machine
is a shared one: a case that waits for memory varies by about a quarter from run to run.
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--data", type=Path, default=os.environ.get("PERCEPTRON_LAB_DATA"))
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    for library in ("OPENBLAS", "MKL", "OMP"):  # read when NumPy loads, which is after this
        os.environ.pop(f"{library}_NUM_THREADS", None)

    failed = []
    for name in arguments.sections or SECTIONS:
        start = time.perf_counter()
        try:
            text = run_section(name, arguments.data)
        except Exception:  # One broken section should not cost the others' minutes.
            traceback.print_exc()
            failed.append(name)
            text = f"## {heading(name)}\n\nThis section failed to run.\n"
        if arguments.write:
            write_section(text)
        print(f"{name} took {seconds(time.perf_counter() - start)}", file=sys.stderr)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def run_section(name: str, folder: Path | None) -> str:
    section = import_module(f"benchmarks.{name}")
    lines = [f"## {cleandoc(section.__doc__)}", ""]
    print(*lines, sep="\n")
    for line in section.report(folder):
        print(line, flush=True)
        lines.append(line)
    print()
    return "\n".join(lines) + "\n"


def write_section(text: str) -> None:
    """Replace the section with this heading. The page keeps the order of SECTIONS."""
    old = re.split(r"\n(?=## )", PAGE.read_text("utf-8"))[1:] if PAGE.exists() else []
    by_heading = {section.partition("\n")[0]: section for section in [*old, text]}
    sections = filter(None, (by_heading.get(f"## {heading(name)}") for name in SECTIONS))
    PAGE.write_text("\n".join([INTRODUCTION, machine() + "\n", *sections]), "utf-8")


def heading(name: str) -> str:
    with Path(__file__).with_name(f"{name}.py").open(encoding="utf-8") as source:
        return source.readline().strip('"\n')


if __name__ == "__main__":
    main()
