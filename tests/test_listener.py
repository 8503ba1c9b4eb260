"""`listener`, and its place as the default of surprise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import melogram as mg
from melogram.models.listener import counts, expectation
from melogram.models.listener.counts import Counts
from melogram.models.listener.model import Patterns
from melogram.models.message import Message
from melogram.tasks.held_out import splits, variants
from melogram.tasks.predicting import listening


@pytest.fixture(scope="module")
def tunes(chorales):
    return list(chorales.voice("top"))


def test_counts_and_smoothing_by_hand():
    memory = Counts.of(mg.load([[60, 62, 64, 62], [67, 69, 71]]))
    rise, none = 14, 25
    table = memory.tables["intervals"]
    assert {tuple(it): table[tuple(it)] for it in np.argwhere(table).tolist()} == {
        (none, none, counts.WIDEST + 2): 2,
        (rise, none, counts.WIDEST + 2): 2,
        (rise, rise, counts.WIDEST - 2): 1,
    }
    contexts = counts.contexts_of(mg.load([50, 52]), np.zeros(2, np.int64))
    found = np.exp(memory.log_probabilities("intervals", contexts))[1]
    expected = 0.7**2 / sum(0.7 ** abs(it) for it in range(-25, 26))
    for count, total in ((4, 5), (2, 3), (2, 2)):
        expected = (count + 30 * expected) / (total + 30)
    assert (found[counts.WIDEST + 2], found.sum()) == pytest.approx((expected, 1))


def test_repeats_against_a_search(tunes):
    pitches = tunes[0].pitches.tolist()
    for order in range(4):
        expected = np.zeros((len(pitches), 128))
        for at in range(order, len(pitches)):
            for earlier in range(order, at + 1):
                same = pitches[earlier - order : earlier] == pitches[at + 1 - order : at + 1]
                expected[at, pitches[earlier]] += same
        assert np.allclose(expectation.repeats(np.array(pitches), order), np.log1p(expected))


def test_the_key_is_summed_out(tunes, monkeypatch):
    monkeypatch.setattr(expectation, "_MODULATION", 0.0)
    memory, melody = Counts.of(tunes[1:]), replace(tunes[0], notes=tunes[0].notes[:9])

    def probability(keys=None):
        table = expectation.after_each_note(memory, expectation.METRICAL, melody, keys)
        return table[np.arange(8), melody.pitches[1:]].prod()

    prior = memory.first_degrees[counts.degrees_of(melody.pitches[0], np.arange(24))] + 1
    each = [probability(np.tile(np.arange(24) == key, (9, 1))) for key in range(24)]
    assert np.log(probability()) == pytest.approx(np.log(prior @ each / prior.sum()))


@pytest.mark.parametrize("given", [None, "rhythm", "rhythm+key"])
def test_nothing_later_reaches_a_prediction(given, tunes):
    fitted, notes = mg.fit(tunes[1:40], "listener", given=given), tunes[0].notes[:10].copy()
    notes["duration"][-1] = 3.0
    short = fitted.surprise(replace(tunes[0], notes=notes))
    assert np.allclose(short["information"], fitted.surprise(tunes[0])["information"][:10])


@pytest.mark.filterwarnings("ignore:there is no rhythm")
def test_the_default_has_seen_no_variant(tunes):
    melody, counted = tunes[5], listening._melodies(listening.COUNTED)
    barred = set(variants.between([melody], counted).other.tolist())
    assert barred
    kept = [it for at, it in enumerate(counted) if at not in barred]
    fitted = mg.fit(kept, "listener", given="rhythm")
    (split,) = splits.apart(listening._melodies(listening.REMEMBERED), [melody])
    fitted.fitted.patterns = Patterns(fitted.fitted.model.ppm, Message.of(split.train))
    together = mg.surprise([tunes[0], melody]).query("piece == @melody.name")
    assert np.allclose(together["information"], fitted.surprise(melody)["information"])


def test_which_model_is_the_default(cli, tunes):
    outcome = cli("surprise", "chorales185:bwv270", "--format", "json")
    assert (outcome.rows[0]["model"], outcome.rows[0]["given"]) == ("listener", "rhythm")
    assert "-m listener --given rhythm" in outcome.err
    assert "given" not in mg.surprise([60])
    assert mg.surprise([60, 62], train=tunes[:2])["model"][0] == "gilbert2"
    with pytest.raises(mg.MelogramError, match="only held-out"):
        mg.compare(tunes, "listener")


def test_it_follows_manzaras_listeners(data):
    notes = pd.read_csv(data / "listeners" / "manzara.csv")
    paths = [data / "listeners" / "stimuli" / f"{it}.mid" for it in notes["stimulus"].unique()]
    assert np.corrcoef(mg.surprise(paths)["information"], notes["listeners_bits"])[0, 1] ** 2 > 0.55
