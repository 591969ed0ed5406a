"""The one parsing pass on this machine, and the shards of encoded rows that it leaves."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from perceptron_lab.data.overlap import PARSING_THREADS, ahead
from perceptron_lab.data.readers.source import Source
from perceptron_lab.training.streaming.ledger import Ledger
from perceptron_lab.training.streaming.pieces import Recipe, read_piece
from perceptron_lab.training.streaming.settled import STORED_WIDTH, Rows
from perceptron_lab.training.streaming.store import Store


class Shards:
    def __init__(
        self, source: Source, recipe: Recipe, store: Store, show: Callable[[str], None]
    ) -> None:
        self._store, self.ledger = store, Ledger(recipe, source.name)
        jobs = (partial(read_piece, chunk, recipe) for chunk in source.chunks())
        for piece in filter(None, ahead(jobs, PARSING_THREADS)):
            self.ledger.add(piece.summary)
            store.add(*self.ledger.renumbered(piece))
            show(f"Reading: {self.ledger.rows:,} rows")
        self.settled = self.ledger.settled(
            lambda: (store.shard(k, STORED_WIDTH)[0].indices for k in range(len(self)))
        )
        store.stratify(len(self.settled.counts))
        self._only = self._load(0) if len(self) == 1 else None

    def __len__(self) -> int:
        return self._store.n_shards

    def read(self, numbers: Iterable[int] | None = None) -> Iterator[Rows]:
        """Each is fetched while the one before it is in use."""
        if self._only:
            return iter([self._only])
        return ahead(partial(self._load, k) for k in numbers or range(len(self)))

    def _load(self, number: int) -> Rows:
        return self.settled.rows(*self._store.shard(number, STORED_WIDTH))
