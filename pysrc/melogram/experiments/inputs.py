"""What an experiment reads: each corpus and each grammar once, with its hash."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from melogram.exceptions import MelogramWarning
from melogram.experiments.files import Cell, Experiment
from melogram.experiments.jobs import digest, notes_hash
from melogram.models.base import Model
from melogram.models.message import Melody
from melogram.scores import loading
from melogram.scores.corpus import Corpus
from melogram.scores.piece import Piece

_READING = ("ties", "chords", "repeats", "phrases")


@dataclass
class Inputs:
    """`corpora` and `grammars` are what the record says of those that have been read."""

    experiment: Experiment
    trusted: bool
    corpora: list[dict[str, Any]] = field(default_factory=list)
    grammars: dict[str, str] = field(default_factory=dict)
    _read: dict[object, Corpus] = field(default_factory=dict)
    _hashes: dict[Piece, str] = field(default_factory=dict)

    def corpus(
        self, cell: Cell, key: str = "corpus", voice: str | None = None, *, chords: bool = False
    ) -> Corpus:
        """The source under some key. With `chords`, it is read again with all their notes."""
        reading: dict[str, Any] = {name: cell[name] for name in _READING}
        reading |= {"chords": "spell"} if chords else {}
        whole = (cell[key], *reading.values())
        if whole not in self._read:
            with warnings.catch_warnings(
                action="ignore" if chords else "always", category=MelogramWarning
            ):
                self._read[whole] = found = loading.load(
                    self.experiment.place(cell[key]), **reading
                )
            self.corpora.append(
                {"source": cell[key], "reading": {name: it for name, it in reading.items() if it}}
                | {"problems": list(map(str, found.problems)), "hash": self.hash(found)}
                | {"pieces": {piece.name: self.hash([piece]) for piece in found}}
            )
        part = (whole, voice or cell["voice"], cell["every"] if key == "corpus" else 1)
        if part not in self._read:
            found = self._read[whole]
            self._read[part] = Corpus(found[:: part[2]].voice(part[1]), found.problems)
        return self._read[part]

    def hash(self, pieces: Sequence[Melody]) -> str:
        for piece in pieces:
            assert isinstance(piece, Piece)
            if piece not in self._hashes:
                self._hashes[piece] = notes_hash(piece)
        hashes = [self._hashes[piece] for piece in pieces if isinstance(piece, Piece)]
        return hashes[0] if len(hashes) == 1 else digest(*hashes)

    def model_hash(self, cell: Cell, model: object) -> str:
        """Of its name, its options and its grammar's text."""
        if isinstance(model, Model) and model.source:
            self.grammars[cell["model"]] = digest(model.source)
        return digest(cell["model"], cell["seed"], self.grammars.get(cell["model"]))
