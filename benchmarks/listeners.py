"""How well models predict listeners, as R squared, with bootstrap intervals.

For Manzara's two chorales it is between the listeners' and the model's information for each note.
For probe tones it is between the ratings and the rank of each probe's probability in its stimulus.

--references also scores the models that were there before `listener`. --weights fits the weights
of `listener` again, to melodies alone, and needs no listeners.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

import melogram as mg
from melogram.models.listener import counts, expectation
from melogram.tasks.held_out import variants
from melogram.tasks.predicting.listening import COUNTED, REMEMBERED
from timing import command, data_folder, report

RESAMPLES = 2000
QUIET = {"jobs": 1, "progress": False}


def melodies(corpora):
    return [it for name in corpora for it in mg.load(name, voice="top", **QUIET)]


def without_variants(train, pieces):
    barred = set(variants.between(pieces, train).other.tolist())
    return [it for at, it in enumerate(train) if at not in barred]


def predictions(stimuli, notes, probes, *model, **options):
    """A model's bits for the rows of `notes`, and its probabilities for those of `probes`."""
    chorales, contexts = (
        [stimuli[it] for it in rows.stimulus.unique()] for rows in (notes, probes)
    )
    bits = mg.surprise(chorales, *model, **options, **QUIET).set_index(["piece", "note"])
    ahead = mg.surprise(contexts, *model, show="next", **options, **QUIET)
    ahead = ahead.set_index(["piece", "pitch"])
    return (
        bits.information[list(zip(notes.stimulus, notes.note, strict=True))].to_numpy(),
        ahead.probability[list(zip(probes.stimulus, probes.pitch, strict=True))].to_numpy(),
    )


def r_squared(notes, probes, bits, probabilities):
    """Each study's figure and their mean. Row 0 is for the data, and the rest for resamples.

    Manzara's notes are resampled, and the other studies' stimuli. Every model gets the same ones.
    """
    ranks = pd.Series(np.asarray(probabilities)).groupby(probes.stimulus).rank()
    studies = [(notes.listeners_bits, bits, np.arange(len(notes)))]
    studies += [(it.rating, ranks[it.index], it.stimulus) for _, it in probes.groupby("study")]
    random, columns = np.random.default_rng(0), []
    for heard, predicted, units in studies:
        pairs = np.array([heard, predicted])
        groups = [np.flatnonzero(units == it) for it in np.unique(units)]
        draws = [range(len(groups)), *random.integers(len(groups), size=(RESAMPLES, len(groups)))]
        rows = (np.concatenate([groups[at] for at in draw]) for draw in draws)
        columns.append([np.corrcoef(pairs[:, it])[0, 1] ** 2 for it in rows])
    return np.column_stack([*columns, np.mean(columns, axis=0)])


def with_interval(figures):
    low, high = np.percentile(figures[1:], [2.5, 97.5])
    return f"{figures[0]:.3f} ({low:.3f} to {high:.3f})"


def main(folder):
    stimuli = mg.load(folder / "stimuli", voice="top", **QUIET)
    notes, probes = (pd.read_csv(folder / it) for it in ("manzara.csv", "probe-tones.csv"))
    models = {
        "IDyOM": (notes.idyom_bits, probes.idyom_probability),
        "Transformer": (notes.transformer_bits, probes.transformer_probability),
        "the default": predictions(stimuli, notes, probes),
        "listener, no rhythm": predictions(stimuli, notes, probes, "listener"),
    }
    if "--references" in sys.argv:
        chorales = [stimuli[it] for it in notes.stimulus.unique()]
        train = without_variants(melodies(REMEMBERED), chorales)
        for name in ("gilbert2", "ppm", "hybrid"):
            models[name] = predictions(stimuli, notes, probes, mg.fit(train, name, **QUIET))
    found = {name: r_squared(notes, probes, *it) for name, it in models.items()}
    print("model: Manzara; Cuddy and Lunney; Schellenberg; mean; mean less the Transformer's")
    for name, table in found.items():
        columns = [*table.T, table[:, -1] - found["Transformer"][:, -1]]
        print(f"{name}: " + "; ".join(map(with_interval, columns)))
    for name in ("fragment1", "manzara-long"):
        seconds, _ = command("surprise", folder / "stimuli" / f"{name}.mid", "-j", 1)
        report(f"the default on {name}, as a command", seconds)


def weights():
    """Maximise the likelihood of every twentieth melody, in its key, with counts from the rest."""
    every = melodies(COUNTED)
    tested = every[::20]
    memory = counts.Counts.of(without_variants(every, tested))
    contexts = counts.contexts_of(tested, counts.keys_of(tested))
    shape = (len(contexts.pitch), len(counts.INTERVALS))
    features = {
        name: np.take_along_axis(
            np.broadcast_to(memory.log_probabilities(name, contexts), shape),
            expectation.columns_of(contexts.pitch),
            axis=1,
        )
        for name in counts.EXPERTS
    }
    for name, order in expectation.REPEATS.items():
        features[name] = np.concatenate([expectation.repeats(it.pitches, order) for it in tested])
    moves = np.delete(np.arange(shape[0]), np.cumsum([len(it) for it in tested]) - 1)
    heard = np.arange(len(moves)), contexts.pitch[moves + 1]
    tails = expectation.tails(contexts.pitch[moves])

    def loss(values, table):
        logs = log_softmax(np.tensordot(values, table, 1) + tails, axis=1)
        errors = np.exp(logs)
        errors[heard] -= 1
        return -logs[heard].mean(), np.tensordot(table, errors, 2) / len(moves)

    for names in (expectation.PLAIN, expectation.METRICAL):
        table = np.array([features[it][moves] for it in names])
        best = minimize(loss, np.full(len(names), 0.2), (table,), jac=True, tol=1e-3)
        print(dict(zip(names, best.x.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", mg.MelogramWarning)
    if "--weights" in sys.argv:
        weights()
    elif data := data_folder():
        main(data / "listeners")
