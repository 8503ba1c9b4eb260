"""A probabilistic grammar as a model, whose code length is its variational free energy."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import GrammarError, MelogramError, MelogramWarning, unknown
from melogram.inference import learning
from melogram.inference.estimates import Estimator, Method
from melogram.models import backoff, sentences
from melogram.models.base import CodeLength, Model, Training, topped_up
from melogram.models.explained import Explainer
from melogram.models.fitted import Fitted
from melogram.models.message import Message
from melogram.models.priors import Priors, bare_name
from melogram.models.sentences import Encoding
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Data, Program


@dataclass(frozen=True)
class ProbabilisticModel(Model):
    """A grammar file, with how it is to be learned. `tabled` forces the general route.

    The switches of each name in `backoff` share a prior.
    """

    program: Program
    encoding: Encoding
    priors: Priors = field(default_factory=Priors)
    method: Method = "vb"
    restarts: int = 1
    anneal: bool = False
    seed: int = 0
    tabled: bool = False
    backoff: frozenset[str] = frozenset()

    @property
    def source(self) -> str:
        return self.program.source

    def code_length(self, message: Message) -> CodeLength:
        return self._coding(message)[1]

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        """The parameters are paid for by the note."""
        fitted, length = self._coding(message)
        return length, topped_up(fitted.training_bits(message), length, message)

    def _coding(self, message: Message) -> tuple[Fitted, CodeLength]:
        if self.method != "vb":
            raise MelogramError(
                f"{self.program.origin}: what {self.method} minimises is not a code length. "
                "Use method=vb, or score held-out melodies with --folds or --test"
            )
        fitted = self.fit(message)
        assert fitted.training.length is not None
        return fitted, fitted.training.length

    def fit(self, message: Message) -> Fitted:
        strings = [self.encoding.sentence(melody) for melody in message.melodies]
        data, grid = self.encoding.data(strings), self.priors.grid()
        ground = None if self.tabled else self.program.ground(data)
        explainer = Explainer(self.program, self.encoding, data, ground)
        if ground and (unmet := self._unknown_names(ground)):
            known = sorted(it.name.replace(" ", "") for it in ground.switches)
            raise MelogramError(f"{self.program.origin}: {unknown('switch', unmet[0], known)}")
        if self.backoff and not (ground and self.method == "vb"):
            raise MelogramError(
                f"{self.program.origin}: backoff needs method=vb, and a grammar that is not tabled"
            )
        fitted = Fitted(explainer, grid[0], self.method, message.opening_counts)
        if not strings:
            return replace(fitted, consulted=ground.consulted) if ground else fitted
        explained = explainer.explain(message.melodies, strings)
        if not ground and (unmet := self._unknown_names(explained.ground)):
            text = f"{self.program.origin}: no melody uses {unmet[0]}, so its prior has no effect"
            warnings.warn(text, MelogramWarning, stacklevel=2)
        ground = explained.ground

        def learn(priors: Priors, start: Floats | None = None) -> learning.Fit:
            estimator = Estimator(
                ground.grammar.switches, *priors.arrays(ground.switches), self.method
            )
            if self.method in ("map", "viterbi") and (estimator.prior < 1).any():
                raise MelogramError(
                    f"{self.method} takes the posterior's mode, so needs weights of 1 or more"
                )
            return learning.learn(
                explained.explanation,
                estimator,
                restarts=self.restarts,
                seed=self.seed,
                anneal=self.anneal,
                start=start,
            )

        fits = runtime.parallel(learn, grid)
        fit, priors = min(zip(fits, grid, strict=True), key=lambda pair: pair[0].objective)
        if not np.isfinite(fit.objective):
            raise GrammarError(f"{self.program.origin}: a melody needs a value that is fixed at 0")
        opening = message.opening_bits if self.encoding.pays_opening else 0.0
        side = sentences.side_bits(ground.consulted, data, Data()) + math.log2(len(grid))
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
            length if self.method == "vb" else None,
        )
        return replace(
            fitted,
            priors=priors,
            consulted=ground.consulted,
            switches=ground.switches,
            counts=fit.counts,
            training=training,
        )

    def _backed_off(
        self,
        ground: Ground,
        fit: learning.Fit,
        priors: Priors,
        learn: Callable[[Priors, Floats], learning.Fit],
    ) -> tuple[learning.Fit, Priors]:
        """Set the shared weights from the counts and learn again, for as long as that pays."""
        while True:
            shared = backoff.shared_weights(ground.switches, fit.counts, self.backoff)
            again = learn(proposed := priors.updated(shared=shared), fit.counts)
            price = backoff.side_bits(shared) - backoff.side_bits(priors.shared)
            if (fit.objective - again.objective) / math.log(2) < price + 1:
                return fit, priors
            fit, priors = again, proposed

    def _unknown_names(self, ground: Ground) -> list[str]:
        names = {switch.name.replace(" ", "") for switch in ground.switches}
        return sorted(self.priors.names - names - set(map(bare_name, names)))
