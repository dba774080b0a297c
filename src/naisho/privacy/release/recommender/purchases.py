"""A log of who bought, rated or viewed what, and when."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from naisho.errors import InputError
from naisho.privacy.release.arrays import Floats, Ints, encode
from naisho.tables import Table, as_table
from naisho.tables.cells import is_count, name_key

# Without spaces, and without a final "id". The likeliest comes first.
COLUMN_NAMES = {
    "user": ("user", "customer", "client", "member", "account", "visitor", "buyer"),
    "item": ("item", "product", "movie", "film", "book", "article", "track", "sku", "stockcode", "isbn", "asin"),
    "time": ("timestamp", "datetime", "time", "date", "day", "invoicedate", "orderdate", "createdat", "eventtime"),
}
DAY = 86_400
UNITS = {"s": 1, "min": 60, "h": 3600, "d": DAY, "w": 7 * DAY}


@dataclass(frozen=True)
class Purchases:
    """Each user's first purchase of each item in the catalogue, oldest first."""

    title: str
    names: list[str]
    catalogue: int
    users: Ints
    items: Ints
    seconds: Floats
    # How many first purchases there are of items outside the catalogue.
    left_out: int

    def history(self) -> Any:
        """Sparse, users by items: each purchase's place in the log, counted from 1."""
        places = np.arange(1, len(self.users) + 1)
        return sparse.csr_array((places, (self.users, self.items)), shape=(len(self.names), self.catalogue))

    def earlier(self, back: int) -> Ints:
        """For each purchase, the item that its user bought `back` purchases before, or -1."""
        order = np.argsort(self.users, kind="stable")
        later, sooner = order[back:], order[: max(0, len(order) - back)]
        found = np.full(len(order), -1)
        found[later] = np.where(self.users[later] == self.users[sooner], self.items[sooner], -1)
        return found


def read_purchases(source: Any, names: dict[str, str | None], most_items: int) -> Purchases:
    """The order of the rows changes nothing: purchases of one moment are taken in the order of the items' names."""
    table = as_table(source, [name for name in names.values() if name])
    columns = [_column(table, role, name) for role, name in names.items()]
    if len(set(columns)) < 3:
        raise InputError("the user, the item and the time are three different columns")
    (user_names, users), (_, by_name) = (_coded(table, at) for at in columns[:2])
    seconds = _seconds(table, columns[2])
    order = np.argsort(seconds, kind="stable")
    firsts = order[np.unique((users * (by_name.max() + 1) + by_name)[order], return_index=True)[1]]
    ranks = np.argsort(np.argsort(-np.bincount(by_name[firsts]), kind="stable"))
    items = ranks[by_name]
    kept = firsts[items[firsts] < most_items]
    kept = kept[np.lexsort([users[kept], by_name[kept], seconds[kept]])]
    catalogue = min(most_items, len(ranks))
    return Purchases(
        table.name, user_names, catalogue, users[kept], items[kept], seconds[kept], len(firsts) - len(kept)
    )


def duration(text: str) -> float:
    """The seconds in a time such as "6h" or "2w"."""
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|min|h|d|w)(?:ec|econd|ute|our|ay|eek)?s?", str(text).strip().lower())
    if not match or not float(match[1]):
        raise InputError(f'"{text}" is not an interval such as 30min, 6h, 1d or 2w')
    return float(match[1]) * UNITS[match[2]]


def spelled(seconds: float) -> str:
    unit = next((unit for unit in reversed(UNITS) if seconds % UNITS[unit] == 0), "s")
    return f"{seconds / UNITS[unit]:.12g}{unit}"


def _column(table: Table, role: str, name: str | None) -> int:
    if name is not None:
        return table.find(name)
    keys = [re.sub(r"[ -]", "", name_key(title)).removesuffix("id") for title in table.header]
    found = [at for usual in COLUMN_NAMES[role] for at, key in enumerate(keys) if key == usual]
    if len(found) != 1:
        choices = [table.header[at] for at in found] or table.header[:12]
        raise InputError(f"{table.name}: say with --{role} which column holds the {role}: {', '.join(choices)}")
    return found[0]


def _coded(table: Table, at: int) -> tuple[list[str], Ints]:
    texts = table.texts(at)
    names = sorted(set(texts))
    if not names[0]:
        raise table.error(texts.index(""), at, "names nothing; leave such rows out")
    return names, encode(texts, {name: code for code, name in enumerate(names)})


def _seconds(table: Table, at: int) -> Floats:
    """Numbers are told apart by their size: days from any start, dates such as 20240301, or Unix times in any unit."""
    texts = table.texts(at)
    if all(re.fullmatch(r"(19|20)\d{6}", text) for text in texts):
        dates = [[f"{text[:4]}-{text[4:6]}-{text[6:]}"] for text in texts]
        return np.array(replace(table, header=[table.header[at]], rows=dates).moments(0))
    seconds: Floats = np.array(table.moments(at))
    if not is_count(texts[0]):
        return seconds
    if seconds.max() < 1e6:
        return seconds * DAY
    while seconds.max() > 1e11:
        seconds /= 1000
    return seconds
