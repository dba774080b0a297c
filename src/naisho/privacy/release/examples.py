"""Generated data to try the audits on. None of it describes a real person."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np

from naisho import files
from naisho.privacy.release.audit import Rows
from naisho.tables import csv_text

AGES = range(18, 91)
POSTCODES = [
    f"{region}{district}{street}" for region in (10, 20, 30) for district in (1, 2, 3) for street in (10, 20, 30)
]
JOBS = {
    "care": ["nurse", "doctor", "carer"],
    "office": ["clerk", "analyst", "manager"],
    "trade": ["builder", "driver", "cook"],
}
DIAGNOSES = ["asthma", "influenza", "fracture", "diabetes", "hypertension"]


def write_examples(folder: Path | str) -> list[Path]:
    """Write a new folder with a table and its hierarchies, a graph and a log of purchases."""
    folder, rng = Path(folder), np.random.default_rng(0)
    files.refuse_existing(folder)
    tables: dict[str, Rows] = {
        "patients.csv": _patients(rng),
        "hierarchies/age.csv": [
            [age, *(f"{age // w * w} to {age // w * w + w - 1}" for w in (5, 10, 20)), "*"] for age in AGES
        ],
        "hierarchies/postcode.csv": [[code, code[:3] + "**", code[:2] + "***", "*"] for code in POSTCODES],
        "hierarchies/job.csv": [[job, field, "*"] for field, jobs in JOBS.items() for job in jobs],
        "friends.csv": _friends(),
        "purchases.csv": _purchases(rng),
    }
    (folder / "hierarchies").mkdir(parents=True)
    for name, rows in tables.items():
        files.create(folder / name, csv_text(rows).encode())
    return [folder / name for name in tables]


def _patients(rng: np.random.Generator, count: int = 2000) -> Rows:
    ages = np.clip(rng.normal(50, 16, count).round(), AGES[0], AGES[-1]).astype(int)
    # The later diagnoses are likelier in the old.
    diagnoses = np.clip((ages - 18) / 20 + rng.normal(0.8, 1.3, count), 0, len(DIAGNOSES) - 1).astype(int)
    jobs = [job for some in JOBS.values() for job in some]
    columns = [
        ages,
        *(rng.choice(values, count) for values in (["female", "male"], POSTCODES, jobs)),
        np.array(DIAGNOSES)[diagnoses],
    ]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [
        ["patient", "age", "sex", "postcode", "job", "diagnosis"],
        *([f"P{n:04}", *row] for n, row in enumerate(rows)),
    ]


def _friends() -> Rows:
    import networkx as nx

    return [
        ["source", "target"],
        *([f"u{u}", f"u{v}"] for u, v in nx.powerlaw_cluster_graph(600, 4, 0.5, seed=0).edges),
    ]


def _purchases(rng: np.random.Generator, users: int = 300, items: int = 300, days: int = 120) -> Rows:
    """Each customer favours one of ten genres, and shops on a few days."""
    appeal, rows = 1 / (10 + np.arange(items)), []
    for user in range(users):
        taste = appeal * np.where(np.arange(items) % 10 == user % 10, 12, 1)
        basket = rng.choice(items, rng.integers(8, 40), replace=False, p=taste / taste.sum())
        visits = rng.choice(rng.integers(days, size=6), len(basket))
        for day, item in zip(visits.tolist(), basket.tolist(), strict=True):
            rows.append([f"c{user}", f"book{item}", str(date(2024, 1, 1) + timedelta(day))])
    return [["customer", "product", "date"], *sorted(rows, key=lambda row: row[2])]
