"""The perceptron learning rule (Rosenblatt, 1958).

This one text runs on fractions, on Python floats and, compiled, on dense and sparse
arrays. It holds no float literal, since one would turn a fraction into a float.
"""

from perceptron_lab.rules.vectors import Number, Row, Weights, add, dot, dots

# What a score of exactly zero counts as: the class it is given, or neither.
TIES = {"positive": +1, "negative": -1, "mistake": 0}


def learn(
    w: Weights, b: Number, x: Row, y: int, rate: Number, bias_rate: Number, tie: int, margin: Number
) -> tuple[Number, bool, Number]:
    """Show one example with y = ±1, changing `w` in place.

    Returns the score, whether it was a mistake, and the new bias.
    """
    score = dot(w, x) + b
    mistake = is_mistake(score, y, tie, margin)
    if mistake:
        b = update(w, b, x, y, rate, bias_rate)
    return score, mistake, b


def is_mistake(score: Number, y: int, tie: int, margin: Number) -> bool:
    """Whether the score is on the wrong side of zero, or within the margin of it."""
    return bool(y * score <= margin and (y * score < margin or y != tie))


def update(w: Weights, b: Number, x: Row, y: int, rate: Number, bias_rate: Number) -> Number:
    """w ← w + rate·y·x in place. Returns b + rate·y, if `bias_rate` is the usual 1."""
    add(w, rate * y, x)
    return b + rate * y * bias_rate


def learn_argmax(
    W: Weights,
    b: Weights,
    x: Row,
    y: int,
    rate: Number,
    bias_rate: Number,
    tie: int,
    margin: Number,
    products: Weights,
) -> tuple[Number, bool, int]:
    """Show one example of class `y` to one row of weights a class, changing `W` and `b` in place.

    `products` is a buffer for Wx. Returns what `judge_argmax` does.
    """
    dots(W, x, products)
    lead, mistake, rival = judge_argmax(products, b, y, tie, margin)
    if mistake:
        b[y] = update(W[y], b[y], x, +1, rate, bias_rate)
        b[rival] = update(W[rival], b[rival], x, -1, rate, bias_rate)
    return lead, mistake, rival


def judge_argmax(
    products: Weights, b: Weights, y: int, tie: int, margin: Number
) -> tuple[Number, bool, int]:
    """Class `y` must outscore its best rival. Returns its lead, whether that is a mistake, and
    the rival. Between equal scores the later class is the positive one.
    """
    rival = -1
    best = own = products[y] + b[y]
    for k in range(len(b)):
        if k != y:
            score = products[k] + b[k]
            if rival < 0 or score > best or (score == best and tie > 0):
                rival, best = k, score
    side = +1 if y > rival else -1
    return own - best, is_mistake(side * (own - best), side, tie, margin), rival
