"""What is public about a data set: its columns' bounds and categories, and which tables are neighbours.

All of it is declared by the owner, and none of it is read from the rows.
"""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from naisho.errors import InputError, nearest
from naisho.tables import label_key
from naisho.tables.cells import name_key

MAX_CATEGORIES = 10_000
MAX_FILE_BYTES = 16 << 20

Epsilon = Annotated[float, Field(ge=1e-6, le=1e9)]
Label = Annotated[str, BeforeValidator(lambda label: str(label) if isinstance(label, int | float) else label)]


class Checked(BaseModel):
    """Unchanging public settings, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, content: Any, source: str = "") -> Self:
        """Raises an InputError of one line, which starts with `source`."""
        try:
            return cls.model_validate(content)
        except ValidationError as invalid:
            error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        key = ".".join(map(str, error["loc"]))
        if error["type"] == "extra_forbidden":
            known = Column.model_fields if key.startswith("columns.") else cls.model_fields
            problem = f'unknown key "{key}"; {nearest(str(error["loc"][-1]), known)}'
        elif error["type"] == "missing":
            problem = f"{key} is missing"
        else:
            reason = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
            problem = f"{key}: {reason}" if key else reason
        raise InputError(f"{source}: {problem}" if source else problem)


class Column(Checked):
    bounds: tuple[float, float] | None = None
    categories: tuple[Label, ...] | None = Field(default=None, min_length=1, max_length=MAX_CATEGORIES)
    # Stands in for a cell that holds no number. Without it, such a row is left out of what uses the column.
    fill: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.bounds is None) == (self.categories is None):
            raise ValueError("a column has either bounds = [low, high] or categories = [...]")
        if self.categories and len(set(map(label_key, self.categories))) < len(self.categories):
            raise ValueError("a category is named twice")
        if self.bounds:
            low, high = self.bounds
            if not low < high:
                raise ValueError("bounds are [low, high], with low below high")
            # Sums are taken on a grid of 2³² steps up to the larger bound, which has to resolve the range.
            if not 1e-50 < max(-low, high) < min(1e50, (high - low) * 1e6):
                raise ValueError("bounds are within 1e-50 and 1e50 in size, and differ in their first six digits")
        if self.fill is not None and not (self.bounds and self.bounds[0] <= self.fill <= self.bounds[1]):
            raise ValueError("fill is a number within the column's bounds")
        return self


class Neighbours(Checked):
    """The pairs of tables that no release may tell apart."""

    # One person's rows are added or removed; or their values are replaced, and the number of rows is public.
    neighbours: Literal["add-remove", "replace"] = "add-remove"
    rows_per_person: int = Field(default=1, ge=1, le=1000)
    # The column that says whose row it is. With it, a person's rows beyond the cap are left out.
    person: str | None = None

    @model_validator(mode="after")
    def _check_person(self) -> Self:
        if self.person and self.neighbours == "replace":
            raise ValueError('person leaves rows out, so their number is not public; use neighbours = "add-remove"')
        return self

    @property
    def changes(self) -> int:
        """How many rows are added, plus how many are removed, between neighbours."""
        return self.rows_per_person * (2 if self.neighbours == "replace" else 1)

    @property
    def definition(self) -> str:
        rows = "one row" if self.rows_per_person == 1 else f"up to {self.rows_per_person} rows"
        whose = f' with one "{name_key(self.person)}"' if self.person else ""
        return f"{rows}{whose} {'replaced' if self.neighbours == 'replace' else 'added or removed'}"


class Declaration(Neighbours):
    columns: dict[str, Column] = Field(min_length=1)

    def find(self, name: str) -> str:
        """The declared spelling of a column's name."""
        found = [name] if name in self.columns else [c for c in self.columns if name_key(c) == name_key(name)]
        if not found:
            raise InputError(f'no column "{name}" is declared; {nearest(name, self.columns)}')
        return found[0]

    def bounds(self, name: str) -> tuple[float, float]:
        if (bounds := self.columns[name].bounds) is None:
            raise InputError(f'"{name}" is declared with categories, and this needs a column with bounds')
        return bounds

    def categories(self, name: str) -> tuple[str, ...]:
        if (categories := self.columns[name].categories) is None:
            raise InputError(f'"{name}" is declared with bounds, and this needs a column with categories')
        return categories


class DataSet(Declaration):
    """An owner's TOML file: the declaration, the table that it describes, and the whole budget."""

    table: Path
    epsilon: Epsilon
    # The ledger. It stands beside the table by default, so that two declarations of one table share it.
    budget: Path
    decimal: Literal[".", ","] | None = None

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            content = tomllib.loads(read_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{path} is not valid TOML, as a declaration of bounds and categories is: {error}"
            ) from None
        for key in ("table", "budget"):
            if isinstance(content.get(key), str):
                content[key] = (path.parent / content[key]).resolve()
        return cls.parse({"budget": f"{content.get('table')}.budget"} | content, path.name)


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
