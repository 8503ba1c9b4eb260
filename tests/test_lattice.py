import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from melogram.slg import lattice, moves, zigzag
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from oracles.plain_zz import all_repeats, plain_zz, smallest_size
from oracles.strings import inputs, strings_of, text_of, words_of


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
        worth = moves.saving(state, candidate) - moves.body_cost(state, candidate) - 1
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


def test_a_section_written_out_twice_has_few_candidates():
    section = np.random.default_rng(0).integers(0, 12, 5000)
    repeats = find_repeats(Text.of([np.tile(section, 2)]))
    assert repeats.length[0] == 5000
    assert len(repeats.length) < 10_000
