"""The time-span trees of the GTTM database (Hamanaka), which name the notes of a MusicXML score.

Each <ts> has a head note and, unless it is a leaf, a primary and a secondary <ts>. The note P1-8-2
is the second <note>, rests included, in the measure numbered 8 of the part P1.
"""

from collections.abc import Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from melogram.scores.assembly import assemble
from melogram.scores.piece import Piece
from melogram.scores.readers import markup
from melogram.scores.readers.musicxml.reader import root_of
from melogram.scores.reading import Reading
from melogram.scores.score import ReadError, Score
from melogram.scores.trees import Constituent, Tree


def annotated(piece: Piece, data: bytes, score: Score, musicxml: bytes, reading: Reading) -> Piece:
    """Give a piece the tree in `data`. The piece is `score` under `reading`, from `musicxml`.

    A repair to the tree is added to the score's warnings.
    """
    if len(assemble(score, replace(reading, repeats="written"))) != len(piece):
        raise ReadError("the tree is of the notes as written, so the repeats cannot be unfolded")
    positions, written = _positions(root_of(musicxml)), _onsets(assemble(score, Reading("split")))
    if len(piece.voices) > 1 or len(set(positions.values())) != len(written):
        raise ReadError("its score is not a single melody, as that of a time-span tree must be")
    onsets = _onsets(piece)
    indices = {onset: at for at, onset in enumerate(onsets)}
    notes = {name: indices.get(written[at]) for name, at in positions.items()}
    attacks = set(_onsets(assemble(score, Reading("merge"))))

    spans = list(markup.parse(data).iter("ts"))
    leaves = _leaves(spans, notes, score.warnings)
    for name, note in notes.items():
        if note is not None and note not in leaves and onsets[note] in attacks:
            raise ReadError(f"the note {name} of its score is not in the tree")
    # A leaf's time span takes in the notes that are tied to it, if those are kept apart.
    ordered = sorted(leaves)
    lasts = {a: b - 1 for a, b in zip(ordered, [*ordered[1:], len(onsets)], strict=True)}
    return replace(piece, trees={piece.top: _tree(spans, notes, lasts).annotation(onsets)})


def _onsets(piece: Piece) -> list[float]:
    return sorted(set(piece.notes["onset"].tolist()))


def _positions(root: Element) -> dict[str, int]:
    """Map the name of each sounding note to its position among them. A chord has one position."""
    positions: dict[str, int] = {}
    count = 0
    for part in root.iterfind("part"):
        for measure in part.iterfind("measure"):
            for at, note in enumerate(measure.iterfind("note"), 1):
                if note.find("pitch") is None or note.find("grace") is not None:
                    continue
                count += note.find("chord") is None or not count
                name = f"{part.get('id')}-{measure.get('number', '').strip()}-{at}"
                if positions.setdefault(name, count - 1) != count - 1:
                    raise ReadError(f"its score has two bars numbered {measure.get('number')}")
    return positions


def _head(span: Element, notes: Mapping[str, int | None]) -> tuple[str, int]:
    """Return the name and the index of a time span's head note."""
    if (head := span.find("head/chord/note")) is None:
        raise ReadError("a <ts> has no <head> with a <chord> and a <note>")
    if (name := head.get("id", "").strip()) not in notes:
        raise ReadError(f"the tree names {name!r}, which is not a sounding note of its score")
    if (note := notes[name]) is None:
        raise ReadError(f"the tree names {name}, which continues a tie: read it with ties split")
    return name, note


def _children(span: Element) -> list[Element]:
    return [*span.iterfind("primary/ts"), *span.iterfind("secondary/ts")]


def _leaves(spans: list[Element], notes: Mapping[str, int | None], warnings: list[str]) -> set[int]:
    leaves: set[int] = set()
    for name, note in (_head(span, notes) for span in spans if not _children(span)):
        if note in leaves:
            warnings.append(f"the note {name} is a leaf of the tree twice, and is counted once")
        leaves.add(note)
    return leaves


def _tree(spans: list[Element], notes: Mapping[str, int | None], lasts: Mapping[int, int]) -> Tree:
    """Build the tree from its leaves up. `spans` has each time span before those within it."""
    tree, built = Tree(), dict[Element, Constituent]()
    for span in reversed(spans):
        name, head = _head(span, notes)
        children = [built.pop(child) for child in _children(span)]
        heads = {child.head for child in children}
        if children and head not in heads:
            raise ReadError(f"the note {name} heads a time span, and neither of its branches")
        if any(tree.parents.get(it, head) != head for it in heads - {head} if it is not None):
            raise ReadError(f"a note under {name} is a leaf twice, with two different parents")
        children = children or [Constituent(head, lasts[head], head, lasts[head] - head + 1)]
        built[span] = tree.join(children, head)
    if len(built) != 1:
        raise ReadError(f"it has {len(built)} time-span trees, and must have one")
    if head in tree.parents or tree.circle():
        raise ReadError("a note is a leaf twice, and elaborates a note that elaborates it")
    tree.parents[head] = None
    return tree
