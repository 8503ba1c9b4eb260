"""What a model file holds of `hybrid`, besides its grammar: all its weights, and its library."""

import base64
from typing import Any

import numpy as np

from melogram.models.base import Training
from melogram.models.hybrid.fitted import FittedHybrid
from melogram.models.hybrid.leanings import STOP
from melogram.models.hybrid.model import OPTIONS, HybridModel
from melogram.models.hybrid.voices import Voice
from melogram.models.priors import Priors
from melogram.pdcg.program import Program


def fields_of(fitted: Any) -> dict[str, Any]:
    """The rows of leanings that are not 0 are kept as 32-bit floats, in base 64."""
    rows = np.flatnonzero(fitted.table.any(axis=1))
    return {
        "settings": fitted.settings.options,
        "counts": fitted.counts.tolist(),
        "log_factors": fitted.log_factors.tolist(),
        "rows": rows.tolist(),
        "leanings": base64.b64encode(fitted.table[rows].astype("<f4").tobytes()).decode(),
        "voices": [
            [voice.name, [voice.notes[low:high].tolist() for low, high in voice.sentences]]
            for voice in fitted.voices
        ],
    }


def restored(
    stored: dict[str, Any], program: Program, priors: Priors, training: Training
) -> FittedHybrid:
    voices = []
    for name, lists in stored["voices"]:
        sentences = [np.array(it, np.int64).reshape(len(it)) for it in lists]
        if not sentences or not all(0 <= it.min() <= it.max() < STOP for it in sentences):
            raise ValueError("a pitch is not from 0 to 127")
        voices.append(Voice.of(str(name), sentences))
    options = {key: stored["settings"][key] for key in OPTIONS if key != "grammar"}
    fitted = HybridModel(program, priors, options).blank(voices)
    for voice in voices:
        fitted.remember(voice)
    fitted.training = training
    fitted.counts[:], fitted.log_factors[:] = stored["counts"], stored["log_factors"]
    values = np.frombuffer(base64.b64decode(stored["leanings"]), "<f4")
    fitted.table[stored["rows"]] = values.reshape(-1, fitted.table.shape[1])
    sound = [np.abs(fitted.table) < 100, np.abs(fitted.log_factors) < 100]
    if not all(it.all() for it in (*sound, (fitted.counts >= 0) & (fitted.counts < 1e15))):
        raise ValueError("a weight is out of range")
    return fitted
