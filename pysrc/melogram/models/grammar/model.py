"""A probabilistic grammar as a model, whose code length is its variational free energy."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import GrammarError, MelogramError, MelogramWarning, unknown
from melogram.inference import learning
from melogram.inference.estimates import Estimator, Method
from melogram.inference.learning import Fit
from melogram.models.base import CodeLength, Model, Training
from melogram.models.encoding import Encoding, side_bits
from melogram.models.family import choice, flag, number
from melogram.models.grammar import backoff
from melogram.models.grammar.annotated import AnnotatedForests
from melogram.models.grammar.explained import Explainer
from melogram.models.grammar.fitted import Fitted
from melogram.models.grammar.posterior import Posterior
from melogram.models.message import Message
from melogram.models.priors import Priors, bare_name
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Data, Program


@dataclass(frozen=True)
class Learning:
    """The options that say how a grammar learns. docs/grammars.md describes them."""

    method: Method = choice("vb", get_args(Method))
    restarts: int = number(1, 1, 9999)
    anneal: bool = flag(False)
    annotated: bool = flag(False)
    route: str = choice("auto", ("auto", "tabled"))


@dataclass(frozen=True)
class ProbabilisticModel(Model):
    """A grammar file, with how it is to be learned.

    The switches of each name in `backoff` share a prior.
    """

    program: Program
    encoding: Encoding
    priors: Priors = field(default_factory=Priors)
    learning: Learning = field(default_factory=Learning)
    seed: int = 0
    backoff: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return self.program.origin

    @property
    def source(self) -> str:
        return self.program.source

    @property
    def coded(self) -> str:
        if self.learning.annotated:
            raise MelogramError(f"{self.name}: annotated is for fit, parse and evaluate")
        return super().coded

    def fit(self, message: Message) -> Fitted:
        """Ground the grammar for a message, and learn its switches' probabilities.

        Each point of the grid of priors is fitted and the best is kept, with the choice paid for as
        side information. The result has a code length only if the method is variational Bayes.
        """
        sentences = [self.encoding.sentence(melody) for melody in message.melodies]
        data, grid = self.encoding.data(sentences), self.priors.grid()
        ground = None if self.learning.route == "tabled" else self.program.ground(data)
        explainer = Explainer(self.program, self.encoding, data, ground)
        if ground and (unused := self._unknown_names(ground)):
            known = sorted(it.name.replace(" ", "") for it in ground.switches)
            raise MelogramError(f"{self.name}: {unknown('switch', unused[0], known)}")
        if self.backoff and not (ground and self.learning.method == "vb"):
            raise MelogramError(
                f"{self.name}: backoff needs method=vb, and a grammar that is not tabled"
            )
        prior = Posterior(explainer, grid[0], self.learning.method, message.opening_counts)
        if not sentences:
            return Fitted(replace(prior, consulted=ground.consulted) if ground else prior)
        explained = explainer.explain(message.melodies, sentences)
        if not ground and (unused := self._unknown_names(explained.ground)):
            text = f"{self.name}: no melody uses {unused[0]}, so its prior has no effect"
            warnings.warn(text, MelogramWarning, stacklevel=2)
        ground, method, derivations = explained.ground, self.learning.method, explained.explanation
        if self.learning.annotated:
            derivations = AnnotatedForests(self.program, explained, message.melodies)

        def learn(priors: Priors, start: Floats | None = None) -> Fit:
            estimator = Estimator(ground.grammar.switches, *priors.arrays(ground.switches), method)
            if method in ("map", "viterbi") and (estimator.prior < 1).any():
                raise MelogramError(
                    f"{method} takes the posterior's mode, so needs weights of 1 or more"
                )
            return learning.learn(
                derivations,
                estimator,
                restarts=self.learning.restarts,
                seed=self.seed,
                anneal=self.learning.anneal,
                start=start,
            )

        fits = runtime.parallel(learn, grid)
        fit, priors = min(zip(fits, grid, strict=True), key=lambda pair: pair[0].objective)
        if not np.isfinite(fit.objective):
            raise GrammarError(f"{self.name}: a melody needs a value that is fixed at 0")
        opening = message.opening_bits if self.encoding.pays_opening else 0.0
        side = side_bits(ground.consulted, data, Data()) + math.log2(len(grid))
        side += self.program.side_bits
        if self.backoff:
            fit, priors = self._backed_off(ground, fit, priors, learn)
            side += backoff.side_bits(priors.shared)
        length = CodeLength(
            fit.objective / math.log(2) + opening + side, opening, side, fit.converged
        )
        training = Training(
            message.unit,
            message.notes,
            fit.history,
            fit.converged,
            length if method == "vb" and not self.learning.annotated else None,
        )
        learned = replace(prior, priors=priors, consulted=ground.consulted)
        return Fitted(replace(learned, switches=ground.switches, counts=fit.counts), training)

    def _backed_off(
        self,
        ground: Ground,
        fit: Fit,
        priors: Priors,
        learn: Callable[[Priors, Floats], Fit],
    ) -> tuple[Fit, Priors]:
        """Alternate estimating the shared weights and refitting, while each round saves a bit."""
        while True:
            shared = backoff.shared_weights(ground.switches, fit.counts, self.backoff)
            refit = learn(proposed := priors.updated(shared=shared), fit.counts)
            extra_bits = backoff.side_bits(shared) - backoff.side_bits(priors.shared)
            if (fit.objective - refit.objective) / math.log(2) < extra_bits + 1:
                return fit, priors
            fit, priors = refit, proposed

    def _unknown_names(self, ground: Ground) -> list[str]:
        """Return the names that have a prior but match no switch of the ground grammar."""
        names = {switch.name.replace(" ", "") for switch in ground.switches}
        return sorted(self.priors.names - names - set(map(bare_name, names)))
