"""The estimators minimise the paper's objective, reach its figures, and behave as scikit-learn's do."""

import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from manual import PROJECT
from scipy import optimize, sparse, stats
from sklearn import datasets, linear_model
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import check_estimator

from naisho.errors import InputError, NaishoError
from naisho.privacy import Budget, BudgetSpentError, HuberSVM, LogisticRegression, perturbation, solver

ADULT = runpy.run_path(PROJECT / "benchmarks" / "adult.py")
BINARY = {"data_norm": 1, "classes": [0, 1]}
BOTH = pytest.mark.parametrize("kind", [LogisticRegression, HuberSVM])
METHODS = pytest.mark.parametrize("method", ["objective", "output"])


@pytest.fixture(scope="module")
def made_up():
    x, y = datasets.make_classification(3000, 6, n_redundant=1, flip_y=0.05, random_state=3)
    return x / np.linalg.norm(x, axis=1).max(), y


@pytest.fixture(scope="module")
def adult(public_data):
    return ADULT["adult"](public_data / "tabular" / "adult.csv.gz")


@METHODS
def test_a_huge_epsilon_gives_scikit_learns_fit(made_up, method):
    x, y = made_up
    ours = LogisticRegression(1e9, **BINARY, perturbation=method, regularisation=1e-3).fit(x, y)
    column = np.full(len(x), perturbation.INTERCEPT)
    padded = np.column_stack([x, column]) / np.hypot(1, perturbation.INTERCEPT)
    theirs = linear_model.LogisticRegression(C=1 / (1e-3 * len(x)), fit_intercept=False, tol=1e-10).fit(padded, y)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(padded), atol=1e-5)


@METHODS
def test_a_huge_epsilon_gives_the_minimum_of_hubers_loss(made_up, method):
    x, y = made_up

    def objective(w):
        z = (2 * y - 1) * (x @ w)
        return np.select([z > 1.5, z < 0.5], [0, 1 - z], (1.5 - z) ** 2 / 2).mean() + 1e-3 / 2 * w @ w

    ours = HuberSVM(1e9, **BINARY, perturbation=method, regularisation=1e-3, fit_intercept=False).fit(x, y)
    np.testing.assert_allclose(ours.coef_[0], optimize.minimize(objective, np.zeros(6), tol=1e-9).x, atol=1e-3)


@pytest.mark.parametrize(
    ("kind", "method", "regularisation", "scale"),
    [
        (LogisticRegression, "output", 0.1, 2 / (10 * 0.1)),
        (LogisticRegression, "objective", 0.1, 2 / (1 - 2 * np.log(1 + 0.25 / (10 * 0.1))) / (10 * 0.1)),
        (HuberSVM, "objective", 0.3, 2 / (1 - 2 * np.log(1 + 1 / (10 * 0.3))) / (10 * 0.3)),
        # Nothing of ε is spare, so Λ is raised and ε′ is ε/2.
        (HuberSVM, "objective", 0.01, 2 / 0.5 * np.expm1(1 / 4)),
    ],
)
def test_the_noise_is_the_papers(kind, method, regularisation, scale):
    """On rows of zeros the fit is the noise itself, or −b/(nΛ)."""
    settings = BINARY | {"perturbation": method, "regularisation": regularisation, "fit_intercept": False}
    fits = [kind(1, **settings, random_state=seed).fit(np.zeros((10, 8)), [0, 1] * 5) for seed in range(300)]
    assert stats.kstest([np.linalg.norm(fit.coef_) for fit in fits], stats.gamma(8, scale=scale).cdf).pvalue > 0.01


def test_several_classes_share_epsilon():
    model = LogisticRegression(3, data_norm=1, classes=[0, 1, 2], perturbation="output", regularisation=0.1)
    fit = model.set_params(fit_intercept=False, random_state=0).fit(np.zeros((10, 4000)), [0] * 10)
    np.testing.assert_allclose(np.linalg.norm(fit.coef_, axis=1), 4000 * 2 / (10 * 0.1 * 1), rtol=0.06)


@given(
    shape=st.sampled_from([(1, 1), (5, 30), (200, 3), (300, 40), (50, 700)]),
    loss=st.sampled_from(list(solver.LOSSES)),
    strength=st.sampled_from([1e-3, 0.1, 1e4]),
    tilt=st.sampled_from([0, 1, 1e3]),
    separable=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_solver_reaches_its_tolerance(shape, loss, strength, tilt, separable, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=shape) * rng.lognormal(0, 2, shape[1])
    y = np.sign(x @ rng.normal(size=shape[1]) if separable else rng.normal(size=shape[0]))
    design, b = perturbation.bounded(x, 1, intercept=False), tilt * strength * rng.normal(size=shape[1])
    w = solver.minimise(design.weighted(y), solver.LOSSES[loss], strength, b)
    rows = x * (design.scales * y)[:, None]
    assert np.linalg.norm(rows, axis=1).max() <= 1
    slopes = -stats.logistic.sf(rows @ w) if loss == "logistic" else np.clip(rows @ w - 1.5, -1, 0)
    assert np.linalg.norm(slopes @ rows + strength * w + b) <= 1.01 * solver.TOLERANCE


def test_a_fit_that_did_not_converge_is_not_released(made_up, monkeypatch):
    monkeypatch.setattr(solver, "MAX_ITERATIONS", 2)
    with pytest.raises(NaishoError, match="not released"):
        (model := LogisticRegression(**BINARY)).fit(*made_up)
    assert not hasattr(model, "coef_")


@BOTH
def test_sparse_input_gives_the_dense_fit(made_up, kind):
    x, y = made_up
    x = np.where(np.abs(x) < 0.1, 0, 3 * x)
    halves = sparse.csr_array(x / 2)
    repeated = sparse.csr_matrix((halves.data.repeat(2), halves.indices.repeat(2), 2 * halves.indptr), x.shape)
    dense = kind(1e9, **BINARY, regularisation=0.01).fit(x, y)
    for matrix in (sparse.csc_array(x), repeated):
        fit = kind(1e9, **BINARY, regularisation=0.01).fit(matrix, y)
        np.testing.assert_allclose(fit.decision_function(matrix), dense.decision_function(x), atol=1e-5)


@BOTH
def test_a_pipeline_learns_ten_digits_and_a_class_that_is_absent_keeps_its_place(kind):
    x, y = datasets.load_digits(return_X_y=True)
    names = np.array(list("abcdefghijk"))
    pipeline = make_pipeline(Normalizer(), kind(300, data_norm=1, classes=names, random_state=0))
    assert cross_val_score(pipeline, x, names[y], cv=2).mean() > 0.8
    chances = pipeline.fit(x, names[y]).predict_proba(x)
    assert chances.shape == (len(x), 11)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (names[chances.argmax(axis=1)] == pipeline.predict(x)).all()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_bad_row_is_left_out_without_a_word(made_up, form, recwarn):
    x, y = made_up
    bad = np.zeros((4, 6))
    bad[:, 0] = np.nan, np.inf, 1e300, 1
    clean = LogisticRegression(1e9, **BINARY, regularisation=1 / 3000).fit(x, y)
    fit = LogisticRegression(1e9, **BINARY, regularisation=1 / 3004).fit(form(np.vstack([x, bad])), [*y, 1, 1, 1, "?"])
    np.testing.assert_allclose(fit.coef_, clean.coef_, atol=1e-4)
    assert np.isfinite(fit.predict_proba(form(bad))).all()
    assert not recwarn.list


def test_nothing_is_read_from_the_data_or_quoted(made_up):
    with pytest.raises(InputError, match="declare data_norm"):
        LogisticRegression(classes=[0, 1]).fit(*made_up)
    with pytest.raises(InputError, match="declare classes"):
        LogisticRegression(data_norm=1).fit(*made_up)
    with pytest.raises(InputError) as error:
        LogisticRegression(**BINARY).fit([["secret"]], [1])
    assert "secret" not in str(error.value)
    x, y = made_up
    fits = [LogisticRegression(**BINARY).fit(*data) for data in ((x, y), (0 * x, 0 * y))]
    assert fits[0].regularisation_ == fits[1].regularisation_


def test_one_seed_repeats_a_release_and_gives_another_its_own_noise():
    def noise(labels, seed):
        model = LogisticRegression(**BINARY, perturbation="output", fit_intercept=False, random_state=seed)
        return model.fit(np.zeros((2, 500)), labels).coef_[0]

    assert (noise([0, 1], 7) == noise([0, 1], 7)).all()
    assert abs(np.corrcoef(noise([0, 1], 7), noise([1, 1], 7))[0, 1]) < 0.2
    assert (noise([0, 1], None) != noise([0, 1], None)).any()


def test_private_tuning_picks_the_good_candidate(made_up):
    x, y = made_up
    # Under the large Λ, the intercept that this imbalance asks for is all that is learnt.
    kept = (y == 0) | (np.arange(len(y)) % 2 == 0)
    model = LogisticRegression(10, **BINARY, regularisation=[10, 1e-3, 100])
    assert {model.set_params(random_state=s).fit(x[kept], y[kept]).regularisation_ for s in range(10)} == {1e-3}
    model.set_params(epsilon=1e-3)
    assert len({model.set_params(random_state=s).fit(x, y).regularisation_ for s in range(20)}) == 3


def test_each_fit_of_a_cross_validation_is_charged(made_up, tmp_path):
    model = LogisticRegression(0.5, **BINARY, budget=Budget(tmp_path / "budget", 1.5))
    cross_val_score(model, *made_up, cv=3)
    with pytest.raises(BudgetSpentError):
        model.fit(*made_up)


class Declared(LogisticRegression):
    """scikit-learn's checks bring labels of their own, and expect them to be found."""

    def fit(self, X, y):
        self.classes = np.unique(np.asarray(y))
        try:
            return super().fit(X, y)
        finally:
            self.classes = None


def test_scikit_learns_own_checks():
    results = check_estimator(Declared(1e7, data_norm=1000, random_state=0), on_fail=None, on_skip=None)
    failed = {result["check_name"] for result in results if result["status"] == "failed"}
    # These ask for scikit-learn's own wording of an error, or for one that depends on the labels.
    wording = {"estimators_empty_data_messages", "fit2d_1sample", "complex_data", "requires_y_none"}
    assert len(results) > 40
    assert failed <= {f"check_{name}" for name in (*wording, "classifiers_regression_target")}


@pytest.mark.parametrize("line", ADULT["PAPER"], ids=str)
def test_the_papers_table_on_adult(adult, line):
    *settings, paper = line
    assert ADULT["as_in_the_paper"](*adult, *settings, draws=8) == pytest.approx(paper, abs=0.01)


@pytest.mark.parametrize(("epsilon", "most"), [(0.1, 0.23), (1, 0.19)])
def test_the_default_settings_on_adult(adult, epsilon, most):
    assert ADULT["cross_validated"](LogisticRegression(epsilon, **BINARY), *adult, draws=2) <= most
