"""The replayed recommender is the one described, and the audit finds purchases only where the lists show them."""

import math
import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from naisho.errors import InputError
from naisho.privacy.release import audit_recommender, write_examples
from naisho.privacy.release.recommender import lists, replay
from naisho.privacy.release.recommender.purchases import DAY, read_purchases
from naisho.privacy.release.recommender.watching import COUNT, suspicions

FOUND_BY_NAME = dict.fromkeys(["user", "item", "time"])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return pd.read_csv(write_examples(tmp_path_factory.mktemp("examples"))[-1])


def log(seed, rows=150, users=12, items=15):
    rng = random.Random(seed)
    columns = {"user": users, "item": items, "day": 20}
    return {name: [rng.randrange(limit) for _ in range(rows)] for name, limit in columns.items()}


@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 4))
def test_updated_lists_equal_lists_made_from_scratch(seed, length, support):
    purchases, policy = read_purchases(log(seed), FOUND_BY_NAME, 99), lists.Policy(length, DAY, support)
    bounds = lists.updates(purchases, 10, policy)
    for end, published in zip(bounds, lists.publish(purchases, bounds, policy, None), strict=True):
        buyers = [set(purchases.users[:end][purchases.items[:end] == item]) for item in range(purchases.catalogue)]
        for own, listed in zip(buyers, published.tolist(), strict=True):
            related = {
                j: theirs for j, theirs in enumerate(buyers) if theirs is not own and len(own & theirs) >= support
            }
            cosines = {j: len(own & theirs) / math.sqrt(len(own) * len(theirs)) for j, theirs in related.items()}
            assert [cosines[j] for j in listed if j >= 0] == pytest.approx(sorted(cosines.values())[::-1][:length])


def released(purchases, bounds, epsilon, monkeypatch):
    """What each private release adds to the pairs' counts."""
    seen, rank = [0], lists._rank
    with monkeypatch.context() as patch:
        patch.setattr(lists, "_rank", lambda counts, *rest: seen.append(np.triu(counts)) or rank(counts, *rest))
        list(lists.publish(purchases, bounds, lists.Policy(5, DAY, 1, epsilon), np.random.default_rng(0)))
    return np.array([later - earlier for earlier, later in pairwise(seen)])


def test_one_purchase_moves_all_private_releases_by_no_more_than_the_sensitivity(monkeypatch):
    purchases = read_purchases(log(0, 150, users=2, items=60), FOUND_BY_NAME, 99)
    bounds = lists.updates(purchases, 10, lists.Policy(5, DAY, 1, 1))
    whole, moves = released(purchases, bounds, math.inf, monkeypatch), []
    for gone in range(len(purchases.users)):
        rest = {name: np.delete(getattr(purchases, name), gone) for name in ("users", "items", "seconds")}
        fewer = type(purchases)(**vars(purchases) | rest)
        moves.append(np.abs(whole - released(fewer, [b - (b > gone) for b in bounds], math.inf, monkeypatch)).sum())
    assert max(moves) == lists.PAIR_SENSITIVITY and len(bounds) <= 1 + lists.PRIVATE_RELEASES


def test_every_pair_gets_laplace_noise_for_its_share_of_the_budget(monkeypatch):
    purchases = read_purchases(log(0, 2000, users=50, items=150), FOUND_BY_NAME, 999)
    noise = released(purchases, [500, 900], 2, monkeypatch) - released(purchases, [500, 900], math.inf, monkeypatch)
    noise = noise[:, *np.triu_indices(150, 1)]
    scale = 30 / (0.9 * 2)
    assert (np.abs(noise).mean(), noise.std()) == pytest.approx((scale, scale * math.sqrt(2)), rel=0.03)
    assert abs(np.corrcoef(noise)[0, 1]) < 0.05


def test_the_published_score_counts_known_lists_that_an_item_entered_or_rose_in():
    before = np.array([[2, 3], [2, 4], [3, 4], [0, -1], [0, 1]])
    after = np.array([[3, 2], [2, 3], [4, 3], [0, -1], [0, 1]])
    known = sparse.csr_array(np.array([[1, 1, 0, 0, 0], [0, 0, 1, 0, 0]], np.float32))
    users, items, features = suspicions(before, after, known, known, 99)
    assert dict(zip(zip(users, items, strict=True), features[:, COUNT], strict=True)) == {(0, 3): 2, (1, 4): 1}


def test_no_user_is_judged_by_a_model_that_saw_them():
    # The feature only says who the user is, so it helps only a model that has seen their answers.
    rng = np.random.default_rng(0)
    users = np.repeat(np.arange(60), 50)
    features, right = np.column_stack([users] * 3), (rng.random(60) < 0.3)[users]
    learned = replay._judge(features, right, users % replay.FOLDS, int(right.sum()), rng)["learned"]
    assert learned.yield_at() < 0.3


def test_purchases_are_found_and_each_defence_trades_quality_for_safety(shop):
    audit = audit_recommender(shop, updates=30, lengths=[2], intervals=["4w"], supports=[20], epsilons=[1], seed=1)
    score, learned, chance = (claims.yield_at(0.5) for claims in audit.claims.values())
    assert learned > 2 * score > 0 and chance < 0.01
    plain, *defended = audit.findings.grids[1].rows
    assert [row[1] for row in defended] == [2, "4w", 20, "no noise", 1]
    assert all(row[3] < plain[3] / 2 and row[4] < plain[4] for row in defended)
    hidden, revealed = (sum(row[at] for row in audit.tables["users.csv"][1:]) for at in (1, 2))
    assert 100 * revealed / hidden == pytest.approx(plain[3], abs=0.01)


def test_lists_that_never_change_reveal_nothing(shop):
    audit = audit_recommender(shop, support=1000, seed=1)
    assert [claims.yield_at(0.5) for claims in audit.claims.values()] == [0, 0, 0]


def test_the_hit_rate_uses_the_lists_from_before_the_purchase():
    rows = [("a", "x", 1), ("a", "y", 1), ("b", "x", 1), ("c", "x", 1), ("b", "y", 2), ("c", "z", 2)]
    audit = audit_recommender(pd.DataFrame(rows, columns=["user", "item", "day"]), seed=1)
    assert audit.findings.figures["hit rate of the lists, %"] == 50


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%Y%m%d", "%b %d, %Y", 1, 1000])
def test_the_order_of_rows_and_the_spelling_of_times_change_nothing(shop, spelling):
    dates = pd.to_datetime(shop["date"])
    times = dates.dt.strftime(spelling) if isinstance(spelling, str) else dates.map(pd.Timestamp.timestamp) * spelling
    other = pd.DataFrame({"TIMESTAMP": times, "Movie ID": shop["product"], "user_id": shop["customer"]})
    repeated = pd.concat([other, other[:99]]).sample(frac=1, random_state=1)
    one, two = (read_purchases(rows, FOUND_BY_NAME, 100) for rows in (shop, repeated))
    assert all((getattr(one, name) == getattr(two, name)).all() for name in ("users", "items", "seconds"))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"day": [1] * 150}, {}, "falls within one interval"),
        ({"user": [None] * 150}, {}, 'row 1, column "user": an empty cell names nothing'),
        ({"day": ["01/02/2024", "03/01/2024", "02/02/2024"] * 50}, {}, "day or the month first"),
        ({"date": [1] * 150}, {}, "say with --time which column holds the time: date, day"),
        ({}, {"interval": "often"}, '"often" is not an interval'),
        ({}, {"epsilons": [0]}, "ε is at least"),
        ({}, {"items": 10**6}, "catalogue has from 2 to 10,000"),
    ],
)
def test_a_bad_request_is_named(change, options, message):
    with pytest.raises(InputError, match=message):
        audit_recommender(log(0) | change, **options)


def test_movielens(public_data):
    claims = audit_recommender(public_data / "ratings" / "ml-latest-small" / "ratings.csv", updates=50, seed=1).claims
    assert claims["learned"].yield_at() > max(0.3, 2 * claims["published score"].yield_at())
