"""Which MNIST digits a hyperplane separates

The 60,000 training images, as raw pixels. ✓ is separable. A number is not: that many images
already conflict. Each certificate is then checked again by `lab.verify`. The search may use both
cores; there is no peer.
"""

import time

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, row, seconds


def report(folder):
    if not folder:
        yield "Skipped: this needs the public data sets."
        return
    X, y = datasets.mnist(folder)
    start = time.perf_counter()
    pairs, rest = lab.separability(X, y, pairs=True), lab.separability(X, y)
    decided = time.perf_counter()
    verified = all(lab.verify(X, y, proofs.certificate()) for proofs in (pairs, rest))
    checked = time.perf_counter()

    def cell(proof):
        return {True: "✓", None: "?"}.get(proof.separable) or len(proof.rows)

    yield header("", *range(1, 10), "the rest")
    for a in range(10):
        against = (cell(pairs[a, b]) if a < b else "" for b in range(1, 10))
        yield row(f"**{a}**", *against, cell(rest[a]))
    yield (
        f"\nDeciding all 55 takes {seconds(decided - start)}. The separate check takes "
        f"{seconds(checked - decided)} and {'accepts them all' if verified else 'FAILS'}."
    )
