"""Evaluating discovered patterns against an analyst's annotations."""

import warnings
from collections.abc import Sequence

import numpy as np

from melogram.libraries import need_extra

Points = Sequence[tuple[float, float]]
Annotations = Sequence[Sequence[Points]]
_MEASURES = ("establishment", "occurrence", "three_layer")
_THRESHOLD = 0.75


def _rounded(patterns: Annotations) -> list[list[Points]]:
    """Round onsets, since mir_eval compares them exactly and files vary in how they write 1/3."""
    return [
        [sorted({(round(float(onset), 3), float(pitch)) for onset, pitch in it}) for it in pattern]
        for pattern in patterns
    ]


def score(truth: Annotations, estimate: Annotations) -> dict[str, float]:
    """Return the MIREX establishment, occurrence and three-layer scores, and the Jaccard index.

    Each MIREX measure has an F1, a precision and a recall. The occurrence measure uses a similarity
    threshold of 0.75.
    """
    need_extra("mir_eval", "scoring", "scoring patterns")
    from mir_eval import pattern

    truth, estimate = _rounded(truth), _rounded(estimate)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        figures = (
            pattern.establishment_FPR(truth, estimate),
            pattern.occurrence_FPR(truth, estimate, thres=_THRESHOLD),
            pattern.three_layer_FPR(truth, estimate),
        )
    return {
        f"{measure}_{part}": float(value)
        for measure, values in zip(_MEASURES, figures, strict=True)
        for part, value in zip(("f1", "precision", "recall"), values, strict=True)
    } | {"jaccard": jaccard(truth, estimate)}


def jaccard(truth: Annotations, estimate: Annotations) -> float:
    """The mean Jaccard index of the annotated occurrences (Humphreys, section 5.6.3).

    Each annotated pattern is paired, greedily, with a found one of its own.
    """
    sums = np.zeros((len(truth), len(estimate)))
    for one, other in np.ndindex(sums.shape):
        ours = [set(it) for it in estimate[other]]
        for theirs in map(set, truth[one]):
            sums[one, other] += max(len(theirs & it) / len(theirs | it) for it in ours)
    total = 0.0
    while sums.any():
        row, column = np.unravel_index(sums.argmax(), sums.shape)
        total += sums[row, column]
        sums[row, :] = sums[:, column] = 0.0
    return float(total / max(sum(map(len, truth)), 1))
