"""How long work tells its caller how far it is."""

from collections.abc import Callable

# Called with the steps done and the steps in all.
Progress = Callable[[int, int | None], None]


def quietly(done: int, total: int | None) -> None:
    """Progress that nobody watches."""
