"""Telling a node's label from its first leaf, which round brackets write in the same place.

A tree has labels on all its nodes or on none. It has them if some first word cannot be a leaf, as
in (S C4 D4), or if most first words repeat a child, as in (C (G7 Dm7 G7) C).
"""

import re

from melogram.scores import symbols
from melogram.scores.readers import cells
from melogram.scores.readers.brackets.syntax import Bracketing, Node, Word
from melogram.scores.score import ReadError

_DURATION = re.compile(r"(.+):(-?[0-9.][0-9./]*)")
_NUMERAL = r"[#♯b♭]?(?:VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_QUALITY = r"(?:maj|min|dim|aug|sus|add|alt|dom|omit|hdim|no|[mMobhøΔ]|[\W\d]|(?<=/)[A-GIViv]+)*+"
_CHORD = re.compile(rf"(?:[A-G]|{_NUMERAL}){_QUALITY}|N\.?C\.?")
# These are chords, and also the usual names of sections and of harmonic functions.
_CATEGORY = re.compile(rf"[A-G]'*|{_NUMERAL}")


def split_duration(text: str) -> tuple[str, str]:
    """Return a leaf without its duration, and the duration or ''."""
    return (found[1], found[2]) if (found := _DURATION.fullmatch(text)) else (text, "")


def take_labels(tree: Bracketing) -> list[str]:
    """Move the labels of a tree out of its nodes' children, and return a warning if in doubt."""
    if not tree.is_round:
        return []
    # A word that is alone in its brackets is a leaf.
    firsts = {
        node: node.children[0]
        for node in tree.nodes
        if len(node.children) > 1 and isinstance(node.children[0], Word)
    }
    later = [it for node in tree.nodes for it in node.children[node in firsts :]]
    pitched = symbols.are_meant_as_pitches([_name(it) for it in later if isinstance(it, Word)])
    categories = [word for word in firsts.values() if not _may_be_leaf(word, pitched=pitched)]
    # Treebanks often wrap a tree in one more pair of brackets.
    bare = [it for it in tree.nodes if it not in firsts and len(it.children) > 1]
    warnings = []
    if categories:
        labelled = [node for node, word in firsts.items() if _is_label(node, word, pitched=pitched)]
        for node in {*firsts, *bare}.difference(labelled):
            if not node.spaced:
                raise ReadError(
                    f"line {categories[0].line}: {categories[0].text!r} is not a leaf, so it is "
                    "taken as a label, but another node has no label or has one that looks like a "
                    "leaf: label every node or none"
                )
    else:
        labelled = [] if bare or not _repeat_their_heads(tree, list(firsts)) else list(firsts)
        if labelled and len(tree.nodes) == 1:
            warnings.append(
                f"line {labelled[0].line}: the first {_name(labelled[0])} is read as a label. "
                "If it is a leaf, put a space after the opening bracket"
            )
    for node in labelled:
        node.take_label()
    return warnings


def _name(child: Node | Word) -> str:
    """Return a word without its duration, or that of a node's first child if it is a word."""
    first = child.children[0] if isinstance(child, Node) else child
    return split_duration(first.text)[0] if isinstance(first, Word) else ""


def _may_be_leaf(word: Word, *, pitched: bool) -> bool:
    name = _name(word)
    is_note = (cells.is_pitch(name) and name.lower() not in ("r", "rest")) or cells.is_number(name)
    return is_note or (not pitched and bool(_CHORD.fullmatch(name)))


def _repeats_a_child(node: Node) -> bool:
    return _name(node) in map(_name, node.children[1:])


def _is_label(node: Node, word: Word, *, pitched: bool) -> bool:
    """Whether a node's first word is its label, in a tree that is known to have labels."""
    if not _may_be_leaf(word, pitched=pitched):
        return True
    return not node.spaced and (bool(_CATEGORY.fullmatch(word.text)) or _repeats_a_child(node))


def _repeat_their_heads(tree: Bracketing, nodes: list[Node]) -> bool:
    """Whether most first words repeat one of two or more further children.

    A single such node is too little to go on if the tree has stars, which mark heads in another
    way, or if it is the whole tree and has the space of an empty label.
    """
    voters = [node for node in nodes if len(node.children) > 2 or not _repeats_a_child(node)]
    votes = sum(map(_repeats_a_child, voters))
    starred = any(word.starred for word in tree.words)
    doubtful = starred or (len(tree.nodes) == 1 and tree.nodes[0].spaced)
    return 2 * votes > len(voters) and votes > doubtful
