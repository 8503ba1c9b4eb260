"""Whole corpora against independent readings. These need MELOGRAM_DATA; see docs/development.md."""

import gzip
import json
import re
from collections import Counter
from fractions import Fraction
from xml.etree import ElementTree

import pytest

import melogram as mg


def test_mtc_ann_matches_its_feature_records(data):
    corpus = mg.load(data / "mtc-ann", strict=True)
    with gzip.open(next((data / "mtc-ann").glob("*.jsonl.gz"))) as lines:
        records = [json.loads(line) for line in lines]
    assert len(corpus) == len(records) == 360
    for record in records:
        piece, features = corpus[record["id"]], record["features"]
        assert piece.label == record["tunefamily"]
        assert piece.pitches.tolist() == features["midipitch"]
        assert piece.notes["duration"].tolist() == [
            float(Fraction(it)) for it in features["duration_frac"]
        ]
        assert (piece.notes["phrase"] - 1).tolist() == features["phrase_ix"]
        assert mg.symbols(piece, "scale-degree").symbol.tolist() == features["scaledegree"]


def main_text(path):
    """The tokens of a kern file's data lines, without an ossia's column until its spine joins."""
    ossia = None
    for line in path.read_text("latin-1").splitlines():
        fields = line.split("\t")
        if "*S/ossia" in fields:
            ossia = fields.index("*S/ossia")
        elif "*v" in fields:
            ossia = None
        elif line[:1] not in "!*=":
            yield from (
                it for at, field in enumerate(fields) if at != ossia for it in field.split()
            )


def test_the_well_tempered_clavier_has_a_note_for_every_token(data):
    paths = sorted(data.glob("wtc/*/*.krn"))
    assert len(paths) == 96
    for path in paths:
        tokens = [token for token in main_text(path) if not re.search("[rqQ]", token)]
        count = sum(bool(re.search(r"\d.*[a-gA-G]", token)) for token in tokens)
        assert len(mg.load(path, ties="split", chords="spell", strict=True)[0]) == count, path


def test_jkupdd_matches_its_point_sets(data):
    corpus = mg.load(data / "jkupdd", chords="spell")
    assert len(corpus) == 5
    for piece in corpus:
        (path,) = data.glob(f"jkupdd/groundTruth/*/polyphonic/csv/{piece.name}.csv")
        rows = [[float(cell) for cell in line.split(",")] for line in path.read_text().splitlines()]
        shift = piece.notes["onset"].min() - rows[0][0]
        ours = {(round(t - shift, 3), p) for t, p in piece.notes[["onset", "pitch"]].tolist()}
        assert ours == {(round(row[0], 3), row[1]) for row in rows}


def plain_musicxml(path):
    """The onset, duration and sounding pitch of each note, straight from the elements."""
    notes = Counter()
    for part in ElementTree.parse(path).iterfind("part"):
        now, onset, unit, shift = Fraction(0), 0, 1, 0
        for child in part.iterfind("measure/*"):
            unit = int(child.findtext("divisions", unit))
            if (change := child.find("transpose")) is not None:
                shift = int(change.findtext("chromatic")) + 12 * int(
                    change.findtext("octave-change", 0)
                )
            length = Fraction(child.findtext("duration", "0")) / unit
            if child.tag in ("note", "backup", "forward") and child.find("chord") is None:
                onset, now = now, max(now + (-length if child.tag == "backup" else length), 0)
            if length and (pitch := child.find("pitch")) is not None:
                midi = "C.D.EF.G.A.B".index(pitch.findtext("step")) + int(
                    pitch.findtext("alter", 0)
                )
                midi += 12 * int(pitch.findtext("octave")) + 12 + shift
                notes[round(float(onset), 2), round(float(length), 2), midi] += 1
    return notes


def test_the_musicxml_test_suite(data):
    paths = sorted(data.glob("musicxml-tests/*.xml"))
    assert len(paths) == 44
    for path in paths:
        if expected := plain_musicxml(path):
            notes = mg.load(path, ties="split", chords="spell", strict=True)[0].notes
            rows = notes[["onset", "duration", "pitch"]].tolist()
            assert Counter((round(t, 2), round(d, 2), p) for t, d, p in rows) == expected, path
        else:
            with pytest.raises(mg.ScoreError, match="no pitched note"):
                mg.load(path)
