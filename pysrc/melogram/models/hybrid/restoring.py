"""Rebuilding a fitted hybrid grammar from what `FittedHybrid.stored` wrote."""

import base64

import numpy as np

from melogram.models import storage
from melogram.models.grammar import programs
from melogram.models.hybrid import migration
from melogram.models.hybrid.fitted import FittedHybrid
from melogram.models.hybrid.model import HybridModel
from melogram.models.hybrid.voices import Voice, bare_melody
from melogram.saving import Fields


def restored(stored: Fields, trusted: bool) -> FittedHybrid:
    """Check the fields of a model file, and fill the library again from its melodies."""
    stored = migration.to_version_3(stored) if stored["version"] < 3 else stored
    voices = [
        Voice.of([bare_melody(str(name), storage.pitches_from(it)) for it in sentences])
        for name, sentences in stored["voices"]
    ]
    grammar, given = programs.from_fields(stored, trusted), frozenset(map(str, stored["given"]))
    fitted = HybridModel(*grammar, stored["settings"], given, stored["onset"] is not None).blank(
        voices
    )
    marks = np.frombuffer(base64.b64decode(stored["marks"]), "<i4").reshape(
        fitted.library.marks.shape
    )
    for voice in voices:
        fitted.remember(voice, marks[fitted.starts[-1] :][: len(voice.notes)])
    fitted.training = storage.training_from(stored["training"])
    fitted.counts[:], fitted.log_factors[:] = stored["counts"], stored["log_factors"]
    fitted.pitch.restore(stored["pitch"])
    if fitted.onset:
        fitted.onset.restore(stored["onset"])
    if not all(
        it.all()
        for it in (np.abs(fitted.log_factors) < 100, (fitted.counts >= 0) & (fitted.counts < 1e15))
    ):
        raise ValueError("a weight is out of range")
    return fitted
