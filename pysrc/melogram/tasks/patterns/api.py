"""Finding the patterns of a piece."""

from melogram import runtime
from melogram.exceptions import MelogramError
from melogram.scores.loading import Source
from melogram.scores.piece import Piece, Voice
from melogram.slg.methods import Search
from melogram.tasks.options import documented
from melogram.tasks.patterns import search
from melogram.tasks.patterns.results import Pattern, Patterns
from melogram.tasks.session import corpus_of, with_chords, working


@documented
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
        Give this many patterns for each piece, however few bits they save.
    min_share
        Unless top is given, a pattern must save this share of the bits that are left once the
        repeated sections are taken out.
    method
        The search for the grammar whose rules the patterns grow from: any method of compress that
        gives rules.
    voice
        The voices to search: a number, a name, top or all. A pattern may recur in any of them.

    Returns
    -------
    Patterns
        The patterns of each piece in turn, in order of rank.

    Examples
    --------
    >>> import melogram as mg
    >>> theme = [60, 67, 65, 64, 62, 72, 71, 67]
    >>> found = mg.patterns(theme + [50, 53] + [pitch + 7 for pitch in theme])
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
