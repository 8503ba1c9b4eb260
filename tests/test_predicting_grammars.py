"""Features of the next note and the reuse of motifs, as declarations of any grammar."""

import shutil

import numpy as np
import pytest

import melogram as mg
from melogram.models import onsets
from melogram.models.features.evaluation import Notes
from melogram.models.message import Message
from melogram.pdcg import sources
from oracles.plain_expectation import END, PlainExpectation

HYBRID = sources.shipped()["hybrid"]
THEME = [60, 67, 65, 64, 62, 72, 71, 67, 69, 60]
MODES = {"pitch": {}, "given": {"given": ["rhythm", "key"]}, "onsets": {"target": "pitch+onset"}}


def test_a_copy_gives_the_same_bits_and_one_more_feature_changes_them(chorales, tmp_path):
    copy, more = shutil.copy(HYBRID, tmp_path / "copy.pl"), tmp_path / "more.pl"
    feature = ":- feature(returning, next(pitch), [candidate = pitch(previous(last))]).\n"
    more.write_text(HYBRID.read_text() + feature)
    bits = mg.compare(chorales[:30], ["hybrid", copy, more]).set_index("model")["bits"]
    assert bits[str(copy)] == bits["hybrid"] != bits[str(more)]


def clip(value, reach):
    return max(-reach, min(value, reach))


def unless_end(describe):
    return lambda heard, it: END if it == END else describe(heard, it)


def with_context(context, outcome):
    return lambda heard, it: (context(heard), unless_end(outcome)(heard, it))


def move(heard, candidate):
    return clip(candidate - heard[-1], 7)


def test_features_and_learning_steps_agree_with_a_plain_twin(write):
    text = """:- use_grammar(i1gram).
    so_far := from(first(melody_of(last)), last).
    move := clip(candidate - pitch(last), -7, 7).
    :- preference(near, next(pitch), -0.2 * abs(candidate - pitch(last))).
    :- feature(plain, next(pitch), [move]).
    :- feature(after, next(pitch), [interval(previous(last)), move]).
    :- feature(heard, next(pitch),
               [position(last) > 3, min(sum(pitch(each) = candidate, so_far), 2)]).
    :- feature(peak, next(pitch), [candidate > greatest(pitch(each), so_far), candidate mod 12]).
    :- feature(length, next(pitch), [position(last)]).
    """
    twin = PlainExpectation(
        {
            "plain": unless_end(move),
            "after": with_context(lambda it: it[-1] - it[-2] if it[1:] else None, move),
            "heard": with_context(lambda it: len(it) > 3, lambda it, own: min(it.count(own), 2)),
            "peak": unless_end(lambda it, own: (own > max(it), own % 12)),
            "length": with_context(len, lambda *_: None),
        },
        lambda heard, it: 0.0 if it == END else -0.2 * abs(it - heard[-1]),
        rate=0.1,
    )
    ours, random = mg.fit(None, write("mine.pl", text)).fitted.pitch, np.random.default_rng(0)
    for length in (6, 1, 9, 5):
        melody = (60 + random.integers(-3, 4, length).cumsum()).tolist()
        picks = ours.picks(Notes(mg.load(melody)), np.arange(length), learning=True)
        ours.make_room()
        found = ours.probabilities(picks)
        wanted = [twin.probabilities(melody[: count + 1]) for count in range(length)]
        assert found == pytest.approx(np.array(wanted), rel=1e-5)
        ours.learn(picks, found, np.eye(129)[[*melody[1:], 128]])
        twin.learn(melody)


@pytest.fixture(scope="module", params=MODES)
def trained(request, chorales):
    return mg.fit(chorales[:25], "hybrid", **MODES[request.param])


def predicted(model, melody):
    return model.fitted.distributions(Message((melody,)))[0]


@pytest.mark.parametrize("note", [1, 9, 30])
def test_no_later_pitch_reaches_a_prediction(trained, chorales, note):
    """The key is estimated here, which is one more way for later pitches to show."""
    melody = chorales[60].melody
    table = mg.notes(melody)[["pitch", "onset", "duration"]].assign(metre="4/4")
    changed = table.assign(
        pitch=np.where(table.index >= note, 61 + table.index % 7, table["pitch"])
    )
    one, other = (predicted(trained, mg.load(it)[0]) for it in (table, changed))
    assert np.array_equal(one.pitch[: note + 1], other.pitch[: note + 1])
    assert not np.allclose(one.pitch[note + 1], other.pitch[note + 1])
    assert one.pitch[:-1].sum(axis=1) == pytest.approx(1)
    if one.onset is not None:
        assert np.array_equal(one.onset[:note], other.onset[:note])
        assert one.onset.sum(axis=1) == pytest.approx(1)


def test_rhythm_reaches_a_prediction_only_as_far_as_it_is_given_or_coded(trained, chorales):
    table = mg.notes(chorales[60].melody)[["pitch", "onset", "duration"]].assign(metre="4/4")
    changed = table[:20].assign(duration=0.25)
    changed.loc[12:, "onset"] += 0.5
    one, other = (predicted(trained, mg.load(it)[0]) for it in (table, changed))
    alike = np.isclose(one.pitch[:20], other.pitch[:20]).all(axis=1)
    if one.onset is not None:
        assert alike[:12].all() and not alike[12]
        assert np.allclose(one.onset[:12], other.onset[:12])
    else:
        assert alike.all() == ("rhythm" not in trained.fitted.given)


def test_the_code_length_is_the_information_of_each_melody_in_turn(trained, chorales):
    mode = MODES[
        "onsets" if trained.fitted.codes_onsets else "given" if trained.fitted.given else "pitch"
    ]
    more = (
        mg.fit(chorales[:26], "hybrid", **mode).training.length.bits - trained.training.length.bits
    )
    assert more == pytest.approx(trained.score(chorales[25])["bits"].sum())
    (profile,) = trained.fitted.information(Message((chorales[25].melody,)))
    assert (profile.information[-1] == 0) == ("rhythm" in trained.fitted.given)


def test_a_saved_model_keeps_what_it_is_given_and_codes(trained, chorales, tmp_path):
    trained.save(tmp_path / "model.json")
    again = mg.load_model(tmp_path / "model.json")
    assert again.fitted.given == trained.fitted.given
    assert again.surprise(chorales[50]).equals(trained.surprise(chorales[50]))
    assert again.parse(chorales[50])[0].bracketed() == trained.parse(chorales[50])[0].bracketed()


def test_the_grammar_option_reaches_under_a_used_hybrid(write, chorales):
    mine = write("mine.pl", ":- use_grammar(hybrid).\n")
    one, other = (
        mg.compare(chorales[:5], f"{it}:grammar=i1gram").iloc[0] for it in (mine, "hybrid")
    )
    assert one["bits"] - one["side_bits"] == pytest.approx(other["bits"] - other["side_bits"])


@pytest.mark.parametrize("count", [1, 5])
def test_a_barely_trained_model_of_onsets_expects_melodies_to_end(chorales, count):
    fitted = mg.fit(chorales[:count], "hybrid", target="pitch+onset").fitted
    (predicted,) = fitted.distributions(Message.of(mg.load(chorales[7:8], voice="top")))
    assert predicted.onset[:, onsets.END].mean() > 0.002


def test_rhythm_saves_bits(chorales):
    plain, given = (
        mg.compare(chorales[:60], "hybrid", given=it)["bits"][0] for it in ([], "rhythm")
    )
    assert given < 0.95 * plain


def test_the_onsets_of_a_long_melody_are_coded(chorales):
    notes = mg.notes(chorales[:70], voice="top")[["pitch", "duration"]].assign(metre="4/4")
    notes["onset"] = notes["duration"].cumsum() - notes["duration"]
    table = mg.compare(notes, "hybrid", target="pitch+onset")
    assert table["notes"][0] == len(notes) > 3000
    assert np.isfinite(table["bits"][0])


def test_an_odd_onset_is_spelled_out():
    table = mg.notes([60, 62, 64, 65]).assign(onset=[0, 1, 1.37, 40], duration=[1, 0.3, 0.5, 1])
    (melody,) = mg.load(table[["pitch", "onset", "duration"]])
    assert onsets.outcomes_of(melody)[1:].tolist() == [onsets.OTHER, onsets.OTHER, onsets.END]
    assert onsets.INTERVALS[onsets.outcomes_of(melody)[0]] == 1
    assert onsets.spelling_bits(melody).tolist() == [0, 17, 31, 0]


@pytest.mark.filterwarnings("ignore:cut .* derivations")
@pytest.mark.parametrize("grammar", ["tonal", "chained", "phrased", "i2gram"])
def test_any_finite_grammar_of_intervals_can_reuse_motifs(write, chorales, grammar):
    """Each continuation is scored as a melody of its own."""
    model = mg.fit(chorales[:6], f"hybrid:grammar={grammar},depth=1")
    start = [*THEME, 55, *THEME[:4]]
    longer = [[*start, it] for it in range(128)]
    profiles = model.fitted.information(Message.of(mg.load([start, *longer])))
    assert sum(2 ** -it.information[len(start)] for it in profiles) == pytest.approx(1)
    melody = [*THEME, 55, *THEME, 57, 59]
    for parse in (parses := model.parse(melody, top=3)):
        words = [it.symbol for it, _ in parse.root.walk() if it.label is None]
        assert words == [*map(str, np.diff(melody)), "end"]
    assert "motif:1-10" in parses[0].bracketed()
    assert all(len(it) for it in model.sample(3, max_notes=400))


def test_a_motif_returns_to_the_scale_degree_that_it_has_reached(write):
    text = ":- use_grammar(tonal).\n:- default(depth, 0).\n:- reuse(s, [from([own]), edits([])]).\n"
    melody = [*THEME, *THEME[:6], 70]
    parses = mg.fit(None, write("mine.pl", text)).parse(melody, top=200)
    with_motifs = [it for it in parses if "motif" in it.bracketed()]
    assert with_motifs
    for parse in with_motifs:
        nodes = (it for it, _ in parse.root.walk() if it.symbol.startswith("i("))
        tonics = {(melody[it.begin] - int(it.symbol[:-1].split(",")[1])) % 12 for it in nodes}
        assert len(tonics) == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (":- feature(f, next(pitch), [pitch(next(last))]).", "f: it could read pitch"),
        (":- feature(f, next(pitch), [interval(last)]).", "could read interval"),
        (":- feature(f, next(pitch), [sum(pitch(each), melody_of(last))]).", "could read pitch"),
        (":- feature(f, next(pitch), [alike(pitch(each), last, last)]).", "could read pitch"),
        (":- feature(f, next(pitch), [pitch(later(last, -1))]).", "could read pitch"),
        (":- feature(f, next(pitch), [tonic(next(last))]).", "could read tonic"),
        (":- feature(f, next(onset), [onset(next(last))]).", "no duration and no later note"),
        (":- feature(f, next(onset), [duration(last)]).", "no duration and no later note"),
        (":- feature(f, next(pitch), [pitch(head)]).", "head means nothing here"),
        (":- feature(f, next(beat), [1]).", "should be feature"),
        (":- feature(f, pass, [1]).", r"need given\(\[pitch\]\)"),
        (":- resemblance(f, [candidate]).", "candidate means nothing here"),
        (":- feature_group(g, [nothing]).", "unknown feature"),
        (":- reuse(s, [from([corpus])]).", "should be reuse"),
    ],
)
def test_a_mistake_or_a_look_ahead_is_refused_with_its_line(write, line, words):
    with pytest.raises(mg.GrammarError, match=f"line 2: .*{words}"):
        mg.fit(None, write("mine.pl", f":- use_grammar(hybrid).\n{line}\n"))


def test_a_feature_that_reads_the_end_waits_for_the_rhythm_to_be_given(write, chorales):
    feature = ":- feature(f, next(pitch), [position(next(last)) > 0]).\n"
    plain, peeking = (
        write(f"{n}.pl", ":- use_grammar(i1gram).\n:- reuse(melody, [from([]), edits([])]).\n" + it)
        for n, it in enumerate(("", feature))
    )
    assert mg.compare(chorales[:9], [plain, peeking])["bits"].nunique() == 1


def test_too_many_kinds_of_candidate_are_refused(write):
    text = ":- use_grammar(i1gram).\n:- feature(f, next(pitch), [candidate / pitch(last)]).\n"
    with pytest.raises(mg.GrammarError, match="use clip or bucket"):
        mg.fit([60, 61, 63, 67], write("mine.pl", text))


def test_the_weights_are_a_table(chorales):
    weights = mg.fit(chorales[:10], "hybrid").weights.set_index(["feature", "value"])["weight"]
    assert weights["interval", "-2"] > weights["interval", "-6"]
