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
from melogram.models.message import Message, opening_chances
from melogram.models.priors import Priors
from melogram.models.sentences import Encoding
from melogram.pdcg.ground import Switch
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
    openings: Ints
    consulted: tuple[tuple[str, ...], ...] = ()
    switches: tuple[Switch, ...] = ()
    counts: Floats = field(default_factory=lambda: np.zeros(0))
    training: Training = field(default_factory=Training)

    @property
    def encoding(self) -> Encoding:
        return self.explainer.encoding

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
        explainer = self.explainer
        before, now = (sentences.answers(self.consulted, it) for it in (explainer.data, data))
        if before != now or explainer.ground is None:
            ground = explainer.ground and explainer.program.ground(data)
            explainer = replace(explainer, data=data, ground=ground)
        explained = explainer.explain(
            [message.melodies[it] for it in members],
            [strings[it] for it in members],
            lenient=lenient,
        )
        ground = explained.ground
        weights = ground.grammar.switches.rule_weights(self.probabilities(ground.switches))
        return Batch(members, explainer, explained, weights)

    def opening_information(self, message: Message) -> Floats:
        """The bits for each melody's first pitch, which are 0 if its sentence has that."""
        if not self.explainer.encoding.pays_opening:
            return np.zeros(len(message.melodies))
        return np.asarray(-np.log2(opening_chances(self.openings))[message.openings])

    def bits(self, message: Message) -> Floats:
        bits = self.opening_information(message)
        for batch in self.batches(message):
            bits[batch.members] += _sentence_bits(batch)
        return bits

    def held_out(self, message: Message) -> tuple[CodeLength, Floats]:
        """Ranges are stretched once for all the melodies, and that is paid for."""
        batch, data = self._together(message, message)
        side = sentences.side_bits(batch.explained.ground.consulted, data, self.explainer.data)
        opening = self.opening_information(message)
        bits = _sentence_bits(batch) + opening + side / len(opening)
        length = CodeLength(float(bits.sum()), float(opening.sum()), side, self.training.converged)
        return length, bits

    def _together(self, message: Message, real: Message) -> tuple[Batch, Data]:
        """Stretch the ranges for the `real` melodies. Any others may then have no derivation."""
        strings = [self.encoding.sentence(melody) for melody in message.melodies]
        data = self.encoding.data(map(self.encoding.sentence, real.melodies), self.explainer.data)
        members, lenient = list(range(len(strings))), real is not message
        return self._batch(message, strings, members, data, lenient=lenient), data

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
        bits[wanted] = _sentence_bits(self._together(Message(tuple(passages)), Message((line,)))[0])
        return bits

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        explainer = self.explainer
        if not (ground := explainer.ground):
            return explainer.program.sample(explainer.data, seeds, longest, self.weigh)
        weights = ground.grammar.switches.rule_weights(self.probabilities(ground.switches))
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
    """Given that the derivation ends, which in an improper grammar it may not."""
    from melogram.inference import termination

    explained, grammar = batch.explained, batch.explained.ground.grammar
    log_inside, _ = explained.explanation.expect(batch.weights)
    if explained.words is not None and np.isfinite(log_inside).any():
        log_inside -= math.log(termination.chance_of_ending(grammar, batch.weights)[grammar.start])
    return np.asarray(-log_inside[explained.index] / math.log(2))
