"""Bracketed trees with no score beside them, whose leaves are the whole of the music."""

from melogram.scores import symbols
from melogram.scores.readers import cells, text_of
from melogram.scores.readers.brackets import syntax
from melogram.scores.readers.brackets.heads import Analysis, Leaf, analysis_of
from melogram.scores.score import REST, UNSPELLED, Event, ReadError, Score

_SHORTEST = 1e-4


def read(data: bytes) -> list[Score]:
    """Return a score for each tree. A leaf with no duration lasts a quarter note."""
    analyses = list(map(analysis_of, syntax.trees_in(text_of(data))))
    kinds = [_are_pitches(analysis) for analysis in analyses]
    scores = []
    for analysis, pitched in zip(analyses, kinds, strict=True):
        doubts = symbols.ambiguity_warnings([leaf.name for leaf in analysis.leaves])
        # Among trees of chords, (D7 G7*) is one more.
        scores.append(_score(analysis, pitched=pitched and not (doubts and not all(kinds))))
        if doubts and all(kinds):
            advice = "If these are chords, write one of them as no pitch is written, such as Gdom7"
            scores[-1].warnings.append(f"{doubts[0].partition('. ')[0]}. {advice}")
    return scores


def _are_pitches(analysis: Analysis) -> bool:
    names = [leaf.name for leaf in analysis.leaves]
    return all(map(cells.is_pitch, names)) or symbols.are_meant_as_pitches(names)


def pitch_of(leaf: Leaf) -> tuple[int, int]:
    """Return the MIDI pitch and the diatonic pitch that a leaf names."""
    if cells.is_number(leaf.name):
        raise ReadError(
            f"line {leaf.line}: the leaf {leaf.name} is a note's number, which needs a score with "
            "the same stem beside a .tree file that holds one tree. Otherwise write pitch names"
        )
    if not cells.is_pitch(leaf.name) or (found := cells.pitch(leaf.line, leaf.name))[0] == REST:
        raise ReadError(
            f"line {leaf.line}: the leaf {leaf.name!r} is not a pitch name with an octave, "
            "such as F#4 or Bb3"
        )
    return found


def _score(analysis: Analysis, *, pitched: bool) -> Score:
    score, now = Score([""], name=analysis.name, warnings=analysis.warnings), 0.0
    for leaf in analysis.leaves:
        (duration,) = cells.numbers("duration", [(leaf.line, leaf.duration or "1")])
        if duration < _SHORTEST:
            raise ReadError(f"line {leaf.line}: the leaf {leaf.name} has no length")
        pitch, step = pitch_of(leaf) if pitched else (REST, UNSPELLED)
        score.events.append(Event(0, 0, now, duration, pitch, step))
        if not pitched:
            score.chords.append((now, leaf.name))
        now += duration
    score.trees = [(score.events, analysis.tree)]
    return score
