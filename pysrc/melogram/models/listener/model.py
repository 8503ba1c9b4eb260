"""`listener`: the normalised geometric mean of two predictions of the next pitch.

One is that of `expectation`, which knows scale degrees and infers the key. The other is that of
`ppm`, which remembers longer patterns. They have equal weight. Neither predicts the end.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
from scipy.special import entr

from melogram.arrays import Bools, Floats, Ints
from melogram.exceptions import MelogramError
from melogram.models.base import CodeLength, Distributions, Model, Profile, Trained, Training
from melogram.models.family import Settings
from melogram.models.listener import expectation
from melogram.models.listener.counts import KEYS, Counts
from melogram.models.message import Message, opening_probabilities
from melogram.scores.piece import TONIC, Piece

Builder = Callable[[str, Mapping[str, str], Settings], Model]
# The viewpoints are spelled out, so that a change to ppm's defaults does not change this model. Of
# the rhythm they read only where a note begins, which a listener knows as soon as it sounds.
_PLAIN = {"long": "pitch+from-first+from-key+steps", "short": "pitch+steps", "ends": "false"}
_METRICAL = {
    "long": _PLAIN["long"] + "+steps*metrical-level+from-key*metrical-level",
    "short": _PLAIN["short"] + "+pitch*posinbar",
}


@dataclass(frozen=True)
class ListenerModel(Model):
    """The model before training. `ppm` builds its Markov part, and it reads what is `offered`."""

    ppm: Builder
    offered: frozenset[str]

    @property
    def name(self) -> str:
        return "listener"

    @property
    def given(self) -> frozenset[str]:
        return self.offered

    @property
    def coded(self) -> str:
        return "pitch" if "rhythm" in self.given else "pitch with no ends"

    def fit(self, message: Message) -> "FittedListener":
        training = Training(message.unit, message.notes)
        return FittedListener(
            self, Counts.of(message.melodies), Patterns(self.ppm, message), training
        )

    def code_length(self, message: Message) -> CodeLength:
        _no_whole_code()

    def shares(self, message: Message) -> tuple[CodeLength, Floats]:
        _no_whole_code()


def _no_whole_code() -> NoReturn:
    raise MelogramError("listener scores only held-out melodies: use --folds or --test")


class Patterns:
    """The `ppm` part, fitted to some melodies with or without the metre when first used."""

    def __init__(self, ppm: Builder, message: Message) -> None:
        self._ppm, self._message = ppm, message

    @cached_property
    def plain(self) -> Trained:
        """The model of pitch alone."""
        return self._ppm("ppm", _PLAIN, Settings()).fit(self._message)

    @cached_property
    def metrical(self) -> Trained:
        """The model that reads each note's place in the bar."""
        return self._ppm("ppm", _METRICAL, Settings(given=frozenset(["rhythm"]))).fit(self._message)


@dataclass(eq=False, repr=False)
class FittedListener(Trained):
    """The two memories of a listener, which need not come from the same melodies."""

    model: ListenerModel
    counts: Counts
    patterns: Patterns
    training: Training

    @property
    def name(self) -> str:
        return "listener"

    @property
    def given(self) -> frozenset[str]:
        return self.model.given

    @property
    def codes_onsets(self) -> bool:
        return False

    @property
    def openings(self) -> Ints:
        return self.counts.first_pitches

    def remembering(self, message: Message) -> "FittedListener":
        """Keep the counts, and take the longer patterns from other melodies."""
        return replace(self, patterns=Patterns(self.model.ppm, message))

    def without(self, message: Message) -> "FittedListener":
        """Take some of the melodies that were counted out of the counts."""
        if not message.melodies:
            return self
        return replace(self, counts=self.counts - Counts.of(message.melodies))

    def distributions(self, message: Message) -> list[Distributions]:
        return [Distributions(self._predicted(melody)) for melody in message.melodies]

    def information(self, message: Message) -> list[Profile]:
        profiles = []
        for melody in message.melodies:
            table = self._predicted(melody)[:-1]
            bits = -np.log2(table[np.arange(len(melody)), melody.pitches])
            profiles.append(Profile(np.append(bits, 0.0), entr(table).sum(axis=1) / np.log(2)))
        return profiles

    def _predicted(self, melody: Piece) -> Floats:
        """Give `Distributions.pitch`. A melody with no metre is heard as pitches alone."""
        metrical = "rhythm" in self.given and bool(melody.notes["metre"][0].all())
        markov = self.patterns.metrical if metrical else self.patterns.plain
        weights = expectation.METRICAL if metrical else expectation.PLAIN
        keys = _stated_keys(melody) if "key" in self.given else None
        tonal = expectation.after_each_note(self.counts, weights, melody, keys)
        table = markov.distributions(Message((melody,)))[0].pitch
        table[:, :-1] = np.sqrt(
            table[:, :-1] * np.vstack([opening_probabilities(self.openings), tonal])
        )
        table /= table.sum(axis=1, keepdims=True)
        if "rhythm" in self.given:
            table[-1] = np.nan
        return table


def _stated_keys(melody: Piece) -> Bools:
    """Allow each note both modes of its stated tonic, or every key if it has none."""
    on_tonic = (np.arange(KEYS) - 7 * melody.notes["tonic"][:, None]) % 12 == 0
    return np.asarray(on_tonic | (melody.notes["estimated"][:, None] & TONIC > 0))
