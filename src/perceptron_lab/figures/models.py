"""Every kind of model, reduced to what a figure asks of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from perceptron_lab.data import given
from perceptron_lab.errors import InputError
from perceptron_lab.figures.points import Indices, PlotData, codes_of, plot_data
from perceptron_lab.gradients.activations import IDENTITY, RELU, STEP
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.models.model import Model
from perceptron_lab.models.predictor import Predictor
from perceptron_lab.networks.network import Network
from perceptron_lab.proofs.points import Floats, as_points
from perceptron_lab.rules.classes import class_order
from perceptron_lab.rules.geometry import Boundary
from perceptron_lab.rules.update import TIES
from perceptron_lab.tracing.problem import find_classes
from perceptron_lab.tracing.running import Trace

_MAX_COLUMNS_TO_PROBE = 1000


class PlotModel(NamedTuple):
    predict: Callable[[Floats], Indices]  # each row's class; -1 where it is undecided
    line: Boundary | None = None  # of a linear model of two classes
    tie: str = "negative"
    weights: Floats | None = None  # of a linear model of more: a row for each class
    flipped: bool = False  # whether the class drawn as positive is the model's negative one
    margin: Any = 0  # of a traced run: the scores this near 0 are drawn as a band

    def flip(self) -> "PlotModel":
        """The same decisions, with the numbers of the two classes exchanged."""
        swapped = np.array([1, 0, -1])
        return PlotModel(
            predict=lambda rows: swapped[self.predict(rows)],
            line=None if self.line is None else -self.line,
            tie={"positive": "negative", "negative": "positive"}.get(self.tie, self.tie),
            flipped=not self.flipped,
            margin=self.margin,
        )


def prepare(
    model: object, X: Any, y: Any, names: Sequence[str] | None = None, positive: object = None
) -> tuple[PlotModel, PlotData]:
    """The model, and the rows to show it on, numbering their classes alike."""
    if isinstance(model, Trace):
        data = data_of_run(model) if X is None else _for_run(model, X, y, names)
        plot_model = after_updates(model, -1)
    elif X is None or y is None:
        raise InputError("Give the rows X and their labels y as well as the model.")
    elif isinstance(model, Boundary | Network):
        return _by_hand(model, X, y, names, positive)
    elif trained := trained_model(model):
        plot_model, data = _of_model(trained, X, y, names)
    elif hasattr(model, "predict") and hasattr(model, "classes_"):
        data = plot_data(X, y, names, np.asarray(model.classes_).tolist())
        _check_width(data, getattr(model, "n_features_in_", None))
        plot_model = _of_estimator(model, X, data)
        if positive is None and len(data.classes) == 2:  # scikit-learn's order puts - after +
            positive = class_order(data.classes)[-1]
    else:
        raise InputError(f"Cannot draw this {type(model).__name__}: give a fitted classifier.")
    if positive is None or class_order(data.classes, positive) == data.classes:
        return plot_model, data
    return plot_model.flip(), replace(data, codes=1 - data.codes, classes=data.classes[::-1])


def trained_model(model: object) -> Model | None:
    """The object itself if it is a Model, or the one in a result of `lab.solve`."""
    # Importing Solution to test for it would load all of training.
    inner = getattr(model, "model", model)
    return inner if isinstance(inner, Model) else None


def data_of_run(run: Trace, keep: Any = ()) -> PlotData:
    problem = run.problem
    labels = [problem.classes[target] for target in problem.targets]
    return plot_data(np.array(problem.X, float), labels, problem.names, problem.classes, keep)


def after_updates(run: Trace, k: int) -> PlotModel:
    """The weights of a run after its first k updates."""
    (w, b), tie = run.steps.weights_after(k), run.problem.convention.tie
    if not run.problem.binary:
        return _of_predictor(LinearModel(np.array(w, float), np.array(b, float), tie))
    if not (margin := run.problem.convention.margin):
        return of_line(Boundary(w, b), tie)
    upper, lower = (of_line(Boundary(w, b + shift), tie) for shift in (-margin, margin))

    def predict(X: Floats) -> Indices:
        return np.select([upper.predict(X) == 1, lower.predict(X) == 0], [1, 0], -1)

    return PlotModel(predict, Boundary(w, b), tie, margin=margin)


def of_line(line: Boundary, tie: str = "negative") -> PlotModel:
    w, b = floats_of(line)

    def predict(X: Any) -> Any:
        scores = X @ w + b
        sides = np.sign(scores)
        for i in np.flatnonzero(abs(scores) < 1e-12 * (abs(X) @ abs(w) + abs(b))):
            sides[i] = line.side(X[i])  # rounding must not decide a tie
        return np.array([0, -1, 1])[np.where(sides, sides, TIES[tie]).astype(int) + 1]

    return PlotModel(predict, line, tie)


def floats_of(line: Boundary) -> tuple[Floats, float]:
    """The weights and the bias, scaled so that a proof's huge whole numbers fit a float."""
    largest = max(map(abs, line.w)) or abs(line.b) or 1
    top, bottom = largest.as_integer_ratio()  # dividing Fractions would reduce each, slowly
    *w, b = (v.numerator * bottom / (v.denominator * top) for v in (*line.w, line.b))
    return np.array(w), b


def of_network(net: Network) -> PlotModel:
    if net.kinds[-1] == STEP and net.sizes[-1] > 1:
        raise InputError("A network with several step outputs gives no single class to draw.")
    if len(net.layers) > 1:
        return PlotModel(net.predict)
    if net.sizes[-1] > 1:
        return PlotModel(net.predict, weights=net.layers[0][0])
    W, b = net.exact_layers[0]
    threshold = 0.5 if net.kinds[0] in (RELU, IDENTITY) else 0
    return PlotModel(net.predict, Boundary(W, b - threshold), "positive")


def _for_run(run: Trace, X: Any, y: Any, names: Sequence[str] | None) -> PlotData:
    _check_width(data := plot_data(X, y, names, run.problem.classes), len(run.problem.names))
    return data


def _by_hand(
    model: Boundary | Network, X: Any, y: Any, names: Sequence[str] | None, positive: object
) -> tuple[PlotModel, PlotData]:
    """These know no labels: their outputs stand for y's classes, in `class_order`."""
    classes = find_classes(given.label_list(y, given.shape_of(X)[0]), None, None, positive)
    if isinstance(model, Boundary):
        plot_model, width, n_classes = of_line(model, model.tie), len(model.w), 2
    else:
        plot_model, width, n_classes = of_network(model), model.sizes[0], max(model.sizes[-1], 2)
        if given.shape_of(X)[1] == width:
            names = names or given.column_names(X) or model.names[0]
    if len(classes) < n_classes and (codes_of(classes, range(n_classes)) >= 0).all():
        classes = list(range(n_classes))
    if len(classes) != n_classes:
        raise InputError(f"The model tells {n_classes} classes apart, but y has {len(classes)}.")
    _check_width(data := plot_data(X, y, names, classes), width)
    return plot_model, data


def _of_predictor(predictor: Predictor) -> PlotModel:
    if isinstance(predictor, Network):
        return of_network(predictor)
    if not isinstance(predictor, LinearModel):
        return PlotModel(predictor.predict)
    if len(predictor.coef) > 1:
        return PlotModel(predictor.predict, weights=predictor.coef)
    return PlotModel(
        predictor.predict, Boundary(predictor.coef, predictor.intercept), predictor.tie
    )


def _of_model(
    model: Model, X: Any, y: Any, names: Sequence[str] | None
) -> tuple[PlotModel, PlotData]:
    encoder, columns = model.encoder, given.column_names(X)
    own = list(encoder.names(range(encoder.width - len(encoder.formulas))))
    starts = zip(encoder.features, encoder.starts, strict=False)
    indicators = [start + 1 for feature, start in starts if feature.flags_gaps]
    kept, width = np.arange(len(own)), given.shape_of(X)[1]
    # A missing indicator is no axis: small tables are drawn where it is 0, on their complete rows.
    plain, with_gaps = np.delete(kept, indicators), 0
    if indicators and width == len(own) and len(plain) <= 3 and not columns:
        floats = as_points(X).floats
        floats = floats if isinstance(floats, np.ndarray) else floats.toarray()
        if (complete := ~floats[:, indicators].any(axis=1)).any():
            labels = given.label_list(y, len(floats))
            y = [labels[row] for row in np.flatnonzero(complete)]
            X, width, with_gaps = floats[complete][:, plain], len(plain), int((~complete).sum())
    if width == len(plain):
        kept = plain
    shown = [own[j] for j in kept]
    if columns and columns != shown and model.columns and model.columns.has_header:
        raise InputError(f"The columns must be {shown}, not {columns}.")
    data = plot_data(
        X, y, names or columns or (shown if width == len(kept) else None), model.classes
    )
    _check_width(data := replace(data, with_gaps=with_gaps), len(kept))
    predictor = model.predictor
    if not encoder.formulas and len(kept) == len(own):
        return _of_predictor(predictor), data
    if not encoder.formulas and isinstance(predictor, LinearModel):
        narrow = LinearModel(predictor.coef[:, kept], predictor.intercept, predictor.tie)
        return _of_predictor(narrow), data

    def predict(places: Floats) -> Indices:
        rows = np.zeros((len(places), len(own)))
        rows[:, kept] = places
        numeric = {name: rows[:, j] for name, j in encoder.numeric.items()}
        new = [formula.values(numeric) for formula in encoder.formulas]
        return predictor.predict(np.column_stack([rows, *new]))

    return PlotModel(predict), data


def _of_estimator(model: Any, X: Any, data: PlotData) -> PlotModel:
    def framed(rows: Any) -> Any:
        """In the kind of frame that the model was given, if it picks columns by name."""
        if not (hasattr(model, "feature_names_in_") and hasattr(X, "columns")):
            return rows
        return type(X)(dict(zip(X.columns, rows.T, strict=True)))

    def predict(rows: Floats) -> Indices:
        return codes_of(np.ravel(model.predict(framed(rows))), data.classes)

    coef = getattr(model, "coef_", None)
    if coef is not None:
        coef = np.atleast_2d(coef.toarray() if hasattr(coef, "toarray") else coef)
    if len(data.classes) != 2:
        return PlotModel(predict, weights=coef)
    if coef is not None and coef.shape == (1, len(data.names)):
        line = Boundary(coef, getattr(model, "intercept_", 0))
        return PlotModel(predict, line, getattr(model, "tie", "negative"))
    if hasattr(model, "decision_function") and len(data.names) <= _MAX_COLUMNS_TO_PROBE:
        return PlotModel(
            predict, _probed(lambda rows: model.decision_function(framed(rows)), data.X)
        )
    return PlotModel(predict)


def _probed(score: Callable[[Any], Any], X: Any) -> Boundary | None:
    """The line of a pipeline that only rescales its inputs, found from its scores."""
    centre, steps = X.mean(axis=0), np.where(np.ptp(X, axis=0), np.ptp(X, axis=0), 1) / 8
    # Points between the rows as well: on 0s and 1s alone, a square looks straight.
    checks = np.vstack([X[:50], 0.3 * X[:50] + 0.7 * X[::-1][:50]])
    try:
        near, found = score(np.vstack([centre, centre + np.diag(steps)])), score(checks)
    except ValueError:
        return None
    if np.ndim(near) != 1:
        return None
    w = (near[1:] - near[0]) / steps
    straight = abs((checks - centre) @ w + near[0] - found).max() < 1e-7 * np.ptp(found)
    return Boundary(w, near[0] - w @ centre) if straight else None


def _check_width(data: PlotData, width: int | None) -> None:
    if width not in (None, len(data.names)):
        raise InputError(f"The model takes {width} columns, but X has {len(data.names)}.")
