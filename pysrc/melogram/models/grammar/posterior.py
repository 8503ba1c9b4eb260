"""A grammar with the counts that it has learned, and the probabilities that follow from them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, offsets
from melogram.inference.estimates import Estimator, Method
from melogram.inference.grammar import Switches
from melogram.models.encoding import Encoding, answers
from melogram.models.grammar.explained import Explained, Explainer
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.pdcg.ground import Ground, Switch
from melogram.pdcg.program import Data, Sentence


class Batch(NamedTuple):
    """Some of a message's melodies, explained under one grounding, and its rules' weights."""

    members: list[int]
    explainer: Explainer
    explained: Explained
    weights: Floats

    def bits(self) -> Floats:
        """Give minus log2 of each member's inside probability."""
        log_inside, _ = self.explained.explanation.expect(self.weights)
        return np.asarray(-log_inside[self.explained.index] / math.log(2))


@dataclass(frozen=True, eq=False)
class Posterior:
    """What training has taught a grammar.

    Attributes
    ----------
    explainer
        The grammar, as it stands for the training data.
    openings
        How many training melodies began on each pitch.
    consulted
        What the grammar asked about the data.
    switches, counts
        The expected count of each value of each of these switches. Any other value counts 0.
    """

    explainer: Explainer
    priors: Priors
    method: Method
    openings: Ints
    consulted: tuple[tuple[str, ...], ...] = ()
    switches: tuple[Switch, ...] = ()
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def encoding(self) -> Encoding:
        """How the grammar reads a melody."""
        return self.explainer.encoding

    @cached_property
    def _learned(self) -> dict[object, tuple[tuple[str, ...], Floats]]:
        first = offsets([len(switch.values) for switch in self.switches]).tolist()
        return {
            _identity(switch): (switch.values, self.counts[first[at] : first[at + 1]])
            for at, switch in enumerate(self.switches)
        }

    def counts_of(self, switches: Sequence[Switch]) -> Floats:
        """The learned count of each value of some switches."""
        counts = [np.zeros(0)]
        for switch in switches:
            values, seen = self._learned.get(_identity(switch), ((), counts[0]))
            if values != switch.values:
                by_value = dict(zip(values, seen.tolist(), strict=True))
                seen = np.array([by_value.get(value, 0.0) for value in switch.values])
            counts.append(seen)
        return np.concatenate(counts)

    def probabilities(self, switches: Sequence[Switch]) -> Floats:
        """The probability of each value of some switches. A new value has its prior weight."""
        no_rule = np.zeros(0, np.int64)
        layout = Switches(offsets([len(switch.values) for switch in switches]), no_rule, no_rule)
        estimator = Estimator(layout, *self.priors.arrays(switches), self.method)
        return estimator.probabilities(self.counts_of(switches))

    def rule_weights(self, ground: Ground) -> Floats:
        """The probability of each rule of a ground grammar."""
        return ground.grammar.switches.rule_weights(self.probabilities(ground.switches))

    def weigh(self, switch: Switch) -> Floats:
        """Give the probability of each value of one switch, which Prolog has just met."""
        return self.probabilities([switch])

    def batches(self, message: Message) -> Iterator[Batch]:
        """Explain some melodies, in batches that each need one grounding of the grammar.

        A range is stretched for those that need it and for no other, so that a melody's figures do
        not depend on its company.
        """
        encoding, known = self.explainer.encoding, self.explainer.data
        strings = [encoding.sentence(melody) for melody in message.melodies]
        seen, groups = {*known.symbols, *known.endings}, defaultdict(list)
        for member, sentence in enumerate(strings):
            groups[frozenset(sentence) - seen].append(member)
        merged: dict[object, tuple[Data, list[int]]] = {}
        for novel, members in groups.items():
            data = encoding.data([tuple(novel)], known)
            # Until a tabled grammar has met a sentence, there is no telling what it will ask.
            told = data if self._may_ask_more else answers(self.consulted, data)
            merged.setdefault(told, (data, []))[1].extend(members)
        for data, members in merged.values():
            yield self._batch(message, strings, sorted(members), data)

    @property
    def _may_ask_more(self) -> bool:
        return self.explainer.ground is None and not self.switches

    def _batch(
        self,
        message: Message,
        strings: list[Sentence],
        members: list[int],
        data: Data,
        *,
        lenient: bool = False,
    ) -> Batch:
        explainer = self.explainer_for(data)
        explained = explainer.explain(
            [message.melodies[it] for it in members],
            [strings[it] for it in members],
            lenient=lenient,
        )
        return Batch(members, explainer, explained, self.rule_weights(explained.ground))

    def explainer_for(self, data: Data) -> Explainer:
        """The grammar with its ranges and alphabets stretched to hold some data."""
        known = self.explainer
        before, now = (answers(self.consulted, it) for it in (known.data, data))
        if before == now and known.ground is not None:
            return known
        return replace(known, data=data, ground=known.ground and known.program.ground(data))

    def early_stages(
        self, sentence: Sentence, consulted: tuple[tuple[str, ...], ...]
    ) -> list[tuple[slice, Data]]:
        """The runs of a sentence that come before its last stretch of a range or an alphabet.

        Each is paired with the data that are known by then. Most sentences have no such run.
        """
        data, stages, begin = self.explainer.data, [], 0
        seen = {*data.symbols, *data.endings}
        if not consulted or seen.issuperset(sentence):
            return []
        # An untrained grammar knows no way to end, and a switch cannot be left with no value.
        if not data.endings and self.encoding.is_ending(sentence[-1]):
            data = self.encoding.data([sentence[-1:]], data)
        for at, symbol in enumerate(sentence):
            if symbol not in seen:
                seen.add(symbol)
                more = self.encoding.data([(symbol,)], data)
                if at and answers(consulted, more) != answers(consulted, data):
                    stages.append((slice(begin, at), data))
                    begin = at
                data = more
        return stages

    def opening_information(self, message: Message) -> Floats:
        """The bits for each melody's first pitch, which are 0 if its sentence has that."""
        if not self.explainer.encoding.pays_opening:
            return np.zeros(len(message.melodies))
        return message.opening_information(self.openings)

    def together(self, message: Message, real: Message) -> Batch:
        """Stretch the ranges for the `real` melodies. Any others may then have no derivation."""
        strings = [self.encoding.sentence(melody) for melody in message.melodies]
        data = self.encoding.data(map(self.encoding.sentence, real.melodies), self.explainer.data)
        members, lenient = list(range(len(strings))), real is not message
        return self._batch(message, strings, members, data, lenient=lenient)


def _identity(switch: Switch) -> object:
    """A draw's domain may be stretched. Tied nonterminals share a name, but not always labels."""
    return switch if switch.kind == "rule" else switch.name
