from pathlib import Path

import music21
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melogram as mg

PRELUDE = Path(music21.corpus.getWork("bach/bwv846"))
TUNE = """X:1
M:3/4
L:1/8
K:Bb
V:1
F | (3B,DF =E2- E>F | [DB]2 A2 G2 | (3B,DF =E2- E>F | [DB]2 A2 z2 |]
V:2
z | B,,6- | B,,4 F,,2 | [K:G] [M:2/4] z4 | [M:4/4] F,8 |]
"""


def sounding(source):
    notes = mg.load(source, chords="spell")[0].notes
    return sorted(
        (round(t, 4), round(d, 4), p) for t, d, p in notes[["onset", "duration", "pitch"]].tolist()
    )


@pytest.mark.parametrize("suffix", [".musicxml", ".mid"])
@pytest.mark.parametrize("viewpoint", ["pitch", "interval", "diatonic-pitch", "diatonic-interval"])
def test_an_edit_of_nothing_gives_the_same_notes(write, tmp_path, viewpoint, suffix):
    path, copy = write("tune.abc", TUNE), tmp_path / f"copy{suffix}"
    result = mg.edit(path, {"all": lambda word: word}, viewpoint=viewpoint, output=copy)
    assert result.changes.empty
    assert sounding(copy) == sounding(path)


def test_written_scores_keep_their_bars_and_spelling(chorales, tmp_path):
    for piece in [*chorales[::37], *mg.load("tests/inputs/accidental-carry.abc")]:
        mg.save(piece, tmp_path / "copy.xml")
        fields = ["voice", "pitch", "step", "onset", "duration", "beat", "sharps"]
        assert (
            mg.load(tmp_path / "copy.xml")[0].notes[fields].tolist() == piece.notes[fields].tolist()
        )


@given(st.lists(st.sampled_from([[60, 64, 67], [62, 65], [71], [57, 60, 64, 69]]), min_size=6))
def test_just_the_notes_of_the_rule_change(figures):
    tune = [pitch for figure in figures * 2 for pitch in figure]
    grammar = mg.compress(tune, method="zz")
    rule, expected = grammar.names[-1], np.array(tune)
    for use in grammar.occurrences().query("rule == @rule").itertuples():
        expected[use.first_note - 1 : use.last_note] += 3
    result = mg.edit(tune, {rule: "transpose 3"}, method="zz")
    assert result.piece.pitches.tolist() == expected.tolist()
    assert result.changes["in_rule"].all()


def test_transformed_occurrences_follow():
    theme = [60, 62, 64, 65, 67, 72, 71, 69, 62]
    tune = theme + theme + [pitch + 7 for pitch in theme]
    new = ["C4", "D4", "Eb4", *theme[3:]]
    pitches = mg.edit(tune, {"r1": new}, transforms=True).piece.pitches
    assert (pitches - tune).tolist() == [0, 0, -1, 0, 0, 0, 0, 0, 0] * 3


def test_an_edit_that_shifts_later_notes_says_so():
    tune = [60, 64, 67, 72, 50, 62, 66, 69, 74, 40, 55, 59, 62, 67, 30, 31]
    with pytest.warns(mg.MelogramWarning, match="shifts 4 later notes"):
        result = mg.edit(tune, {"R1": [4, 3, 6]}, viewpoint="interval")
    assert result.piece.pitches[-1] == 34
    kept = mg.edit(tune, {"R1": "reverse"}, viewpoint="interval")
    assert kept.changes["note"].tolist() == [2, 3, 7, 8, 12, 13]


def test_the_figure_of_the_prelude_is_turned_round(cli, tmp_path):
    out = tmp_path / "turned.musicxml"
    assert cli("edit", PRELUDE, "--voice", "top", "--rule", "all=reverse", "-o", out).status == 0
    before, after = (mg.load(it)[0] for it in (PRELUDE, out))
    assert after.melody.pitches[:18].tolist() == [76, 72, 67] * 4 + [77, 74, 69] * 2
    assert (
        after.notes[["onset", "duration"]].tolist() == before.notes[["onset", "duration"]].tolist()
    )
    assert after.voice(2).pitches.tolist() == before.voice(2).pitches.tolist()


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("R9=reverse", "no rule 'R9'"),
        ("R1=60", "keep the rhythm"),
        ("R1=sideways", "no change of pitch"),
        ("R1=transpose 99", "out of MIDI's range"),
        ("R1", "write each rule once"),
    ],
)
def test_mistakes(cli, write, rule, cause):
    outcome = cli("edit", write("tune.abc", TUNE), "--rule", rule)
    assert outcome.status == 2
    assert cause in outcome.err


def test_the_input_is_never_overwritten(tmp_path):
    (path,) = mg.save(mg.load([60, 64, 67] * 3)[0], tmp_path / "tune.mid")
    content, link = path.read_bytes(), tmp_path / "link.mid"
    link.symlink_to(path)
    for source, output in ((path, path), (f"{path}:tune", link), (str(tmp_path / "t*.mid"), path)):
        with pytest.raises(mg.MelogramError, match="one of the inputs"):
            mg.edit(source, {"R1": "reverse"}, output=output)
    assert path.read_bytes() == content
