"""The scikit-learn estimator contract."""

import pickle

from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import perceptron_lab as lab

ORDER_MATTERS = {
    f"check_sample_weight_equivalence_on_{kind}_data": "one long step is not several short ones"
    for kind in ("dense", "sparse")
}


@estimator_checks.parametrize_with_checks(
    [lab.Perceptron()], expected_failed_checks=lambda _: ORDER_MATTERS
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    estimator_checks.check_dataframe_column_names_consistency("Perceptron", lab.Perceptron())


def test_pipeline_search_clone_and_pickle():
    X, y = load_wine(return_X_y=True)
    pipeline = make_pipeline(PCA(), lab.Perceptron())
    search = GridSearchCV(pipeline, {"perceptron__margin": [0, 5]}, cv=3).fit(X, y)
    assert search.best_score_ > 0.85
    best = search.best_estimator_
    assert_array_equal(pickle.loads(pickle.dumps(best)).predict(X), best.predict(X))
    assert_array_equal(clone(best).fit(X, y)[-1].coef_, best[-1].coef_)
