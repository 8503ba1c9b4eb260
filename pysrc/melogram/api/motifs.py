"""Finding a piece's patterns, and editing it through its rules."""

import os
from collections.abc import Mapping
from pathlib import Path

from melogram import runtime
from melogram.analysis import editing
from melogram.analysis.compressing import Input
from melogram.analysis.editing import Change, Edit
from melogram.analysis.patterns import search
from melogram.analysis.patterns.results import Pattern, Patterns
from melogram.analysis.variation import Transforms
from melogram.api.session import check_output, corpus_of, with_chords, working
from melogram.exceptions import MelogramError, unknown
from melogram.scores import viewpoints
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import DEFAULT, Search


def patterns(
    source: Source,
    *,
    top: int | None = None,
    min_share: float = search.LEAST_SHARE,
    method: str = "zz",
    voice: Voice = "all",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Patterns:
    """Find each piece's subject, motifs and repeated sections, with all their occurrences.

    Parameters
    ----------
    top
        Give so many for each piece, however little they save.
    min_share
        Otherwise, a pattern must save this share of the bits that repeated sections leave.
    method
        The search for the grammar whose rules the patterns grow from.
    voice, seed, jobs, progress
        As for `compare`.

    Examples
    --------
    >>> theme = [60, 67, 65, 64, 62, 72, 71, 67]
    >>> found = patterns(theme + [50, 53] + [pitch + 7 for pitch in theme])
    >>> found.table()[["first_note", "last_note", "transform"]].values.tolist()
    [[1, 8, ''], [11, 18, 'up a fifth']]
    """
    if (top is not None and top < 1) or not 0 <= min_share <= 1:
        raise MelogramError("top must be 1 or more, and min_share from 0 to 1")
    grammar = Search(method.lower(), seed=seed)

    def one(whole: Piece) -> list[Pattern]:
        piece = whole.voice(voice)
        found = search.find(piece, grammar, top, min_share)
        advance()
        chords = fuller[piece.name] if piece is whole else piece
        return Pattern.ranked(piece, chords, found)

    with working(jobs, progress):
        corpus, fuller = corpus_of(source), with_chords(source)
        with runtime.task("Finding patterns", len(corpus)) as advance:
            return Patterns(it for found in runtime.parallel(one, corpus) for it in found)


def edit(
    source: Source,
    rules: Mapping[str, Change],
    *,
    output: str | os.PathLike[str] | None = None,
    viewpoint: str = "pitch",
    method: str = DEFAULT,
    transforms: Transforms = False,
    effort: float = 1.0,
    voice: Voice = "all",
    seed: int = 0,
    jobs: int | None = None,
    progress: bool = True,
) -> Edit:
    """Change some rules of one piece's grammar, so that every occurrence follows.

    Parameters
    ----------
    rules
        For each rule, as `compress` names it with the same options: the symbols that it is to stand
        for; 'reverse', 'invert' or 'transpose N'; or a function from its symbols to new ones.
        A key may name several rules, or be 'all': those that lie within no other.
    output
        Write the result as MusicXML or MIDI. It cannot be the input.
    viewpoint : {'pitch', 'interval', 'diatonic-pitch', 'diatonic-interval'}
    method, transforms, effort, voice, seed, jobs, progress
        As for `compress`. Voices that are not compressed are kept as they are.

    Examples
    --------
    >>> edit([60, 64, 67] * 3 + [72], {"R1": "reverse"}).piece.pitches.tolist()
    [67, 64, 60, 67, 64, 60, 67, 64, 60, 72]
    """
    from melogram.render import scores

    if (viewpoint := "+".join(viewpoints.linked(viewpoint))) not in editing.VIEWPOINTS:
        raise MelogramError(unknown("viewpoint to edit in", viewpoint, editing.VIEWPOINTS))
    if output:
        scores.check_suffix(Path(output))
        check_output(output, source)
    with working(jobs, progress):
        if len(corpus := corpus_of(source)) > 1:
            raise MelogramError(f"edit takes one piece, not {len(corpus)}: write SOURCE:PIECE")
        piece, grammar = corpus[0], Search(method.lower(), effort=effort, seed=seed)
        given = Input.of_pieces(piece.name, [piece.voice(voice)], viewpoint)
        found = given.compress(grammar, transforms)
        result = editing.edit(piece, with_chords(source)[0], found, rules)
    if output:
        scores.save(result.piece, Path(output))
    return result
