"""The options of a conditional grammar. docs/features.md describes them."""

from dataclasses import dataclass, fields
from functools import partial

from melogram.exceptions import MelogramError, unknown
from melogram.inference.conditional import Schedule
from melogram.models.family import choice, number, option, read_options
from melogram.pdcg import terms
from melogram.pdcg.program import Program

START = "start"


def _amount(name: str, text: str, low: float = 0, high: float = 1000) -> float:
    try:
        if low <= (value := float(text)) <= high:
            return value
    except ValueError:
        pass
    raise MelogramError(f"{name} must be a number from {low} to {high}, not {text!r}")


@dataclass(frozen=True)
class Options:
    """How a conditional grammar learns, prunes and ranks."""

    passes: int = number(4, 1, 1000)
    rate: float = option(0.1, partial(_amount, high=10))
    penalty: float = option(1.0, _amount)
    # A margin is added to scores that have been clipped, and their exponential must stay finite.
    margin: float = option(0.0, partial(_amount, high=20))
    temperature: float = option(1.0, partial(_amount, low=0.1))
    beam: int = number(1000, 1, 1_000_000)
    rank: str = choice("probability", ("probability", "agreement"))

    @classmethod
    def of(cls, program: Program) -> "Options":
        """Read the defaults that a grammar declares, and then what the user gave."""
        names, own = [it.name for it in fields(cls)], [it[0] for it in program.declared("option")]
        for name in program.options:
            if name not in (known := [*own, *names, START, "viewpoint"]):
                raise MelogramError(unknown("option", name, known))
        texts = {name: str(terms.symbol_of(it)) for name, it in program.declared("default")}
        return read_options(cls, texts | {k: it for k, it in program.options.items() if k in names})

    @property
    def schedule(self) -> Schedule:
        """The options that AdaGrad takes."""
        return Schedule(self.passes, self.rate, self.penalty, self.margin, self.temperature)
