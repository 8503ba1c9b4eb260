"""Commands on models."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

import melogram as mg
from melogram.cli import options
from melogram.cli.printing import check_figure, remark, show, show_rows
from melogram.cli.sources import Scores, check_output


def compare(
    scores: Scores,
    sources: options.Sources,
    model: options.Models = None,
    unit: options.Unit = "melody",
    alpha: options.Alpha = "1",
    folds: options.Folds = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="SOURCE", help="Score this source, held out. Repeat for more."),
    ] = None,
    group: options.Group = "variants",
    drop_underivable: Annotated[
        bool, Option("--drop-underivable", help="Leave out what some grammar cannot derive.")
    ] = False,
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    figure: options.Figure = None,
    style: options.Format = "table",
) -> None:
    """Rank models by the bits that each needs for the same melodies."""
    check_figure(figure)
    table = mg.compare(
        scores.pending(sources),
        model or None,
        folds=folds,
        test=scores.pending(test),
        group=group,
        drop_underivable=drop_underivable,
        **_shared(scores, unit, alpha, voice, seed, trusted),
    )
    show(table, style)
    if figure:
        mg.save_figure(mg.plot_comparison(table), figure)


def parse(
    scores: Scores,
    sources: options.Sources,
    model: options.Model = None,
    top: Annotated[int, Option(help="How many parses to give for each phrase.")] = 1,
    train: options.Train = None,
    params: options.Params = None,
    uniform: options.Uniform = False,
    unit: options.Unit = "phrase",
    rows: Annotated[
        Literal["parses", "notes", "nodes", "spans"],
        Option("--show", help="Trees; each note's role; each tree's nodes; or every span."),
    ] = "parses",
    reductions: Annotated[
        Path | None, Option(help="Write each melody, level by level, as MusicXML or MIDI.")
    ] = None,
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    figure: options.Figure = None,
    over: options.Over = "notation",
    style: options.Format = "table",
) -> None:
    """Parse each phrase into its most probable elaboration trees."""
    check_figure(figure)
    inputs = (sources, train, params, model)
    _check_scores(reductions)
    found = mg.parse(
        scores.pending(sources),
        model,
        top=top,
        train=scores.pending(train),
        params=params,
        uniform=uniform,
        **_shared(scores, unit, alpha, voice, seed, trusted),
    )
    if reductions:
        _save(found.reductions(), reductions, inputs, scores)
    if (rows, style) == ("parses", "table"):
        print(found)
    else:
        show(found.table(rows), style)
    if figure:
        mg.save_figure(mg.plot_tree(found, over=over), figure)


def fit(
    scores: Scores,
    sources: options.Sources,
    model: options.Model = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Save the model as JSON.")] = None,
    method: Annotated[Literal["vb", "map", "em", "viterbi"], Option(help="How to learn.")] = "vb",
    restarts: Annotated[
        int | None, Option(help="Random starts; by default, the grammar's.")
    ] = None,
    anneal: Annotated[bool, Option("--anneal", help="Use deterministic annealing.")] = False,
    unit: options.Unit = "melody",
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    figure: options.Figure = None,
    switch: Annotated[str | None, Option(help="Which switch, or name, to draw.")] = None,
    style: options.Format = "table",
) -> None:
    """Learn a model's switches, and show them."""
    check_figure(figure)
    from melogram.api.fitting import DEFAULT_MODEL
    from melogram.models import storage

    check_output(output, sources, model)
    if output:
        storage.check_path(output)
    shared = _shared(scores, unit, alpha, voice, seed, trusted)
    fitted = mg.fit(
        scores.pending(sources),
        model or DEFAULT_MODEL,
        method=method,
        restarts=restarts,
        anneal=anneal,
        **shared,
    )
    if output:
        fitted.save(output)
    show(fitted.switches, style)
    if figure:
        mg.save_figure(mg.plot_switches(fitted, switch), figure)
    remark(repr(fitted).strip("<>").removeprefix("FittedModel "), scores.quiet)


def induce(
    scores: Scores,
    sources: options.Sources,
    output: Annotated[Path, Option("--output", "-o", help="Write the grammar to this .pl file.")],
    tries: Annotated[int, Option(help="The most changes to try.")] = 40,
    unit: options.Unit = "melody",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    style: options.Format = "table",
) -> None:
    """Grow a grammar from gilbert2, keeping each change that saves bits."""
    source = scores.pending(sources)
    found = mg.induce(
        source, output=output, tries=tries, unit=unit, voice=voice, seed=seed, **scores.run
    )
    show(found.steps, style)
    remark(f"Wrote {output}", scores.quiet)


def sample(
    scores: Scores,
    model: options.Model = None,
    count: Annotated[int, Option("--count", "-n", help="How many melodies.")] = 1,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write them as MusicXML or MIDI.")
    ] = None,
    max_notes: Annotated[int, Option(help="Cut a derivation that grows past this.")] = 1000,
    train: options.Train = None,
    params: options.Params = None,
    uniform: options.Uniform = False,
    unit: options.Unit = "melody",
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    style: options.Format = "table",
) -> None:
    """Draw new melodies from a model."""
    _check_scores(output)
    drawn: Any = mg.sample(
        model,
        count=count,
        max_notes=max_notes,
        train=scores.pending(train),
        params=params,
        uniform=uniform,
        **_shared(scores, unit, alpha, voice, seed, trusted),
    )
    if output:
        _save(drawn, output, (train, params, model), scores)
    if isinstance(drawn, mg.Corpus):
        show(mg.notes(drawn), style)
    else:
        show_rows([{"piece": it.name, "symbols": " ".join(map(str, it))} for it in drawn], style)


def surprise(
    scores: Scores,
    sources: options.Sources,
    model: options.Models = None,
    train: options.Train = None,
    params: options.Params = None,
    uniform: options.Uniform = False,
    folds: options.Folds = None,
    group: options.Group = "variants",
    idyom: Annotated[bool, Option("--idyom", help="Name the columns as IDyOM does.")] = False,
    unit: Annotated[
        Literal["melody", "phrase"] | None,
        Option(help="What one sentence is: a melody, or the unit of a saved model."),
    ] = None,
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    figure: options.Figure = None,
    style: options.Format = "table",
) -> None:
    """Give each note's information content and entropy, from the notes before it."""
    check_figure(figure)
    table = mg.surprise(
        scores.pending(sources),
        model or None,
        train=scores.pending(train),
        params=params,
        uniform=uniform,
        folds=folds,
        group=group,
        idyom=idyom,
        **_shared(scores, unit, alpha, voice, seed, trusted),
    )
    show(table, style)
    if figure:
        mg.save_figure(mg.plot_information(table), figure)


def analyse(
    scores: Scores,
    sources: options.Sources,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write the report, as one .html page.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="The first gives the trees; by default, gilbert2 and ppm."),
    ] = None,
    top: Annotated[int, Option(help="How many parses the report offers for each phrase.")] = 3,
    pieces: Annotated[int, Option(min=0, help="How many scores of a corpus it shows.")] = 8,
    rows: Annotated[
        Literal["agreement", "index", "bits", "spans"], Option("--show", help="What to print.")
    ] = "agreement",
    train: options.Train = None,
    transforms: Annotated[bool, Option(help="Let rules be inverted, reversed or varied.")] = True,
    effort: options.Effort = 1.0,
    unit: options.Unit = "melody",
    alpha: options.Alpha = "1",
    voice: options.Voice = "top",
    seed: options.Seed = 0,
    trusted: options.Trusted = False,
    style: options.Format = "table",
) -> None:
    """Show both analyses on the score, and measure where they agree."""
    study = mg.analyse(
        scores.pending(sources),
        model or None,
        output=output,
        top=top,
        pieces=pieces,
        train=scores.pending(train),
        transforms=transforms,
        effort=effort,
        **_shared(scores, unit, alpha, voice, seed, trusted),
    )
    show(getattr(study, {"bits": "note_bits", "spans": "rule_spans"}.get(rows, rows))(), style)
    remark(f"Wrote {output}" if output else "Add -o report.html to see the score.", scores.quiet)


def _shared(scores: Scores, *values: object) -> dict[str, Any]:
    return (
        dict(zip(("unit", "alpha", "voice", "seed", "trusted"), values, strict=True)) | scores.run
    )


def _check_scores(path: Path | None) -> None:
    """Before any work is done. The files' own names are known only after it."""
    if path:
        from melogram.render.scores import check_suffix

        check_suffix(path)
        check_output(path)


def _save(pieces: Any, path: Path, inputs: object, scores: Scores) -> None:
    from melogram.api.session import check_outputs
    from melogram.render.scores import paths_for

    check_outputs(paths_for(pieces, path), inputs)
    paths = mg.save(pieces, path)
    remark(f"Wrote {paths[0]}" + f" and {len(paths) - 1} more" * (len(paths) > 1), scores.quiet)
