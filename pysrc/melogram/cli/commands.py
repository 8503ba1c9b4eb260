"""The commands. Each calls the public function of its name, and prints what that gives."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import melogram as mg
from melogram.cli import options
from melogram.cli.sources import Scores, on_scores
from melogram.render import tables

if TYPE_CHECKING:
    import pandas as pd

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def show(frame: "pd.DataFrame", style: tables.Format) -> None:
    """Print a table."""
    columns: list[list[Any]] = [frame[name].tolist() for name in frame]
    rows = [dict(zip(frame, values, strict=True)) for values in zip(*columns, strict=True)]
    tables.write(rows, style, sys.stdout)  # type: ignore[arg-type]


def _version(asked: bool) -> None:
    if asked:
        print(f"melogram {mg.__version__}")
        raise typer.Exit


@app.callback()
def melogram(
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the grammar of melodies in two ways, and compare them in bits per note."""


@app.command()
@on_scores
def compare(
    scores: Scores,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A name, NAME:OPTION=VALUE or a .pl file. Repeat for more."),
    ] = None,
    unit: options.Unit = "melody",
    alpha: options.Alpha = 1.0,
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    drop_underivable: Annotated[
        bool, Option("--drop-underivable", help="Leave out what some grammar cannot derive.")
    ] = False,
    trusted: options.Trusted = False,
    style: options.Format = "table",
) -> None:
    """Rank models by the bits that each needs for the same melodies."""
    table = mg.compare(
        scores.load(),
        model or None,
        unit=unit,
        alpha=alpha,
        voice=voice,
        seed=seed,
        drop_underivable=drop_underivable,
        trusted=trusted,
        **scores.run,
    )
    show(table, style)


@app.command()
@on_scores
def notes(
    scores: Scores,
    voice: options.Voice = "top",
    viewpoint: Annotated[
        str | None, Option(help="Show this viewpoint's symbols, and the notes behind each.")
    ] = None,
    style: options.Format = "table",
) -> None:
    """Show the notes that were read."""
    corpus = scores.load()
    table = (
        mg.symbols(corpus, viewpoint, voice=voice) if viewpoint else mg.notes(corpus, voice=voice)
    )
    show(table, style)
    if voice == "top" and not scores.quiet and any(len(piece.voices) > 1 for piece in corpus):
        print("This is the top voice; --voice all shows the others too.", file=sys.stderr)


@app.command()
@on_scores
def compress(
    scores: Scores,
    viewpoint: Annotated[str, Option(help="Such as interval, or interval+duration.")] = "pitch",
    method: Annotated[str, Option(help="zz for the fewest symbols, or bits.")] = "zz",
    as_bytes: Annotated[bool, Option("--bytes", help="Take any file, byte by byte.")] = False,
    voice: options.Voice = "all",
    style: options.Format = "table",
) -> None:
    """Find a small straight-line grammar for each piece."""
    if as_bytes:
        progress = not scores.quiet
        found = [mg.compress_bytes(it, method=method, progress=progress) for it in scores.sources]
    else:
        result = mg.compress(
            scores.load(), viewpoint=viewpoint, method=method, voice=voice, **scores.run
        )
        found = result if isinstance(result, list) else [result]
    if style != "table":
        tables.write([each.row() for each in found], style, sys.stdout)
    elif len(found) == 1:
        print(found[0])
    else:
        tables.write([each.row() | {"rules": len(each.rules)} for each in found], style, sys.stdout)


@app.command()
def corpora(style: options.Format = "table") -> None:
    """List the named corpora, with their credit and licence."""
    table = mg.corpora()
    if style != "table":
        show(table, style)
        return
    for name, title, bundled, credit, licence in table.to_numpy():
        where = "" if bundled else " (not bundled: give the path of its folder)"
        print(f"{name}{where}\n    {title}\n    Credit: {credit}\n    Licence: {licence}")


@app.command()
def models(style: options.Format = "table") -> None:
    """List the built-in models."""
    show(mg.list_models(), style)


@app.command()
def doctor(style: options.Format = "table") -> None:
    """Check the installation. Exits with 1 if something is missing."""
    table = mg.doctor()
    show(table, style)
    raise typer.Exit(0 if table["ok"].all() else 1)
