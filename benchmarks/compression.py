"""Grammar sizes and times, against published sizes, plain ZZ and proved optima (some minutes).

The annealer's settings were chosen on the fugue, fields.c, humdyst and alice29.txt.
"""

import warnings

import numpy as np

import melogram as mg
from timing import best_of, canterbury, command, data_folder, report

# IRR-MC and ZZ, as Humphreys (2022) reports them.
PUBLISHED = {
    "grammar.lsp": (1473, 1465),
    "xargs.1": (2006, 1972),
    "fields.c": (3416, 3311),
    "humdyst": (11066, 10078),
    "alice29.txt": None,
    "humprtb": None,
}


def shown(found):
    return f"{found.size} in {found.seconds:.2g} s"


def files(data):
    for name, published in PUBLISHED.items():
        dna = data / "dna" / name
        content = dna.read_bytes() if dna.exists() else canterbury(data, name)
        methods = ["irr-mc"] + ["bitmask", "irc-oo", "zz"] * (len(content) < 20_000)
        results = {method: mg.compress_bytes(content, method=method) for method in methods}
        results |= {f"effort {it}": mg.compress_bytes(content, effort=it) for it in (1, 10)}
        line = "; ".join(f"{how} {shown(found)}" for how, found in results.items())
        print(f"{name} (published {published}): {line}", flush=True)


def fugue(data):
    piece = mg.load(data / "jkupdd")["wtc2f20"]
    print(f"BWV 889: {shown(mg.compress(piece))}; zz {shown(mg.compress(piece, method='zz'))}")
    found = [mg.compress(piece, transforms=True, seed=seed) for seed in range(4)]
    print("with transforms, seeds 0-3:", ", ".join(map(shown, found)), flush=True)
    print("nested zz:", shown(mg.compress(piece, method="zz-nested", transforms=True)), flush=True)


def shrinking(name, corpus, effort):
    plain, varied = (
        np.array([it.size for it in mg.compress(corpus, transforms=each, effort=effort)])
        for each in (False, True)
    )
    smaller = varied < plain
    print(
        f"{name}, effort {effort}: {smaller.sum()} of {len(corpus)} shrink with transforms, by "
        f"{1 - (varied / plain)[smaller].mean():.1%}; {(varied > plain).sum()} grow",
        flush=True,
    )


def optima(data):
    tunes = mg.load(data / "mtc-ann")
    for viewpoint in ("pitch", "interval"):
        exact, found = (
            mg.compress(tunes, viewpoint=viewpoint, method=it) for it in ("exact", "anneal")
        )
        proved = sum(it.size == it.lower_bound for it in exact)
        matched = sum(one.size == other.size for one, other in zip(exact, found, strict=True))
        times = [1000 * np.mean([it.seconds for it in results]) for results in (exact, found)]
        print(
            f"MTC-ANN, {viewpoint}: exact proves {proved} ({times[0]:.0f} ms each); "
            f"the default matches {matched} ({times[1]:.0f} ms each)",
            flush=True,
        )


def whole_corpus():
    essen = mg.load("essen")
    for method in ("anneal", "bits"):
        options = {"viewpoint": "interval", "together": True, "method": method}
        tenth, whole = (
            best_of(1, lambda it=it, options=options: mg.compress(it, **options))[0]
            for it in (essen[::10], essen)
        )
        arguments = ("--viewpoint", "interval", "--together", "--method", method)
        _, peak = command("compress", "essen", *arguments, runs=1)
        note = f"{whole / tenth:.1f} times a tenth of it; {peak:.0f} MB"
        report(f"one grammar of essen by {method}", whole, note=note)


def degenerate():
    section = np.random.default_rng(0).integers(0, 12, 20_000, np.uint8).tobytes()
    for name, content in (("100,000 equal", bytes(100_000)), ("20,000 twice", section * 2)):
        print(f"{name}: {shown(mg.compress_bytes(content))}", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for warm in ("anneal", "zz", "bitmask", "bits", "exact"):
        mg.compress_bytes(b"abcabcabc", method=warm)
    degenerate()
    whole_corpus()
    shrinking("chorales185", mg.load("chorales185"), 1)
    if folder := data_folder():
        optima(folder)
        fugue(folder)
        shrinking("48 fugues", mg.load(folder / "wtc" / "fugues"), 0.25)
        files(folder)
