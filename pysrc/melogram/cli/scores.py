"""Commands that need no Prolog."""

from typing import Annotated

from typer import Option

import melogram as mg
from melogram.cli import options
from melogram.cli.printing import remark, show, show_rows
from melogram.cli.sources import Scores


def notes(
    scores: Scores,
    sources: options.Sources,
    voice: options.Voice = "top",
    viewpoint: Annotated[
        str | None, Option(help="Show this viewpoint's symbols, and the notes behind each.")
    ] = None,
    style: options.Format = "table",
) -> None:
    """Show the notes that were read."""
    corpus = scores.load(sources)
    show(
        mg.symbols(corpus, viewpoint, voice=voice) if viewpoint else mg.notes(corpus, voice=voice),
        style,
    )
    if voice == "top" and any(len(piece.voices) > 1 for piece in corpus):
        remark("This is the top voice; --voice all shows the others too.", scores.quiet)


def compress(
    scores: Scores,
    sources: options.Sources,
    viewpoint: Annotated[str, Option(help="Such as interval, or interval+duration.")] = "pitch",
    method: Annotated[str, Option(help="zz for the fewest symbols, or bits.")] = "zz",
    as_bytes: Annotated[bool, Option("--bytes", help="Take any file, byte by byte.")] = False,
    voice: options.Voice = "all",
    style: options.Format = "table",
) -> None:
    """Find a small straight-line grammar for each piece."""
    if as_bytes:
        found = [mg.compress_bytes(it, method=method, progress=not scores.quiet) for it in sources]
    else:
        result = mg.compress(
            scores.load(sources), viewpoint=viewpoint, method=method, voice=voice, **scores.run
        )
        found = result if isinstance(result, list) else [result]
    if style != "table":
        show_rows([each.row() for each in found], style)
    elif len(found) == 1:
        print(found[0])
    else:
        show_rows([each.row() | {"rules": len(each.rules)} for each in found], style)
