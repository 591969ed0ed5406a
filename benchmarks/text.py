"""Text

Accuracy is on each set's own test file; SMS is split in two. Ours is `lab.train` with no options.
scikit-learn has TF-IDF of words and word pairs, with sublinear counts, and `LinearSVC`. fastText
has word pairs, 25 epochs and a rate of 0.5. Both peers get lower-case text, in which a mark of
punctuation or a Chinese character is a word.

The timed file has 200,000 generated texts of 36 words out of 200,000, with 5% of the labels
flipped. Each program is a new process that reads the file and saves a model, and is scored on
50,000 other texts; the best of two runs counts. Ours and fastText have two threads, and
scikit-learn one. fastText's row is its quickest setting, among 1 to 5 epochs with or without word
pairs, that is as accurate as ours, or else its most accurate. Pairs say nothing about these labels,
so scikit-learn is spared them.
"""

import pickle
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import perceptron_lab as lab
from benchmarks import datasets
from benchmarks.measuring import header, measured, row, seconds, times

TRAINING_ROWS, TEST_ROWS = 200_000, 50_000
FASTTEXT = """
import sys, fasttext
path, model, epochs, ngrams = sys.argv[1:]
fasttext.train_supervised(
    path, epoch=int(epochs), wordNgrams=int(ngrams), lr=0.5, dim=10, thread=2, verbose=0
).save_model(model)
"""
SCIKIT_LEARN = """
import pickle, sys, polars
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
frame = polars.read_csv(sys.argv[1])
model = make_pipeline(TfidfVectorizer(binary=True), LinearSVC())
pickle.dump(model.fit(frame["text"], frame["label"]), open(sys.argv[2], "wb"))
"""


def report(folder):
    with tempfile.TemporaryDirectory() as scratch:
        if folder:
            yield from _accuracy(folder, Path(scratch))
            yield ""
        yield from _time(Path(scratch))


def _accuracy(folder, scratch):
    peers = [_scikit_learn, *([_fasttext] if find_spec("fasttext") else [])]
    yield header("Data", "Ours", "scikit-learn", *(["fastText"] if peers[1:] else []))
    found = []
    for name, (train, test) in datasets.texts(folder):
        ours = lab.train(train, "label", holdout=0).score(test)
        found.append([ours, *(peer(train, test, scratch) for peer in peers)])
        yield row(name, *(f"{accuracy:.1%}" for accuracy in found[-1]))
    yield row("**Mean**", *(f"**{accuracy:.1%}**" for accuracy in np.mean(found, axis=0)))


def _scikit_learn(train, test, scratch):
    model = make_pipeline(tfidf(), LinearSVC()).fit(train["text"], train["label"])
    return model.score(test["text"], test["label"])


def tfidf():
    return TfidfVectorizer(token_pattern=datasets.TOKEN, ngram_range=(1, 2), sublinear_tf=True)


def _fasttext(train, test, scratch):
    import fasttext

    datasets.write_fasttext(train.sample(fraction=1, shuffle=True, seed=0), scratch / "train.txt")
    datasets.write_fasttext(test, scratch / "test.txt")
    # With few threads it can end in NaN.
    model = fasttext.train_supervised(
        str(scratch / "train.txt"), epoch=25, wordNgrams=2, lr=0.5, thread=11, verbose=0
    )
    return model.test(str(scratch / "test.txt"))[1]


def _time(scratch):
    examples = datasets.prose(TRAINING_ROWS + TEST_ROWS, length=36).drop("words")
    train, test = examples[:TRAINING_ROWS], examples[TRAINING_ROWS:]
    train.write_csv(data := scratch / "train.csv")
    model = scratch / "model"

    def best(*arguments):
        return min(measured(*arguments)[:2] for _ in range(2))

    def result(name, run, accuracy):
        return row(name, seconds(run[0]), run[1], f"{accuracy:.2%}", times(run[0] / ours[0]))

    yield header(f"{data.stat().st_size / 1e6:.0f} MB", "Time", "Peak memory", "Accuracy", "Ratio")
    ours = best("-m", "perceptron_lab", "train", data, "--holdout", 0, "-o", model)
    accuracy = lab.load(model).score(test)
    yield result("`perceptron train --holdout 0`", ours, accuracy)
    if find_spec("fasttext"):
        import fasttext

        datasets.write_fasttext(train, lines := scratch / "train.txt")
        datasets.write_fasttext(test, unseen := scratch / "test.txt")
        tried = []
        for epochs, ngrams in (1, 1), (2, 1), (3, 1), (5, 1), (2, 2), (5, 2):
            command = "-c", FASTTEXT, lines, model, epochs, ngrams
            run = measured(*command)[:2]
            reached = fasttext.load_model(str(model)).test(str(unseen))[1]
            name = f"fastText, {epochs} epochs of {'pairs' if ngrams == 2 else 'words'}"
            tried.append((-min(reached, accuracy), run, name, reached, command))
        _, run, name, reached, command = min(tried)
        yield result(name, min(run, measured(*command)[:2]), reached)
    run = best("-c", SCIKIT_LEARN, data, model)
    peer = pickle.loads(model.read_bytes())
    yield result("scikit-learn", run, peer.score(test["text"].to_list(), test["label"]))
