"""A grammar with the counts that it has learned, and the probabilities that follow from them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from melogram.arrays import Floats, Ints, offsets
from melogram.inference import sampling
from melogram.inference.estimates import Estimator, Method
from melogram.inference.grammar import Switches
from melogram.models import sentences
from melogram.models.base import CodeLength, Profile, Trained, Training
from melogram.models.explained import Explained, Explainer
from melogram.models.message import Message
from melogram.models.priors import Priors
from melogram.models.sentences import Encoding
from melogram.pdcg.ground import Ground, Switch
from melogram.pdcg.program import Data, Program, Sentence
from melogram.scores.piece import Piece

# A changed note is judged with so many on each side of it, as a sentence of their own.
_REACH = 7


class Batch(NamedTuple):
    """Some of a message's melodies, explained under one grounding, and its rules' weights."""

    members: list[int]
    explainer: Explainer
    explained: Explained
    weights: Floats


@dataclass(frozen=True, eq=False)
class Fitted(Trained):
    """`counts` has an entry for each value of each of `switches`; any other value counts 0."""

    explainer: Explainer
    priors: Priors
    method: Method
    opening_counts: Ints
    consulted: tuple[tuple[str, ...], ...] = ()
    switches: tuple[Switch, ...] = ()
    counts: Floats = field(default_factory=lambda: np.zeros(0))
    training: Training = field(default_factory=Training)

    @property
    def encoding(self) -> Encoding:
        return self.explainer.encoding

    @property
    def openings(self) -> Ints:
        return self.opening_counts

    @property
    def program(self) -> Program:
        return self.explainer.program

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
        return self.probabilities([switch])

    def batches(self, message: Message) -> Iterator[Batch]:
        """Explain some melodies. A range is stretched for those that need it and for no other, so
        that a melody's figures do not depend on its company."""
        encoding, known = self.explainer.encoding, self.explainer.data
        strings = [encoding.sentence(melody) for melody in message.melodies]
        seen, groups = {*known.symbols, *known.endings}, defaultdict(list)
        for member, sentence in enumerate(strings):
            groups[frozenset(sentence) - seen].append(member)
        merged: dict[object, tuple[Data, list[int]]] = {}
        for novel, members in groups.items():
            data = encoding.data([tuple(novel)], known)
            # Until a tabled grammar has met a sentence, there is no telling what it will ask.
            told = data if self._may_ask_more else sentences.answers(self.consulted, data)
            merged.setdefault(told, (data, []))[1].extend(members)
        for data, members in merged.values():
            yield self._batch(message, strings, sorted(members), data)

    @property
    def _may_ask_more(self) -> bool:
        return self.explainer.ground is None and not self.training.notes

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
        before, now = (sentences.answers(self.consulted, it) for it in (known.data, data))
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
                if at and sentences.answers(consulted, more) != sentences.answers(consulted, data):
                    stages.append((slice(begin, at), data))
                    begin = at
                data = more
        return stages

    def opening_information(self, message: Message) -> Floats:
        """The bits for each melody's first pitch, which are 0 if its sentence has that."""
        if not self.explainer.encoding.pays_opening:
            return np.zeros(len(message.melodies))
        return message.opening_information(self.openings)

    def bits(self, message: Message) -> Floats:
        """A melody that stretches a range on its way is scored note by note, like its surprise."""
        bits, stretching = self.opening_information(message), []
        for batch in self.batches(message):
            bits[batch.members] += self._given_ending(batch)
            explained = batch.explained
            stages = [
                self.early_stages(it, explained.ground.consulted) for it in explained.sentences
            ]
            pairs = zip(batch.members, explained.index.tolist(), strict=True)
            stretching += [member for member, at in pairs if stages[at]]
        if stretching:
            some = Message(tuple(message.melodies[it] for it in stretching), message.unit)
            bits[stretching] = super().bits(some)
        return bits

    def training_bits(self, message: Message) -> Floats:
        """The bits of each melody that was trained on. Like the free energy, they count
        derivations that never end as lost."""
        return self.opening_information(message) + _sentence_bits(self._together(message, message))

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Score each melody alone. One that stretches a range or an alphabet pays for that.

        The receiver is first told whether any melody does, and then which. The vocabulary of
        sequences of symbols is given, as the 128 pitches are for notes.
        """
        opening, side = self.opening_information(message), np.zeros(len(message.melodies))
        bits, known, asked = opening.copy(), self.explainer.data, 0.0
        of_notes = self.encoding.of_notes
        for batch in self.batches(message) if of_notes else [self._together(message, message)]:
            bits[batch.members] += self._given_ending(batch)
            consulted = batch.explained.ground.consulted if of_notes else ()
            nothing = sentences.side_bits(consulted, known, known)
            stretch = sentences.side_bits(consulted, batch.explainer.data, known)
            side[batch.members] = (stretch > nothing) * (stretch + math.log2(len(side)) + 1)
            asked = max(asked, nothing)
        side += asked / len(side)
        bits += side
        whole, opening_bits, side_bits = (float(it.sum()) for it in (bits, opening, side))
        return CodeLength(whole, opening_bits, side_bits, self.training.converged), bits

    def _given_ending(self, batch: Batch) -> Floats:
        """Each sentence's bits, given that the derivation ends, as an improper one may not."""
        from melogram.inference import termination
        from melogram.models import tabled

        bits, explainer = _sentence_bits(batch), batch.explainer
        if not np.isfinite(bits).any():
            return bits
        if explainer.ground is None:
            ending = tabled.chance_of_ending(explainer.program, explainer.data, self.weigh)
        else:
            grammar = explainer.ground.grammar
            ending = termination.chance_of_ending(grammar, batch.weights)[grammar.start]
        return bits + math.log2(ending)

    def _together(self, message: Message, real: Message) -> Batch:
        """Stretch the ranges for the `real` melodies. Any others may then have no derivation."""
        strings = [self.encoding.sentence(melody) for melody in message.melodies]
        data = self.encoding.data(map(self.encoding.sentence, real.melodies), self.explainer.data)
        members, lenient = list(range(len(strings))), real is not message
        return self._batch(message, strings, members, data, lenient=lenient)

    def information(self, message: Message) -> list[Profile]:
        from melogram.models.prefixes import information

        return information(self, message)

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        passages, wanted = [], pitches >= 0
        for place, column in np.argwhere(wanted).tolist():
            low = max(place - _REACH, 0)
            notes = line.notes[low : place + _REACH + 1].copy()
            notes["pitch"][place - low] = pitches[place, column]
            notes["step"][place - low] = steps[place, column]
            passages.append(replace(line, notes=notes))
        bits = np.zeros(pitches.shape)
        bits[wanted] = _sentence_bits(self._together(Message(tuple(passages)), Message((line,))))
        return bits

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        explainer = self.explainer
        if not (ground := explainer.ground):
            return explainer.program.sample(explainer.data, seeds, longest, self.weigh)
        weights = self.rule_weights(ground)
        return [
            it if isinstance(it, str) else tuple(ground.terminals[word] for word in it)
            for it in sampling.sample(ground.grammar, weights, seeds, longest)
        ]

    def switch_rows(self) -> dict[str, Any]:
        switches = ground.switches if (ground := self.explainer.ground) else self.switches
        prior = self.priors.arrays(switches)[0]
        return switch_rows(switches, self.probabilities(switches), self.counts_of(switches), prior)


def switch_rows(
    switches: Sequence[Switch], probabilities: Floats, counts: Floats, prior: Floats
) -> dict[str, Any]:
    return {
        "switch": [it.name for it in switches for _ in it.values],
        "kind": [it.kind for it in switches for _ in it.values],
        "value": [value for it in switches for value in it.values],
        "probability": probabilities,
        "count": counts,
        "prior": prior,
    }


def _identity(switch: Switch) -> object:
    """A draw's domain may be stretched. Tied nonterminals share a name, but not always labels."""
    return switch if switch.kind == "rule" else switch.name


def _sentence_bits(batch: Batch) -> Floats:
    log_inside, _ = batch.explained.explanation.expect(batch.weights)
    return np.asarray(-log_inside[batch.explained.index] / math.log(2))
