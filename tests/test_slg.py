import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import melogram as mg
from melogram.coding import Decoder, Encoder
from melogram.slg import code, lattice, moves, zigzag
from melogram.slg.methods import METHODS
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from oracles.plain_zz import all_repeats, plain_zz, smallest_size

motifs = st.lists(st.integers(-2, 1), min_size=1, max_size=5)
repetitive = st.lists(motifs, min_size=1, max_size=4).flatmap(
    lambda pool: st.lists(st.sampled_from(pool), max_size=14).map(lambda it: sum(it, []))  # noqa: RUF017
)
inputs = st.lists(repetitive | st.lists(st.integers(0, 2), max_size=50), min_size=1, max_size=3)


def text_of(strings):
    return Text.of([np.array(string, np.int64) for string in strings])


def words_of(text, repeats):
    starts = repeats.places[repeats.low]
    return [tuple(text.letters[at : at + n]) for at, n in zip(starts, repeats.length, strict=True)]


def strings_of(text):
    return [part[:-1].tolist() for part in np.split(text.letters, text.first[1:-1])]


@given(inputs)
def test_every_repeat_that_could_pay_is_found_with_all_its_places(strings):
    text = text_of(strings)
    repeats, everything = find_repeats(text), all_repeats(text.letters.tolist())
    found = words_of(text, repeats)
    assert len(set(found)) == len(found)
    for word, low, high in zip(found, repeats.low, repeats.high, strict=True):
        assert repeats.places[low:high].tolist() == everything[word]
    plain = smallest_size(strings_of(text), [])
    assert all(smallest_size(strings_of(text), [it]) >= plain for it in everything.keys() - found)


@given(inputs, st.lists(st.integers(0, 999), max_size=25))
def test_moves_keep_the_parsing_minimal(strings, picks):
    text = text_of(strings)
    repeats = find_repeats(text)
    state, words = lattice.empty_lattice(text, repeats), words_of(text, repeats)
    for candidate in (pick % len(words) for pick in picks if words):
        state = lattice.with_room(state)
        before = lattice.read_grammar(state, text).size
        worth = moves.saving(state, candidate) - moves.own_cost(state, candidate) - 1
        moves.toggle(state, candidate)
        after = smallest_size(strings_of(text), [words[i] for i in np.flatnonzero(state.chosen)])
        assert lattice.read_grammar(state, text).size == after
        assert before - after == (worth if state.chosen[candidate] else -worth)


@given(inputs)
def test_zz_chooses_what_plain_zz_chooses(strings):
    text = text_of(strings)
    repeats = find_repeats(text)
    assert zigzag.search(text, repeats).chosen.tolist() == plain_zz(text, repeats).tolist()


def test_zz_chooses_what_plain_zz_chooses_on_chorales(chorales):
    text = Text.of([np.diff(piece.melody.pitches) for piece in chorales[:25]])
    repeats = find_repeats(text)
    assert zigzag.search(text, repeats).chosen.tolist() == plain_zz(text, repeats).tolist()


@given(inputs)
def test_zz_ends_in_a_local_optimum(strings):
    text = text_of(strings)
    repeats = find_repeats(text)
    words = words_of(text, repeats)
    chosen = {words[index] for index in np.flatnonzero(zigzag.search(text, repeats).chosen)}
    size = smallest_size(strings_of(text), chosen)
    assert all(smallest_size(strings_of(text), chosen ^ {word}) >= size for word in words)


@pytest.mark.parametrize("method", METHODS)
@given(strings=inputs)
def test_a_grammar_expands_to_its_input_and_its_code_decodes(method, strings):
    grammar = METHODS[method](text_of(strings))
    assert [string.tolist() for string in grammar.expand()] == strings
    channel = Encoder()
    code.send(channel, grammar)
    stream = channel.finish()
    assert code.receive(Decoder(stream), len(strings)) == grammar
    assert -8 <= 8 * len(stream) - code.bits(grammar) <= 64


def test_the_worked_example_of_the_thesis():
    found = mg.compress_bytes(b"abcabcdbcebc")
    assert (found.size, found.rules["R1"]) == (12, list(b"bc"))


def test_voices_are_parted_by_separators():
    import pandas as pd

    found = mg.compress(pd.DataFrame({"voice": [1] * 4 + [2] * 4, "pitch": [60, 62, 64, 65] * 2}))
    assert found.rules == {"S": ["R1", "$1", "R1"], "R1": [60, 62, 64, 65]}
    assert (found.length, found.size, found.expand()) == (9, 9, [[60, 62, 64, 65]] * 2)


def test_a_section_written_out_twice_has_few_candidates():
    section = np.random.default_rng(0).integers(0, 12, 5000)
    repeats = find_repeats(Text.of([np.tile(section, 2)]))
    assert repeats.length[0] == 5000
    assert len(repeats.length) < 10_000


def test_input_past_the_limit_is_refused():
    with pytest.raises(mg.LimitError, match="2,000,000"):
        mg.compress_bytes(bytes(2_000_001))
