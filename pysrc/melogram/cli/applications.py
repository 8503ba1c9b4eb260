"""Commands that put the grammars to work."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import melogram as mg
from melogram import saving
from melogram.cli import options
from melogram.cli.printing import check_figure, remark, show, show_rows
from melogram.cli.sources import Scores, check_output


def errors(
    scores: Scores,
    sources: options.Sources,
    model: Annotated[
        str | None,
        Option(
            "--model", "-m", help="A compressor such as zz, or a model; by default, both joined."
        ),
    ] = None,
    top: Annotated[int | None, Option(help="List so many notes a piece, suspect or not.")] = None,
    train: Annotated[
        list[str] | None,
        Option(
            metavar="SOURCE",
            help="What to learn from; by default, folk tunes and chorales. Repeat for more.",
        ),
    ] = None,
    params: options.Params = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write MusicXML with the suspects coloured.")
    ] = None,
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    style: options.Format = "table",
) -> None:
    """Rank the notes that may be wrong, with a correction for each."""
    if params and model:
        raise mg.MelogramError("--params holds its own model: leave out --model")
    check_output(output, params)
    table = mg.errors(
        scores.pending(sources),
        mg.load_model(params, trusted=trusted) if params else model,
        top=top,
        train=scores.pending(train),
        output=output,
        alpha=alpha,
        voice=voice,
        seed=seed,
        trusted=trusted,
        **scores.run,
    )
    show(table, style)
    if table.attrs["unchecked"]:
        remark("Not every voice was checked; --voice all checks them all.", scores.quiet)


def classify(
    scores: Scores,
    sources: options.Sources,
    labels: Annotated[Path | None, Option(help="A file of piece,label.")] = None,
    viewpoint: Annotated[
        list[str] | None, Option(help="Repeat for more; 'thesis' stands for its eight.")
    ] = None,
    method: Annotated[
        str | None, Option(help="One of compress, ppm or align; by default, align with zz.")
    ] = None,
    transforms: options.Transforms = False,
    combine: Annotated[
        Literal["sum", "vote", "thesis-vote"], Option(help="How several distances decide.")
    ] = "sum",
    rows: Annotated[
        Literal["tunes", "confusion", "distances"], Option("--show", help="What to print.")
    ] = "tunes",
    query: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="Instead, list the tunes nearest to this. Repeat for more."),
    ] = None,
    top: Annotated[int, Option(help="How many tunes to list for a query.")] = 5,
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    figure: options.Figure = None,
    style: options.Format = "table",
) -> None:
    """Give each tune the label of its nearest neighbour, by compression distance."""
    check_figure(figure)
    source = scores.pending(sources)
    given: dict[str, Any] = {"viewpoint": viewpoint, "method": method, "transforms": transforms}
    given |= {"voice": voice, "seed": seed} | scores.run
    distances, known = None, dict[Any, Any]()
    if query:
        show(mg.nearest(scores.pending(query), source, labels, top=top, **given), style)
    elif rows == "distances":
        show(distances := mg.distances(source, **given), style, index="piece")
    else:
        table = mg.classify(source, labels, combine=combine, **given)
        known = table.set_index("piece")["label"].dropna().to_dict()
        if rows == "tunes":
            show(table, style)
        else:
            show(mg.confusion(table), style, index="label")
        accuracy, count = table.attrs["accuracy"], table["label"].count()
        remark(f"Leave-one-out accuracy: {accuracy:.3f} on {count} labelled tunes.", scores.quiet)
    if figure:
        distances = mg.distances(source, **given) if distances is None else distances
        mg.save_figure(mg.plot_dendrogram(distances, known), figure)


def patterns(
    scores: Scores,
    sources: options.Sources,
    top: Annotated[int | None, Option(help="Give so many a piece, however small.")] = None,
    rows: Annotated[
        Literal["occurrences", "patterns"], Option("--show", help="What a row is.")
    ] = "occurrences",
    output: Annotated[
        Path | None, Option("--output", "-o", help="Export: .txt for MIREX, .dez for Dezrann.")
    ] = None,
    against: Annotated[
        Path | None, Option(help="Print the scores against annotations in either format.")
    ] = None,
    method: options.Method = "zz",
    voice: options.Voice = "all",
    seed: options.Seed = 0,
    style: options.Format = "table",
) -> None:
    """Find themes, motifs and repeated sections, with every occurrence."""
    check_output(output, sources, against)
    if output:
        saving.check_suffix(output, (".txt", ".dez"), "a list of patterns")
    source = scores.pending(sources)
    found = mg.patterns(source, top=top, method=method, voice=voice, seed=seed, **scores.run)
    if output:
        found.save(output)
    if against:
        show_rows(
            [{"measure": key, "value": it} for key, it in found.score(against).items()], style
        )
    else:
        show(found.table(rows), style)


def edit(
    scores: Scores,
    sources: options.Sources,
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="RULE=CHANGE",
            help="Such as R2=reverse, R2=invert, 'R2=transpose 2' or R2=67,64,60. "
            "Rules are named as by compress with the same options; or write R2,R5 or all. "
            "Repeat for more.",
        ),
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write MusicXML or MIDI.")] = None,
    viewpoint: Annotated[str, Option(help="pitch or interval; or either, diatonic-.")] = "pitch",
    method: options.Method = "anneal",
    transforms: options.Transforms = False,
    effort: options.Effort = 1.0,
    voice: options.Voice = "all",
    seed: options.Seed = 0,
    style: options.Format = "table",
) -> None:
    """Change a rule of a piece's grammar, and have every occurrence follow."""
    rules = {name.strip().upper(): to for name, _, to in (it.partition("=") for it in rule or ())}
    if len(rules) < len(rule or ()) or not all(rules.values()):
        raise mg.MelogramError("write each rule once, as in --rule R2=reverse")
    search: dict[str, Any] = {"method": method, "transforms": transforms, "effort": effort}
    search |= {"viewpoint": viewpoint, "voice": voice, "seed": seed}
    found = mg.edit(scores.pending(sources), rules, output=output, **search, **scores.run)
    show(found.changes, style)
    remark(f"Wrote {output}" if output else "Nothing was written: add -o FILE.", scores.quiet)
