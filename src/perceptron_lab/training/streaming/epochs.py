"""Train on shards: without the held-out rows to measure, and on every row to keep, side by side."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.training.outcome import Fit, Progress
from perceptron_lab.training.settings import Settings, seed_of
from perceptron_lab.training.streaming.checkpoint import Checkpoint
from perceptron_lab.training.streaming.shards import Shards
from perceptron_lab.training.streaming.trainee import Trainee


def train_shards(
    shards: Shards, settings: Settings, checkpoint: Checkpoint | None, progress: Progress
) -> tuple[Fit, NDArray[np.int64]]:
    """The final fit, and the confusions of all the rows."""
    counts = shards.settled.counts
    trainees = [final := Trainee(settings, counts.sum(axis=1), blind=False)]
    if counts[:, 1].any():
        trainees.append(Trainee(settings, counts[:, 0], blind=True))
    with ThreadPoolExecutor(1 if settings.n_jobs == 1 else 2) as pool:

        def together(jobs: list[Callable[[], None]]) -> None:
            list(pool.map(lambda job: job(), jobs))

        for shard in shards.read():
            together([partial(trainee.measure, shard) for trainee in trainees])
        for trainee in trainees:
            trainee.learner.scaler.choose_afresh()
        if checkpoint:
            checkpoint.restore(trainees)
        while running := [trainee for trainee in trainees if trainee.running]:
            epoch = len(running[0].mistakes)
            order = np.random.default_rng([seed_of(settings), epoch]).permutation(len(shards))
            for done, shard in enumerate(shards.read(order.tolist() if settings.shuffle else None)):
                turn = epoch * len(shards) + done
                progress(turn / len(shards), final.mistakes[-1] if final.mistakes else None)
                together([partial(trainee.learn, shard, turn) for trainee in running])
            for trainee in running:
                trainee.end_epoch()
            if checkpoint:
                checkpoint.save(trainees)
    models = [trainee.learner.final_model() for trainee in trainees]
    judged = reduce(np.add, (shard.confusions(*models) for shard in shards.read()))
    return final.outcome(models[0], judged[0]), judged
