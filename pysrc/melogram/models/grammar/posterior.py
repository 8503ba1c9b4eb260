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
    """Melodies that are parsed with the same ground grammar.

    `members` holds their indices in the message, and `weights` the probability of each ground rule.
    """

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
    """A grammar with its priors and the expected counts from its training data.

    Attributes
    ----------
    explainer
        The grammar, with the ranges and alphabets of the training data.
    openings
        How many training melodies began on each pitch.
    consulted
        The grammar's queries about the data, such as its range. See `encoding.answers`.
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
        """Return the expected count of each value of some switches, concatenated in order."""
        counts = [np.zeros(0)]
        for switch in switches:
            values, seen = self._learned.get(_identity(switch), ((), counts[0]))
            if values != switch.values:
                by_value = dict(zip(values, seen.tolist(), strict=True))
                seen = np.array([by_value.get(value, 0.0) for value in switch.values])
            counts.append(seen)
        return np.concatenate(counts)

    def probabilities(self, switches: Sequence[Switch]) -> Floats:
        """Return the probability of each value of some switches, concatenated in order.

        A value that training never saw has a count of 0, and so only its prior weight.
        """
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

    def batches(self, message: Message, *, lenient: bool = False) -> Iterator[Batch]:
        """Parse a message's melodies, in batches that each need one grounding of the grammar.

        A range or an alphabet is widened only for the melodies that need it, so that a melody's
        results do not depend on which other melodies are in the message. If `lenient`, a melody may
        have no derivation.
        """
        encoding, known = self.explainer.encoding, self.explainer.data
        sentences = [encoding.sentence(melody) for melody in message.melodies]
        seen, groups = {*known.symbols, *known.endings}, defaultdict(list)
        for member, sentence in enumerate(sentences):
            groups[frozenset(sentence) - seen].append(member)
        merged: dict[object, tuple[Data, list[int]]] = {}
        for novel, members in groups.items():
            data = encoding.data([tuple(novel)], known)
            # Until a tabled grammar has met a sentence, there is no telling what it will ask.
            unasked = self.explainer.ground is None and not self.switches
            key = data if unasked else answers(self.consulted, data)
            merged.setdefault(key, (data, []))[1].extend(members)
        for data, members in merged.values():
            yield self._batch(message, sentences, sorted(members), data, lenient=lenient)

    def _batch(
        self,
        message: Message,
        sentences: list[Sentence],
        members: list[int],
        data: Data,
        *,
        lenient: bool = False,
    ) -> Batch:
        explainer = self.explainer_for(data)
        explained = explainer.explain(
            [message.melodies[it] for it in members],
            [sentences[it] for it in members],
            lenient=lenient,
        )
        return Batch(members, explainer, explained, self.rule_weights(explained.ground))

    def explainer_for(self, data: Data) -> Explainer:
        """Return the grammar with its ranges and alphabets widened to cover `data`."""
        known = self.explainer
        before, now = (answers(self.consulted, it) for it in (known.data, data))
        if before == now and known.ground is not None:
            return known
        return replace(known, data=data, ground=known.ground and known.program.ground(data))

    def early_stages(
        self, sentence: Sentence, consulted: tuple[tuple[str, ...], ...]
    ) -> list[tuple[slice, Data]]:
        """Split a sentence at each symbol that widens one of the grammar's ranges or alphabets.

        Return the slice before each such symbol, back to the previous one, paired with the data
        known during that slice. The part from the last such symbol on is left out, so most
        sentences give an empty list.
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
        """Return the bits of each melody's first pitch, or zeros if it is not coded separately."""
        if not self.explainer.encoding.pays_opening:
            return np.zeros(len(message.melodies))
        return message.opening_information(self.openings)

    def together(self, message: Message, real: Message) -> Batch:
        """Parse all of `message` as one batch, with the ranges widened to cover `real`.

        If `real` is another message, the melodies of `message` are allowed to have no derivation.
        """
        sentences = [self.encoding.sentence(melody) for melody in message.melodies]
        data = self.encoding.data(map(self.encoding.sentence, real.melodies), self.explainer.data)
        members, lenient = list(range(len(sentences))), real is not message
        return self._batch(message, sentences, members, data, lenient=lenient)


def _identity(switch: Switch) -> object:
    """Return the key under which a switch's learned counts are looked up.

    A draw is known by its name, since its domain may be widened. A rule switch is known by its
    values too, since tied nonterminals share a name but may have different rule labels.
    """
    return switch if switch.kind == "rule" else switch.name
