"""From counts to weights, by each method of learning; and what those weights cost.

Variational Bayes keeps a Dirichlet posterior with weights `prior + counts`. Its free energy

    F = KL(posterior || prior) - sum of log inside values under exp(E[log theta])

is the length of a bits-back code. MAP and Viterbi training take the posterior's mode, and EM the
counts alone; what they minimise is not a code length.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import digamma, gammaln, xlogy

from melogram.arrays import Floats
from melogram.inference.grammar import Switches

Method = Literal["vb", "map", "em", "viterbi"]


@dataclass(frozen=True)
class Estimator:
    """The M step of one learning method.

    Attributes
    ----------
    prior : (parameters,)
        The concentration parameters of the switches' Dirichlet priors.
    fixed : (parameters,)
        A parameter's probability if its switch is not learned, and otherwise NaN.
    """

    switches: Switches
    prior: Floats
    fixed: Floats
    method: Method = "vb"

    @cached_property
    def free(self) -> Floats:
        """1 for each parameter that is learned, and 0 for the others."""
        return np.isnan(self.fixed).astype(np.float64)

    @cached_property
    def _pseudo_counts(self) -> Floats:
        """The pseudo-counts: the prior for VB, 0 for EM, and the prior less 1 for a mode."""
        return {"vb": self.prior, "em": 0 * self.prior}.get(self.method, self.prior - 1)

    @cached_property
    def _log_normaliser(self) -> float:
        """The log of the prior's normalising constant, a product of multivariate beta functions."""
        return float(gammaln(self.prior).sum() - gammaln(self.switches.totals(self.prior)).sum())

    def with_fixed(self, weights: Floats) -> Floats:
        """Return `weights` with the fixed parameters set to their values."""
        return np.where(self.free, weights, self.fixed)

    def probabilities(self, counts: Floats) -> Floats:
        """Return each parameter's probability, given its expected count.

        This is the posterior mean for VB, the mode for MAP and Viterbi training, and the relative
        frequency for EM. A switch for which that is undefined gets its prior mean.
        """
        mass = counts + self._pseudo_counts
        mass = np.where(self.switches.totals(mass)[self.switches.owner] > 0, mass, self.prior)
        return self.with_fixed(self.switches.normalised(mass))

    def weights_and_cost(self, counts: Floats) -> tuple[Floats, float]:
        """Return the parameter weights for the next E step, and the objective's penalty in nats.

        For VB the weights are exp(E[log theta]) and the penalty is KL(posterior || prior).
        Otherwise they are the point estimate and minus its unnormalised log prior, which is 0 for
        EM.
        """
        if self.method != "vb":
            weights = self.probabilities(counts)
            return weights, -float(xlogy(self._pseudo_counts * self.free, weights).sum())
        posterior = self.prior + counts
        totals = self.switches.totals(posterior)
        log_weights = digamma(posterior) - digamma(totals)[self.switches.owner]
        divergence = self._log_normaliser + gammaln(totals).sum() - gammaln(posterior).sum()
        return self.with_fixed(np.exp(log_weights)), float(
            divergence + (counts * log_weights).sum()
        )
