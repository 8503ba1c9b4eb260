"""Parameter learning: one loop of E and M steps for VB, MAP, EM and Viterbi training.

An update replaces the counts by those that are expected under the weights which they give, and
never raises the objective. This iteration converges slowly, so it is extrapolated by SQUAREM
(Varadhan and Roland, 2008), and an extrapolated step is kept only if it is no worse than a plain
one.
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
# Deterministic annealing raises the weights to each of these powers (inverse temperatures) in turn.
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
    """Some `counts`, the objective there (`energy`), and the `expected` counts one update later."""

    counts: Floats
    energy: float
    expected: Floats


class _Objective:
    """The objective as a function of the counts. `passes` counts the E steps that it has run."""

    def __init__(self, explanation: Explanation, estimator: Estimator) -> None:
        self.explanation, self.estimator, self.passes = explanation, estimator, 0

    def expect(self, weights: Floats) -> tuple[float, Floats]:
        """Run one E step with a weight for each parameter.

        Returns the log weight of the whole corpus, and each parameter's expected count, which is 0
        if the parameter is fixed.
        """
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
    """Return the same as `Explanation.expect`, but from each sentence's Viterbi parse alone."""
    logs, counts = np.empty(len(forests.copies)), np.zeros(len(weights))
    with np.errstate(divide="ignore"):
        log_weights = np.log(weights)
    results = runtime.parallel(
        lambda part: best.best(forests.block(part), log_weights, False, 1),
        range(len(forests.parts)),
    )
    for members, (score, first, steps) in zip(forests.parts, results, strict=True):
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
    """Minimise the objective from `restarts` random starting points, and return the best run.

    Every sentence must have a derivation. With `anneal`, each run begins with deterministic
    annealing. If the counts `start`, of shape (parameters,), are given, there is a single run from
    them. A run stops once it has made `max_passes` E steps.
    """
    switches = estimator.switches
    if start is not None:
        weights = estimator.weights_and_cost(start)[0]
        return _minimise(_Objective(explanation, estimator), weights, max_passes)

    def run(restart: int) -> Fit:
        random, objective = (
            np.random.default_rng([seed, restart]),
            _Objective(explanation, estimator),
        )

        def perturbed(weights: Floats, shape: float) -> Floats:
            noise = random.gamma(shape, size=switches.parameters)
            return estimator.with_fixed(switches.normalised(weights * noise + 1e-100))

        # The first run starts close to uniform, so that its end hardly depends on the seed. It
        # cannot start right there: that is a saddle point wherever states are interchangeable.
        weights = perturbed(np.ones(switches.parameters), 1.0 if restart else 1000.0)
        for power in _POWERS if anneal else ():
            for _ in range(_PASSES_PER_POWER):
                weights = estimator.weights_and_cost(objective.expect(weights**power)[1])[0]
            weights = perturbed(weights, 50.0)
        return _minimise(objective, weights, max_passes)

    return min(runtime.parallel(run, range(restarts)), key=lambda fit: fit.objective)


def _minimise(objective: _Objective, weights: Floats, max_passes: int) -> Fit:
    """Iterate from some parameter weights until three rounds in a row gain next to nothing."""
    point = objective(objective.expect(weights)[1])
    history, longest, stalls = [point.energy], 4.0, 0
    while stalls < 3 and objective.passes < max_passes:
        # An unambiguous grammar's counts do not depend on its weights.
        if np.allclose(point.expected, point.counts, rtol=1e-12, atol=1e-12):
            return Fit(point.counts, tuple(history), objective.passes, converged=True)
        plain = objective(point.expected)
        better = plain if plain.energy <= point.energy else point
        if objective.estimator.method != "viterbi":
            better, longest = _extrapolate(objective, point, plain, better, longest)
        stalls = stalls + 1 if point.energy - better.energy <= TOLERANCE * abs(point.energy) else 0
        point = better
        history.append(point.energy)
    return Fit(point.counts, tuple(history), objective.passes, converged=stalls == 3)


def _extrapolate(
    objective: _Objective, point: _Point, plain: _Point, fallback: _Point, longest: float
) -> tuple[_Point, float]:
    """Try one SQUAREM step from `point`, whose plain update is `plain`.

    The step length is at most `longest`, and the step is followed by one plain update. Returns the
    result, or `fallback` if that is better, and the next limit on the step length. The
    extrapolation is done on the square roots of the counts, so that no count can become negative.
    """
    origin = np.sqrt(point.counts)
    change = np.sqrt(plain.counts) - origin
    curve = np.sqrt(plain.expected) - origin - 2 * change
    step = float(np.sqrt(np.square(change).sum() / max(np.square(curve).sum(), 1e-200)))
    step = min(max(step, 1.0), longest)
    jump = objective(np.square(origin + 2 * step * change + step**2 * curve))
    if np.isfinite(jump.energy):
        settled = objective(jump.expected)
        if settled.energy <= fallback.energy:
            return settled, longest * 2 if step == longest else longest
    return fallback, max(2.0, step / 2)
