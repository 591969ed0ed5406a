"""Train on shards: without the held-out rows to measure, and on every row to keep, side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.errors import InputError
from perceptron_lab.training.learners import check_weight_count
from perceptron_lab.training.linear import LinearModel
from perceptron_lab.training.outcome import Fit, Progress
from perceptron_lab.training.settings import AnySettings, Settings, seed_of
from perceptron_lab.training.streaming.checkpoint import Checkpoint
from perceptron_lab.training.streaming.shards import Shards
from perceptron_lab.training.streaming.trainee import Trainee
from perceptron_lab.training.table_training import Check


def streamable(settings: AnySettings, features: Sequence[str]) -> Settings:
    if not isinstance(settings, Settings):
        obstacle = "any --model but perceptron"
    elif settings.keep == "pocket":
        obstacle = "--keep pocket"
    elif not settings.shuffle:
        obstacle = "--no-shuffle"
    elif features:
        obstacle = "--features"
    else:
        return settings
    raise InputError(
        f"This data is streamed, which does not work with {obstacle}. "
        "Leave that out, or give --no-stream and one file that fits in memory."
    )


def train_shards(
    shards: Shards, settings: Settings, checkpoint: Checkpoint | None, progress: Progress
) -> tuple[Fit, Check, Check | None]:
    """The final fit, its check on every row, and the blind model's check on the held-out rows."""
    check_weight_count(len(shards.counts), shards.encoding.width)
    trainees = [final := Trainee(settings, shards.counts.sum(axis=1), blind=False)]
    if shards.counts[:, 1].any():
        trainees.append(Trainee(settings, shards.counts[:, 0], blind=True))
    with ThreadPoolExecutor(1 if settings.n_jobs == 1 else 2) as pool:

        def together(jobs: list[Callable[[], None]]) -> None:
            list(pool.map(lambda job: job(), jobs))

        for shard in shards.read():
            together([partial(trainee.measure, shard) for trainee in trainees])
        if checkpoint:
            checkpoint.restore(trainees)
        while running := [trainee for trainee in trainees if trainee.running]:
            epoch = len(running[0].mistakes)
            order = np.random.default_rng([seed_of(settings), epoch]).permutation(len(shards))
            for done, shard in enumerate(shards.read(order.tolist())):
                turn = epoch * len(shards) + done
                progress(turn / len(shards), final.mistakes[-1] if final.mistakes else None)
                together([partial(trainee.learn, shard, turn) for trainee in running])
            for trainee in running:
                trainee.end_epoch()
            if checkpoint:
                checkpoint.save(trainees)
    models = [trainee.model() for trainee in trainees]
    training, held_out = _confusions(shards, *models)
    fit = final.outcome(models[0], training)
    return fit, _check(training), _check(held_out) if held_out.any() else None


def _confusions(shards: Shards, model: LinearModel, blind: LinearModel | None = None) -> Any:
    counts = np.zeros((2, len(shards.counts), len(shards.counts)), np.int64)
    for X, blind_X, codes, held in shards.read():
        # With many classes, a whole shard's scores would outweigh the shard.
        step = 2**22 // len(model.coef)
        for start in range(0, len(codes), step):
            part = slice(start, start + step)
            rows = X if len(codes) <= step else X[part]
            np.add.at(counts[0], (codes[part], model.predict(rows)), 1)
            if blind:
                which = start + np.flatnonzero(held[part])
                np.add.at(counts[1], (codes[which], blind.predict(blind_X[which])), 1)
    return counts


def _check(confusion: NDArray[np.int64]) -> Check:
    truth, predicted = np.nonzero(confusion)
    return Check(truth, predicted, confusion[truth, predicted])
