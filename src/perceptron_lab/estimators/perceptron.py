"""`lab.Perceptron`, the scikit-learn face of the learner."""

from operator import attrgetter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from perceptron_lab.data.matrices import Features, check_finite
from perceptron_lab.errors import InputError
from perceptron_lab.estimators.classifier import Classifier, Unchanged, on_dask
from perceptron_lab.estimators.inputs import (
    as_features,
    as_labels,
    class_numbers,
    is_dask,
    stream_classes,
    weights_by_number,
)
from perceptron_lab.learners.dataset import Batch, class_weights, sample_weights
from perceptron_lab.learners.online import OnlinePerceptron
from perceptron_lab.learners.settings import Settings, check
from perceptron_lab.models.linear import LinearModel
from perceptron_lab.rules.classes import unit_count
from perceptron_lab.rules.stopping import Stop
from perceptron_lab.training.driver import fit

_setting_values = attrgetter(*Settings._fields)


class Perceptron(Classifier):
    """Rosenblatt's perceptron: on each mistake, w ← w + eta0·y·x and b ← b + eta0·y.

    With ``scale=False, keep="last", shuffle=False, stop="never"`` it is the plain textbook
    algorithm. The defaults make it accurate on raw data: they average the weights of a rule with
    a margin, then drop the margin if that gets every training row right.

    Parameters
    ----------
    max_iter : int, default=1000
        The most epochs to run.
    eta0 : float, default=1.0
        The learning rate. From a zero start and with no margin given, it only rescales the weights.
    shuffle : bool, default=True
        Show the rows in a new order each epoch.
    random_state : int, NumPy generator or None, default=0
        Seeds the order and a random start.
    fit_intercept : bool, default=True
        Learn a bias. Without one, columns are scaled but not centred.
    scale : bool, default=True
        Learn in scaled units. ``coef_`` and ``intercept_`` are always in the units of X.
    keep : {"auto", "last", "average", "pocket"}, default="auto"
        Which weights to return: the last, their average over every example shown, or those
        with the fewest training errors. "auto" is the last after a clean epoch, else the average.
        The other three are textbook algorithms, for which `margin` and `multiclass` default to
        0 and "ovr".
    stop : {"auto", "converged", "never"}, default="auto"
        "converged" stops at a clean epoch, "auto" also when the mistakes stop falling, and
        "never" runs ``max_iter`` epochs.
    tie : {"mistake", "positive", "negative"}, default="mistake"
        What a score of exactly 0 counts as. In prediction, "mistake" means negative.
    init : {"zeros", "random"}, default="zeros"
        The starting weights. Random ones have a standard deviation of 0.01.
    margin : float or "auto", default="auto"
        Also update on a right answer while y·score is no more than this. "auto" is four times
        a scaled row's mean squared length, times the rate and the mean weight.
    multiclass : {"auto", "ovr", "argmax"}, default="auto"
        Train each class against the rest, or all together so that the true class scores highest.
        "auto" is the latter.
    class_weight : dict, "balanced" or None, default=None
        Multiplies the step for each class's rows.
    warm_start : bool, default=False
        Start ``fit`` from the present ``coef_`` and ``intercept_``.
    n_jobs : int or None, default=None
        The most threads to use; None allows every core. The result does not depend on it.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features), or (n_classes, n_features) for three or more classes
    intercept_ : ndarray of shape (1,) or (n_classes,)
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int
        The epochs run; for many classes, by the slowest.
    mistakes_ : ndarray of shape (n_iter_,)
        The updates made in each epoch, summed over the classes.
    converged_ : bool
        True if training ended with the returned weights getting every training row right.
    stop_reason_ : {"converged", "plateau", "limit", "clean epoch", "batch"}
    message_ : str
        The reason in plain words.

    Examples
    --------
    >>> import perceptron_lab as lab
    >>> model = lab.Perceptron().fit([[2019], [2020], [2021], [2022]], ["old", "old", "new", "new"])
    >>> model.converged_, model.predict([[2030]]).tolist()
    (True, ['new'])
    """

    _holder, _needs_floats = "coef_", False

    def __init__(
        self,
        *,
        max_iter: int = 1000,
        eta0: float = 1.0,
        shuffle: bool = True,
        random_state: Any = 0,
        fit_intercept: bool = True,
        scale: bool = True,
        keep: str = "auto",
        stop: str = "auto",
        tie: str = "mistake",
        init: str = "zeros",
        margin: float | str = "auto",
        multiclass: str = "auto",
        class_weight: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.eta0 = eta0
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.scale = scale
        self.keep = keep
        self.stop = stop
        self.tie = tie
        self.init = init
        self.margin = margin
        self.multiclass = multiclass
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        coef_init: Any = None,
        intercept_init: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from X and y, from `coef_init` and `intercept_init` if given, in the units of X.

        Warns with a ConvergenceWarning if `max_iter` cuts the run short, unless
        ``stop="never"``. A fit that fails leaves the estimator as it was. A Dask array or
        frame is learned where its partitions lie, by mixing their weights after each epoch.
        """
        with Unchanged(self):
            warm = self.warm_start and hasattr(self, "coef_")
            if is_dask(X):
                classes, data = on_dask().prepare(self, X, y, sample_weight, warm)
            else:
                classes, data = self._dataset(X, y, sample_weight, warm)
            start = self._model() if warm else None
            if coef_init is not None or intercept_init is not None:
                start = _given_start(coef_init, intercept_init, len(classes), self.n_features_in_)
            settings = self._settings(classes)
            result = fit(data, settings, start=start)
        model = result.predictor
        assert isinstance(model, LinearModel)
        self.classes_ = classes
        self._hold(model, OnlinePerceptron(len(classes), settings, model, result.weights))
        self._record_ending(result.mistakes, result.reason, result.message)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over a batch. The first call needs `classes`, unless y holds them all.

        ``scale`` uses every row seen so far, like a running StandardScaler in front of the rule.
        ``keep="average"`` averages over the whole stream; "auto" does too, until the latter half
        of the stream has passed without a mistake; "pocket" keeps whichever of the present model
        and the weights passed through does best on this batch. A stream has no last row, so
        ``converged_`` stays False; ``mistakes_`` holds this batch's count.
        """
        if "coef_" not in self.__dict__:
            with Unchanged(self):
                X = as_features(self, X, reset=True)
                self.classes_ = stream_classes(as_labels(y, X.shape[0]), classes)
                return self._learn_batch(X, y, sample_weight)
        if classes is not None and set(classes) != set(self.classes_.tolist()):
            raise InputError(
                f"`classes={classes!r}` is not the same as on last call to partial_fit, "
                f"was: {self.classes_!r}"
            )
        return self._learn_batch(as_features(self, X, reset=False), y, sample_weight)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """w·x + b: one score a row for two classes, otherwise one a class."""
        return on_dask().lazily(self, "decision_function", X) if is_dask(X) else self._scores(X)

    def _model(self) -> LinearModel:
        return LinearModel(super()._model(), self.intercept_, self.tie)

    def _settings(self, classes: NDArray[Any]) -> Settings:
        settings = Settings._make(_setting_values(self))
        if self.class_weight is None:
            return settings
        return settings._replace(class_weight=weights_by_number(self.class_weight, classes))

    def _learn_batch(self, X: Features, y: Any, sample_weight: Any) -> Self:
        check_finite(X)  # before any of the batch is learned
        codes = class_numbers(as_labels(y, X.shape[0]), self.classes_)
        settings = self._settings(self.classes_)
        if isinstance(settings.class_weight, str):
            raise InputError(
                "partial_fit cannot balance classes that it has not counted yet: "
                "pass class_weight as a dict."
            )
        online = self._resumed(settings)
        batch = Batch(X, codes, sample_weights(sample_weight, len(codes)))
        if settings.class_weight is not None:
            batch = batch.weighted(class_weights(settings.class_weight, online.n_classes))
        model, mistakes = online.learn(batch)
        self._hold(model, online)
        self._record_ending([mistakes], Stop.BATCH, "Made one pass over a batch.")
        return self

    def _resumed(self, settings: Settings) -> OnlinePerceptron:
        """The state so far, or a new one from `coef_` if that or the settings were changed."""
        online: OnlinePerceptron | None = self.__dict__.get("_online")
        if not (online and online.settings == settings):
            check(settings)
        if (
            online
            and online.intact
            and online.model
            and online.model.coef is self.coef_
            and online.model.intercept is self.intercept_
            and (online.settings == settings or online.adopt(settings))
        ):
            return online
        start = self._model() if "coef_" in self.__dict__ else None
        return OnlinePerceptron(len(self.classes_), settings, start)

    def _hold(self, model: LinearModel, online: OnlinePerceptron | None = None) -> None:
        self.coef_, self.intercept_, _ = model
        self._online = online


def _given_start(coef: Any, intercept: Any, n_classes: int, width: int) -> LinearModel:
    n_units = unit_count(n_classes)
    coef = np.zeros((n_units, width)) if coef is None else np.array(coef, np.float64, ndmin=2)
    intercept = np.array([0] * n_units if intercept is None else intercept, np.float64, ndmin=1)
    if coef.shape != (n_units, width) or intercept.shape != (n_units,):
        raise InputError(
            f"coef_init and intercept_init must have shapes {(n_units, width)} and {(n_units,)}, "
            f"not {coef.shape} and {intercept.shape}."
        )
    if not (np.isfinite(coef).all() and np.isfinite(intercept).all()):
        raise InputError("coef_init and intercept_init must be finite.")
    return LinearModel(coef, intercept)
