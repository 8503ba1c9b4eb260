"""Rebuilding a fitted `hybrid` from what `FittedHybrid.stored` wrote."""

import base64

import numpy as np

from melogram.models import storage
from melogram.models.family import read_options
from melogram.models.grammar import programs
from melogram.models.hybrid.fitted import FittedHybrid
from melogram.models.hybrid.model import HybridModel
from melogram.models.hybrid.parameters import Options
from melogram.models.hybrid.voices import Voice
from melogram.saving import Fields


def restored(stored: Fields, trusted: bool) -> FittedHybrid:
    """Check the fields of a model file, and fill the library again from its melodies."""
    if not all(sentences for _, sentences in stored["voices"]):
        raise ValueError("a voice has no melody")
    voices = [
        Voice.of(str(name), [*map(storage.pitches_from, it)]) for name, it in stored["voices"]
    ]
    options = read_options(Options, stored["settings"])
    fitted = HybridModel(*programs.from_fields(stored, trusted), options).blank(voices)
    for voice in voices:
        fitted.remember(voice)
    fitted.training = storage.training_from(stored["training"])
    fitted.counts[:], fitted.log_factors[:] = stored["counts"], stored["log_factors"]
    values = np.frombuffer(base64.b64decode(stored["leanings"]), "<f4")
    fitted.table[stored["rows"]] = values.reshape(-1, fitted.table.shape[1])
    sound = [np.abs(fitted.table) < 100, np.abs(fitted.log_factors) < 100]
    if not all(it.all() for it in (*sound, (fitted.counts >= 0) & (fitted.counts < 1e15))):
        raise ValueError("a weight is out of range")
    return fitted
