"""A family and a viewpoint from outside the package, each added in one place."""

import math
from dataclasses import dataclass

import numpy as np
import pytest

import melogram as mg
from melogram.models import registry
from melogram.models.base import CodeLength, Model, Profile, Stored, Trained, Training
from melogram.models.family import Family, number, read_options
from melogram.viewpoints import registry as viewpoint_registry

TUNES = {"a": [60, 62, 60, 64], "b": [62, 62, 74], "c": [48, 60, 62, 72, 60]}
END = 128


@dataclass(frozen=True)
class Options:
    weight: int = number(1, 1, 100)


@dataclass
class Counted(Trained):
    """Each pitch, and the end, is as likely as its count."""

    counts: np.ndarray
    training: Training

    def information(self, message):
        bits = -np.log2(self.counts / self.counts.sum())
        entropy = bits @ 2**-bits
        return [Profile(bits[[*it, END]], np.full(len(it), entropy)) for it in message.melodies]

    def stored(self):
        return Stored("toy counts", 1, {"counts": self.counts.tolist()})


@dataclass
class Counting(Model):
    options: Options

    def fit(self, message):
        counts, bits = np.full(END + 1, self.options.weight), 0.0
        for event in (event for melody in message.melodies for event in (*melody, END)):
            bits -= math.log2(counts[event] / counts.sum())
            counts[event] += 1
        return Counted(counts, Training(message.unit, message.notes, length=CodeLength(bits)))


TOY = Family(
    {"toy": "independent pitches"},
    build=lambda name, options, settings: Counting(read_options(Options, options)),
    formats={("toy counts", 1): lambda fields, _: Counted(np.array(fields["counts"]), Training())},
)


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_registered", [])
    monkeypatch.setattr(viewpoint_registry, "_registered", {})
    mg.register_family(TOY)
    mg.register_viewpoint("octave", lambda notes: notes["pitch"] // 12)


@pytest.fixture
def tunes(write):
    rows = (f"{name},{pitch}\n" for name, pitches in TUNES.items() for pitch in pitches)
    return write("tunes.csv", "piece,pitch\n" + "".join(rows))


def evidence(counts, outcomes, weight):
    """The Dirichlet-multinomial code length, in closed form."""
    nats = math.lgamma(outcomes * weight + sum(counts)) - math.lgamma(outcomes * weight)
    return (nats - sum(math.lgamma(weight + n) - math.lgamma(weight) for n in counts)) / math.log(2)


COUNTS = [4, 4, 1, 1, 1, 1, 3]


def test_a_family_is_compared(cli, tunes):
    rows = cli("compare", tunes, "-m", "toy:weight=2", "-m", "ppm", "--format", "json").rows
    bits = {row["model"]: row["bits"] for row in rows}
    assert bits["toy:weight=2"] == pytest.approx(evidence(COUNTS, 129, 2))
    assert mg.compare(tunes, "toy", folds=3)["low"][0] > 0
    assert "toy" in mg.list_models()["name"].tolist()
    assert "toy: weight must be from 1 to 100" in cli("compare", tunes, "-m", "toy:weight=0").err


def test_a_family_predicts_and_is_saved(cli, tunes, tmp_path):
    saved = tmp_path / "toy.json"
    assert cli("fit", tunes, "-m", "toy", "-o", saved).status == 0
    expected = np.log2(144 / np.array([5, 1]))
    for options in ({"models": "toy", "train": tunes}, {"params": saved}):
        assert mg.surprise([60, 61], **options)["information"].to_numpy() == pytest.approx(expected)
    assert len(mg.errors(tunes, "toy", train=[60, 62], top=1)) == 3
    with pytest.raises(mg.MelogramError, match="is no grammar, so it has no parses"):
        mg.parse([60, 62], params=saved)


def test_both_reach_the_workers_of_an_experiment(tunes, tmp_path):
    grids = {
        "compare": {"corpus": tunes, "model": ["toy", "ppm:long=octave,short=none"]},
        "compress": {"corpus": tunes, "viewpoint": "octave"},
    }
    found = mg.run(grids, tmp_path / "out", jobs=2)
    assert found["compare"]["bits"][0] == pytest.approx(evidence(COUNTS, 129, 1))
    assert found["compare"]["bits"][1] == mg.compare(tunes, "ppm:long=octave,short=none")["bits"][0]
    assert found["compress-pieces"]["length"].tolist() == [4, 3, 5]


def test_a_viewpoint_is_compressed_and_is_a_grammars_terminal(write):
    assert mg.compress(TUNES["c"], viewpoint="octave+interval").expand()[0][0] == (4, 12)
    grammar = """:- viewpoint(octave).
        values(octave, [4, 5, 6]).
        s :: stop ==> nil.
        s :: go ==> X ~ octave, +X, s."""
    bits = mg.compare(TUNES, write("octaves.pl", grammar))["bits"][0]
    assert bits == pytest.approx(evidence([1, 9, 2], 3, 1) + evidence([3, 12], 2, 1))


@pytest.mark.parametrize("viewpoint", ["octave", "contour", "pitch-class"])
def test_ppm_predicts_with_any_viewpoint_of_pitch(viewpoint, tmp_path):
    model = mg.fit([[60, 62, 64, 61, 63, 65, 62]] * 5, f"ppm:long={viewpoint},short={viewpoint}")
    table = model.surprise([[60, 62, pitch] for pitch in range(128)]).query("note == 3")
    probabilities = 2 ** -table["information"].to_numpy()
    ending = 2 ** -model.surprise([60, 62])["end_information"].iloc[-1]
    assert probabilities.sum() + ending == pytest.approx(1)
    # The pitches of one value share its probability, and the value that was learned has most.
    values = [mg.symbols([62, it], viewpoint)["symbol"].iloc[-1] for it in range(128)]
    alike = probabilities[np.equal(values, values[64])]
    assert alike == pytest.approx(probabilities.max()) and alike.sum() > 0.5
    model.save(tmp_path / "ppm.json")
    assert mg.load_model(tmp_path / "ppm.json").score(TUNES).equals(model.score(TUNES))
    assert len(mg.errors(TUNES, model, top=1)) == len(model.sample(3)) == 3


def test_a_viewpoints_memory_changes_no_figure():
    def leaps(notes):
        return np.abs(notes["pitch"][2:] - notes["pitch"][:-2]).tolist()

    bits = []
    for memory in (None, 2):
        mg.register_viewpoint("leap", lambda it: [0, 0, *leaps(it)][: len(it)], memory=memory)
        bits.append(mg.compare(TUNES, "ppm:long=leap")["bits"][0])
    assert bits[0] == bits[1]


def test_no_prediction_sees_what_it_is_not_given():
    mg.register_viewpoint("length", lambda notes: notes["duration"])
    mg.register_viewpoint("to-last", lambda it: it["pitch"] - it["pitch"][-1], looks_ahead=True)
    for model, cause in (
        ("ppm:long=length", "needs more than pitch"),
        ("ppm:long=duration", "needs the rhythm"),
        ("ppm:long=to-last", "looks no further ahead"),
        ("ngram:viewpoint=to-last", "looks no further ahead"),
    ):
        with pytest.raises(mg.MelogramError, match=cause):
            mg.compare(TUNES, model)


def test_a_built_in_name_is_not_replaced():
    with pytest.raises(mg.MelogramError, match="new name"):
        mg.register_viewpoint("pitch", len)
    with pytest.raises(mg.MelogramError, match="new name"):
        mg.register_family(Family({"ppm": ""}, TOY.build))
