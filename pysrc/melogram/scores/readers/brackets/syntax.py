"""The brackets and words of a text, as trees whose words have no meaning yet.

A tree can be as deep as its melody is long, so nothing in this package recurses.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from melogram.scores.score import ReadError

MAX_ITEMS = 1_000_000

# Within a tree the other kind of bracket is an ordinary character, as in C7(b9) or i[4]:pass.
_TOKENS = {
    "(": re.compile(r"(?P<open>\()|(?P<close>\)\*?)|[^\s(),]+"),
    "[": re.compile(r"(?P<open>\[)|(?P<close>\]\*?)|(?:\{[^{}\n]*\}|[^\s\[\],])+"),
}
_COMMENT = re.compile(r"^[ \t]*[#%](?![ivIV]+\b|[ivIV]+\d).*", re.MULTILINE)
_BEFORE_TREE = re.compile(r'(?:"[^"\n]*"|[^()\[\]])*+')
_LATEX = str.maketrans("", "", "{}$\\")


class Word(NamedTuple):
    """A leaf or a label, with the line that it is on."""

    line: int
    text: str
    starred: bool


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A pair of brackets.

    Attributes
    ----------
    children
        What is between them. In round brackets this includes the label, until that is told apart.
    starred
        Whether a star, on its label or after its closing bracket, makes it the head of its parent.
    spaced
        Whether a space follows its opening bracket, which is how NLTK writes an empty label.
    """

    line: int
    children: list["Node | Word"] = field(default_factory=list)
    label: str = ""
    starred: bool = False
    spaced: bool = False

    def take_label(self) -> None:
        """Make the first child, which is a word, the label."""
        word = self.children.pop(0)
        assert isinstance(word, Word)
        self.label, self.starred = word.text, self.starred or word.starred


class Bracketing(NamedTuple):
    """One tree: its name, its nodes in the order in which they close, and its words in order."""

    name: str
    nodes: list[Node]
    words: list[Word]
    is_round: bool


def begins_with_tree(text: str) -> bool:
    """Whether the first character of a text, spaces apart, is an opening bracket."""
    return text.lstrip()[:1] in _TOKENS


def trees_in(text: str) -> list[Bracketing]:
    """Return the trees of a text. Each has as its name the last line of text before it, if any."""
    text = _COMMENT.sub("", re.sub(r"\r\n?", "\n", text))
    trees: list[Bracketing] = []
    at, line, items = 0, 1, 0
    while True:
        before = _BEFORE_TREE.match(text, at)
        assert before is not None
        lines = list(map(_name, before[0].split("\n")))
        names = [(line + index, it) for index, it in enumerate(lines) if it]
        at, last, line = before.end(), line, line + len(lines) - 1
        if text[at : at + 1] in (")", "]"):
            raise ReadError(f"line {line}: the bracket {text[at]!r} closes nothing")
        if trees and names and (at == len(text) or names[0][0] == last):
            raise ReadError(f"line {names[0][0]}: {names[0][1][:40]!r} is outside the brackets")
        if at == len(text):
            break
        trees.append(Bracketing(names[-1][1].strip('"') if names else "", [], [], text[at] == "("))
        at, line, items = _read_tree(text, at, line, items, trees[-1])
    if not trees:
        raise ReadError("it has no tree in brackets, such as ((C4* D4) E4*)")
    return trees


def _name(line: str) -> str:
    """Return a line of text between trees, without qtree's command and without separators."""
    return " ".join(line.replace("\\Tree", "").split()).strip(" :=,;")


def _read_tree(text: str, at: int, line: int, items: int, tree: Bracketing) -> tuple[int, int, int]:
    """Fill in the tree that opens at `at`. Return the offset, line and count of items after it."""
    stack: list[Node] = []
    for token in _TOKENS[text[at]].finditer(text, at):
        line, at = line + text.count("\n", at, token.start()), token.end()
        if token["close"]:
            node = stack.pop()
            if not node.children:
                raise ReadError(f"line {node.line}: a pair of brackets holds no leaf")
            node.starred |= token[0].endswith("*")
            tree.nodes.append(node)
            if not stack:
                return at, line, items
            stack[-1].children.append(node)
        elif (items := items + 1) > MAX_ITEMS:
            raise ReadError(f"it has more than {MAX_ITEMS:,} nodes, labels and leaves")
        elif token["open"]:
            stack.append(Node(line, spaced=text[at : at + 1].isspace()))
        else:
            _add_word(tree, stack[-1], line, token[0])
    raise ReadError(f"line {stack[-1].line}: a bracket is opened and never closed")


def _add_word(tree: Bracketing, node: Node, line: int, text: str) -> None:
    text = text if tree.is_round else text.translate(_LATEX).strip()
    # The star may stand before a duration or after it.
    bare = re.sub(r"\*(?=$|:[\d./]+$)", "", text)
    word = Word(line, bare, bare != text)
    if (
        not node.children
        and not node.label
        and (not bare or (not tree.is_round and bare[0] == "."))
    ):
        node.label, node.starred = bare[1:], word.starred
    elif not bare:
        raise ReadError(f"line {line}: write a star straight after a leaf, a label or a bracket")
    else:
        node.children.append(word)
        tree.words.append(word)
