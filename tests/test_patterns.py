import json

import mir_eval
import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.tasks.patterns.scoring import jaccard

FUGUE = """X:1
M:4/4
L:1/8
K:C
V:1
z8 | z8 | G2 d2 ^cd B2 | f2 eA c2 B2 | A3 G FE D2 | z8 | c2 F2 GF A2 | D2 EB G2 A2 | c8 | z8 |
V:2
C2 G2 ^FG E2 | B2 AD F2 E2 | D8 | B,6 G,2 | F,4 A,4 | C8 |
z8 | z8 | C4 G4 | ^F2G2 E4 | B4 A2D2 | F4 E4 |
"""


def test_a_subject_is_found_with_its_transforms(write):
    found = mg.patterns(write("fugue.abc", FUGUE))
    table = found.table().query("pattern == 1")
    assert found[0].kind == "subject"
    assert table["transform"].tolist() == ["", "up a fifth", "inverted", "augmented"]
    assert table[["voice", "first_note", "last_note", "bar"]].to_numpy().tolist() == [
        [2, 1, 10, 1],
        [1, 1, 10, 3],
        [1, 16, 25, 7],
        [2, 17, 26, 9],
    ]


@pytest.fixture(scope="module")
def minuet():
    """Two voices of random notes, in the form A A B A."""
    random = np.random.default_rng(0)
    a, b = (random.choice([0, 2, 4, 5, 7, 9, 11], (2, 24)) + np.c_[[72, 48]] for _ in range(2))
    pitches = np.hstack([a, a, b, a])
    return pd.DataFrame(
        {"voice": np.repeat([1, 2], 96), "pitch": pitches.ravel(), "onset": [*range(96)] * 2}
    )


def test_sections_take_every_voice(minuet):
    (section,) = mg.patterns(minuet, top=1)
    assert section.kind == "section"
    assert [(it[0][0], len(it)) for it in section.points()] == [(0, 48), (24, 48), (72, 48)]


def test_exports_are_read_back_and_score_perfectly(cli, write, tmp_path):
    path = write("fugue.abc", FUGUE)
    found = mg.patterns(path)
    for name in ("p.txt", "p.dez"):
        assert cli("patterns", path, "-o", tmp_path / name).status == 0
        rows = cli("patterns", path, "--against", tmp_path / name, "--format", "json").rows
        assert [row["value"] for row in rows] == [1.0] * 10
    assert mir_eval.io.load_patterns(tmp_path / "p.txt") == [it.points() for it in found]
    label = json.loads((tmp_path / "p.dez").read_text())["labels"][1]
    assert [label[it] for it in ("start", "duration", "staff")] == [8, 8, "1"]
    with pytest.raises(mg.MelogramError, match="line 3"):
        found.score(write("bad.txt", "pattern1\noccurrence1\n1, x\n"))


def test_mirex_time_begins_at_bar_one(write):
    path = write("tune.abc", "X:1\nM:3/4\nL:1/4\nK:C\nG|c2e|dBG|A2F|G2G|c2e|dBG|A2F|C3|")
    assert mg.patterns(path)[0].points()[0][:2] == [(-1, 67), (0, 72)]


def test_jaccard_pairs_each_pattern_once():
    one, other = [(0, 60), (1, 62)], [(0, 60), (1, 62), (2, 64), (3, 65)]
    assert jaccard([[one], [other]], [[other]]) == 0.5
    assert jaccard([[one, other]], [[other]]) == 0.75


@pytest.mark.parametrize("tune", [[60], [60, 62], [60] * 200, list(range(40, 90))])
def test_odd_tunes(tune):
    for pattern in mg.patterns(tune, top=3):
        notes = np.concatenate([it[1:] for it in pattern.occurrences])
        assert len(set(notes.tolist())) == len(notes)
    assert mg.patterns([60]).table().empty
