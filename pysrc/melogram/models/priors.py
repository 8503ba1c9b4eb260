"""Dirichlet priors and fixed probabilities, switch by switch."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np

from melogram.arrays import Floats
from melogram.exceptions import MelogramError
from melogram.pdcg.ground import Switch

EVERY = "*"
MAX_GRID = 1000
_LEAST, _MOST = 1e-6, 1e6

Weights = float | str | Sequence[float] | Mapping[str, float | str | Sequence[float]]
Fixed = Mapping[str, str | Sequence[float]]


@dataclass(frozen=True)
class Priors:
    """The Dirichlet priors and the fixed probabilities of a grammar's switches.

    `alpha`, `decay` and `fixed` are keyed by a switch's full name (`passing(3)`), its bare name
    (`passing`) or EVERY, and the most specific key applies.

    A value's Dirichlet weight is `alpha * decay ** size`. Its size is the sum of the magnitudes of
    the numbers in it, less the smallest such sum in the switch. Several settings of `alpha` or
    `decay` span a grid of priors.

    A `fixed` switch is not learned. It has the given probabilities in the order of its domain, or
    uniform ones if the tuple is empty.

    `shared` maps a bare name to a weight for each value, and overrides `alpha` and `decay`. A value
    that it does not list gets the smallest of its weights.
    """

    alpha: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    decay: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    fixed: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    shared: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def updated(
        self, alpha: Any = None, decay: Any = None, fixed: Any = None, shared: Any = None
    ) -> "Priors":
        """These priors with some settings changed, which are checked first."""
        return Priors(
            {**self.alpha, **_table("alpha", alpha, _LEAST, _MOST)},
            {**self.decay, **_table("decay", decay, _LEAST, 1.0)},
            {**self.fixed, **_table("fixed", fixed, 0.0, 1.0, False)},
            {**self.shared, **{name: _by_value(it) for name, it in (shared or {}).items()}},
        )

    @property
    def names(self) -> set[str]:
        """The names of the switches that have an `alpha`, `decay` or `fixed` of their own."""
        return {*self.alpha, *self.decay, *self.fixed} - {EVERY}

    def grid(self) -> list["Priors"]:
        """Return one `Priors` for each combination of the settings of `alpha` and `decay`."""
        if math.prod(map(len, [*self.alpha.values(), *self.decay.values()])) > MAX_GRID:
            raise MelogramError(f"the grid of priors has more than {MAX_GRID} points")
        pairs = itertools.product(_choices(self.alpha), _choices(self.decay))
        return [replace(self, alpha=alpha, decay=decay) for alpha, decay in pairs]

    def arrays(self, switches: Iterable[Switch]) -> tuple[Floats, Floats]:
        """Return the Dirichlet weight and the fixed probability of each value of some switches.

        Both arrays run through the switches in order. The probability is NaN where it is not fixed.
        """
        made: dict[object, Floats] = {}
        columns = [np.empty((2, 0))]
        for switch in switches:
            names = (switch.name.replace(" ", ""), bare_name(switch.name), EVERY)
            alpha, decay, fixed = (
                next((table[name] for name in names if name in table), None)
                for table in (self.alpha, self.decay, self.fixed)
            )
            shared = self.shared.get(names[1])
            if (key := (alpha, decay, fixed, switch.values, shared and names[1])) not in made:
                weights = _shaped(switch, (alpha or [1.0])[0], (decay or [1.0])[0])
                if shared:
                    weights[:] = [shared.get(it) or min(shared.values()) for it in switch.values]
                made[key] = np.array([weights, _fixed(switch, fixed)])
            columns.append(made[key])
        prior, probabilities = np.concatenate(columns, axis=1)
        return prior, probabilities


def bare_name(switch: str) -> str:
    """Return the name of a switch or a symbol without its arguments: passing for passing(3)."""
    return switch.partition("(")[0]


def _choices(table: Mapping[str, tuple[float, ...]]) -> Iterator[dict[str, tuple[float, ...]]]:
    for settings in itertools.product(*table.values()):
        yield {name: (setting,) for name, setting in zip(table, settings, strict=True)}


def _by_value(weights: Mapping[str, float]) -> dict[str, float]:
    (checked,) = _table("a shared weight", list(weights.values()), _LEAST, _MOST, False).values()
    return dict(zip(weights, checked, strict=True))


def _shaped(switch: Switch, alpha: float, decay: float) -> Floats:
    """Return the Dirichlet weight of each value of a switch, as `Priors` defines it."""
    numbers = (re.findall(r"(?<![\w.])\d+(?:\.\d+)?", value) for value in switch.values)
    sizes = np.array([sum(map(float, digits)) for digits in numbers])
    return np.asarray(np.maximum(alpha * decay ** (sizes - sizes.min()), _LEAST))


def _fixed(switch: Switch, probabilities: tuple[float, ...] | None) -> Floats:
    count = len(switch.values)
    if not probabilities:
        return np.full(count, np.nan if probabilities is None else 1 / count)
    if len(probabilities) != count or abs(sum(probabilities) - 1) > 1e-4:
        raise MelogramError(
            f"the fixed probabilities of {switch.name} must sum to 1, with one for each of "
            + ", ".join(switch.values)
        )
    return np.array([it / sum(probabilities) for it in probabilities])


def _table(
    what: str, option: Any, least: float, most: float, is_grid: bool = True
) -> dict[str, tuple[float, ...]]:
    """Parse and check the option `what`, and return its numbers by the name of the switch.

    The option is a number, a sequence of numbers or a text such as '0.1/1', which applies to every
    switch; or it maps switches to those. With `is_grid`, repeated numbers are dropped.
    """
    entries = option if isinstance(option, Mapping) else {} if option is None else {EVERY: option}
    table = {}
    for name, settings in entries.items():
        uniform = what == "fixed" and isinstance(settings, str) and settings == "uniform"
        parts = settings.split("/") if isinstance(settings, str) else settings
        try:
            numbers = (
                () if uniform else tuple(map(float, [parts] if isinstance(parts, Real) else parts))
            )
        except (TypeError, ValueError):
            numbers = ()
        if not uniform and not (numbers and all(least <= it <= most for it in numbers)):
            raise MelogramError(
                f"{what} must be numbers from {least:g} to {most:g}, not {settings!r}"
            )
        table[str(name).replace(" ", "")] = tuple(dict.fromkeys(numbers)) if is_grid else numbers
    return table
