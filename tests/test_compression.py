"""Straight-line grammars of music, as values."""

import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import melogram as mg

THEME = [60, 62, 64, 65, 67, 72, 71, 69, 62, 64, 60, 67]
ANSWER, INVERSION = [it + 7 for it in THEME], [128 - it for it in THEME]


@pytest.fixture(scope="module")
def fugue():
    voices = {1: THEME + ANSWER, 2: THEME[::-1] + INVERSION + THEME}
    return pd.DataFrame(
        [(v, it) for v, line in voices.items() for it in line], columns=["voice", "pitch"]
    )


def test_voices_are_parted_by_separators():
    found = mg.compress(pd.DataFrame({"voice": [1] * 4 + [2] * 4, "pitch": [60, 62, 64, 65] * 2}))
    assert found.rules == {"S": ["R1", "$1", "R1"], "R1": [60, 62, 64, 65]}
    assert (found.length, found.size, found.expand()) == (9, 9, [[60, 62, 64, 65]] * 2)


def test_transforms_in_musicians_words(fugue):
    found = mg.compress(fugue, transforms=True)
    assert found.rules["S"] == [
        "R1",
        "R1",
        "translate 7",
        "$1",
        "R1",
        "reverse",
        "R1",
        "reflect 64",
        "R1",
    ]
    assert set(found.transforms.values()) == {"up a fifth", "retrograde", "inverted about E4"}
    assert found.size == 10 + 13 + 3 + 2 + 3
    lengths = map(int, re.findall(r"len = (\d+)", found.to_text()))
    assert sum(lengths) == found.size
    moves = mg.compress(fugue, viewpoint="interval", transforms=True)
    assert {"inverted", "retrograde"} <= set(moves.transforms.values())
    with pytest.raises(mg.MelogramError, match="translate means nothing in interval"):
        mg.compress(fugue, viewpoint="interval", transforms=["translate"])


def doubled(word):
    return [2 * it for it in word]


def test_a_transform_of_ones_own_is_found_and_saved(tmp_path):
    rhythm = [1, 0.5, 0.5, 1.5, 0.25, 0.25, 1, 3, 0.75]
    found = mg.compress(
        pd.DataFrame({"pitch": 60, "duration": rhythm + doubled(rhythm)}),
        viewpoint="duration",
        transforms=[doubled],
    )
    assert found.rules == {"S": ["R1", "R1", "doubled"], "R1": rhythm}
    found.save(tmp_path / "g.json")
    assert mg.load_grammar(tmp_path / "g.json").expand() == [rhythm + doubled(rhythm)]


@pytest.mark.parametrize("viewpoint", ["pitch", "interval", "diatonic-pitch", "interval+duration"])
def test_each_occurrence_covers_notes_that_spell_its_rule(chorales, viewpoint):
    found = mg.compress(chorales[:3], viewpoint=viewpoint, together=True, effort=0.05)
    symbols = mg.symbols(chorales[:3], viewpoint, voice="all")
    for row in found.occurrences().iloc[::5].itertuples():
        line = symbols[(symbols.piece == row.piece) & (symbols.voice == row.voice)]
        inside = line[(line.first_note >= row.first_note) & (line.last_note <= row.last_note)]
        assert inside.symbol.tolist() == found.expand(row.rule)
        note = chorales[row.piece].voice(row.voice).notes[row.first_note - 1]
        assert (row.bar, row.beat) == (note["bar"], note["beat"])
    assert found.motifs().pieces.is_monotonic_decreasing
    assert found.motifs().pieces[0] > 1


def test_a_rule_within_a_reversed_one_is_placed_backwards():
    inner = [60, 64, 62, 67, 65, 72]
    outer = [*inner, 50, 53, 51, 57, 40, 45, 41, 49]
    found = mg.compress(
        [*outer, *outer[::-1], *inner, 30, *inner, 31, *outer], transforms="reverse"
    )
    rows = found.occurrences().query("depth == 2")[["transform", "first_note", "last_note"]]
    assert rows.to_numpy().tolist()[:2] == [["", 1, 6], ["retrograde", 23, 28]]


@pytest.mark.parametrize("viewpoint", ["pitch", "interval+duration"])
def test_prolog_expands_the_dcg_to_the_input(fugue, tmp_path, viewpoint):
    found = mg.compress({"'. halt.\n%": fugue}, viewpoint=viewpoint, transforms=True)
    found.save(tmp_path / "g.pl")
    command = [
        "swipl",
        "--on-warning=status",
        "-g",
        "phrase(s, X), print(X)",
        "-t",
        "halt",
        tmp_path / "g.pl",
    ]
    printed = subprocess.check_output(command, text=True)
    one, other = json.loads(json.dumps(found.expand()))
    assert json.loads(printed.replace("'", '"')) == [*one, "$1", *other]


def test_a_saved_grammar_opens_whole(fugue, tmp_path):
    found = mg.compress(fugue, transforms=True)
    found.save(tmp_path / "g.json")
    assert mg.load_grammar(tmp_path / "g.json") == found
    stored = mg.load_grammar(Path(__file__).with_name("stored") / "grammar-1.json")
    assert stored.expand() == found.expand()
    assert (stored.size, stored.rules["R1"]) == (31, THEME)
    assert stored.occurrences().first_note.tolist() == [1, 13, 1, 13, 25]


@pytest.mark.parametrize("bodies", [[[[99, -1]], []], [[[-1, -1]], []], [[], [], [[16, -1]]], 3])
def test_a_damaged_grammar_file(write, bodies):
    stored = json.loads((Path(__file__).with_name("stored") / "grammar-1.json").read_text())
    with pytest.raises(mg.MelogramError, match="damaged"):
        mg.load_grammar(write("g.json", json.dumps(stored | {"bodies": bodies})))


def test_the_command(cli, tmp_path):
    piece = ("compress", "chorales185:bwv270", "--format", "json")
    plain, varied = cli(*piece).rows[0], cli(*piece, "--transforms").rows[0]
    assert varied["size"] <= plain["size"] == sum(len(body) + 1 for body in plain["rules"].values())
    assert cli(*piece, "--voice", "top", "--method", "exact").rows[0]["lower_bound"]
    assert cli(*piece, "--voice", "top", "--show", "census").rows[0]["optima"]
    assert cli(*piece, "--show", "occurrences", "-o", tmp_path / "g.json").rows[0]["bar"] >= 0
    assert mg.load_grammar(tmp_path / "g.json").rules == plain["rules"]
    assert cli(*piece, "--method", "gzip", "--transforms").status == 2
    assert cli(*piece, "--method", "gzip", "--show", "motifs").status == 2
