"""Whatever melogram parses itself ends in a result or a MelogramError, however it is mangled.

MELOGRAM_FUZZ is the number of rounds for each kind of input.
"""

import json
import math
import os
import random
import re
import warnings
from contextlib import suppress
from pathlib import Path

import pytest

import melogram as mg
from melogram import locations
from melogram.models import registry

ROUNDS = int(os.environ.get("MELOGRAM_FUZZ", "40"))
HERE = Path(__file__).parent
TUNE = [60, 62, 64, 65, 67, 60, 62, 64, 65, 67, 72]
WORDS = ["", "0", "-1", "1e999", "nan", "inf", "9" * 30, "0.5", "1/0", "é", "\0", "\n", " ", "true"]
WORDS += [*"\"'\\,;:=|[]{}()<>*!^_%#$./~+-", "[]", "{}", "..", "128", "١"]  # noqa: RUF001
VALUES = [None, True, -1, 0, 3, 2**70, 0.5, 1e308, float("nan"), "", "S", "R1", [], [[]], [-1], {}]

NOTES = "piece,voice,phrase,pitch,onset,duration\n" + "".join(
    f"a,1,{1 + at // 6},{pitch},{at},1/2\n" for at, pitch in enumerate(TUNE)
)
ABC = (
    "X:1\nM:6/8\nL:1/8\nP:AAB\nK:Ador\nP:A\n|:A>B (3cde [FA]2-|1 HF3 z3:|2 ^G6|]\nP:B\n{g}a2 b'|\n"
)
PARENTS = """piece,phrase,rank,note,pitch,parent,onset,bar,beat,metre,key
a,1,1,1,60,2,0,0,3,3/4,C minor
a,1,1,2,62,0,1,1,1,3/4,C minor
a,2,1,1,63,0,2.5,1,2.5,3/4,3 flats
a,2,1,2,65,?,4,2,,,
"""
BRACKETS = "Air: ((C4*:1.5 D4) E4*)\n(S (N* C4) (N D4))\n[.E4 [.D4 C4 D4:2 ] E4 ]\n"
HEADS = [f'<head><chord><note id="P1-1-{at}"/></chord></head>' for at in (1, 2)]
TIME_SPANS = f"""<tstree><ts>{HEADS[0]}
<primary><ts>{HEADS[0]}</ts></primary><secondary><ts>{HEADS[1]}</ts></secondary>
</ts></tstree>"""
MANIFEST = (
    'version = 1\nfiles = ["*.csv"]\npieces = ["a"]\nreading = { ties = "split" }\nvoice = "1"'
)
EXPERIMENT = """title = "t"
[[compare]]
corpus = "a.csv"
model = ["slg", { name = "ppm", order = [1, 2] }]
alpha = [0.5]
unit = "phrase"
[[compress]]
corpus = "a.csv"
effort = 0.5
every = 1
[[patterns]]
corpus = "a.csv"
top = 2
"""
FEATURES = """:- use_grammar(descriptors).
:- given([pitch, rhythm, key]).
:- start(span). :- respect(phrases). :- longest(span, 30).
:- head(follows, 1). :- head(leads, 2).
:- default(passes, 1). :- default(rank, agreement). :- prune_with([rule, balance]).
span :: note ==> +note.
span :: follows ==> span, span.
span :: leads ==> span, span.
peak(N) := pitch(N) = greatest(pitch(each), phrase_of(N)).
:- feature(balance, span, [label, ratio(time(1), time(child(2))), mode(first) = "minor"]).
:- feature(top, [leads, follows], [peak(head), bucket(pitch(later(dependant, 2)) mod 12, [0, 4])]).
:- feature(echo, span, [alike(contour(each), first, first(2)), position(best(-pitch(each), span))]).
:- preference(longer, span, 3 * if(member(level(head), [0, 1]), clip(log2(gap(last)), 0, 2), 1)).
:- note_role(structural, (closes_phrase(note) ; \\+ marked(note), count(span) > 3)).
:- note_role(upbeat, (position(note) < position(parent), pitch(before) \\= pitch(after))).
"""
TREEBANK = "pitch,duration,metre,parent\n" + "".join(
    f"{pitch},{1 + at % 2},3/4,{at}\n" for at, pitch in enumerate(TUNE[:5])
)
CONSTRAINTS = "--constituent 2-4 --elaborates 3:2 --elaborates 11:0 --structural 11 --structural 5"
OPTIONS = ["phmm:states=2,restarts=1,alpha=0.5/1", "ppm:long=pitch+steps,order=2,escape=d"]
OPTIONS += [
    "gilbert2:fixed.s=0.1/0.9,decay.leap=0.5,backoff=i",
    "hybrid:depth=1,motifs=own,alpha=2",
]
OPTIONS += ["ngram:order=2,viewpoint=interval+duration", "slg:method=zz"]


def mangled(text, dice):
    tokens = re.findall(r"\w+|\W", text)
    for _ in range(dice.choice([1, 1, 2, 4])):
        at = dice.randrange(len(tokens))
        tokens[at] = dice.choice([dice.choice(WORDS), dice.choice(tokens), tokens[at] * 2, ""])
    return "".join(tokens[: dice.randrange(len(tokens))] if dice.random() < 0.05 else tokens)


def mangled_value(value, dice):
    """Some JSON with one part of it changed, doubled or left out."""
    if not (value and isinstance(value, list | dict)) or dice.random() < 0.1:
        return mangled(value, dice) if value and isinstance(value, str) else dice.choice(VALUES)
    value, key = (
        value.copy(),
        dice.choice(range(len(value)) if isinstance(value, list) else [*value]),
    )
    if dice.random() < 0.1:
        del value[key]
    else:
        value[key] = mangled_value(value[key], dice)
    return value


def rounds(name):
    """Warnings of other kinds are still errors."""
    for seed in range(ROUNDS):
        print("seed", seed)
        with warnings.catch_warnings(action="ignore", category=mg.MelogramWarning):
            yield random.Random(f"{name} {seed}")


def use_score(path):
    corpus = mg.load(path, repeats="unfold")
    mg.notes(corpus)
    mg.compare(corpus, "ppm", unit="phrase")
    mg.save(corpus[0], path.with_name("out.musicxml"))
    mg.save(corpus[0], path.with_name("out.mid"))


def use_time_spans(path):
    note = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>1</duration></note>"
    part = f'<part id="P1"><measure number="1">{note * 2}</measure></part>'
    path.with_name("MSC-1.xml").write_text(f"<score-partwise>{part}</score-partwise>")
    mg.load(path)


def use_conditional(model):
    """Parse with a conditional grammar, whose figures must all be numbers."""
    parses = model.parse(TUNE, top=2)
    assert math.isfinite(parses.entropy) and all(0 <= it.posterior <= 1 for it in parses)
    return repr(model), model.switches, repr(parses), parses[0].to_json(), parses.spans()


def use_features(path):
    (treebank := path.with_name("treebank.csv")).write_text(TREEBANK)
    use_conditional(mg.fit(treebank, path))


def use_treebank(path):
    use_score(path)
    mg.parse(path, "gttm", annotated=True).table("notes")
    mg.evaluate(path, "gttm")


TEXTS = {
    "features.pl": (FEATURES, use_features),
    "treebank.csv": (TREEBANK, use_treebank),
    "parents.csv": (PARENTS, use_score),
    "trees.tree": (BRACKETS, use_score),
    "chords.tree": ("[.C [.G7 Dm7 G7:2 ] C ]\n(C (G7 Dm7 G7) C)\n", mg.load),
    # This one has the score a.csv beside it.
    "a.tree": ("((C4* D4 E4) (F4 G4*) (6 7 8 9 10 11*)*)", mg.load),
    "TS-1.xml": (TIME_SPANS, use_time_spans),
    "notes.csv": (NOTES, use_score),
    "tune.abc": (ABC, use_score),
    "phrases.krn": ((HERE / "inputs/phrases.krn").read_text(), use_score),
    "split.krn": ((HERE / "inputs/nested-split.krn").read_text(), use_score),
    "manifest.toml": (MANIFEST, mg.load),
    "experiment.toml": (EXPERIMENT, lambda path: mg.dry_run(path, path.with_name("out"))),
    "labels.txt": (
        'piece,label\na,"x, y"\nb,z\nc,z\n',
        lambda path: mg.classify(dict.fromkeys("abc", TUNE), path, viewpoint="pitch"),
    ),
    "mirex.txt": (
        "pattern1\noccurrence1\n0.0, 60\n1, 62\noccurrence2\n5, 60\n6, 62\n",
        lambda path: mg.patterns(TUNE * 2).score(path),
    ),
    "labels.dez": (
        '{"labels": [{"type": "S", "start": 0, "duration": 5, "staff": "1"}]}',
        lambda path: mg.patterns(TUNE * 2).score(path),
    ),
    "grammar.pl": (
        re.sub("%.*", "", (locations.MODELS / "i2gram.pl").read_text()),
        lambda path: mg.fit([TUNE], path).parse(TUNE)[0].bracketed(),
    ),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(write, name):
    text, use = TEXTS[name]
    write("a.csv", NOTES)
    use(write(name, text))
    for dice in rounds(name):
        with suppress(mg.MelogramError):
            use(write(name, mangled(text, dice)))


def use_model(path):
    model = mg.load_model(path)
    if model.fitted.is_conditional:
        return use_conditional(model)
    assert not model.surprise(TUNE)["information"].isna().any()
    return repr(model), model.switches, model.sample(max_notes=20), repr(model.parse(TUNE))


def use_grammar(path):
    found = mg.load_grammar(path)
    return repr(found), found.expand(), found.occurrences(), found.motifs(), found.to_dcg()


@pytest.mark.parametrize("stored", sorted(HERE.glob("stored/*.json")), ids=lambda path: path.stem)
def test_stored_files(write, stored):
    use, fields = (
        use_grammar if "grammar" in stored.name else use_model,
        json.loads(stored.read_text()),
    )
    for dice in rounds(stored.name):
        with suppress(mg.MelogramError):
            use(write("stored.json", json.dumps(mangled_value(fields, dice))))


def test_model_options():
    assert all(map(registry.resolve, OPTIONS))
    for dice in rounds("options"):
        with suppress(mg.MelogramError):
            assert mg.compare([TUNE], mangled(dice.choice(OPTIONS), dice))["bits"][0] > 0


def test_conditional_options(write):
    spec = (
        "gttm:start=gttm,passes=1,rate=0.5,penalty=2,margin=1,temperature=2,beam=9,rank=agreement"
    )
    treebank = write("treebank.csv", TREEBANK)
    use_conditional(mg.fit(treebank, spec))
    for dice in rounds("conditional options"):
        with suppress(mg.MelogramError):
            use_conditional(mg.fit(treebank, mangled(spec, dice)))


@pytest.mark.parametrize("model", ["gttm", "gilbert2"])
def test_constraints_as_they_are_typed(cli, write, model):
    command = ["parse", write("a.csv", NOTES), "-m", model, "--uniform", "--unit", "melody"]
    assert cli(*command, *CONSTRAINTS.split()).status == 0
    for dice in rounds("constraints"):
        assert cli(*command, *mangled(CONSTRAINTS, dice).split()).status in (0, 2)


@pytest.mark.parametrize("length", [11, 140])
def test_a_tree_keeps_to_any_constraints_that_are_not_refused(length):
    for dice in rounds("kept"):
        tune, notes = [dice.choice(TUNE) for _ in range(length)], range(1, length + 1)
        (first, last), structural = sorted(dice.sample(notes, 2)), dice.sample(notes, 2)
        elaborates = dict(dice.sample(notes, 2) for _ in range(2))
        with suppress(mg.MelogramError):
            stated = {"structural": structural, "elaborates": elaborates}
            best = mg.parse(tune, "gttm:beam=50", constituent=[(first, last)], **stated)[0][0]
            assert (first - 1, last) in {(it.begin, it.end) for it, _ in best.root.walk()}
            assert all(best.parents[note - 1] == it for note, it in elaborates.items())
            assert all(best.parents[note - 1] in (0, *structural) for note in structural)
