"""How good some predictions are: counted a block at a time, then as numbers, then in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.writing.document import Block, Paragraph, TableBlock, percent, short

Codes = NDArray[np.integer[Any]]
_Counts = NDArray[np.int64]  # distinct keys, in order, above how often each occurs

MOST_CLASSES_SHOWN, _WORST_CLASSES = 12, 5
_MOST_RANKS = 2**16
_NOISY_BITS = 12  # of a score, which depend on the order of adding


class Metrics:
    """Counts that add up in any order, in memory that does not grow with the rows.

    The code `n_classes` stands for a label that the model never saw, or for no prediction.
    """

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes
        self._cells = np.zeros((2, 0), np.int64)  # only those in use: classes may be thousands
        self._ranks = np.zeros((2, 0), np.int64)  # a key is twice the score's bits plus the class
        self._dropped_bits = _NOISY_BITS

    def add(self, truth: Codes, predicted: Codes) -> None:
        cells = truth.astype(np.int64) * (self.n_classes + 1) + predicted
        self._cells = _merged(self._cells, np.array(np.unique(cells, return_counts=True)))

    def add_scores(self, truth: Codes, scores: NDArray[np.float64]) -> None:
        """For the AUC of two classes."""
        bits = np.abs(scores).view(np.int64)
        bits = np.where(scores < 0, -bits, bits)
        # The first rows show how many bits can go, which makes the others quick to count.
        for rows in (slice(2 * _MOST_RANKS), slice(2 * _MOST_RANKS, None)):
            keys = 2 * (bits[rows] >> self._dropped_bits) + truth[rows]
            self._add_ranks(np.array(np.unique(keys, return_counts=True)), self._dropped_bits)

    def merge(self, other: "Metrics") -> None:
        self._cells = _merged(self._cells, other._cells)
        self._add_ranks(other._ranks, other._dropped_bits)

    @property
    def n_rows(self) -> int:
        return int(self._cells[1].sum())

    @property
    def accuracy(self) -> float | None:
        return int(self._by_class()[2].sum()) / self.n_rows if self.n_rows else None

    @property
    def auc(self) -> float | None:
        """The chance that a positive row outscores a negative one. A tie counts as half."""
        keys, counts = self._ranks
        _, rank = np.unique(keys >> 1, return_inverse=True)
        negative, positive = (np.bincount(rank, counts * (keys & 1 == k)) for k in (0, 1))
        pairs = negative.sum() * positive.sum()
        return (
            float((positive * (negative.cumsum() - negative / 2)).sum() / pairs) if pairs else None
        )

    def matrix(self) -> NDArray[np.int64]:
        """A row for each true class, and a column for each predicted one."""
        matrix = np.zeros((self.n_classes + 1, self.n_classes + 1), np.int64)
        matrix.flat[self._cells[0]] = self._cells[1]
        return matrix[:-1, :-1]

    def summary(self, classes: Sequence[str]) -> dict[str, Any]:
        """As in scikit-learn, a share of no rows is 0, and macro-F1 is over the classes in use."""
        if not self.n_rows:
            return dict.fromkeys(["baseline_accuracy", "macro_f1", "auc", "per_class"])
        rows, predicted, right = self._by_class()
        f1 = 2 * right / np.maximum(rows + predicted, 1)
        return {
            "baseline_accuracy": int(rows.max()) / self.n_rows,
            "macro_f1": float(f1.sum() / max(np.count_nonzero(rows + predicted), 1)),
            "auc": self.auc,
            "per_class": {
                label: {
                    "precision": right.item(k) / max(predicted.item(k), 1),
                    "recall": right.item(k) / max(rows.item(k), 1),
                    "f1": f1.item(k),
                    "rows": int(rows[k]),
                }
                for k, label in enumerate(classes)
            },
        }

    def _by_class(self) -> list[NDArray[Any]]:
        """For each class: its rows, those predicted as it, and those that are both."""
        size, counts = self.n_classes + 1, self._cells[1]
        truth, predicted = np.divmod(self._cells[0], size)
        parts = (truth, counts), (predicted, counts), (truth, counts * (truth == predicted))
        return [np.bincount(codes, weights, size)[:-1] for codes, weights in parts]

    def _add_ranks(self, ranks: _Counts, dropped_bits: int) -> None:
        """Scores lose their last bits until few enough differ, which makes near ones tie."""
        most = max(dropped_bits, self._dropped_bits)
        self._ranks = _merged(
            _coarser(self._ranks, most - self._dropped_bits), _coarser(ranks, most - dropped_bits)
        )
        if self._ranks.shape[1] > _MOST_RANKS:
            # Neighbours differ for as long as the highest bit in which they differ is kept.
            scores = self._ranks[0] >> 1
            differences = (scores[1:] ^ scores[:-1]).view(np.uint64)
            more = int(np.partition(differences, -_MOST_RANKS // 2)[-_MOST_RANKS // 2]).bit_length()
            self._ranks, most = _merged(_coarser(self._ranks, more)), most + more
        self._dropped_bits = most


def _coarser(ranks: _Counts, bits: int) -> _Counts:
    keys, counts = ranks
    return np.array([2 * (keys >> (bits + 1)) + (keys & 1), counts])


def _merged(*parts: _Counts) -> _Counts:
    keys, counts = np.hstack(parts)
    order = np.argsort(keys, kind="stable")  # which is quick on sorted runs
    keys = keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return np.array([keys[firsts], np.add.reduceat(counts[order], firsts)])


def document(summary: Mapping[str, Any], accuracy: float, which: str) -> Iterator[Block]:
    """A `summary` in words. `which` names its rows, as in "held-out rows"."""
    measured = {label: found for label, found in summary["per_class"].items() if found["rows"]}
    if not measured:
        return
    baseline = summary["baseline_accuracy"]
    commonest = short(max(measured, key=lambda label: measured[label]["rows"]))
    words = f"Always guessing {commonest!r} gets {percent(baseline)} of the {which} right."
    if accuracy <= baseline and len(measured) > 1:
        words += f" The model does {'no better' if accuracy == baseline else 'worse'} than that."
    words += f" Macro-F1 is {summary['macro_f1']:.3f}"
    words += "." if summary["auc"] is None else f", and AUC {summary['auc']:.3f}."
    shown = list(measured)
    if len(shown) > MOST_CLASSES_SHOWN:
        shown = sorted(shown, key=lambda label: measured[label]["f1"])[:_WORST_CLASSES]
        words += f" The {len(shown)} classes of lowest F1 (--json has all {len(measured):,}):"
    rows = [
        [short(label), percent(found["precision"]), percent(found["recall"]), f"{found['rows']:,}"]
        for label, found in ((label, measured[label]) for label in shown)
    ]
    yield Paragraph(words)
    yield TableBlock(["class", "precision", "recall", "rows"], lambda: rows, "l")
