"""Strings with repeats in them, and plain views of a text."""

import numpy as np
from hypothesis import strategies as st

from melogram.slg.text import Text

motifs = st.lists(st.integers(-2, 1), min_size=1, max_size=5)
repetitive = st.lists(motifs, min_size=1, max_size=4).flatmap(
    lambda pool: st.lists(st.sampled_from(pool), max_size=14).map(lambda it: sum(it, []))  # noqa: RUF017
)
inputs = st.lists(repetitive | st.lists(st.integers(0, 2), max_size=50), min_size=1, max_size=3)


def text_of(strings):
    return Text.of([np.array(string, np.int64) for string in strings])


def words_of(text, repeats):
    starts = repeats.places[repeats.low]
    return [tuple(text.letters[at : at + n]) for at, n in zip(starts, repeats.length, strict=True)]


def strings_of(text):
    return [part[:-1].tolist() for part in np.split(text.letters, text.first[1:-1])]
