import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melogram as mg
from melogram.inference.markov import contexts, mixture
from melogram.models.message import Message
from melogram.models.ppm import model as ppm
from oracles.plain_ppm import probability
from oracles.range_coding import Decoder, Encoder, code_openings

CONTEXTS = st.tuples(*[st.integers(0, 1)] * 3)
EVENTS = st.lists(st.tuples(CONTEXTS, st.integers(0, 5)), max_size=40)


@given(EVENTS, EVENTS, CONTEXTS, st.sampled_from("abcdx"), st.booleans())
def test_a_memory_predicts_by_the_definition_whatever_was_taken_out(
    events, passing, context, method, exclude
):
    memory, path = contexts.new_memory(1, 80, 3), np.zeros(4, np.int64)
    for some, step in ((passing, 1), (events, 1), (passing, -1)):
        for past, symbol in some:
            contexts.count(memory, 0, np.array(past), symbol, step, exclude, path)
    mass, seen = np.zeros(6), np.zeros(7, np.int64)
    smoothing = contexts.ESCAPES[method]
    left, _, _ = contexts.predict(memory, 0, np.array(context), smoothing, path, mass, seen)
    expected = [probability(events, context, it, method, exclude, 6) for it in range(6)]
    assert mass + left / 6 == pytest.approx(expected)


def test_all_short_melodies_have_a_probability_of_at_most_one(chorales):
    model = mg.fit(chorales[:30], "ppm")
    pairs = [[67, pitch] for pitch in range(128)]
    information = model.surprise(pairs).query("note == 2")["information"]
    stop = model.surprise([67])["end_information"][0]
    assert (2.0**-information).sum() + 2.0**-stop == pytest.approx(1)
    chances = np.append(2.0**-information, 2.0**-stop)
    assert model.surprise(pairs[0])["entropy"][1] == pytest.approx(-chances @ np.log2(chances))


def test_the_one_pass_code_decodes(chorales):
    melodies = [piece.melody.pitches for piece in chorales[:8]]
    model = ppm.PpmModel(ppm.Options()).fit(Message(()))

    def through(channel, sent):
        experts, got = model.experts, []
        memory = contexts.new_memory(len(experts.anchor), 1000, experts.order)
        weights, work = mixture.first_weights(experts), mixture.new_work(experts, 200, 0, 128)
        for first, melody in zip(
            code_openings(channel, [it and it[0] for it in sent]), sent, strict=True
        ):
            pitches = [first]
            while True:
                # Learning goes on within a melody, so each prefix is read from the same start.
                known, trial = np.array(pitches), mixture.Weights(*map(np.copy, weights))
                scratch = contexts.Memory(*map(np.copy, memory))
                found = np.ones((3, len(known)))
                string = model.strings.of_pitches(known)
                mixture.read(experts, scratch, trial, string, True, work, found)
                ends = None if melody is None else int(len(melody) == len(pitches))
                if channel.choice(np.array([1 - found[0, -1], found[0, -1]]), ends):
                    break
                pitches.append(channel.choice(work.probabilities, melody and melody[len(pitches)]))
            memory, weights = scratch, trial
            got.append(pitches)
        return got

    encoder = Encoder()
    through(encoder, [it.tolist() for it in melodies])
    stream = encoder.finish()
    assert through(Decoder(stream), [None] * 8) == [it.tolist() for it in melodies]
    bits = model.model.code_length(Message.of(it.melody for it in chorales[:8])).bits
    assert bits <= 8 * len(stream) <= bits + 64


def test_it_beats_the_published_figures(chorales):
    assert mg.compare(chorales, "ppm")["bits_per_note"][0] < 2.28
    assert mg.compare(chorales, "ppm:ends=false", folds=10)["bits_per_note"][0] < 2.231


def test_a_saved_model_predicts_the_same(chorales, tmp_path):
    model = mg.fit(chorales[:20], "ppm:escape=x,exclusion=true,order=4")
    model.save(tmp_path / "ppm.json")
    again = mg.load_model(tmp_path / "ppm.json")
    assert again.score(chorales[20:25]).equals(model.score(chorales[20:25]))
    assert repr(again).split(":")[-1] == repr(model).split(":")[-1]


def test_samples_follow_the_predictions():
    model = mg.fit([[60, 62], [60, 64], [60, 62]] * 5, "ppm")
    drawn = [piece.pitches.tolist() for piece in model.sample(1500, seed=3)]
    expected = 2 ** (model.surprise([60])["information"][0] - model.score([60, 62])["bits"][0])
    assert drawn.count([60, 62]) / 1500 == pytest.approx(expected, abs=3 * math.sqrt(0.25 / 1500))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("order=99", "order must be"),
        ("escape=q", "escape method"),
        ("long=pich", "'pitch'"),
        ("long=none,short=none", "both be none"),
        ("alpha=1", "unknown option"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(mg.MelogramError, match=cause):
        mg.compare([60, 62], f"ppm:{options}")


def test_what_it_cannot_do_is_refused():
    with pytest.raises(mg.MelogramError, match="no grammar"):
        mg.parse([60, 62], "ppm", uniform=True)
    with pytest.raises(mg.MelogramError, match="cannot be compared"):
        mg.compare([60, 62], ["ppm:ends=false", "ppm"])
