"""Editing a piece through its rules."""

import os
from collections.abc import Mapping
from pathlib import Path

from melogram import viewpoints
from melogram.exceptions import MelogramError, unknown
from melogram.scores.loading import Source
from melogram.scores.piece import Voice
from melogram.slg.methods import DEFAULT, Search
from melogram.tasks.compressing.inputs import Input
from melogram.tasks.compressing.transforms import Transforms
from melogram.tasks.editing import edits
from melogram.tasks.editing.edits import Change, Edit
from melogram.tasks.options import documented
from melogram.tasks.session import check_output, corpus_of, with_chords, working


@documented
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
    """Change some rules of one piece's straight-line grammar, so that every occurrence follows.

    Only pitches change. The rhythm is kept.

    Parameters
    ----------
    source
        One piece: a file, or a piece in a corpus (chorales185:bwv270). In Python it may be anything
        that `load` takes or returns, if that is one piece.
    rules
        A dict from rules to their changes. A key is a rule's name, as `compress` gives it with the
        same options; several names with commas between them; or "all", for the rules that lie
        within no other. A change is "reverse", "invert" or "transpose N"; a list of as many symbols
        as the rule stands for; or a function from the old list to the new.
    output
        Write the result to this MusicXML or MIDI file, which cannot be the input.
    viewpoint
        What the rules are made of: pitch, interval, diatonic-pitch or diatonic-interval.
    method
        The search for the grammar: any method of compress that gives rules.
    voice
        The voices to compress: a number, a name, top or all. The others are kept as they are.

    Returns
    -------
    Edit
        The changed piece, and a table of the notes that changed.

    Examples
    --------
    >>> import melogram as mg
    >>> mg.edit([60, 64, 67] * 3 + [72], {"R1": "reverse"}).piece.pitches.tolist()
    [67, 64, 60, 67, 64, 60, 67, 64, 60, 72]
    """
    from melogram.drawing import scores

    if (viewpoint := viewpoints.link(viewpoint).name) not in edits.VIEWPOINTS:
        raise MelogramError(unknown("viewpoint to edit in", viewpoint, edits.VIEWPOINTS))
    if output:
        scores.check_suffix(Path(output))
        check_output(output, source)
    with working(jobs, progress):
        if len(corpus := corpus_of(source)) > 1:
            raise MelogramError(f"edit takes one piece, not {len(corpus)}: write SOURCE:PIECE")
        piece, grammar = corpus[0], Search(method.lower(), effort=effort, seed=seed)
        given = Input.of_pieces(piece.name, [piece.voice(voice)], viewpoint)
        found = given.compress(grammar, transforms)
        result = edits.edit(piece, with_chords(source)[0], found, rules)
    if output:
        scores.save(result.piece, Path(output))
    return result
