"""Slow learners written straight from the definitions, to compare the real ones with."""

import numpy as np


def binary(X, signs, epochs, tie="mistake", margin=0, rates=None):
    """The weights [w..., b] after each presentation, and each epoch's mistakes."""
    X = np.c_[X, np.ones(len(X))]
    w, history, mistakes = np.zeros(X.shape[1]), [], []
    for _ in range(epochs):
        mistakes.append(0)
        for i, (x, y) in enumerate(zip(X, signs, strict=True)):
            guess = np.sign(w @ x) or {"positive": 1, "negative": -1, "mistake": 0}[tie]
            if guess != y or (margin and y * (w @ x) <= margin):
                w = w + (1 if rates is None else rates[i]) * y * x
                mistakes[-1] += 1
            history.append(w)
    return np.array(history), mistakes


def argmax(X, labels, epochs, tie):
    """The weights, a row [w..., b] for each class, after each presentation."""
    X = np.c_[X, np.ones(len(X))]
    W, history = np.zeros((max(labels) + 1, X.shape[1])), []
    for _ in range(epochs):
        for x, y in zip(X, labels, strict=True):
            scores = W @ x
            leaders = [k for k in range(len(W)) if scores[k] == scores.max()]
            if tie == "mistake":
                leaders = [k for k in leaders if k != y] or leaders
            guess = leaders[-1] if tie == "positive" else leaders[0]
            if guess != y:
                W = W.copy()
                W[y] += x
                W[guess] -= x
            history.append(W)
    return np.array(history)
