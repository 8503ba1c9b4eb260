"""XML, parsed without fetching anything that it refers to."""

from xml.etree import ElementTree

from melogram.scores.score import REST, ReadError, Score


def parse(data: bytes) -> ElementTree.Element:
    """The root element. The parser takes the encoding from the file's own declaration."""
    try:
        return ElementTree.fromstring(data.lstrip())
    except ElementTree.ParseError as error:
        raise ReadError(f"it is not well-formed XML: {error}") from None


def account_for(written: int, scores: list[Score]) -> None:
    """Warn if a library gave back fewer pitched notes than the file has."""
    lost = written - sum(event.pitch != REST for score in scores for event in score.events)
    if lost > 0 and scores:
        scores[0].warnings.append(f"{lost} of its {written} pitched notes were left out")
