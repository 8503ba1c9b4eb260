"""Rebuilding a saved `ppm`, from any version of its format."""

import numpy as np

from melogram.models import storage
from melogram.models.family import read_options
from melogram.models.ppm.access import PITCH, Access
from melogram.models.ppm.fitted import FittedPpm
from melogram.models.ppm.model import PpmModel
from melogram.models.ppm.options import Options
from melogram.saving import Fields
from melogram.scores.piece import Notes


def restored(stored: Fields) -> FittedPpm:
    """Count the stored melodies again, and then take the stored weights."""
    options = read_options(Options, stored["options"])
    if options.select:
        raise ValueError("its viewpoints were never selected")
    given, target = frozenset(stored.get("given", ())), stored.get("target", PITCH)
    model = PpmModel(options, Access(given, target, options.phrases))
    melodies = [_notes(model, stored, at) for at in range(len(stored["melodies"]))]
    sentences = [tuple(notes["symbol"]) for notes in melodies if model.content == "symbol"]
    fitted, _ = model.learned(melodies, model.encoding.data(sentences).symbols)
    tables = [table for predictor in fitted.predictors for table in predictor.weights]
    for table, values in zip(tables, stored["weights"], strict=True):
        table[:] = values
        if not np.all(np.abs(table[0]) < 1e3):
            raise ValueError("a weight is out of range")
    fitted.training = storage.training_from(stored["training"])
    return fitted


def _notes(model: PpmModel, stored: Fields, at: int) -> Notes:
    content = stored["melodies"][at]
    notes = model.access.blank(len(content), model.content)
    if model.content == "pitch":
        notes["pitch"] = storage.pitches_from(content)
    else:
        notes["symbol"] = np.fromiter(map(storage.symbol_from, content), object)
    for name in model.access.fields:
        notes[name] = np.array(stored["fields"][name][at], notes[name].dtype).reshape(
            notes[name].shape
        )
    if model.access.has_onsets and not np.isfinite(notes["onset"]).all():
        raise ValueError("an onset is missing")
    return notes
