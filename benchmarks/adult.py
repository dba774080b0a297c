"""The Adult census as Chaudhuri, Monteleoni and Sarwate prepare it."""

import csv
import gzip

import numpy as np
from scipy import sparse

NUMBERS = ["age", "fnlwgt", "education-num", "capital-gain", "capital-loss", "hours-per-week"]
CATEGORIES = ["workclass", "education", "marital-status", "occupation", "relationship", "race", "sex", "native-country"]


def adult(path):
    """The 45,222 complete rows in a fixed random order: one-hot, columns scaled to at most 1, and rows to norm 1."""
    with gzip.open(path, "rt") as file:
        header, *rows = (row for row in csv.reader(file) if "?" not in row)
    columns = dict(zip(header, np.array(rows).T, strict=True))
    parts = [columns[name].astype(float)[:, None] for name in NUMBERS]
    x = np.hstack(parts + [columns[name][:, None] == np.unique(columns[name]) for name in CATEGORIES])
    x /= x.max(axis=0)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    order = np.random.default_rng(0).permutation(len(x))
    return x[order], (columns["income"] == ">50K").astype(int)[order]


# The paper's test errors: (loss, perturbation, ε, Λ, error). An ε of 10⁹ stands for no privacy.
PAPER = [
    ("logistic", "output", 1e9, 1e-6, 0.1533),
    ("logistic", "output", 0.1, 1e-2, 0.2395),
    ("logistic", "objective", 0.1, 10**-2.5, 0.2161),
    ("huber", "output", 1e9, 1e-6, 0.1521),
    ("huber", "output", 0.1, 1e-2, 0.2376),
    ("huber", "objective", 0.1, 10**-2.5, 0.2046),
]


def cross_validated(model, x, y, draws):
    """The mean test error over ten folds, with that many seeded draws of the noise on each."""
    errors = []
    for fold in range(10):
        test = np.arange(len(y)) % 10 == fold
        training = x[~test], y[~test]
        errors += [1 - model.set_params(random_state=s).fit(*training).score(x[test], y[test]) for s in range(draws)]
    return float(np.mean(errors))


def as_in_the_paper(x, y, loss, perturbation, epsilon, regularisation, draws):
    from naisho.privacy import HuberSVM, LogisticRegression

    kind = LogisticRegression if loss == "logistic" else HuberSVM
    settings = {"perturbation": perturbation, "regularisation": regularisation, "fit_intercept": False}
    model = kind(epsilon, data_norm=1, classes=[0, 1], **settings)
    return cross_validated(model, sparse.csr_array(x), y, draws if epsilon < 1e9 else 1)
