"""Learning switches from sentences: one loop for every method and every route.

Replacing the counts by those expected under their own weights never raises the objective. That map
converges slowly, so it is extrapolated by SQUAREM (Varadhan and Roland, 2008), and a jump is kept
only if it lowers the objective.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference import best
from melogram.inference.estimates import Estimator
from melogram.inference.explanation import Explanation, Forests

MAX_PASSES = 20_000
TOLERANCE = 1e-8
# Deterministic annealing raises the weights to each of these powers in turn, for so many passes.
_POWERS = np.linspace(0.6, 1.0, 9)[:-1]
_PASSES_PER_POWER = 30


@dataclass(frozen=True)
class Fit:
    """Where learning ended.

    Attributes
    ----------
    counts : (parameters,)
        Expected counts, which are 0 in a fixed switch.
    history
        The objective in nats after each round: for VB, the free energy. It never rises.
    passes
        How many times the sentences were summed over.
    converged
        False if learning stopped because it had used up its passes.
    """

    counts: Floats
    history: tuple[float, ...]
    passes: int
    converged: bool

    @property
    def objective(self) -> float:
        return self.history[-1]


class _Point(NamedTuple):
    counts: Floats
    energy: float
    expected: Floats


class _Objective:
    """The objective as a function of the counts, with the counts that it leads to."""

    def __init__(self, explanation: Explanation, estimator: Estimator) -> None:
        self.explanation, self.estimator, self.passes = explanation, estimator, 0

    def expect(self, weights: Floats) -> tuple[float, Floats]:
        runtime.checkpoint()
        self.passes += 1
        switches = self.estimator.switches
        if self.estimator.method == "viterbi":
            logs, counts = _best_counts(self.explanation.forests, switches.rule_weights(weights))
        else:
            logs, counts = self.explanation.expect(switches.rule_weights(weights))
        total = float((logs * self.explanation.copies).sum())
        return total, switches.parameter_counts(counts) * self.estimator.free

    def __call__(self, counts: Floats) -> _Point:
        weights, cost = self.estimator.weights_and_cost(counts)
        log_inside, expected = self.expect(weights)
        return _Point(counts, cost - log_inside, expected)


def _best_counts(forests: Forests, weights: Floats) -> tuple[Floats, Floats]:
    """Like `Explanation.expect`, for each sentence's best derivation alone."""
    logs, counts = np.empty(len(forests.copies)), np.zeros(len(weights))
    with np.errstate(divide="ignore"):
        log_weights = np.log(weights)
    found = runtime.parallel(
        lambda part: best.best(forests.block(part), log_weights, 1), range(len(forests.parts))
    )
    for members, (score, first, steps) in zip(forests.parts, found, strict=True):
        logs[members] = score[:, 0]
        copies = np.repeat(forests.copies[members], np.diff(first))
        counts += np.bincount(steps[:, 0], copies, len(weights))
    return logs, counts


def learn(
    explanation: Explanation,
    estimator: Estimator,
    *,
    restarts: int = 1,
    seed: int = 0,
    anneal: bool = False,
    start: Floats | None = None,
    max_passes: int = MAX_PASSES,
) -> Fit:
    """Minimise the objective from several random starts, and keep the lowest.

    Every sentence must have a derivation. With the counts to `start` from, there is one run.
    """
    switches = estimator.switches
    if start is not None:
        weights = estimator.weights_and_cost(start)[0]
        return _descend(_Objective(explanation, estimator), weights, max_passes)

    def run(restart: int) -> Fit:
        random, objective = (
            np.random.default_rng([seed, restart]),
            _Objective(explanation, estimator),
        )

        def shaken(weights: Floats, evenness: float) -> Floats:
            noise = random.gamma(evenness, size=switches.parameters)
            return estimator.with_fixed(switches.normalised(weights * noise + 1e-100))

        # The first run starts close to uniform, so that its end hardly depends on the seed. It
        # cannot start right there: that is a saddle point wherever states are interchangeable.
        weights = shaken(np.ones(switches.parameters), 1.0 if restart else 1000.0)
        for power in _POWERS if anneal else ():
            for _ in range(_PASSES_PER_POWER):
                weights = estimator.weights_and_cost(objective.expect(weights**power)[1])[0]
            weights = shaken(weights, 50.0)
        return _descend(objective, weights, max_passes)

    return min(runtime.parallel(run, range(restarts)), key=lambda fit: fit.objective)


def _descend(objective: _Objective, weights: Floats, max_passes: int) -> Fit:
    point = objective(objective.expect(weights)[1])
    history, longest, quiet = [point.energy], 4.0, 0
    while quiet < 3 and objective.passes < max_passes:
        # An unambiguous grammar's counts do not depend on its weights.
        if np.allclose(point.expected, point.counts, rtol=1e-12, atol=1e-12):
            return Fit(point.counts, tuple(history), objective.passes, converged=True)
        plain = objective(point.expected)
        better = plain if plain.energy <= point.energy else point
        if objective.estimator.method != "viterbi":
            better, longest = _extrapolate(objective, point, plain, better, longest)
        quiet = quiet + 1 if point.energy - better.energy <= TOLERANCE * abs(point.energy) else 0
        point = better
        history.append(point.energy)
    return Fit(point.counts, tuple(history), objective.passes, converged=quiet == 3)


def _extrapolate(
    objective: _Objective, point: _Point, plain: _Point, rival: _Point, longest: float
) -> tuple[_Point, float]:
    """One jump of SQUAREM. It works on square roots, so that a count cannot turn negative."""
    origin = np.sqrt(point.counts)
    change = np.sqrt(plain.counts) - origin
    bend = np.sqrt(plain.expected) - origin - 2 * change
    step = float(np.sqrt(np.square(change).sum() / max(np.square(bend).sum(), 1e-200)))
    step = min(max(step, 1.0), longest)
    jump = objective(np.square(origin + 2 * step * change + step**2 * bend))
    if np.isfinite(jump.energy):
        settled = objective(jump.expected)
        if settled.energy <= rival.energy:
            return settled, longest * 2 if step == longest else longest
    return rival, max(2.0, step / 2)
