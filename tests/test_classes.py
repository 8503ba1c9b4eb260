"""Classification by the model of each class."""

import pytest

import melogram as mg


@pytest.fixture(scope="module")
def tunes(chorales):
    return [*chorales.voice("top")[:5], *mg.load([f"essen:irl-{n}" for n in (1, 2, 3, 4)])]


def labels_of(tunes):
    return {it.name: "hymn" if it.name.startswith("bwv") else "song" for it in tunes[:-1]}


def test_leave_one_out_against_fit_and_score(tunes):
    labels = labels_of(tunes)
    table = mg.classify(tunes, labels, model="ppm")
    for tune, row in zip(tunes, table.itertuples(), strict=True):
        bits = {
            label: mg.fit(
                [it for it in tunes if labels.get(it.name) == label and it is not tune], "ppm"
            ).score(tune)["bits"][0]
            for label in ("hymn", "song")
        }
        assert row.predicted == min(bits, key=bits.get)
        assert row.margin_bits == pytest.approx(abs(bits["hymn"] - bits["song"]))
    one_by_one = mg.classify(tunes, labels, model="ppm", folds=8, group="none")
    assert one_by_one["margin_bits"].tolist() == pytest.approx(table["margin_bits"].tolist())


def test_a_class_of_one_cannot_find_itself(tunes):
    labels = labels_of(tunes) | {tunes[0].name: "alone"}
    assert mg.classify(tunes, labels, model="ppm")["predicted"][0] != "alone"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 2}, "name a model"),
        ({"model": "ppm", "viewpoint": "pitch"}, "no distances"),
        ({"model": "ppm", "folds": 2, "group": "label"}, "one fold"),
        ({"model": "gttm"}, "codes them"),
    ],
)
def test_bad_choices(options, message, tunes):
    with pytest.raises(mg.MelogramError, match=message):
        mg.classify(tunes, labels_of(tunes), **options)


def test_in_an_experiment(write, tmp_path, chorales):
    labels = {it.name: "ab"[at % 2] for at, it in enumerate(chorales[:6])}
    path = write("labels.csv", "".join(f"{name},{label}\n" for name, label in labels.items()))
    grid = {"corpus": "chorales185", "labels": path, "model": "ppm"}
    found = mg.run({"classify": grid}, tmp_path / "results", jobs=1)["classify-pieces"]
    expected = mg.classify(chorales, labels, model="ppm")
    assert found["predicted"].tolist() == expected["predicted"].tolist()
