"""Reading each corpus of an experiment only once, and hashing its corpora and grammars."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from melogram.exceptions import MelogramWarning
from melogram.experiments.files import READING, Cell, Experiment
from melogram.experiments.jobs import digest, notes_hash
from melogram.models.base import Model
from melogram.scores.corpus import Corpus
from melogram.scores.piece import Piece
from melogram.tasks.session import Pending, corpus_of
from melogram.viewpoints import Link


@dataclass
class Inputs:
    """A cache of an experiment's inputs.

    `corpora` and `grammars` describe what has been read so far, and are written to record.json.
    """

    experiment: Experiment
    trusted: bool
    corpora: list[dict[str, Any]] = field(default_factory=list)
    grammars: dict[str, str] = field(default_factory=dict)
    _read: dict[object, Corpus] = field(default_factory=dict)
    _hashes: dict[Piece, str] = field(default_factory=dict)

    def corpus(
        self,
        cell: Cell,
        key: str = "corpus",
        voice: str | None = None,
        *,
        chords: bool = False,
        link: Link | None = None,
    ) -> Corpus:
        """Return the corpus that `cell[key]` names, with the cell's voice selected.

        `voice` overrides the cell's voice. The source is read as chord symbols if the viewpoint
        `link` needs those, and with every note of its chords if `chords` is true.
        """
        reading: dict[str, Any] = {name: cell[name] for name in READING}
        reading |= {"chords": "spell"} if chords else {}
        whole = (cell[key], *reading.values(), bool(link and "symbols" in link.needs))
        if whole not in self._read:
            source = Pending(self.experiment.place(cell[key]), reading)
            with warnings.catch_warnings(
                action="ignore" if chords else "always", category=MelogramWarning
            ):
                self._read[whole] = corpus = corpus_of(source, "all", link)
            self.corpora.append(
                {"source": cell[key], "reading": {name: it for name, it in reading.items() if it}}
                | {"problems": list(map(str, corpus.problems)), "hash": self.hash(corpus)}
                | {"pieces": {piece.name: self.hash([piece]) for piece in corpus}}
            )
        part = (whole, voice or cell["voice"], cell["every"] if key == "corpus" else 1)
        if part not in self._read:
            corpus = self._read[whole]
            self._read[part] = corpus_of(Corpus(corpus[:: part[2]], corpus.problems), part[1])
        return self._read[part]

    def hash(self, pieces: Sequence[Piece]) -> str:
        """Give a hash of the notes of some pieces."""
        for piece in pieces:
            if piece not in self._hashes:
                self._hashes[piece] = notes_hash(piece)
        hashes = [self._hashes[piece] for piece in pieces]
        return hashes[0] if len(hashes) == 1 else digest(*hashes)

    def model_hash(self, cell: Cell, model: object) -> str:
        """Give a hash of a model's name, its options and its grammar's text."""
        if isinstance(model, Model) and model.source:
            self.grammars[cell["model"]] = digest(model.source)
        return digest(cell["model"], cell["seed"], self.grammars.get(cell["model"]))
