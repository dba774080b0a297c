"""An online run's regret, beside its bound and beside what the other information models would have had."""

from naisho.findings import Cell, Chart, Findings, Grid, Series
from naisho.protocols.online import average, exp3, expectation, scoring
from naisho.protocols.online.average import Averaging
from naisho.protocols.online.game import Game
from naisho.randomness import Random, derive
from naisho.report.charts import BOUND
from naisho.runtime import History

FULL, PRIVATE, PARTIAL = "full information", "private information", "partial information"
MODELS = {"exponential-weights": FULL, "oblivious-roulette": PRIVATE, "oblivious-race": PRIVATE, "exp3": PARTIAL}


def section(protocol: str, game: Game, rounds: int, realised: Series | None, history: History | None) -> Findings:
    """With no history, only what the parties published."""
    own, full_bound = MODELS.get(protocol), scoring.full_information_bound(game, rounds)
    bounds = {FULL: full_bound, PRIVATE: full_bound, PARTIAL: exp3.bound(game, rounds)}
    bound = bounds[own] if own else average.bound(game, rounds) if isinstance(game, Averaging) else full_bound
    lines, charts, grids = [realised.model_copy(update={"name": "this run"})] if realised else [], [], []
    notes = ["The bounds are on expected regret after the last round, so one run may exceed them."]
    if history:
        losses, random, numbers = (
            expectation.losses_of(game, history),
            Random(derive(b"", "report")),
            range(1, rounds + 1),
        )
        full, partial = (
            Series(name=name, x=list(numbers), y=model(game, losses, random).tolist())
            for name, model in (
                ("full or private information", expectation.full_information),
                (f"{PARTIAL} (Exp3)", expectation.partial_information),
            )
        )
        curves = {FULL: full, PRIVATE: full, PARTIAL: partial}
        lines += [curves[own].model_copy(update={"name": "expected"})] if own else []
        title = "Information models on the same advice"
        charts.append(Chart(title=title, x_label="round", y_label="expected regret", series=[full, partial]))
        rows: list[list[Cell]] = [
            [name + " (this run)" * (name == own), round(line.y[-1], 2), round(bounds[name], 2)]
            for name, line in curves.items()
        ]
        grids.append(Grid(title="After the last round", header=["model", "expected regret", "bound"], rows=rows))
        notes.append(
            "Expected regret is computed in the clear: exactly for full and private information, which draw alike, "
            f"and as the mean of {expectation.EXP3_LEARNERS} simulated learners for Exp3."
        )
    if not lines:
        notes.append("The parties did not publish their regret.")
        return Findings(title="Regret", figures={"bound": round(bound, 2)}, notes=notes)
    lines.append(Series(name="regret" + BOUND, x=[1, rounds], y=[bound, bound]))
    charts.insert(0, Chart(title="Regret against its bound", x_label="round", y_label="regret", series=lines))
    return Findings(title="Regret", charts=charts, grids=grids, notes=notes)
