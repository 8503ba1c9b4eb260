import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melogram as mg
from melogram.inference.markov import contexts, mixture
from melogram.models import onsets, registry
from melogram.models.family import Settings
from melogram.models.message import Message
from melogram.models.ppm.access import Access
from melogram.scores import tonality
from melogram.viewpoints import idyom
from oracles import plain_mixture
from oracles.plain_mixture import START, UNTAGGED, Expert
from oracles.plain_ppm import probability
from oracles.range_coding import Decoder, Encoder, code_openings

CONTEXTS = st.tuples(*[st.integers(0, 1)] * 3)
EVENTS = st.lists(st.tuples(CONTEXTS, st.integers(0, 5)), max_size=40)
RHYTHM, KEY, ONSETS = {"given": "rhythm"}, {"given": "key"}, {"target": "pitch+onset"}
BOTH = {"given": ["rhythm", "key"]}
MODES = pytest.mark.parametrize("mode", [{}, RHYTHM, KEY, BOTH, ONSETS, ONSETS | KEY], ids=str)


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
    model = registry.resolve("ppm")
    main = model.fit(Message(())).main

    def through(channel, sent):
        experts, got = main.experts, []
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
                found, notes = np.ones((3, len(known))), Access().blank(len(known), "pitch")
                notes["pitch"] = known
                string = main.strings.of(notes)
                mixture.read(experts, scratch, trial, string, True, work, found, np.zeros((0, 0)))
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
    bits = model.code_length(Message.of(it.melody for it in chorales[:8])).bits
    assert bits <= 8 * len(stream) <= bits + 64


def test_it_beats_the_published_figures(chorales):
    assert mg.compare(chorales, "ppm")["bits_per_note"][0] < 2.28
    assert mg.compare(chorales, "ppm:ends=false", folds=10)["bits_per_note"][0] < 2.231


@MODES
def test_a_saved_model_predicts_the_same(chorales, tmp_path, mode):
    model = mg.fit(chorales[:20], "ppm:escape=x,exclusion=true,order=4", **mode)
    model.save(tmp_path / "ppm.json")
    again = mg.load_model(tmp_path / "ppm.json")
    assert again.score(chorales[20:25]).equals(model.score(chorales[20:25]))
    assert again.fitted.access == model.fitted.access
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
        ("long=cpint*dur", "needs the rhythm.*--given rhythm"),
        ("long=thrbar", "needs the metre.*--given rhythm"),
        ("short=cpintfref", "needs the key.*--given key"),
        ("long=thrfiph", "phrases=true"),
        ("long=mpitch", "needs the spelling"),
        ("long=pitch*notes-left", "later notes.*--given rhythm"),
        ("phrases=true", "--given rhythm"),
        ("onset_long=ioi", "--target pitch.onset"),
        ("memory=short,short=none", "short cannot be none"),
        ("candidates=contour", "select=true"),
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


@pytest.mark.parametrize(
    ("options", "mode", "cause"),
    [
        ("long=dur", RHYTHM, "says nothing about the pitch"),
        ("long=histogram", RHYTHM, "looks no further ahead"),
        ("long=cpint*dur", ONSETS, "duration.*--given"),
        ("onset_long=ioi*dur-ratio", ONSETS, "duration.*--given"),
        ("long=pitch*rhythm-ahead", ONSETS, "later notes"),
        ("onset_long=none,onset_short=none", ONSETS, "both be none"),
    ],
)
def test_viewpoints_that_a_mode_refuses(chorales, options, mode, cause):
    with pytest.raises(mg.MelogramError, match=cause):
        mg.fit(chorales[:2], f"ppm:{options}", **mode)


def test_a_viewpoint_that_looks_ahead_is_shown_no_pitch(chorales):
    def cheat(notes):
        return np.roll(notes["pitch"], -1)

    mg.register_viewpoint("cheat", cheat, needs=["rhythm"], looks_ahead=True)
    with pytest.raises(mg.MelogramError, match="cheat needs more than"):
        mg.fit(chorales[:2], "ppm:long=pitch*cheat", **RHYTHM)


def test_rhythm_cannot_be_both_given_and_coded():
    with pytest.raises(mg.MelogramError, match="both given and coded"):
        registry.resolve("ppm", Settings(given=frozenset({"rhythm"}), target="pitch+onset"))


def every_viewpoint(mode):
    """A model with the defaults and all of IDyOM's viewpoints that a mode allows."""
    given = frozenset(np.atleast_1d(mode.get("given", [])).tolist())
    access = Access(given, mode.get("target", "pitch"), "rhythm" in given)
    parts = [it for it in idyom.VIEWPOINTS if not access.refusal(it)]
    parts = [it for it in parts if "rhythm" in given or it.name not in ("dur-ratio", "deltast")]
    pitch = "+".join(it.name if "pitch" in it.needs else f"cpint*{it.name}" for it in parts)
    options = f"ppm:long=default+{pitch},short=default+{pitch},phrases={access.phrases}"
    return (
        options + f",onset_long=default+{'+'.join(it.name for it in parts)}" * access.codes_onsets
    )


def predictions(fitted, melody, notes=None):
    return fitted.distributions(
        Message((melody if notes is None else replace(melody, notes=notes),))
    )[0]


@MODES
def test_no_later_pitch_or_onset_reaches_a_prediction(chorales, mode):
    fitted = mg.fit(chorales[:10], every_viewpoint(mode), **mode).fitted
    melody, random = chorales[11].melody, np.random.default_rng(0)

    def keyless(notes):
        tonality.place_in_keys(notes, [], notes["onset"])
        return notes

    pitch, onset = predictions(fitted, melody, keyless(melody.notes.copy()))
    for at in (0, 1, 2, 7, 20):
        notes = melody.notes.copy()
        notes["pitch"][at:] = random.integers(50, 80, len(notes) - at)
        if "rhythm" not in fitted.given:
            # Only a model that codes onsets knows this note's, and none knows any duration.
            later = at + fitted.codes_onsets
            for field in ("onset", "bar", "beat", "strength", "phrase"):
                notes[field][later:] += 1
            notes["duration"] *= 3
            notes = notes[: at + 3]
        changed = predictions(fitted, melody, keyless(notes))
        assert np.array_equal(changed.pitch[: at + 1], pitch[: at + 1])
        assert not np.array_equal(changed.pitch[at + 1], pitch[at + 1])
        if fitted.codes_onsets:
            for field in ("onset", "bar", "beat", "strength"):
                notes[field][at:] += at > 0
            assert np.array_equal(predictions(fitted, melody, notes).onset[:at], onset[:at])


@MODES
@pytest.mark.parametrize("ends", [True, False])
def test_distributions_sum_to_one_and_give_the_profile(chorales, mode, ends):
    fitted = mg.fit(chorales[:10], every_viewpoint(mode) + f",ends={ends}", **mode).fitted
    notes = chorales[11].melody.notes.copy()
    notes["onset"][5:] += 0.013
    melody = replace(chorales[11].melody, notes=notes)
    (pitch, onset), (profile,) = predictions(fitted, melody), fitted.information(Message((melody,)))
    places, has_onsets = np.arange(len(melody)), fitted.access.has_onsets

    def entropy(rows):
        return -(rows * np.log2(np.maximum(rows, 1e-300))).sum(axis=1)

    assert pitch.shape == (len(melody) + 1, 129) and np.isnan(pitch[-1]).all() == has_onsets
    assert pitch[: len(pitch) - has_onsets].sum(axis=1) == pytest.approx(1)
    assert pitch[:-1, 128].any() == (ends and not has_onsets)
    assert profile.information[:-1] == pytest.approx(-np.log2(pitch[places, melody.pitches]))
    assert profile.entropy == pytest.approx(entropy(pitch[:-1]))
    ending = (pitch if onset is None else onset)[-1, 128]
    end_bits = -np.log2(ending) if ends and "rhythm" not in fitted.given else 0
    assert profile.information[-1] == pytest.approx(end_bits)
    assert (onset is not None) == fitted.codes_onsets == (profile.onset_entropy is not None)
    if onset is not None:
        bits = -np.log2(onset[places, onsets.outcomes_of(melody)][:-1])
        bits += onsets.spelling_bits(melody)[:-1]
        assert onset.sum(axis=1) == pytest.approx(1) and onsets.spelling_bits(melody).any()
        assert profile.onset_information == pytest.approx([0, *bits])
        assert profile.onset_entropy == pytest.approx([0, *entropy(onset[:-1])])


def plain_notes(melody):
    outcomes = [0, *onsets.outcomes_of(melody)]
    return [
        {name: note[name] for name in melody.notes.dtype.names} | {"outcome": outcome}
        for note, outcome in zip(melody.notes, outcomes, strict=False)
    ]


def interval(melody, at, pitch):
    return pitch - melody[at - 1]["pitch"] if at else START


def downbeat_before(melody, at):
    return next((it["pitch"] for it in melody[:at][::-1] if it["beat"] == 1), None)


def own(field):
    return lambda melody, at: melody[at][field] if at < len(melody) else None


def test_pitch_agrees_with_the_plain_twin(chorales):
    def on_thread(melody, at):
        return UNTAGGED if own("beat")(melody, at) == 1 and downbeat_before(melody, at) else None

    def degree_and_interval(melody, at, pitch):
        return ((pitch - 7 * melody[0]["tonic"]) % 12, interval(melody, at, pitch))

    experts = [
        Expert(True, interval, own("duration")),
        Expert(True, lambda melody, at, pitch: pitch - downbeat_before(melody, at), on_thread),
        Expert(True, lambda *it: degree_and_interval(*it) if it[1] else START, own("beat")),
        Expert(False, lambda melody, at, pitch: pitch, own("beat")),
        Expert(False, interval, lambda *_: UNTAGGED),
    ]
    options = "ppm:long=cpint*dur+thrbar+cpintfref*cpint*beat,short=cpitch*beat+cpint,order=2"
    melodies = [it.melody for it in chorales[:5]]
    for melody in (melodies := [replace(it, notes=it.notes[:24].copy()) for it in melodies]):
        melody.notes["estimated"] = 0
    fitted = mg.fit(melodies[:4], options, **BOTH).fitted
    *corpus, notes = map(plain_notes, melodies)
    found = predictions(fitted, melodies[4]).pitch
    for at in range(1, len(notes)):
        expected, _ = plain_mixture.predict(
            experts, fitted.main.weights, corpus, notes, "pitch", at, 2
        )
        assert found[at, :128] == pytest.approx(expected)


def test_onsets_agree_with_the_plain_twin(chorales):
    def ratio(melody, at, outcome):
        gap = onsets.INTERVALS[outcome] if outcome < onsets.OTHER else math.inf
        return round(gap / (melody[at - 1]["onset"] - melody[at - 2]["onset"]), 4)

    def earlier(field):
        return lambda melody, at: melody[at - 1][field] if at else None

    def itself(melody, at, outcome):
        return outcome

    experts = [
        Expert(True, itself, earlier("beat")),
        Expert(True, ratio, lambda melody, at: UNTAGGED if at > 1 else None),
        Expert(True, itself, earlier("pitch")),
        Expert(False, itself, lambda melody, at: UNTAGGED if at else None),
    ]
    options = "ppm:onset_long=ioi*beat+ioi-ratio+cpitch,onset_short=ioi,order=2"
    melodies = [replace(it.melody, notes=it.melody.notes[:24]) for it in chorales[:5]]
    fitted = mg.fit(melodies[:4], options, **ONSETS).fitted
    *corpus, notes = map(plain_notes, melodies)
    found, weights = predictions(fitted, melodies[4]).onset, fitted.onsets.weights
    for at in range(1, len(notes) + 1):
        going, end = plain_mixture.predict(experts, weights, corpus, notes, "outcome", at, 2)
        assert found[at - 1] == pytest.approx([*going * (1 - end), end])


def test_what_is_given_saves_bits_and_what_is_coded_is_named(chorales):
    rates = [
        mg.compare(chorales, "ppm", **it)["bits_per_note"][0] for it in ({}, KEY, RHYTHM, BOTH)
    ]
    assert round(rates[0], 3) == 2.223 and rates == sorted(rates, reverse=True) and rates[2] < 1.92
    rhythm = Settings(given=frozenset({"rhythm"}))
    assert registry.resolve("ppm", rhythm).coded == "pitch"
    assert registry.resolve("ppm:phrases=true", rhythm).coded == "pitch given the phrases"
    assert registry.resolve("ppm", Settings(target="pitch+onset")).coded == "onset and pitch"


@MODES
def test_the_one_pass_code_pays_for_every_pitch_and_onset(chorales, mode):
    """A first melody finds the long-term memory empty, so each choice among 128 costs 7 bits."""
    notes = chorales[0].melody.notes[:2].copy()
    notes["onset"][1] += 0.013
    melody = replace(chorales[0].melody, notes=notes)
    sent = mg.fit([melody], "ppm:memory=long,ends=false", **mode).training.length.bits
    spelling = onsets.spelling_bits(melody).sum()
    assert sent == pytest.approx(14 + (7 + spelling) * ("target" in mode))


@pytest.mark.parametrize("mode", [{}, ONSETS], ids=str)
def test_each_memory_alone(chorales, mode):
    def table(options):
        return mg.surprise(chorales[30], f"ppm:{options}", train=chorales[:9], **mode).drop(
            columns="model"
        )

    for kept, dropped in (("long", "short"), ("short", "long")):
        named = f"{dropped}=none" + f",onset_{dropped}=none" * bool(mode)
        assert table(f"memory={kept}").equals(table(named))
        assert not table(f"memory={kept}").equals(table("memory=both"))


def test_ones_own_viewpoint_is_linked_as_a_built_in_one_is(chorales):
    mg.register_viewpoint("length", lambda notes: notes["duration"], needs=["rhythm"])
    mg.register_viewpoint("size", lambda notes: np.abs(np.diff(notes["pitch"])), memory=1)
    models = ["ppm:long=size*length+size*pitch", "ppm:long=cpint-size*dur+cpint-size*cpitch"]
    one, other = mg.compare(chorales[:6], models, **RHYTHM)["bits"]
    assert one == pytest.approx(other)


def test_selection_finds_the_viewpoint_that_matters_and_pays_for_it(tmp_path):
    tunes = [(np.array([0, 4, 1, 9, 3, 2, 8]) + 30 + 3 * it).tolist() for it in range(16)]
    options = "ppm:long=tessitura,short=none,select=true,candidates=cpint+cpitch-class"
    model = mg.fit(tunes, options)
    chosen = list(dict.fromkeys(model.switches["viewpoint"]))
    plain = mg.fit(tunes, f"ppm:long={'+'.join(chosen)},short=none").training.length
    assert "interval" in chosen and model.training.length.side_bits == 3
    assert model.training.length.bits == pytest.approx(plain.bits + 3)
    model.save(tmp_path / "ppm.json")
    assert mg.load_model(tmp_path / "ppm.json").score(tunes).equals(model.score(tunes))


def test_chords_take_viewpoints_and_links(write, tmp_path):
    source = write("a.csv", "chord,duration\n" + "C,2\nAm7,1\nDm,1\nG7,4\n" * 6)
    for options, mode in (("chord-root+symbols*chord-triad", {}), ("symbols*dur", RHYTHM)):
        model = mg.fit(source, f"ppm:long={options}", **mode)
        model.save(tmp_path / "ppm.json")
        table = mg.load_model(tmp_path / "ppm.json").surprise(source)
        assert table["information"].equals(model.surprise(source)["information"])
        assert table["information"][4:].max() < 0.5
        assert (table["end_information"].iloc[-1] == 0) == bool(mode)


@pytest.mark.parametrize("mode", [KEY, ONSETS], ids=str)
def test_samples_and_errors_in_other_modes(chorales, mode):
    model = mg.fit(chorales[:20], "ppm", **mode)
    assert len(model.sample(2)) == 2
    assert len(mg.errors(chorales[30].melody.phrases[0], model, top=1)) == 1


def test_the_third_stored_format_gives_the_bits_that_it_gave():
    model = mg.load_model(Path(__file__).with_name("stored") / "ppm-3.json")
    assert (model.fitted.given, model.fitted.codes_onsets) == ({"key"}, True)
    assert model.score("chorales185:bwv270")["bits"][0] == pytest.approx(322.88738)
