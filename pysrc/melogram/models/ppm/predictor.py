"""One mixture of Markov models with its memory: it predicts pitches, onsets or symbols."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from melogram import runtime
from melogram.arrays import Floats
from melogram.exceptions import LimitError
from melogram.inference.markov import contexts, mixture
from melogram.models.ppm.options import Options, System, name_of
from melogram.models.ppm.strings import Strings
from melogram.scores.piece import Notes
from melogram.viewpoints import Link

# Notes times experts times orders. Each takes about 16 bytes.
MAX_COUNTS = 1 << 27
_NO_ROWS = np.zeros((0, 0))


class Target(NamedTuple):
    """What a predictor is for: how its strings are laid out, and whether it codes their ends."""

    strings: Callable[[Sequence[Link]], Strings]
    ends: bool


class Reading(NamedTuple):
    """The predictions of what follows each value of a string.

    Attributes
    ----------
    ending : (length,)
        The probability of the end, which is 0 if ends are not coded.
    probability, entropy : (length,)
        The probability of the next value and the entropy in nats, given that there is one.
    whole : (length, choices)
        The probability of every value, given that there is one. It is empty unless asked for.
    """

    ending: Floats
    probability: Floats
    entropy: Floats
    whole: Floats

    @property
    def information(self) -> Floats:
        """The bits of each value after the first, and then those of the end."""
        probabilities = (1 - self.ending) * self.probability
        probabilities[-1] = self.ending[-1] or 1.0
        return np.asarray(0.0 - np.log2(probabilities))

    @property
    def entropies(self) -> Floats:
        """The entropy in bits of the choice at each value after the first, the end included."""
        stop, going = self.ending[:-1], 1 - self.ending[:-1]
        nats = going * (self.entropy[:-1] - np.log(going)) - stop * np.log(np.maximum(stop, 1e-300))
        return np.asarray(nats / math.log(2))

    @property
    def distributions(self) -> Floats:
        """The probability of every value and then of the end, after each value."""
        return np.column_stack([self.whole * (1 - self.ending[:, None]), self.ending])


class Predictor:
    """Learns from some melodies in one pass. Its long-term memory and its weights then stay fixed.

    Attributes
    ----------
    sent
        The bits that each of those melodies took.
    """

    def __init__(
        self, target: Target, system: System, options: Options, melodies: Sequence[Notes]
    ) -> None:
        self.system, self.ends = system, target.ends
        self.strings = strings = target.strings(system.links)
        count = len(system.links)
        self.experts = mixture.Experts(
            *(strings.anchor, strings.table, strings.classes),
            lasting=np.arange(count) < len(system.long),
            tag=strings.tag,
            order=options.order,
            tagged_order=min(options.order, options.link_order) if strings.is_tagged else -1,
            exclude=options.exclusion,
            smoothing=contexts.ESCAPES[options.escape],
        )
        notes, tokens = sum(map(len, melodies)), mixture.longest_context(self.experts)
        if (events := notes + len(melodies)) * count * (tokens + 1) > MAX_COUNTS:
            raise LimitError(f"ppm: {notes:,} notes are too many for this order: take a lower one")
        self.memory = contexts.new_memory(count, events, tokens)
        self.weights = mixture.first_weights(self.experts)
        self.sent = np.array([it.information.sum() for it in self._read(melodies, True, False)])

    def read(self, melodies: Iterable[Notes], *, whole: bool = False) -> Iterator[Reading]:
        """Predict each melody alone, and if asked give the `whole` distributions."""
        return self._read(melodies, False, whole)

    def _read(self, melodies: Iterable[Notes], learn: bool, whole: bool) -> Iterator[Reading]:
        experts, work = self.experts, None
        for notes in melodies:
            runtime.checkpoint()
            string = self.strings.of(notes)
            length, symbols, choices = len(string.values), self.strings.symbols, string.choices[-1]
            if work is None or not mixture.has_room(work, length, symbols, choices):
                work = mixture.new_work(experts, 2 * length, 2 * symbols, choices)
            found, rows = np.ones((3, length)), np.zeros((length, choices)) if whole else _NO_ROWS
            mixture.read(experts, self.memory, self.weights, string, learn, work, found, rows)
            yield Reading(found[0] * self.ends, found[1], found[2], rows)

    def weight_rows(self) -> dict[str, Any]:
        """Give each expert's weight in the mixture, by the longest context that matched."""
        count, depths = self.weights.value[0].shape
        return {
            "memory": np.repeat(np.where(self.experts.lasting, "long", "short"), depths),
            "viewpoint": np.repeat([name_of(it) for it in self.system.links], depths),
            "order": np.tile(np.arange(depths) - 1, count),
            "weight": self.weights.value[0].ravel(),
        }
