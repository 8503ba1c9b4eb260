"""A probabilistic grammar as a model, whose code length is its variational free energy."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from melogram import runtime
from melogram.exceptions import GrammarError, MelogramError, unknown
from melogram.inference import learning
from melogram.inference.estimates import Estimator, Method
from melogram.models import sentences
from melogram.models.base import CodeLength, Model, Training
from melogram.models.explained import Explainer
from melogram.models.fitted import Fitted
from melogram.models.message import Message
from melogram.models.priors import Priors, bare_name
from melogram.models.sentences import Encoding
from melogram.pdcg.ground import Ground
from melogram.pdcg.program import Data, Program


@dataclass(frozen=True)
class ProbabilisticModel(Model):
    """A grammar file, with how it is to be learned. `tabled` forces the general route."""

    program: Program
    encoding: Encoding
    priors: Priors = field(default_factory=Priors)
    method: Method = "vb"
    restarts: int = 1
    anneal: bool = False
    seed: int = 0
    tabled: bool = False

    @property
    def source(self) -> str:
        return self.program.text

    def _coding(self, message: Message) -> Fitted:
        if self.method != "vb":
            raise MelogramError(
                f"{self.program.origin}: what {self.method} minimises is not a code length. "
                "Use method=vb, or score held-out melodies with --folds or --test"
            )
        return self.fit(message)

    def fit(self, message: Message) -> Fitted:
        strings = [self.encoding.sentence(melody) for melody in message.melodies]
        data, grid = self.encoding.data(strings), self.priors.grid()
        ground = None if self.tabled else self.program.ground(data)
        explainer = Explainer(self.program, self.encoding, data, ground)
        if ground:
            self._check_names(ground)
        fitted = Fitted(explainer, grid[0], self.method, message.opening_counts)
        if not strings:
            return replace(fitted, consulted=ground.consulted) if ground else fitted
        explained = explainer.explain(message.melodies, strings)
        ground = explained.ground

        def learn(priors: Priors) -> learning.Fit:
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
            )

        fits = runtime.parallel(learn, grid)
        fit, priors = min(zip(fits, grid, strict=True), key=lambda pair: pair[0].objective)
        if not np.isfinite(fit.objective):
            raise GrammarError(f"{self.program.origin}: a melody needs a value that is fixed at 0")
        opening = message.opening_bits if self.encoding.pays_opening else 0.0
        side = sentences.side_bits(ground.consulted, data, Data()) + math.log2(len(grid))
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

    def _check_names(self, ground: Ground) -> None:
        names = {switch.name.replace(" ", "") for switch in ground.switches}
        for name in sorted(self.priors.names - names - set(map(bare_name, names))):
            raise MelogramError(f"{self.program.origin}: {unknown('switch', name, sorted(names))}")
