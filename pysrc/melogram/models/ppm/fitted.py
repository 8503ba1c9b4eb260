"""A fitted `ppm`: a predictor of pitches or symbols, and one of onsets if those are coded."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from melogram.arrays import Floats, Ints
from melogram.exceptions import MelogramError
from melogram.inference.markov import mixture
from melogram.inference.markov.mixture import VALUES
from melogram.models.base import Distributions, Profile, Stored, Trained, Training
from melogram.models.encoding import Encoding
from melogram.models.family import write_options
from melogram.models.message import Message, draw_opening, opening_probabilities
from melogram.models.onsets import spelling_bits
from melogram.models.ppm.access import Access
from melogram.models.ppm.options import DEFAULT, Options, System, name_of
from melogram.models.ppm.predictor import Predictor
from melogram.models.ppm.strings import as_piece
from melogram.pdcg.program import Sentence
from melogram.scores.piece import NOTE, SIGNATURE, TONIC, Notes, Piece
from melogram.viewpoints import SYMBOLS

# A changed note is judged by itself and so many more.
_REACH = 5


@dataclass(eq=False, repr=False)
class FittedPpm(Trained):
    """The long-term memories and the weights stay as training left them, for every new melody.

    Attributes
    ----------
    content
        The field that `main` predicts: "pitch" or "symbol".
    melodies
        What may be read of each training melody.
    """

    options: Options
    access: Access
    content: str
    melodies: Sequence[Notes]
    vocabulary: Sequence[Hashable]
    main: Predictor
    onsets: Predictor | None
    training: Training = Training()  # noqa: RUF009

    @property
    def name(self) -> str:
        return "ppm"

    @property
    def encoding(self) -> Encoding:
        return Encoding.of("pitch" if self.content == "pitch" else SYMBOLS)

    @property
    def given(self) -> frozenset[str]:
        return self.access.given

    @property
    def codes_onsets(self) -> bool:
        return self.access.codes_onsets

    @property
    def predictors(self) -> list[Predictor]:
        """The main predictor, and then any of onsets."""
        return [self.main, self.onsets] if self.onsets else [self.main]

    @cached_property
    def openings(self) -> Ints:
        firsts = [notes["pitch"][0] for notes in self.melodies if self.content == "pitch"]
        return np.bincount(np.array(firsts, np.int64), minlength=VALUES)

    def _notes(self, message: Message) -> list[Notes]:
        return [self.access.notes_of(melody, self.content) for melody in message.melodies]

    def information(self, message: Message) -> list[Profile]:
        first, melodies, profiles = opening_probabilities(self.openings), self._notes(message), []
        opening = -np.log2(first)
        for notes, reading in zip(melodies, self.main.read(melodies), strict=True):
            bits, entropies = reading.information, reading.entropies
            if self.content == "pitch":
                bits = np.append(opening[notes["pitch"][0]], bits)
                entropies = np.append(first @ opening, entropies)
            profiles.append(Profile(bits, entropies))
        for at, reading in enumerate(self.onsets.read(melodies) if self.onsets else ()):
            bits = reading.information + spelling_bits(message.melodies[at])
            profiles[at].information[-1] = bits[-1]
            profiles[at] = profiles[at]._replace(
                onset_information=np.append(0.0, bits[:-1]),
                onset_entropy=np.append(0.0, reading.entropies),
            )
        return profiles

    def distributions(self, message: Message) -> list[Distributions]:
        if self.content != "pitch":
            return super().distributions(message)
        first, melodies = np.append(opening_probabilities(self.openings), 0.0), self._notes(message)
        pitches = [
            np.vstack([first, it.distributions]) for it in self.main.read(melodies, whole=True)
        ]
        for table in pitches if self.access.has_onsets else ():
            table[-1] = np.nan
        if self.onsets is None:
            return [Distributions(table) for table in pitches]
        onsets = (it.distributions for it in self.onsets.read(melodies, whole=True))
        return [Distributions(*tables) for tables in zip(pitches, onsets, strict=True)]

    def alternatives(self, piece: Piece, line: Piece, pitches: Ints, steps: Ints) -> Floats:
        """The short-term memory holds all the piece but the passage that is being judged."""
        main, strings = self.main, self.main.strings
        if strings.tabulated or self.access.fields:
            return super().alternatives(piece, line, pitches, steps)
        nats, work = np.zeros(pitches.shape), mixture.new_work(main.experts, len(piece), 0, VALUES)
        for voice in piece.lines:
            mixture.hold(main.experts, strings.of(self.access.notes_of(voice, "pitch")), work)
        own = strings.of(self.access.notes_of(line, "pitch"))
        mixture.alternatives(
            main.experts, main.memory, main.weights, own, _REACH, pitches, work, nats
        )
        return nats / math.log(2)

    def draw(self, seeds: list[int], longest: int) -> list[Sentence | str]:
        if self.access.has_onsets:
            raise MelogramError(
                "ppm reads a rhythm, which new notes do not have: to draw one too, fit it with "
                "--target pitch+onset"
            )
        if not self.options.ends:
            raise MelogramError("ppm: with ends=false, no melody would ever end")
        if not (words := range(VALUES) if self.content == "pitch" else self.vocabulary):
            raise MelogramError("ppm knows no symbol to draw until it is trained")
        return [self._drawn(seed, words, longest) for seed in seeds]

    def _drawn(self, seed: int, words: Sequence[Hashable], longest: int) -> Sentence | str:
        random, drawn = np.random.default_rng(seed), list[Hashable]()
        if self.content == "pitch":
            drawn.append(draw_opening(self.openings, seed))

        def so_far() -> Notes:
            notes = self.access.blank(len(drawn), self.content)
            notes[self.content] = np.fromiter(drawn, object)
            if self.content == "pitch" and "key" in self.given:
                return self.access.notes_of(_in_no_key(notes["pitch"]), "pitch")
            return notes

        for reading in self.main.read(
            (so_far() for _ in range(len(drawn), longest + 1)), whole=True
        ):
            if random.random() < reading.ending[-1]:
                return tuple(drawn)
            drawn.append(words[random.choice(len(words), p=reading.whole[-1])])
        return "long"

    def switch_rows(self) -> dict[str, Any]:
        """The memories of onsets are called onset_long and onset_short, as their options are."""
        rows = self.main.weight_rows()
        if self.onsets is None:
            return rows
        more = self.onsets.weight_rows()
        more["memory"] = np.char.add("onset_", more["memory"])
        return {name: np.append(rows[name], more[name]) for name in rows}

    def stored(self) -> Stored:
        """The counts are far larger than the melodies that they come from, so those are kept."""
        systems = [*self.main.system, *(self.onsets.system if self.onsets else System((), ()))]
        long, short, onset_long, onset_short = (tuple(map(name_of, it)) for it in systems)
        options = replace(self.options, long=long, short=short, select=False, candidates=(DEFAULT,))
        options = replace(options, onset_long=onset_long, onset_short=onset_short)
        fields = {
            "options": write_options(options),
            "given": sorted(self.access.given),
            "target": self.access.target,
            "training": asdict(self.training),
            "weights": [table.tolist() for it in self.predictors for table in it.weights],
            "melodies": [notes[self.content].tolist() for notes in self.melodies],
            "fields": {
                name: [_listed(notes[name]) for notes in self.melodies]
                for name in self.access.fields
            },
        }
        return Stored("melogram ppm", 3, fields)


def _in_no_key(pitches: Ints) -> Piece:
    notes = np.zeros(len(pitches), NOTE)
    notes["pitch"], notes["estimated"] = pitches, TONIC | SIGNATURE
    return as_piece(notes)


def _listed(column: Notes) -> Any:
    """JSON has no NaN, so None stands for it."""
    return np.where(np.isnan(column), np.array(None), column).tolist()
