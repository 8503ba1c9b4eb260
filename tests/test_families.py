import itertools
import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

import melogram as mg
from melogram.arrays import joined, offsets
from melogram.slg import pairs
from melogram.slg.methods import Search
from melogram.slg.text import Text
from melogram.tasks.families import alignment, neighbours
from oracles.plain_ppm import probability


@pytest.fixture(scope="module")
def variants(chorales):
    """Three tunes, each in four keys with a note changed."""
    tunes = {}
    for family, variant in itertools.product(range(3), range(4)):
        pitches = chorales[7 * family].melody.pitches + variant
        pitches[5 * variant + 2] += 2
        tunes[f"{'abc'[family]}{variant}"] = pitches.tolist()
    return tunes


@given(st.lists(st.lists(st.integers(0, 2), max_size=45), min_size=2, max_size=2))
def test_the_pair_kernel_makes_the_moves_of_zz(strings):
    strings = [np.array(it, np.int64) for it in strings]
    first = offsets([len(it) for it in strings])
    found = pairs.sizes(joined(strings), first, 3, np.array([0, 1]), np.array([1, -1]))
    assert found.tolist() == [Search("zz")(Text.of(it)).size for it in (strings, strings[1:])]


@pytest.mark.parametrize("seed", range(6))
def test_the_pair_kernel_takes_tunes_whose_repeats_are_written_out(seed):
    a, b, c = np.random.default_rng(seed).integers(0, 4, (3, 40))
    strings = [np.concatenate(it) for it in ([a, b, a, b, c, a[9:]], [c, a, c, a, b[:20]])]
    first = offsets([len(it) for it in strings])
    found = pairs.sizes(joined(strings), first, 4, np.array([0]), np.array([1]))
    assert found.tolist() == [Search("zz")(Text.of(strings)).size]


@pytest.mark.parametrize("method", ["zz", "irr-mc", "gzip"])
@pytest.mark.parametrize("length", [20, 700])
def test_a_distance_is_the_formula(method, length):
    random = np.random.default_rng(length)
    x = random.integers(60, 65, length).tolist()
    y = [*x[: length // 2], *random.integers(60, 65, length).tolist()]
    sizes = [mg.compress(it, method=method, together=True).size for it in ([x], [y], [x, y])]
    found = mg.distances([y, x], viewpoint="pitch", method=method).iloc[0, 1]
    assert found == pytest.approx((sizes[2] - min(sizes[:2])) / max(sizes[:2]))


def test_the_distance_by_ppm():
    def bits(*strings):
        events, total = [], 0.0
        for string in strings:
            for at, symbol in enumerate(string):
                context = (*string[:at][::-1], -1, -1, -1)[:3]
                total -= math.log2(probability(events, context, symbol, "c", True, 128))
                events.append((context, symbol))
        return total

    x, y = [60, 62, 64, 60, 62, 60], [60, 62, 64, 64, 60, 62, 60]
    found = mg.distances([x, y], viewpoint="pitch", method="ppm").iloc[0, 1]
    assert found == pytest.approx((bits(x, y) - min(bits(x), bits(y))) / max(bits(x), bits(y)))


def test_alignment_sums_over_every_path():
    tunes = alignment.Tunes.of(mg.load([[60, 62, 60, 67], [65, 67, 65]]))
    steps = {"pp": 0.88, "pl": 0.06, "pa": 0.06, "lp": 0.6, "ll": 0.4, "ap": 0.6, "aa": 0.4}

    def paths(one, other, state):
        total = float((one, other) == (4, 7))
        if one < 4 and other < 7:
            odds = alignment._BY_PITCH[abs(tunes.pitch[one] + 5 - tunes.pitch[other])] * 1.5
            odds *= alignment._BY_PLACE[int(10 * abs(tunes.place[one] - tunes.place[other]))]
            total += steps[state + "p"] * odds * paths(one + 1, other + 1, "p")
        if one < 4:
            total += steps.get(state + "l", 0) * paths(one + 1, other, "l")
        return total + (steps.get(state + "a", 0) * paths(one, other + 1, "a") if other < 7 else 0)

    found = alignment.saved_bits(tunes, np.array([0]), np.array([1]))[0]
    assert found == pytest.approx(math.log2(paths(0, 4, "p")))


def test_scipy_takes_the_matrix_and_order_does_not_matter(variants):
    table = mg.distances(variants)
    assert len(linkage(squareform(table))) == 11
    backwards = mg.distances(dict(reversed(variants.items())), jobs=1)
    assert backwards.loc[table.index, table.columns].equals(table)


@pytest.mark.parametrize(
    "options",
    [{}, {"viewpoint": "thesis", "combine": "vote"}, {"method": "ppm"}, {"method": "lzw"}],
)
def test_families_are_found_and_unlabelled_tunes_get_one(variants, options):
    labels = {name: name[0] for name in variants if name[1] != "3"}
    table = mg.classify(variants, labels, **options)
    assert table["predicted"].tolist() == [name[0] for name in variants]
    assert table["label"].isna().sum() == 3
    assert table.attrs["accuracy"] == 1
    assert np.array_equal(mg.confusion(table), 3 * np.eye(3))


def test_transforms_bring_a_transposed_tune_near():
    tune = [60, 67, 65, 64, 62, 72, 71, 67, 69, 60, 59, 55]
    both = [tune, [pitch + 20 for pitch in tune]]
    plain, free = (mg.distances(both, viewpoint="pitch", transforms=it) for it in (False, True))
    assert free.iloc[0, 1] < 0.7 < plain.iloc[0, 1]


@given(st.integers(0, 1000))
def test_a_tunes_own_label_has_no_say_in_its_vote(seed):
    random = np.random.default_rng(seed)
    tables = [it + it.T for it in random.random((4, 9, 9))]
    labels, known = random.integers(3, size=9), np.arange(9)
    labels[1], mean = 2, sum(tables) + np.diag([np.inf] * 9)
    votes = [
        neighbours._votes(tables, mean, known, np.append(own, labels[1:]), hold_out=True)[0]
        for own in range(3)
    ]
    assert np.allclose(votes, votes[0])


def test_the_command(cli, write, variants):
    notes = "".join(f"{name},{pitch}\n" for name, tune in variants.items() for pitch in tune)
    tunes = write("tunes.csv", "piece,pitch\n" + notes)
    labels = write("labels.csv", "".join(f"{name},=100%{name[0]}\n" for name in variants))
    outcome = cli("classify", tunes, "--labels", labels, "--format", "json")
    assert all(row["label"] == row["predicted"] for row in outcome.rows)
    assert "accuracy: 1.000 on 12" in outcome.err
    confusion = ("classify", tunes, "--labels", labels, "--show", "confusion", "--format")
    assert cli(*confusion, "csv").out.startswith("label,'=100%a,")
    assert cli(*confusion, "json").rows[0]["=100%a"] == 4
    near = cli("classify", tunes, "--query", f"{tunes}:b0", "--top", 3, "--format", "json").rows
    assert {row["piece"] for row in near} == {"b1", "b2", "b3"}
    low, high, start, end = map(int, near[0]["motifs"].split(";")[0].replace("=", "-").split("-"))
    ours, theirs = variants["b0"][low - 1 : high], variants[near[0]["piece"]][start - 1 : end]
    assert len(ours) > 8
    assert np.abs(np.diff(ours) - np.diff(theirs)).max() <= 1
    assert "have a label" in cli("classify", tunes).err


@pytest.mark.parametrize("top", ["", "My tunes, 2nd draft\ntune,family\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_misspelt_name_among_the_labels_is_pointed_out(write, variants, top, order):
    labels = {name.replace("a0", "a0_"): name[0] for name in list(variants)[::order]}
    path = write("labels.csv", top + "".join(f"{name},{it}\n" for name, it in labels.items()))
    for source in (labels, path):
        with pytest.warns(mg.MelogramWarning, match="^1 label.*'a0_': did you mean 'a0'"):
            assert mg.classify(variants, source, method="ppm")["label"].isna().sum() == 1
        with warnings.catch_warnings(action="error"):
            mg.classify(dict(list(variants.items())[4:]), source, method="ppm")
