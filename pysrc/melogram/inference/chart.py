"""A bottom-up chart parser that builds the packed forests of sentences.

It is a sparse variant of CKY, extended to unit and empty rules. It works from the last word to the
first, and visits only the constituents that exist. A constituent is built only if the words on each
side of it are in its symbol's PRECEDE and FOLLOW sets, which keeps the time linear for a
right-linear or left-linear grammar.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from melogram.arrays import Bools, Ints, joined, offsets
from melogram.compiled import inline, kernel
from melogram.inference import structure
from melogram.inference.block import LEAF, NODE_BITS, NODE_MASK, RULE_SHIFT, Block, pack
from melogram.inference.constraints import UNLIMITED, Units
from melogram.inference.grammar import NONE, Grammar

MAX_EDGES = 1 << 28
_FULL = -1


class TooLargeError(Exception):
    """One sentence's forest has more than MAX_EDGES edges, or too many nodes to number."""


class Tables(NamedTuple):
    """A grammar's rules, indexed by child, with symbols renumbered by `structure.ranks`.

    Each `*_first` array holds the offsets at which the groups of the arrays beside it begin.

    Attributes
    ----------
    pair_first, pair_right
        The distinct pairs of children of binary rules, grouped by left child.
    join_first, join_head, join_edge
        The binary rules, grouped by pair: each one's head, and its edge with the children blank.
    chain_first, chain_head, chain_edge, chain_shift
        The unit rules of `structure.chains`, grouped by the child that covers the span. That
        child's node goes into the edge shifted left by `chain_shift` bits.
    empty_first, empty_edges, empty_root
        The forest of the empty string, which all positions share, and the start symbol's node in
        it, or LEAF.
    before, after : (terminals + 1, symbols)
        The PRECEDE and FOLLOW sets of `structure.neighbours`.
    start
        The start symbol.
    symbol : (symbols,)
        The grammar's own number for each renumbered symbol.
    longest : (symbols,)
        The most words that each symbol may span.
    """

    pair_first: Ints
    pair_right: Ints
    join_first: Ints
    join_head: Ints
    join_edge: Ints
    chain_first: Ints
    chain_head: Ints
    chain_edge: Ints
    chain_shift: Ints
    empty_first: Ints
    empty_edges: Ints
    empty_root: int
    before: Bools
    after: Bools
    start: int
    symbol: Ints
    longest: Ints


def tabulate(grammar: Grammar, *, open_ended: bool = False, longest: Ints | None = None) -> Tables:
    """Index a grammar's rules for the parser.

    If `open_ended`, the next word is ignored: a constituent is built wherever its symbol can be
    followed by some terminal. Prediction needs that, since it considers every possible next word.
    `longest` may give the most words that each symbol can span.
    """
    rank, size = structure.ranks(grammar), grammar.symbols
    head, left, right = rank[grammar.head], rank[grammar.left], rank[grammar.right]
    unranked = np.argsort(rank[:-1])

    is_empty = structure.nullable(grammar)
    vanishing = np.flatnonzero(is_empty[grammar.left] & is_empty[grammar.right])
    vanishing = vanishing[np.argsort(head[vanishing], kind="stable")]
    empty_symbols, empty_sizes = np.unique(head[vanishing], return_counts=True)
    empty_node = np.full(size + 1, LEAF)
    empty_node[empty_symbols] = 1 + np.arange(len(empty_symbols))

    joins = np.flatnonzero(right != NONE)
    joins = joins[np.lexsort((right[joins], left[joins]))]
    pairs, pair_sizes = np.unique(left[joins] * size + right[joins], return_counts=True)

    by_left, by_right = structure.chains(grammar)
    child = np.append(left[by_left], right[by_right])
    order = np.argsort(child, kind="stable")
    before, after = structure.neighbours(grammar)
    if open_ended:
        after = np.broadcast_to(after[:-1].any(axis=0), after.shape)
    return Tables(
        pair_first=offsets(np.bincount(pairs // size, minlength=size)),
        pair_right=pairs % size,
        join_first=offsets(pair_sizes),
        join_head=head[joins],
        join_edge=pack(joins, LEAF, LEAF),
        chain_first=offsets(np.bincount(child, minlength=size)),
        chain_head=np.append(head[by_left], head[by_right])[order],
        chain_edge=np.append(
            pack(by_left, LEAF, empty_node[right[by_left]]),
            pack(by_right, empty_node[left[by_right]], LEAF),
        )[order],
        chain_shift=np.repeat([NODE_BITS, 0], [len(by_left), len(by_right)])[order],
        empty_first=np.append(0, offsets(empty_sizes)),
        empty_edges=pack(vanishing, empty_node[left[vanishing]], empty_node[right[vanishing]]),
        empty_root=int(empty_node[rank[grammar.start]]),
        before=np.ascontiguousarray(before[:, unranked]),
        after=np.ascontiguousarray(after[:, unranked]),
        start=int(rank[grammar.start]),
        symbol=unranked,
        longest=np.full(size, UNLIMITED) if longest is None else longest[unranked],
    )


def parse(
    tables: Tables, sentences: Sequence[Ints], expected_edges: int = 0, units: Units | None = None
) -> Block:
    """Return the packed forests of some sentences, pruned to the nodes that some parse uses.

    A word that is not one of the grammar's terminals is given as NONE. `expected_edges` is only a
    hint for the size of the first buffer. No constituent is built that crosses one of the `units`,
    whose words are counted through all the sentences.
    """
    words, word_first = joined(sentences), offsets([len(sentence) for sentence in sentences])
    node_first, units = np.zeros(len(sentences) + 1, np.int64), units or Units.of(len(words))
    for edge_first, edges, scratch in _buffers(tables, max(map(len, sentences)), expected_edges):
        block = Block(node_first, edge_first, edges)
        if _parse_all(tables, words, word_first, units, block, scratch):
            break
    edge_first.resize(node_first[-1] + 1, refcheck=False)
    edges.resize(edge_first[-1], refcheck=False)
    return Block(node_first, edge_first, edges)


class Chart(NamedTuple):
    """Every constituent of one sentence, whether or not a parse uses it.

    Those that begin at `k` are `items[item_last[k + 1]:item_last[k]]`, each a row of symbol, end
    and node. Nodes and edges are as in a Block.
    """

    items: Ints
    item_last: Ints
    edge_first: Ints
    edges: Ints


def whole_chart(tables: Tables, words: Ints) -> Chart:
    """Return the unpruned chart of one sentence, all of whose words must be terminals."""
    for edge_first, edges, scratch in _buffers(tables, len(words), 0):
        if _build(tables, words, Units.of(len(words)), edge_first, edges, scratch) != _FULL:
            break
    items = scratch.items[: scratch.item_last[0]]
    items[:, 0] = tables.symbol[items[:, 0]]
    nodes = max(int(items[:, 2].max(initial=0)) + 1, len(tables.empty_first) - 1)
    return Chart(items, scratch.item_last, edge_first[: nodes + 1], edges)


def _buffers(tables: Tables, longest: int, edges: int) -> Iterator[tuple[Ints, Ints, "_Scratch"]]:
    """Yield ever larger buffers (edge offsets, edges, working space) to retry a parse with.

    `longest` is the length of the longest sentence. Raises TooLargeError after the largest buffer.
    """
    room = min(max(1 << 16, 2 * len(tables.empty_edges), edges), MAX_EDGES)
    while True:
        edge_first = np.empty(min(room, 2 * NODE_MASK), np.int64)
        edge_first[0] = 0
        scratch = _Scratch(
            items=np.empty((len(edge_first) + longest, 3), np.int64),
            item_last=np.empty(longest + 2, np.int64),
            waiting=np.empty((min(room, 1 << 24), 3), np.int64),
            by_end=np.full(longest + 1, NONE),
            by_head=np.full(len(tables.symbol), NONE),
            pair_of=np.full(len(tables.symbol), NONE),
        )
        yield edge_first, np.empty(room, np.int64), scratch
        if room == MAX_EDGES:
            raise TooLargeError
        room = min(4 * room, MAX_EDGES)


class _Scratch(NamedTuple):
    """The parser's working space.

    `items` and `item_last` are as in a Chart. `waiting` is the agenda, with rows of (edge, head,
    next row) that form linked lists. A new edge is first in the list `by_end[end]` of its end
    position, and moves to the list `by_head[head]` when the parser reaches that span.
    `pair_of[right]` is the pair that the current left child forms with the symbol `right`; stale
    entries are not cleared.
    """

    items: Ints
    item_last: Ints
    waiting: Ints
    by_end: Ints
    by_head: Ints
    pair_of: Ints


@kernel
def _parse_all(
    tables: Tables, words: Ints, word_first: Ints, units: Units, block: Block, scratch: _Scratch
) -> bool:
    """Fill the block with one pruned forest per sentence. Return False if it is too small.

    Sentence `s` is `words[word_first[s]:word_first[s + 1]]`.
    """
    node_first, edge_first, edges = block
    for sentence in range(len(word_first) - 1):
        first = edge_first[node_first[sentence] :]
        if first[0] + len(tables.empty_edges) > len(edges) or len(tables.empty_first) > len(first):
            return False
        low, high = word_first[sentence], word_first[sentence + 1]
        own_units = Units(units.ahead[low : high + 1], units.behind[low : high + 1])
        root = _build(tables, words[low:high], own_units, first, edges, scratch)
        if root == _FULL:
            return False
        node_first[sentence + 1] = node_first[sentence] + _prune(first, edges, root)
    return True


@inline
def _push(waiting: Ints, lists: Ints, key: int, row: int) -> bool:
    """Push a row onto the linked list `lists[key]`, and return whether that list was empty."""
    waiting[row, 2] = lists[key]
    lists[key] = row
    return bool(waiting[row, 2] == NONE)


@kernel
def _build(
    tables: Tables, words: Ints, units: Units, first: Ints, edges: Ints, scratch: _Scratch
) -> int:
    """Write every constituent of a sentence; return the root, LEAF if there is none, or _FULL.

    When the items that begin at `begin` are built, all that begin later are complete: they are
    `item_last[later + 1]:item_last[later]`. Ends are taken in rising order, and the heads of one
    span by rank, so a node is written only after all its children.
    """
    items, item_last, waiting, by_end, by_head, pair_of = scratch
    pair_first, pair_right, join_first, join_head, join_edge = tables[:5]
    chain_first, chain_head, chain_edge, chain_shift = tables[5:9]
    before, after, longest = tables.before, tables.after, tables.longest
    ahead, behind = units
    length, border = len(words), len(before) - 1
    for word in words:
        if word == NONE:
            return LEAF
    nodes = len(tables.empty_first) - 1
    for node in range(nodes, -1, -1):
        first[node] = first[0] + tables.empty_first[node]
    for edge in range(len(tables.empty_edges)):
        edges[first[0] + edge] = tables.empty_edges[edge]
    root = LEAF if length else tables.empty_root
    count = item_last[length] = item_last[length + 1] = 0
    ends, heads = [0][:0], [0][:0]
    for begin in range(length - 1, -1, -1):
        previous = words[begin - 1] if begin else border
        rows, end = 0, begin + 1
        symbol, node = words[begin], LEAF
        while True:
            items[count, 0], items[count, 1], items[count, 2] = symbol, end, node
            count += 1
            if symbol == tables.start and begin == 0 and end == length:
                root = node

            following = words[end] if end < length else border
            for chain in range(chain_first[symbol], chain_first[symbol + 1]):
                head = chain_head[chain]
                if (
                    before[previous, head]
                    and after[following, head]
                    and end - begin <= longest[head]
                ):
                    if rows == len(waiting):
                        return _FULL
                    waiting[rows, 0] = chain_edge[chain] | (node << chain_shift[chain])
                    if _push(waiting, by_head, head, rows):
                        heapq.heappush(heads, head)
                    rows += 1

            for pair in range(pair_first[symbol], pair_first[symbol + 1]):
                pair_of[pair_right[pair]] = pair
            if pair_first[symbol] < pair_first[symbol + 1]:
                for item in range(item_last[end + 1], item_last[end]):
                    pair = pair_of[items[item, 0]]
                    if pair < pair_first[symbol] or pair >= pair_first[symbol + 1]:
                        continue
                    far = items[item, 1]
                    span = far - begin
                    if span > ahead[begin] or span > behind[far]:
                        continue
                    beyond = words[far] if far < length else border
                    for join in range(join_first[pair], join_first[pair + 1]):
                        head = join_head[join]
                        if before[previous, head] and after[beyond, head] and span <= longest[head]:
                            if rows == len(waiting):
                                return _FULL
                            waiting[rows, 0] = join_edge[join] | node << NODE_BITS | items[item, 2]
                            waiting[rows, 1] = head
                            if _push(waiting, by_end, far, rows):
                                heapq.heappush(ends, far)
                            rows += 1

            if len(heads) == 0:
                if len(ends) == 0:
                    break
                end = heapq.heappop(ends)
                row, by_end[end] = by_end[end], NONE
                while row != NONE:
                    later = waiting[row, 2]
                    if _push(waiting, by_head, waiting[row, 1], row):
                        heapq.heappush(heads, waiting[row, 1])
                    row = later

            symbol, node = heapq.heappop(heads), nodes
            edge = first[node]
            if node + 2 > len(first) or node > NODE_MASK or edge + rows > len(edges):
                return _FULL
            row, by_head[symbol] = by_head[symbol], NONE
            while row != NONE:
                edges[edge] = waiting[row, 0]
                edge += 1
                row = waiting[row, 2]
            nodes += 1
            first[nodes] = edge
        item_last[begin] = count
    return root


@kernel
def _prune(first: Ints, edges: Ints, root: int) -> int:
    """Remove, in place, the nodes that `root` does not reach, and return how many remain.

    The remaining nodes are renumbered and keep their order, so children still precede parents.
    """
    if root == LEAF:
        return 0
    number = np.zeros(root + 1, np.int64)
    number[LEAF] = number[root] = 1
    for node in range(root, LEAF, -1):
        if number[node]:
            for edge in edges[first[node] : first[node + 1]]:
                number[edge >> NODE_BITS & NODE_MASK] = number[edge & NODE_MASK] = 1
    kept, read, written = 0, first[0], first[0]
    for node in range(root + 1):
        last = first[node + 1]
        if number[node]:
            number[node] = kept
            for edge in edges[read:last]:
                left, right = number[edge >> NODE_BITS & NODE_MASK], number[edge & NODE_MASK]
                edges[written] = edge >> RULE_SHIFT << RULE_SHIFT | left << NODE_BITS | right
                written += 1
            kept += 1
            first[kept] = written
        read = last
    return kept
