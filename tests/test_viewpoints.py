import numpy as np
import pytest

import melogram as mg
from melogram import viewpoints
from melogram.viewpoints import Formula, Frame

# The opening of the first fugue of the Well-Tempered Clavier, and then a sharpened note.
TUNE = "X:1\nM:4/4\nL:1/8\nK:C\nz CDE F>G EA | D^D\n"
EXPECTED = {
    "pitch": [60, 62, 64, 65, 67, 64, 69, 62, 63],
    "interval": [2, 2, 1, 2, -3, 5, -7, 1],
    "pitch-class": [0, 2, 4, 5, 7, 4, 9, 2, 3],
    "contour": [1, 1, 1, 1, -1, 1, -1, 1],
    "diatonic-pitch": [35, 36, 37, 38, 39, 37, 40, 36, 36],
    "diatonic-interval": [1, 1, 1, 1, -2, 3, -4, 0],
    "diatonic-pitch-class": [0, 1, 2, 3, 4, 2, 5, 1, 1],
    "diatonic-contour": [1, 1, 1, 1, -1, 1, -1, 0],
    "duration": [0.5, 0.5, 0.5, 0.75, 0.25, 0.5, 0.5, 0.5, 0.5],
    "onset-interval": [0.5, 0.5, 0.5, 0.75, 0.25, 0.5, 0.5, 0.5],
    "scale-degree": [1, 2, 3, 4, 5, 3, 6, 2, 2],
    "beat-strength": [1 / 8, 1 / 4, 1 / 8, 1 / 2, 1 / 16, 1 / 4, 1 / 8, 1, 1 / 8],
    "diatonic-histogram": [((35, 1), (36, 1), (37, 2), (38, 1), (39, 1), (40, 1)), ((36, 2),)],
}


@pytest.fixture
def tune(write):
    return write("a.abc", TUNE)


@pytest.mark.parametrize("viewpoint", EXPECTED)
def test_symbols(tune, viewpoint):
    assert mg.symbols(tune, viewpoint).symbol.tolist() == EXPECTED[viewpoint]
    assert mg.compress(tune, viewpoint=viewpoint).expand() == [EXPECTED[viewpoint]]


def test_each_symbol_maps_back_to_its_notes(tune):
    spans = mg.symbols(tune, "histogram")[["first_note", "last_note"]]
    assert spans.to_numpy().tolist() == [[1, 7], [8, 9]]
    linked = mg.symbols(tune, "interval+duration")
    assert (len(linked), *linked.iloc[3, 2:]) == (8, (2, 0.75), 4, 5)


def test_a_function_of_ones_own(tune):
    assert mg.symbols(tune, lambda notes: notes["pitch"] > 64).symbol.sum() == 3
    with pytest.raises(mg.MelogramError, match="2 values for 9 notes"):
        mg.symbols(tune, lambda notes: [1, 2])


def test_the_tonic_is_estimated_where_it_is_not_named():
    minor = [69, 71, 72, 74, 76, 72, 71, 68, 69, 69]
    assert mg.symbols(minor, "scale-degree").symbol.tolist() == [1, 2, 3, 4, 5, 3, 2, 7, 1, 1]


# In F major and 3/4: an upbeat, then three bars, with a rest and a leap of a tenth.
IDYOM_TUNE = "X:1\nM:3/4\nL:1/8\nK:F\nC2 | F3 G A2 | =B2 z2 G2 | _b6 |]\n"
IDYOM = {
    "cpitch": [60, 65, 67, 69, 71, 67, 82],
    "cpint": [5, 2, 2, 2, -4, 15],
    "cpint-size": [5, 2, 2, 2, 4, 15],
    "cpcint": [5, 2, 2, 2, -4, 3],
    "cpcint-size": [5, 2, 2, 2, 4, 3],
    "newcontour": [None, 1, 1, 1, 0, 0],
    "tessitura": [0, 0, 1, 1, 1, 1, 2],
    "cpintfip": [None, 5, 7, 9, 11, 7, 22],
    "cpintfib": [None, None, 2, 4, None, -4, None],
    "cpintfiph": [None, 5, 7, 9, 11, 7, 22],
    "cpintfref": [7, 0, 2, 4, 6, 2, 5],
    "inscale": [1, 1, 1, 1, 0, 1, 1],
    "thrbar": [None, None, None, None, 6, None, 11],
    "thrtactus": [None, 5, None, 4, 2, -4, 15],
    "thrqu": [None, 5, None, 4, 2, -4, 15],
    "dur-ratio": [1.5, 0.3333, 2, 1, 1, 3],
    "deltast": [0, 0, 0, 0, 0, 1, 0],
    "ioi": [1, 1.5, 0.5, 1, 2, 1],
    "bioi": [0, 1, 1.5, 0.5, 1, 2, 1],
    "ioi-ratio": [None, 1.5, 0.3333, 2, 2, 0.5],
    "bioi-ratio": [None, 1.5, 0.3333, 2, 2, 0.5],
    "ioi-contour": [None, 1, -1, 1, 1, -1],
    "bioi-contour": [None, 1, -1, 1, 1, -1],
    "posinbar": [2, 0, 1.5, 2, 0, 2, 0],
    "fib": [0, 1, 0, 0, 1, 0, 1],
    "tactus": [1, 1, 0, 1, 1, 1, 1],
    "crotchet": [1, 1, 0, 1, 1, 1, 1],
    "barlength": [3] * 7,
    "pulses": [3] * 7,
    "keysig": [-1] * 7,
    "referent": [5] * 7,
    "phrase": [1, 0, 0, 0, 0, 0, -1],
    "notes-left": [4, 4, 4, 3, 2, 1, 0],
    "bar-of-two": [1, 0, 0, 0, 1, 1, 0],
}


@pytest.mark.parametrize("name", IDYOM)
def test_idyoms_viewpoints_and_those_of_timing(write, name):
    path = write("b.abc", IDYOM_TUNE)
    assert viewpoints.link(name).view(mg.load(path)[0]).symbols == IDYOM[name]
    assert mg.compress(path, viewpoint=name).expand() == [IDYOM[name]]
    assert len(mg.symbols(path, name)) == len(IDYOM[name])


def test_threads_through_phrases():
    melody = mg.load("chorales185:bwv270")[0].melody
    for name, end in (("thrfiph", 0), ("thrliph", -1)):
        symbols = [it for it in viewpoints.link(name).view(melody).symbols if it is not None]
        assert symbols == np.diff([it.pitches[end] for it in melody.phrases]).tolist()


@pytest.mark.parametrize("name", viewpoints.names())
def test_a_fast_viewpoint_gives_each_candidate_what_it_would_give_that_note(write, name):
    (viewpoint,) = viewpoints.link(name).parts
    function, notes = viewpoint.function, mg.load(write("b.abc", IDYOM_TUNE))[0].notes
    if "pitch" in viewpoint.needs and isinstance(function, Formula | Frame):
        every = np.tile(np.arange(128), (len(notes), 1))
        tried = np.array(viewpoint.candidates(notes), float)
        assert np.array_equal(function.values(notes, every)[1:], tried[1:], equal_nan=True)
