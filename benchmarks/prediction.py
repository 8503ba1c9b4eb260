"""Grammars against Markov models, what each part of `hybrid` is worth, and the speed of both."""

import warnings
from pathlib import Path

import melogram as mg
from timing import best_of, command, new_folder, report

# Designs were chosen on the first two.
CORPORA = ["chorales185", "essen1000a", "essen1000b", "oneills"]
IDYOM_SECONDS, PRISM_SECONDS = 7.7, 37.0
EVERY = "pitch+from-first+from-key+interval+steps"
WHOLE = ["gilbert2", "chained", "slg", "ppm", f"ppm:long={EVERY},short={EVERY}", "hybrid"]
PARTS = ["depth=0", "motifs=none", "motifs=own+transposed", "motifs=borrowed"]
PARTS += ["motifs=own+borrowed", "varied=false", "leanings=none", "leanings=line+range"]
PARTS += ["leanings=key+range", "leanings=line+key", "motifs=none,leanings=none"]
TREES = [
    f"hybrid:grammar={grammar},depth={depth}"
    for grammar in ("gilbert2", "gilbert2tied", "tonal", "phrased")
    for depth in (0, 1)
]
TREES += ["hybrid", "hybrid:leanings=line+key+range"]


def rates(corpus, models, **terms):
    table = mg.compare(corpus, models, progress=False, **terms).set_index("model")
    return table["bits_per_note"][list(map(str, models))]


def after_the_first_note(corpus, model, given):
    """Give the mean information in 5 plain folds, without first notes and ends."""
    notes = mg.surprise(corpus, model, given=given, folds=5, group="none", progress=False)
    return notes["information"][notes["note"] > 1].mean()


def rhythm():
    for name in CORPORA:
        corpus = mg.load(name, voice="top")
        both = rates(corpus, ["hybrid", "ppm"], target="pitch+onset")
        print(name, "pitch and onset", both.round(3).to_dict())
        for model in ("hybrid", "ppm:ends=false"):
            bits = [after_the_first_note(corpus, model, it) for it in (None, "rhythm")]
            print(name, model, "without and with rhythm: {:.3f} {:.3f}".format(*bits), flush=True)


def structure():
    for name in CORPORA[:3]:
        corpus = mg.load(name, voice="top")
        for given in (None, "rhythm"):
            print(name, given, rates(corpus, TREES, given=given).round(3).to_string(), flush=True)


def speed():
    chorales = mg.load("chorales185", voice="top")
    # IDyOM's figure is from a plain deal.
    for jobs in (1, 2):
        seconds, table = best_of(
            3, lambda n=jobs: mg.compare(chorales, "ppm:ends=false", folds=10, group="none", jobs=n)
        )
        note = f"{table['bits_per_note'][0]:.3f} bits per note"
        report(f"ppm, 10 folds, {jobs} core(s)", seconds, "IDyOM", IDYOM_SECONDS, note=note)
    seconds, _ = command(
        "compare", "chorales185", "-m", "ppm:ends=false", "--folds", 10, "--group", "none"
    )
    report("the same as a command", seconds, "IDyOM", IDYOM_SECONDS)
    seconds, _ = best_of(3, lambda: mg.fit(chorales, "hybrid", jobs=1))
    report("fitting hybrid", seconds, "PRISM on gilbert2", PRISM_SECONDS)


def main():
    speed()
    rhythm()
    structure()
    for name in CORPORA:
        corpus = mg.load(name, voice="top")
        print(name, rates(corpus, WHOLE + [f"hybrid:{it}" for it in PARTS]).round(3).to_string())
        for short in ("none", "interval"):
            singles = [
                f"ppm:long=interval,short={short},order={order},exclusion={exclusion}"
                for order in (2, 3, 4, 8)
                for exclusion in ("true", "false")
            ]
            print(f"the best PPM of intervals, short={short}: {rates(corpus, singles).min():.3f}")
        lead = mg.compare(corpus, ["hybrid", "ppm"], folds=3, progress=False)
        print(lead[["model", "bits_per_note", "difference_low", "difference_high"]], flush=True)
    with new_folder() as folder:
        seconds, induced = best_of(1, lambda: mg.induce("chorales185", progress=False))
        induced.save(path := Path(folder) / "induced.pl")
        report(repr(induced), seconds)
        for name in CORPORA[:3]:
            print(name, rates(name, ["phrased", "tonal", path]).round(3).to_string(), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", mg.MelogramWarning)
    main()
