"""Estimates of key and spelling that use no later note."""

import numpy as np
import pytest

import melogram as mg
from melogram.scores.assembly import assemble
from melogram.scores.piece import SIGNATURE, SPELLING, TONIC
from melogram.scores.reading import Reading
from melogram.scores.score import Event, Key, Score
from melogram.scores.tonality import as_heard

KEYS = [
    [],
    [Key(0, 2)],
    [Key(0, -3, 0)],
    [Key(0, None, 3)],
    [Key(0, 1), Key(20, -4), Key(35, None)],
]


def notes_of(pitches, durations, keys):
    notes = enumerate(zip(pitches, durations, strict=True))
    events = [Event(0, 0, at, float(duration), int(pitch)) for at, (pitch, duration) in notes]
    return assemble(Score([""], events, keys=keys), Reading()).notes


@pytest.mark.parametrize("keys", KEYS)
def test_later_notes_and_the_present_length_change_nothing(keys):
    random, fields = np.random.default_rng(0), ["tonic", "sharps", "step"]
    for _ in range(40):
        pitches, lengths = random.integers(55, 80, 90), random.uniform(0.1, 1, 90)
        whole, cut = as_heard(notes_of(pitches, lengths, keys))[fields], random.integers(1, 90)
        pitches[cut:], lengths[cut - 1 :] = random.integers(55, 80), random.uniform(0.1, 1)
        for stop in (cut, 90):
            other = as_heard(notes_of(pitches[:stop], lengths[:stop], keys))[fields]
            assert other[:cut].tolist() == whole[:cut].tolist()


def test_what_a_score_states_is_kept(tmp_path):
    (tmp_path / "tune.abc").write_text("X:1\nK:Ador\n_G^A__B^^c|")
    notes = mg.load(tmp_path / "tune.abc")[0].notes
    assert not notes["estimated"].any()
    assert as_heard(notes).tobytes() == notes.tobytes()


def test_a_plain_tune_is_heard_in_its_key():
    notes = mg.load([63, 67, 70, 68, 67, 65, 62, 63])[0].notes
    assert set(notes["estimated"]) == {TONIC | SIGNATURE | SPELLING}
    heard = as_heard(notes)
    assert heard["step"].tolist() == [37, 39, 41, 40, 39, 38, 36, 37]
    assert set(heard[["tonic", "sharps"]].tolist()) == {(-3, -3)}
