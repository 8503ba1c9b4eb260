"""A fitted grammar behind the interface of all models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.inference import sampling
from melogram.models.base import CodeLength, Profile, Stored, Trained, Training, passages
from melogram.models.encoding import Encoding, side_bits
from melogram.models.grammar import parsing, programs
from melogram.models.grammar.posterior import Batch, Posterior
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.models.trees import Ranking
from melogram.pdcg.ground import Switch
from melogram.pdcg.program import Sentence
from melogram.scores.piece import Piece


@dataclass(frozen=True, eq=False)
class Fitted(Trained):
    """A grammar's posterior, and how its training went."""

    posterior: Posterior
    training: Training = field(default_factory=Training)

    @property
    def name(self) -> str:
        return self.posterior.explainer.program.origin

    @property
    def encoding(self) -> Encoding:
        return self.posterior.encoding

    @property
    def method(self) -> str:
        return self.posterior.method

    @property
    def priors(self) -> Priors:
        return self.posterior.priors

    @property
    def openings(self) -> Ints:
        return self.posterior.openings

    def information(self, message: Message) -> list[Profile]:
        from melogram.models.grammar import prefixes

        return prefixes.information(self.posterior, message)

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """No range is stretched for a correction, so one may have no derivation."""
        bits, changed = np.zeros(pitches.shape), Message(tuple(passages(line, pitches, steps)))
        bits[pitches >= 0] = self.posterior.together(changed, Message((line,))).bits()
        return bits

    def parse(self, message: Message, top: int) -> list[Ranking]:
        return parsing.rankings(self.posterior, message, top)

    def bits(self, message: Message) -> Floats:
        """A melody that stretches a range on its way is scored note by note, like its surprise."""
        bits, stretching = self.posterior.opening_information(message), []
        for batch in self.posterior.batches(message):
            bits[batch.members] += self._given_ending(batch)
            explained = batch.explained
            stages = [
                self.posterior.early_stages(it, explained.ground.consulted)
                for it in explained.sentences
            ]
            pairs = zip(batch.members, explained.index.tolist(), strict=True)
            stretching += [member for member, at in pairs if stages[at]]
        if stretching:
            some = Message(tuple(message.melodies[it] for it in stretching), message.unit)
            bits[stretching] = super().bits(some)
        return bits

    def training_bits(self, message: Message) -> Floats:
        """Like the free energy, these count the derivations that never end as lost."""
        sentences = self.posterior.together(message, message).bits()
        return self.posterior.opening_information(message) + sentences

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Score each melody alone. One that stretches a range or an alphabet pays for that.

        The receiver is first told whether any melody does, and then which. The vocabulary of
        sequences of symbols is given, as the 128 pitches are for notes.
        """
        opening, side = self.posterior.opening_information(message), np.zeros(len(message.melodies))
        bits, known, asked = opening.copy(), self.posterior.explainer.data, 0.0
        of_notes = self.encoding.of_notes
        for batch in (
            self.posterior.batches(message)
            if of_notes
            else [self.posterior.together(message, message)]
        ):
            bits[batch.members] += self._given_ending(batch)
            consulted = batch.explained.ground.consulted if of_notes else ()
            nothing = side_bits(consulted, known, known)
            stretch = side_bits(consulted, batch.explainer.data, known)
            side[batch.members] = (stretch > nothing) * (stretch + math.log2(len(side)) + 1)
            asked = max(asked, nothing)
        side += asked / len(side)
        bits += side
        whole, first, told = (float(it.sum()) for it in (bits, opening, side))
        return CodeLength(whole, first, told, self.training.converged), bits

    def _given_ending(self, batch: Batch) -> Floats:
        """Each sentence's bits, given that the derivation ends, as an improper one may not."""
        from melogram.inference import termination
        from melogram.models.grammar import tabled

        bits, explainer = batch.bits(), batch.explainer
        if not np.isfinite(bits).any():
            return bits
        if explainer.ground is None:
            ending = tabled.termination_probability(
                explainer.program, explainer.data, self.posterior.weigh
            )
        else:
            grammar = explainer.ground.grammar
            ending = termination.termination_probability(grammar, batch.weights)[grammar.start]
        return bits + math.log2(ending)

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        explainer = self.posterior.explainer
        if not (ground := explainer.ground):
            return explainer.program.sample(explainer.data, seeds, longest, self.posterior.weigh)
        weights = self.posterior.rule_weights(ground)
        return [
            it if isinstance(it, str) else tuple(ground.terminals[word] for word in it)
            for it in sampling.sample(ground.grammar, weights, seeds, longest)
        ]

    def stored(self) -> Stored:
        posterior, counts = self.posterior, iter(self.posterior.counts.tolist())
        distinct = dict.fromkeys(switch.values for switch in posterior.switches)
        domains, data = {values: at for at, values in enumerate(distinct)}, posterior.explainer.data
        fields = programs.fields_of(posterior.explainer.program, self.priors, self.training) | {
            "method": self.method,
            "symbols": [*data.symbols, *data.endings],
            "consulted": posterior.consulted,
            "openings": self.openings.tolist(),
            "domains": list(domains),
            "switches": [
                {
                    "kind": kind,
                    "name": name,
                    "domain": domains[values],
                    "counts": {value: count for value in values if (count := next(counts))},
                }
                for kind, name, values in posterior.switches
            ],
        }
        return Stored("melogram model", 3, fields)

    def switch_rows(self) -> dict[str, Any]:
        switches = (
            ground.switches
            if (ground := self.posterior.explainer.ground)
            else self.posterior.switches
        )
        prior = self.priors.arrays(switches)[0]
        return switch_rows(
            switches,
            self.posterior.probabilities(switches),
            self.posterior.counts_of(switches),
            prior,
        )


def switch_rows(
    switches: Sequence[Switch], probabilities: Floats, counts: Floats, prior: Floats
) -> dict[str, Any]:
    """Lay out the table of `FittedModel.switches`, given three figures for each value."""
    return {
        "switch": [it.name for it in switches for _ in it.values],
        "kind": [it.kind for it in switches for _ in it.values],
        "value": [value for it in switches for value in it.values],
        "probability": probabilities,
        "count": counts,
        "prior": prior,
    }
