"""The longest viable prefix of a sentence. Only error messages need it, so it is not compiled."""

from collections import defaultdict

from melogram.arrays import Ints
from melogram.inference import structure
from melogram.inference.grammar import NONE, Grammar


def viable_length(grammar: Grammar, words: Ints) -> int:
    """The length of the longest prefix of `words` that some sentence of the grammar begins with.

    This is Earley's recogniser, with each set of start positions held as the bits of an integer.
    """
    useful, empty = structure.productive(grammar), structure.nullable(grammar)
    openings, by_first = defaultdict(set), defaultdict(set)
    for rule in (useful[grammar.left] & useful[grammar.right]).nonzero()[0]:
        head, left, right = (
            int(part[rule]) for part in (grammar.head, grammar.left, grammar.right)
        )
        for first, rest in [(left, right)] + [(right, NONE)] * bool(empty[left]):
            if first != NONE:
                openings[head].add(first)
                by_first[first].add((head, rest))

    predicted = defaultdict[int, int](int)
    # waiting[k][symbol][head]: the starts of the heads that a symbol from k on would complete.
    waiting: list[dict[int, dict[int, int]]] = [{grammar.start: {}}]
    for position, word in enumerate(words.tolist()):
        ahead = list(waiting[position])
        while ahead:
            symbol = ahead.pop()
            if not predicted[symbol] >> position:
                predicted[symbol] |= 1 << position
                ahead += openings[symbol]
        if not predicted[word] >> position:
            return position
        waiting.append(defaultdict(lambda: defaultdict(int)))
        complete, fresh = defaultdict[int, int](int), defaultdict(int, {word: 1 << position})
        while fresh:
            symbol, starts = fresh.popitem()
            starts &= ~complete[symbol]
            complete[symbol] |= starts
            for head, rest in by_first[symbol]:
                if begun := starts & predicted[head]:
                    if rest != NONE:
                        waiting[-1][rest][head] |= begun
                    if empty[rest]:
                        fresh[head] |= begun
            while starts:
                start = starts.bit_length() - 1
                starts ^= 1 << start
                for head, begun in waiting[start].get(symbol, {}).items():
                    fresh[head] |= begun
    return len(words)
