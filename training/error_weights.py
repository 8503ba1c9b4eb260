"""Fit the weights of the default wrong-note detector, and compare them with the stored ones.

One note of each melody is moved by a step. Every stepwise correction of every note is then an
example for a logistic regression, and is positive if it restores the melody. The log odds in bits
are the weighted evidence, plus an intercept, less the bits of an erratum. The bias then replaces
the intercept: it is the one with the best F-measure on the same errors.
"""

import argparse
import json
import tomllib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

import melogram as mg
from melogram.arrays import Floats
from melogram.models import registry
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.scores.piece import Piece
from melogram.tasks.errors import detectors, joint
from melogram.tasks.errors.error_model import STEPS, STEPWISE, Corrections, erratum_bits
from melogram.tasks.errors.trials import Trial
from melogram.tasks.held_out import splits

MANIFESTS = Path(__file__).parent.parent / "corpora"
FITTED_ON = {"essen1000a": slice(None), "oneills": slice(None), "chorales185": slice(1, None, 2)}
TESTED_ON = {"essen1000b": slice(None), "ryans": slice(None), "chorales185": slice(0, None, 2)}
FOLDS = 10
# Only the few chorales have harmony, so each of them is used with several different errors.
ERRORS_PER_CHORALE = 5
BIASES = np.arange(-2, 5, 0.25)


class Example(NamedTuple):
    """A trial, and each kind of evidence on its wrong melody, with shape (notes, 12)."""

    trial: Trial
    kinds: dict[str, Floats]


def examples(pieces: Sequence[Piece], melodies: Sequence[Piece], seed: int) -> list[Example]:
    """Put errors into the pieces, and gather evidence with models that saw no variant of them."""
    kept = splits.against(melodies, pieces, "variants").train
    models = joint.Models.fit(registry.resolve("ppm", Settings()), Message.of(kept))
    trials = [
        Trial.of(piece, seed * ERRORS_PER_CHORALE + error)
        for piece in pieces
        for error in range(ERRORS_PER_CHORALE if len(piece.voices) > 1 else 1)
    ]
    return [Example(it, *models.evidence(it.wrong, [it.wrong.melody])) for it in trials]


def regression(some: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    """Find the maximum-likelihood weights of the named kinds of evidence, in bits."""
    rows, costs, labels = [], [], []
    for trial, kinds in some:
        line = trial.wrong.melody
        restores = np.zeros((len(line), len(STEPS)), bool)
        pitches = Corrections.of(line).pitches[trial.note]
        restores[trial.note] = (pitches == trial.clean.melody.pitches[trial.note]) & (
            STEPS + trial.way == 0
        )
        usable = STEPWISE & np.isfinite(kinds["ppm"])
        rows.append(np.column_stack([*(kinds[it][usable] for it in names), np.ones(usable.sum())]))
        costs.append(np.broadcast_to(erratum_bits(line), usable.shape)[usable])
        labels.append(restores[usable])
    features, offset = np.log(2) * np.concatenate(rows), np.log(2) * np.concatenate(costs)
    positive = np.concatenate(labels)

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = features @ weights - offset
        value = np.logaddexp(0, log_odds).sum() - log_odds[positive].sum()
        return value / len(some), (expit(log_odds) - positive) @ features / len(some)

    result = minimize(loss, np.zeros(len(names) + 1), jac=True, method="BFGS")
    if not result.success:
        raise RuntimeError(f"the regression did not converge: {result.message}")
    return dict(zip(names, result.x[:-1].round(2).tolist(), strict=True))


def f_measure(some: Sequence[Example], weights: joint.Weights) -> float:
    """Give the mean F-measure of the default detector with these weights."""

    def one(trial: Trial, kinds: dict[str, Floats]) -> float:
        line = trial.wrong.melody
        detector = detectors.Detector(lambda *_: [weights.savings(kinds, line)], detectors.SHADOW)
        return trial.f_measure(detectors.suspects(trial.wrong, [line], detector, None))

    return float(np.mean([one(*example) for example in some]))


def fit(some: Sequence[Example]) -> joint.Weights:
    """Fit the weights, and then choose the bias.

    The metrical features take their weights from a regression on all the kinds of evidence, and the
    other kinds from a regression on those alone. docs/errors.md describes the same two stages.
    """
    others = [name for name in joint.KINDS if not name.startswith("metrical-")]
    by_kind = regression(some, list(joint.KINDS)) | regression(some, others)
    candidates = (joint.Weights(by_kind, bias) for bias in BIASES.tolist())
    return max(candidates, key=lambda weights: f_measure(some, weights))


def write(weights: joint.Weights, seed: int) -> None:
    """Store the weights in the package, with the credit and licence of each corpus."""
    corpora = {}
    for name in FITTED_ON:
        manifest = tomllib.loads((MANIFESTS / f"{name}.toml").read_text("utf-8"))
        corpora[name] = {key: manifest[key] for key in ("credit", "licence")}
    stored = {
        "origin": f"training/error_weights.py --seed {seed}",
        "weights": weights.by_kind,
        "bias": weights.bias,
        "corpora": corpora,
    }
    joint.WEIGHTS_FILE.write_text(json.dumps(stored, indent=2) + "\n", "utf-8")


def main() -> None:
    """Fit, print the comparison, and write the file if asked to."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="chooses the errors and the folds")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    options = parser.parse_args()
    warnings.simplefilter("ignore", mg.MelogramWarning)

    pieces = [piece for name, part in FITTED_ON.items() for piece in mg.load(name)[part]]
    melodies = detectors.Recipe.of(detectors.JOINT, Settings()).melodies(None)
    folds = splits.folds(pieces, FOLDS, options.seed, "variants")
    training = [it for fold in folds for it in examples(fold.test, melodies, options.seed)]
    stored, fitted = joint.stored_weights(), fit(training)

    def show(what: str, old: float, new: float, digits: int) -> None:
        print(f"{what:<32}{old:>8.{digits}f}{new:>8.{digits}f}", flush=True)

    print(f"{len(training):,} errors in {len(pieces):,} pieces\n{'':<32}  stored  fitted")
    for name in joint.KINDS:
        show(name, stored.by_kind[name], fitted.by_kind[name], 2)
    show("bias", stored.bias, fitted.bias, 2)
    for name, part in TESTED_ON.items():
        # The collections share tunes, so the variants of the fitted pieces are not tested on.
        unseen = splits.against(mg.load(name)[part], pieces, "variants").train
        test = examples(unseen, melodies, options.seed)
        show(
            f"F, {name}, {len(test):,} errors", f_measure(test, stored), f_measure(test, fitted), 3
        )
    if options.write:
        write(fitted, options.seed)


if __name__ == "__main__":
    main()
