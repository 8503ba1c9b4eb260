from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import melogram as mg
from melogram.slg import patches
from melogram.slg.methods import Search
from melogram.slg.text import Text
from melogram.tasks.errors import evidence, metrical, trials
from melogram.tasks.errors.error_model import STEPS

THEME = [60, 62, 64, 65, 67, 69, 67, 65, 64, 62, 60, 55]
MISCOPIED = THEME * 2 + [*THEME[:5], 71, *THEME[6:]]


@given(st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=14), min_size=1, max_size=2))
@example([[0, 0, 0, 0, 1]])
@example([[0, 1, 0, 1, 0, 1, 1]])
def test_a_patch_never_claims_more_than_the_smallest_grammar_saves(strings):
    strings = [np.array(it + it[:-1]) for it in strings]
    text = Text.of(strings)
    base = Search("zz")(text)
    places, changes = evidence._changes(text, 0, strings[0], STEPS[:2])
    saved = patches.savings(text, base.grammar, places, changes).reshape(-1, 2)
    again = patches.savings(text, base.grammar, places[::-1].copy(), changes[::-1].copy())
    assert again[::-1].tolist() == saved.ravel().tolist()
    steps = np.append(0, np.cumsum(strings[0]))
    for note, way in np.argwhere(saved == max(saved.max(), 1))[:2]:
        moved = np.diff(steps + (2 * way - 1) * (np.arange(len(steps)) == note))
        least = Search("exact")(Text.of([moved, *strings[1:]])).lower_bound
        assert base.size - saved[note, way] >= least


def test_a_patch_saves_about_what_a_new_search_does():
    piece = mg.load(MISCOPIED)[0]
    saved = evidence.by_compressor(Search("zz"), piece, [piece], STEPS[:2]).symbols[1][:, :2]
    strings = [np.diff(piece.notes["step"]).astype(np.int64)]
    afresh = evidence.sizes_afresh(Search("zz"), strings, 0, STEPS[:2])
    assert saved[29, 0] == saved.max()
    assert Search("zz")(Text.of(strings)).size - afresh[29, 0] - saved.max() in (0, 1)


@pytest.mark.parametrize("model", [None, "zz", "IRR-MC", "slg", "sequitur", "bwt", "ppm"])
def test_every_family_finds_a_wrong_note_in_a_repeat(model, chorales):
    train = chorales[:40] if model in (None, "ppm") else None
    first = mg.errors(MISCOPIED, model, train=train).iloc[0]
    assert (first["note"], first["pitch"], first["suggestion"], first["rank"]) == (30, 71, 69, 1)


def test_a_markov_model_saves_what_its_scores_differ_by(chorales):
    model = mg.fit(chorales, "i2gram")
    tune = [67, 69, 71, 72, 74, 72, 71, 81, 67, 66, 67, 69, 71, 69, 67, 66, 67]
    first = mg.errors(tune, model).iloc[0]
    fixed = [*tune[:7], first["suggestion"], *tune[8:]]
    before, after = model.score([tune, fixed])["bits"]
    assert (first["note"], first["suggestion"]) == (8, 69)
    assert first["bits_saved"] == pytest.approx(before - after - 6 - np.log2(17), abs=1e-5)


def test_the_default_finds_most_wrong_notes_and_passes_most_clean_pieces(chorales):
    pieces, random, found = list(chorales[:40:2]), np.random.default_rng(1), 0
    options = {"train": chorales[40:], "progress": False}
    notes = [random.integers(len(piece.melody)) for piece in pieces]
    wrong = [replace(piece, notes=piece.notes.copy()) for piece in pieces]
    for piece, note in zip(wrong, notes, strict=True):
        piece.notes["pitch"][note] += 2
        piece.notes["step"][note] += 1
    found = mg.errors(wrong, top=1, **options)["note"] == np.add(notes, 1)
    assert found.mean() >= 0.6
    assert len(mg.errors(pieces, **options)) < len(pieces)


def test_a_piece_is_not_checked_against_itself(chorales):
    with_it, without = (
        mg.errors(chorales[3], "ppm", train=train, top=3)
        for train in (chorales[:20], [*chorales[:3], *chorales[4:20]])
    )
    assert with_it.equals(without)


def test_the_coloured_copy(cli, write, tmp_path):
    path = write(
        "air.abc", "X:1\nL:1/4\nM:4/4\nK:C\n" + "[C,C]DEF|GAGF|EDCG,|" * 2 + "[C,C]DEF|GBGF|EDCG,|"
    )
    rows = cli("errors", path, "-m", "zz", "-o", tmp_path / "copy.xml", "--format", "json").rows
    assert [rows[0][it] for it in ("bar", "beat", "name", "suggested_name")] == [8, 2, "B4", "A4"]
    coloured = ElementTree.parse(tmp_path / "copy.xml").findall(".//note[@color]")
    assert len(coloured) == len(rows)
    assert "B" in [note.findtext("pitch/step") for note in coloured]
    copy, own = (mg.load(it, chords="spell")[0] for it in (tmp_path / "copy.xml", path))
    assert copy.pitches.tolist() == own.pitches.tolist()
    refused = cli("errors", tmp_path / "*.xml", "-m", "zz", "-o", tmp_path / "copy.xml")
    assert refused.status == 2
    assert "one of the inputs" in refused.err


@pytest.mark.parametrize("tune", [[60], [60, 60], [0, 127, 0], [60] * 300])
@pytest.mark.parametrize("model", [None, "zz", "gzip"])
def test_odd_tunes(tune, model):
    table = mg.errors(tune, model, top=2, train=None if model else [THEME])
    assert table["suggestion"].between(0, 127).all()
    assert table["rank"].tolist() == list(range(1, len(table) + 1))


def test_the_kept_model_follows_a_change_to_what_it_learns_from(chorales):
    train = [replace(it.melody, notes=it.melody.notes.copy()) for it in chorales[:10]]
    before, again = (mg.errors(MISCOPIED, train=train, top=3) for _ in range(2))
    for piece in train:
        piece.notes["pitch"][::2] += 3
    assert before.equals(again)
    assert not before.equals(mg.errors(MISCOPIED, train=train, top=3))


def test_the_metre_tells_what_the_pitches_alone_cannot(write):
    random = np.random.default_rng(0)

    def tune(number):
        bars = "|".join("C" + "".join(random.choice(list("CDEF"), 3)) for _ in range(16))
        return f"X:{number}\nM:4/4\nL:1/4\nK:C\n{bars}|\n\n"

    first, *others = mg.load(write("tunes.abc", "".join(map(tune, range(1, 30)))))
    learned, down = metrical.learn(others), list(STEPS).index(-1)
    saved = metrical.by_features(learned, trials.moved(first, np.array([24]), np.array([1])))
    saved = saved.sum(axis=0)
    assert saved[:, down].argmax() == 24
    assert saved[24, down] > 3
    assert not metrical.by_features(learned, mg.load(first.pitches.tolist())[0]).any()
    assert np.allclose(metrical.by_features(metrical.learn([mg.load(THEME)[0]]), first), 0)
