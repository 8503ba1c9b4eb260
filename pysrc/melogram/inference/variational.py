"""Variational Bayes for switches with Dirichlet priors.

The posterior is a Dirichlet with weights `prior + counts`. Its free energy is

    F = KL(posterior || prior) - sum of log inside values under exp(E[log theta])

and is the length of a bits-back code for the sentences. Replacing the counts by those expected
under the same weights never raises F. That map converges slowly, so it is extrapolated by SQUAREM
(Varadhan and Roland, 2008), and a jump is kept only if it lowers F.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln

from melogram import runtime
from melogram.arrays import Floats
from melogram.inference.explanation import Explanation
from melogram.inference.grammar import Switches

MAX_PASSES = 20_000
TOLERANCE = 1e-8


@dataclass(frozen=True)
class Fit:
    """Where learning ended.

    Attributes
    ----------
    counts : (parameters,)
        Expected counts: the posterior's weights less the prior's.
    history
        The free energy in nats after each round. It never rises.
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
    def free_energy(self) -> float:
        return self.history[-1]


class _Point(NamedTuple):
    counts: Floats
    energy: float
    expected: Floats


class _Objective:
    """The free energy as a function of the counts, with the counts that it leads to."""

    def __init__(self, explanation: Explanation, switches: Switches, prior: Floats) -> None:
        self.explanation, self.switches, self.prior = explanation, switches, prior
        self.constant = gammaln(prior).sum() - gammaln(switches.totals(prior)).sum()
        self.passes = 0

    def expect(self, weights: Floats) -> tuple[float, Floats]:
        runtime.checkpoint()
        self.passes += 1
        log_inside, counts = self.explanation.expect(self.switches.rule_weights(weights))
        total = float((log_inside * self.explanation.copies).sum())
        return total, self.switches.parameter_counts(counts)

    def __call__(self, counts: Floats) -> _Point:
        posterior = self.prior + counts
        totals = self.switches.totals(posterior)
        log_weights = digamma(posterior) - digamma(totals)[self.switches.owner]
        log_inside, expected = self.expect(np.exp(log_weights))
        divergence = self.constant + gammaln(totals).sum() - gammaln(posterior).sum()
        divergence += (counts * log_weights).sum()
        return _Point(counts, float(divergence - log_inside), expected)


def learn(
    explanation: Explanation,
    switches: Switches,
    prior: Floats,
    *,
    restarts: int = 1,
    seed: int = 0,
    max_passes: int = MAX_PASSES,
) -> Fit:
    """Minimise the free energy from several random starts, and keep the lowest.

    Every sentence must have a derivation.
    """

    def run(restart: int) -> Fit:
        # The first run starts close to uniform, so that its end hardly depends on the seed. It
        # cannot start right there: that is a saddle point wherever states are interchangeable.
        evenness = 1.0 if restart else 1000.0
        start = np.random.default_rng([seed, restart]).gamma(evenness, size=switches.parameters)
        objective = _Objective(explanation, switches, prior)
        return _descend(objective, switches.normalised(start), max_passes)

    return min(runtime.parallel(run, range(restarts)), key=lambda fit: fit.free_energy)


def _descend(objective: _Objective, weights: Floats, max_passes: int) -> Fit:
    point = objective(objective.expect(weights)[1])
    history, longest, quiet = [point.energy], 4.0, 0
    while quiet < 3 and objective.passes < max_passes:
        # An unambiguous grammar's counts do not depend on its weights.
        if np.allclose(point.expected, point.counts, rtol=1e-12, atol=1e-12):
            return Fit(point.counts, tuple(history), objective.passes, converged=True)
        point, longest = _extrapolate(objective, point, longest)
        quiet = quiet + 1 if history[-1] - point.energy <= TOLERANCE * point.energy else 0
        history.append(point.energy)
    return Fit(point.counts, tuple(history), objective.passes, converged=quiet == 3)


def _extrapolate(objective: _Objective, point: _Point, longest: float) -> tuple[_Point, float]:
    """One round of SQUAREM. It works on square roots, so that a count cannot turn negative."""
    plain = objective(point.expected)
    origin = np.sqrt(point.counts)
    change = np.sqrt(plain.counts) - origin
    bend = np.sqrt(plain.expected) - origin - 2 * change
    step = float(np.sqrt(np.square(change).sum() / max(np.square(bend).sum(), 1e-300)))
    step = min(max(step, 1.0), longest)
    jump = objective(np.square(origin + 2 * step * change + step**2 * bend))
    best = plain if plain.energy <= point.energy else point
    if np.isfinite(jump.energy):
        settled = objective(jump.expected)
        if settled.energy <= best.energy:
            return settled, longest * 2 if step == longest else longest
    return best, max(2.0, step / 2)
