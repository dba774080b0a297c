"""The Adult census as Chaudhuri, Monteleoni and Sarwate prepare it."""

import csv
import gzip

import numpy as np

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
