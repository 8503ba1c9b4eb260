import pytest

import melogram as mg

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
