"""A fitted grammar, as an implementation of the `Trained` interface."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.inference import sampling
from melogram.models.base import (
    CodeLength,
    Distributions,
    Profile,
    Stored,
    Trained,
    Training,
    passages,
)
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

    @property
    def codes_onsets(self) -> bool:
        return False

    def information(self, message: Message) -> list[Profile]:
        from melogram.models.grammar import prefixes

        return prefixes.information(self.posterior, message)

    def distributions(self, message: Message) -> list[Distributions]:
        from melogram.models.grammar import prefixes

        return prefixes.distributions(self.posterior, message)

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """Return the bits of the passage round each note, for each candidate correction.

        The grammar's ranges are widened only for the original voice, so a correction may have no
        derivation, and then costs infinitely many bits.
        """
        bits, changed = np.zeros(pitches.shape), Message(tuple(passages(line, pitches, steps)))
        bits[pitches >= 0] = self.posterior.together(changed, Message((line,))).bits()
        return bits

    def parse(self, message: Message, top: int) -> list[Ranking]:
        return parsing.rankings(self.posterior, message, top)

    def parse_within(self, message: Message, top: int) -> list[Ranking]:
        return parsing.constrained_rankings(self.posterior, message, top)

    def bits(self, message: Message) -> Floats:
        """Return each melody's information content in bits, its first pitch and end included.

        A melody that widens a range or an alphabet part-way through is scored note by note, so that
        the total equals the sum of its `information`.
        """
        bits, widening = self.posterior.opening_information(message), []
        for batch in self.posterior.batches(message):
            bits[batch.members] += self._given_ending(batch)
            explained = batch.explained
            stages = [
                self.posterior.early_stages(it, explained.ground.consulted)
                for it in explained.sentences
            ]
            pairs = zip(batch.members, explained.index.tolist(), strict=True)
            widening += [member for member, at in pairs if stages[at]]
        if widening:
            subset = Message(tuple(message.melodies[it] for it in widening), message.unit)
            bits[widening] = super().bits(subset)
        return bits

    def training_bits(self, message: Message) -> Floats:
        """Return minus log2 of each melody's probability, its first pitch included.

        As in the free energy, this is not conditioned on the derivation terminating.
        """
        sentences = self.posterior.together(message, message).bits()
        return self.posterior.opening_information(message) + sentences

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Return the code length of held-out melodies, each coded alone, and each one's bits.

        A melody that widens a range or an alphabet pays side information for that: the receiver is
        first told whether any melody does, and then which. For sequences of symbols the vocabulary
        is taken as known, as the 128 pitches are for notes.
        """
        opening, side = self.posterior.opening_information(message), np.zeros(len(message.melodies))
        bits, known, flag_bits = opening.copy(), self.posterior.explainer.data, 0.0
        of_notes = self.encoding.of_notes
        for batch in (
            self.posterior.batches(message)
            if of_notes
            else [self.posterior.together(message, message)]
        ):
            bits[batch.members] += self._given_ending(batch)
            consulted = batch.explained.ground.consulted if of_notes else ()
            unchanged = side_bits(consulted, known, known)
            widened = side_bits(consulted, batch.explainer.data, known)
            side[batch.members] = (widened > unchanged) * (widened + math.log2(len(side)) + 1)
            flag_bits = max(flag_bits, unchanged)
        side += flag_bits / len(side)
        bits += side
        sums = (float(bits.sum()), float(opening.sum()), float(side.sum()))
        return CodeLength(*sums, self.training.converged), bits

    def _given_ending(self, batch: Batch) -> Floats:
        """Return the bits of each melody of a batch, conditioned on the derivation terminating.

        This matters for an improper grammar, which gives some probability to infinite derivations.
        """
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
        """Return the grammar's text, its priors and its non-zero counts, ready to save as JSON."""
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
        posterior = self.posterior
        switches = (posterior.explainer.ground or posterior).switches
        counts, prior = posterior.counts_of(switches), self.priors.arrays(switches)[0]
        return switch_rows(switches, posterior.probabilities(switches), counts, prior)


def switch_rows(
    switches: Sequence[Switch], probabilities: Floats, counts: Floats, prior: Floats
) -> dict[str, Any]:
    """Lay out the table of `FittedModel.switches`. Each array has one entry per value."""
    return {
        "switch": [it.name for it in switches for _ in it.values],
        "kind": [it.kind for it in switches for _ in it.values],
        "value": [value for it in switches for value in it.values],
        "probability": probabilities,
        "count": counts,
        "prior": prior,
    }
