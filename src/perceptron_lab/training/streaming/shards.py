"""The one parsing pass, and the shards of encoded rows that it leaves."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.chunks.source import Source
from perceptron_lab.data.chunks.text import Chunk
from perceptron_lab.data.columns.plan import Plan
from perceptron_lab.data.columns.spelling import ABSENT, levels_of
from perceptron_lab.data.matrices import Features
from perceptron_lab.data.table import Table
from perceptron_lab.errors import InputError
from perceptron_lab.training.material import require_two_classes
from perceptron_lab.training.streaming.coders import STORED_WIDTH, coder_for
from perceptron_lab.training.streaming.overlap import ahead
from perceptron_lab.training.streaming.scanning import scan_svmlight
from perceptron_lab.training.streaming.store import Store
from perceptron_lab.training.streaming.vocabulary import Spellings
from perceptron_lab.training.table_training import hold_out

MAX_CLASSES = 1000
_PARSING_THREADS = 2


class Shard(NamedTuple):
    X: Features
    blind_X: Features  # with gaps filled without a look at the held-out rows
    codes: NDArray[np.int32]
    held: NDArray[np.bool_]


class Shards:
    """A stored row's mark is twice its label's number, plus one if it is held out."""

    def __init__(
        self,
        source: Source,
        plan: Plan,
        store: Store,
        share: float,
        seed: int,
        show: Callable[[str], None],
    ) -> None:
        self._plan, self._store, self.coder = plan, store, coder_for(plan)
        self.rows, self.notes = 0, list(source.head.notes)
        excess = f"{source.name} has over {MAX_CLASSES:,} classes, the limit for streaming."
        labels = Spellings(count(), plan.match_case, MAX_CLASSES, excess)
        marked = np.zeros(2 * MAX_CLASSES, np.int64)
        jobs = (partial(self._parse, chunk) for chunk in source.chunks(scan_svmlight))
        for table, (names, codes, _), read in filter(None, ahead(jobs, _PARSING_THREADS)):
            labelled, held = codes != ABSENT, hold_out(codes, share, seed + self.rows)
            marks = held.astype(np.int32)
            marks[labelled] += 2 * labels.number(names, codes[labelled])
            X = self.coder.rows(table, read, np.array([labelled, labelled & ~held]))
            store.add(X, marks, labelled)
            marked += np.bincount(marks[labelled], minlength=len(marked))
            self.rows += len(table)
            if len(self.notes) < 10:
                self.notes += [note for note in table.notes if note not in self.notes]
            show(f"Reading: {self.rows:,} rows")

        _, self.classes = labels.settled()
        require_two_classes(self.classes.names, source.name)
        self.counts = np.zeros((len(self.classes.names), 2), np.int64)
        """For each class, its rows that are not held out and those that are."""
        np.add.at(self.counts, self.classes.codes, marked.reshape(-1, 2)[: len(self.classes.codes)])
        self._settled = self.coder.settle(store.shard(k, STORED_WIDTH)[0] for k in range(len(self)))
        self.encoding = self._settled.encoding
        if not self.encoding.width:
            raise InputError(f"{source.name}: no row has a feature.")
        self._only = self._load(0) if len(self) == 1 else None

    def __len__(self) -> int:
        return self._store.n_shards

    def read(self, numbers: Iterable[int] | None = None) -> Iterator[Shard]:
        """Each is fetched while the one before it is in use."""
        if self._only:
            return iter([self._only])
        return ahead(partial(self._load, k) for k in numbers or range(len(self)))

    def _parse(self, chunk: Chunk) -> Any:
        if (table := chunk()) is None:
            return None
        cells = table.text(self._plan.label or "") if isinstance(table, Table) else table.labels
        if cells is None:
            raise InputError(f"{table.where(0)}: this row has no label, but others do.")
        return table, levels_of(cells, self._plan.match_case), self.coder.read(table)

    def _load(self, number: int) -> Shard:
        stored, marks = self._store.shard(number, STORED_WIDTH)
        X, held = self._settled.placed(stored), marks % 2 == 1
        full, blind = (self._settled.filled(X, blind) for blind in (False, True))
        return Shard(full, blind, self.classes.codes[marks // 2], held)
