"""The audit of a recommender: replay it as it is, and again under each defence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from naisho.findings import Cell, Findings
from naisho.privacy.release.arrays import run_starts
from naisho.privacy.release.audit import Audit, Rows, percent, require
from naisho.privacy.release.claims import HEADLINE, LOWER_BOUND, Claims, Trial, defence_results, yield_chart, yield_grid
from naisho.privacy.release.recommender import lists
from naisho.privacy.release.recommender.lists import PRIVATE_RELEASES, REACH, Policy
from naisho.privacy.release.recommender.purchases import DAY, Purchases, duration, read_purchases, spelled
from naisho.privacy.release.recommender.replay import FOLDS, LEARNED, SCORE, Outcome, Setting, replay
from naisho.progress import Progress, quietly

MAX_ITEMS = 10_000
MAX_LENGTH = 200
MAX_WATCHED = 2000


@dataclass(frozen=True, kw_only=True)
class RecommenderAudit(Audit):
    # The claims of each method against the recommender as it is.
    claims: dict[str, Claims]


def audit_recommender(
    log: Any,
    *,
    user: str | None = None,
    item: str | None = None,
    time: str | None = None,
    length: int = 20,
    interval: str = "1d",
    support: int = 1,
    known: float = 0.5,
    items: int = 2000,
    updates: int = 200,
    defences: bool = False,
    lengths: Sequence[int] = (),
    intervals: Sequence[str] = (),
    supports: Sequence[int] = (),
    epsilons: Sequence[float] = (),
    seed: int | None = None,
    progress: Progress = quietly,
) -> RecommenderAudit:
    """Which purchases the changes in public lists give away, to someone who learns of a share (`known`) anyway.

    The recommender lists `length` items with at least `support` common buyers for each of the `items` most bought, and
    publishes after each `interval`. The last `updates` are replayed, but no more than half of the log. Each value of
    `lengths`, `intervals`, `supports` and `epsilons` is a defence to try, and `defences` tries a range of each.
    """
    require(all(1 <= n <= MAX_LENGTH for n in [length, *lengths]), f"a list has from 1 to {MAX_LENGTH} items")
    require(all(n >= 1 for n in [support, *supports, updates]), "the support and the number of updates are at least 1")
    require(all(e >= 1e-6 for e in epsilons), "ε is at least 0.000001")
    require(2 <= items <= MAX_ITEMS, f"the catalogue has from 2 to {MAX_ITEMS:,} items")
    require(0 < known < 1, "the share of purchases that are known is between 0 and 1")
    require(seed is None or seed >= 0, "a seed is not negative")
    policy = Policy(length, duration(interval), support)
    if defences:
        lengths = lengths or [length // n for n in (2, 4, 10) if n <= length]
        intervals = intervals or [spelled(n * policy.interval) for n in (7, 28, 91)]
        supports, epsilons = supports or [support * n for n in (5, 20, 50)], epsilons or (100, 10, 1)
    trials: list[tuple[str, Cell, Policy]] = [
        ("none", None, policy),
        *(("list length", n, replace(policy, length=n)) for n in sorted(set(lengths), reverse=True)),
        *(
            ("interval", text, replace(policy, interval=duration(text)))
            for text in sorted(set(intervals), key=duration)
        ),
        *(("minimum support", n, replace(policy, support=n)) for n in sorted(set(supports))),
    ]
    # Bounded counts and few releases cost something even without noise, so that comes first.
    for epsilon in sorted({math.inf, *epsilons}, reverse=True) if epsilons else ():
        trials.append(
            ("private counts, total ε", epsilon if epsilon < math.inf else "no noise", replace(policy, epsilon=epsilon))
        )
    purchases = read_purchases(log, {"user": user, "item": item, "time": time}, items)
    rng = np.random.default_rng(seed)
    folds = rng.permutation(len(purchases.names)) % FOLDS
    start = _start(purchases, policy, updates)
    watched = rng.permutation(np.unique(purchases.users[start:]))[:MAX_WATCHED]
    setting = Setting(
        purchases, start, np.isin(purchases.users, watched), rng.random(len(purchases.users)) < known, folds
    )
    steps, total = count(1), sum(len(lists.updates(purchases, setting.start, tried)) for _, _, tried in trials)
    outcomes = [replay(setting, tried, rng, lambda: progress(next(steps), total)) for _, _, tried in trials]
    plain = outcomes[0]
    figures: dict[str, Cell] = {
        "users": len(purchases.names),
        "items in the catalogue": purchases.catalogue,
        "days replayed": round(float(purchases.seconds[-1] - purchases.seconds[start]) / DAY, 1),
        "updates": plain.updates,
        "users watched": len(watched),
        "their hidden purchases": len(setting.hidden),
        f"revealed at {HEADLINE:.0%} accuracy, %": percent(max(plain.claims[m].yield_at() for m in (SCORE, LEARNED))),
        "hit rate of the lists, %": percent(plain.hit_rate),
    }
    grids, charts, notes = [yield_grid(plain.claims)], [yield_chart(plain.claims)], [LOWER_BOUND]
    if len(trials) > 1:
        results = [
            Trial(
                kind,
                value,
                o.claims[SCORE],
                o.claims[LEARNED],
                {"hit rate, %": percent(o.hit_rate), "updates": o.updates},
            )
            for (kind, value, _), o in zip(trials, outcomes, strict=True)
        ]
        grid, chart = defence_results(results, "purchases revealed")
        grids, charts = [*grids, grid], [*charts, chart]
    if purchases.left_out:
        notes.append(f"{purchases.left_out:,} purchases of rarer items were not audited. --items takes in more.")
    if epsilons:
        notes.append(
            f"ε protects one purchase over all releases together, of which there are at most {1 + PRIVATE_RELEASES}. A "
            f"purchase is paired with its buyer's previous {REACH}, and the catalogue and schedule count as public."
        )
    findings = Findings(title=f"Audit of {purchases.title}", figures=figures, grids=grids, charts=charts, notes=notes)
    return RecommenderAudit(findings, {"users.csv": _by_user(setting, plain)}, claims=plain.claims)


def _start(purchases: Purchases, policy: Policy, updates: int) -> int:
    starts = run_starts(
        ((purchases.seconds // policy.interval) - purchases.seconds[0] // policy.interval).astype(np.int64)
    )
    require(len(starts) > 1, f"all of {purchases.title} falls within one interval; try a shorter one")
    late = starts[starts >= min(len(purchases.users) / 2, starts[-1])]
    return int(late[-updates:][0])


def _by_user(setting: Setting, outcome: Outcome) -> Rows:
    names = setting.purchases.names
    counts = [np.bincount(setting.purchases.users[setting.hidden], minlength=len(names))]
    for claims in (outcome.claims[LEARNED], outcome.claims[SCORE]):
        revealed = claims.right & (claims.confidence >= claims.threshold())
        counts.append(np.bincount(outcome.users[revealed], minlength=len(names)))
    order = [at for at in np.argsort(-counts[1], kind="stable").tolist() if counts[0][at]]
    header = ["user", "hidden purchases", "revealed by the learned score", "revealed by the published score"]
    return [header, *([names[at], *(int(some[at]) for some in counts)] for at in order)]
