"""Commands that need no Prolog."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import melogram as mg
from melogram.cli import options
from melogram.cli.printing import check_figure, show, show_rows
from melogram.cli.sources import Scores, check_output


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
    corpus = mg.load(scores.load(sources), voice=voice, **scores.run)
    show(
        mg.symbols(corpus, viewpoint, voice="all") if viewpoint else mg.notes(corpus, voice="all"),
        style,
    )


def compress(
    scores: Scores,
    sources: options.Sources,
    viewpoint: Annotated[str, Option(help="Such as interval, or interval+duration.")] = "pitch",
    method: options.Method = "anneal",
    transforms: options.Transforms = False,
    transform: Annotated[
        list[str] | None, Option(help="Allow just this kind of transform. Repeat for more.")
    ] = None,
    effort: options.Effort = 1.0,
    together: Annotated[bool, Option("--together", help="One grammar for all the pieces.")] = False,
    as_bytes: Annotated[bool, Option("--bytes", help="Take any file, byte by byte.")] = False,
    rows: Annotated[
        Literal["grammar", "motifs", "occurrences", "bits", "census"],
        Option("--show", help="The rules; a list of motifs; each use; bits; or local optima."),
    ] = "grammar",
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save one grammar: .json, .pl or .txt.")
    ] = None,
    voice: options.Voice = "all",
    seed: options.Seed = 0,
    figure: options.Figure = None,
    over: options.Over = "roll",
    style: options.Format = "table",
) -> None:
    """Find a small straight-line grammar for each piece."""
    check_figure(figure)
    check_output(output, *sources)
    if as_bytes and (together or rows == "census"):
        raise mg.MelogramError("--together and --show census take scores, not --bytes")
    if rows == "census":
        show(mg.census(scores.load(sources), viewpoint=viewpoint, voice=voice, **scores.run), style)
        return
    search: dict[str, Any] = {
        "method": method,
        "transforms": transform or transforms,
        "effort": effort,
        "seed": seed,
    }
    search |= scores.run
    corpus = [] if as_bytes else scores.load(sources)
    if (output or figure or rows != "grammar") and len(corpus or sources) > 1 and not together:
        raise mg.MelogramError(
            "-o, --figure and --show take one grammar: name one piece, or add --together"
        )
    if as_bytes:
        found = [mg.compress_bytes(source, **search) for source in sources]
    else:
        result = mg.compress(corpus, viewpoint=viewpoint, together=together, voice=voice, **search)
        found = result if isinstance(result, list) else [result]
    if output:
        found[0].save(output)
    if figure:
        mg.save_figure(mg.plot_rules(found[0], over=over), figure)
    if rows != "grammar":
        show(getattr(found[0], rows.replace("bits", "note_bits"))(), style)
    elif style != "table":
        show_rows([each.row() for each in found], style)
    elif len(found) == 1:
        print(found[0])
    else:
        show_rows(
            [it.row() | {"rules": len(it.rules), "transforms": len(it.transforms)} for it in found],
            style,
        )
