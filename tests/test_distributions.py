"""Whole predictive distributions, and the samples that are drawn from them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import entr
from scipy.stats import chisquare

import melogram as mg
from melogram.models import onsets
from melogram.models.message import Message
from melogram.tasks.extending import extended, written_length

BOTH = {"target": "pitch+onset"}
MODELS = [(it, {}) for it in ("p2gram", "i2gram", "gilbert2", "slg", "ppm", "listener", "hybrid")]
MODELS += [("ppm", BOTH), ("ppm", {"given": "rhythm"}), ("listener", {"given": "rhythm"})]


@pytest.fixture(scope="module")
def tunes(chorales):
    return list(chorales.voice("top"))[:12]


def first(melody, count):
    return replace(melody, notes=melody.notes[:count].copy())


@pytest.mark.parametrize(("model", "options"), MODELS)
def test_distributions_give_the_information_and_entropy(model, options, tunes):
    fitted, melody = mg.fit(tunes, model, **options), first(tunes[3], 12)
    notes, table = fitted.surprise(melody), fitted.surprise(melody, show="distributions")
    pitches = table["probability"].to_numpy().reshape(12, 128)
    heard = table[table["heard"]]
    assert np.allclose(pitches.sum(axis=1), 1)
    assert heard["pitch"].tolist() == list(melody)
    assert np.array_equal(heard["seconds"], notes["seconds"], equal_nan=True)
    end = heard["end_probability"].to_numpy() * (options != BOTH)
    assert np.allclose(-np.log2(heard["probability"] * (1 - end)), notes["information"], atol=1e-5)
    entropy = (entr(pitches * (1 - end[:, None])).sum(axis=1) + entr(end)) / np.log(2)
    assert np.allclose(entropy, notes["entropy"], atol=1e-4)


@pytest.mark.parametrize(("model", "options"), [it for it in MODELS if it[1] != BOTH])
def test_next_is_what_a_further_note_would_get(model, options, tunes):
    fitted, melody = mg.fit(tunes, model, **options), first(tunes[3], 7)
    longer = extended(melody, written_length(melody), 69, written_length(melody))
    whole = fitted.surprise(longer, show="distributions").query("note == 8")
    assert np.allclose(fitted.surprise(melody, show="next")["probability"], whole["probability"])


def test_a_unigram_by_hand():
    table = mg.surprise([60, 62], "i1gram", train=[[60, 62, 64, 66, 65]], show="next")
    probability = table.set_index("pitch")["probability"]
    assert probability[[64, 61, 60]].tolist() == pytest.approx(
        np.array([4, 2, 1]) * probability[60]
    )
    assert table["end_probability"][0] == pytest.approx(2 / 7)


def test_what_has_no_distribution(tunes):
    with pytest.raises(mg.MelogramError, match="only a grammar of pitch or of interval"):
        mg.fit(tunes[:2], "ngram:viewpoint=contour").surprise(tunes[0], show="next")
    for options in ({"show": "all"}, {"show": "next", "idyom": True}):
        with pytest.raises(mg.MelogramError, match="show"):
            mg.surprise(tunes[0], "ppm", **options)


@pytest.mark.filterwarnings("ignore::melogram.MelogramWarning")
@pytest.mark.parametrize(("model", "options"), [("i2gram", {}), ("ppm", {}), ("ppm", BOTH)])
def test_continuations_follow_next(model, options, tunes):
    """The opening's last note is so short that it rules out no onset."""
    fitted = mg.fit([first(it, 6) for it in tunes], model, **options)
    opening = first(tunes[3], 4)
    opening.notes["duration"][-1] = 1 / 32
    drawn = fitted.sample(600, opening=opening)
    assert all(it.notes[:4].tobytes() == opening.notes.tobytes() for it in drawn)
    expected = fitted.surprise(opening, show="next")["probability"].to_numpy() * len(drawn)
    seen, common = np.bincount([it.pitches[4] for it in drawn], minlength=128), expected > 30
    pooled = ([*it[common], it[~common].sum()] for it in (seen, expected))
    assert chisquare(*pooled).pvalue > 0.001


def test_a_drawn_rhythm_follows_the_model_and_survives_a_file(tunes, tmp_path):
    fitted = mg.fit([first(it, 8) for it in tunes], "ppm", **BOTH)
    drawn = fitted.sample(300)
    gaps = Counter(onsets.outcomes_of(it)[0] for it in drawn)
    usual, count = gaps.most_common(1)[0]
    expected = fitted.fitted.distributions(Message((drawn[0],)))[0].onset[0, usual]
    assert count / 300 == pytest.approx(expected, abs=0.1)
    assert [list(it) for it in fitted.sample(3)] == [list(it) for it in drawn[:3]]
    (path,) = mg.save(
        [longest := max((it for it in drawn if np.ptp(it.pitches) < 25), key=len)],
        tmp_path / "a.musicxml",
    )
    for field in ("pitch", "onset", "beat", "strength", "metre"):
        assert np.allclose(mg.load(path)[0].notes[field], longest.notes[field])


def test_an_added_note_lies_where_the_score_has_it(chorales):
    for melody in [*chorales.voice("top")[:40], *mg.load([f"essen:irl-{n}" for n in range(1, 9)])]:
        notes = melody.melody.notes
        for at in range(2, 12):
            gap = notes["onset"][at] - notes["onset"][at - 1]
            added = extended(first(melody.melody, at), gap, notes["pitch"][at], 1.0).notes[-1]
            for field in ("onset", "beat", "strength", "seconds"):
                assert added[field] == pytest.approx(notes[field][at], nan_ok=True), melody.name


def test_openings(tunes, cli):
    drawn = mg.sample("i1gram", opening=[first(it, 3) for it in tunes[:2]], train=tunes, count=2)
    assert drawn.names == [f"{it.name}-sample-{n}" for it in tunes[:2] for n in (1, 2)]
    rhythmic = mg.sample("ppm", opening=[60, 62], train=tunes, **BOTH)[0]
    assert rhythmic.notes["metre"][0].tolist() == [4, 4]
    for fitted, message in [
        (mg.fit(tunes, "ppm", given="rhythm"), "reads a rhythm"),
        (mg.fit(tunes, "ppm:ends=false"), "can end no melody"),
    ]:
        with pytest.raises(mg.MelogramError, match=message):
            fitted.sample(opening=first(tunes[0], 3), max_notes=20)
    outcome = cli("sample", "-m", "i1gram", "--opening", "chorales185:bwv270", "--max-notes", 9)
    assert "max_notes must be more" in outcome.err
