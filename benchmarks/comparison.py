"""`melogram compare` and its parts, against PRISM, hmmlearn and plain ZZ.

PRISM's times are those of PRISM 2.4, built with -O3, on one core of the same kind of machine.
"""

import logging
import sys
from pathlib import Path

import numpy as np

import melogram as mg
from melogram import locations
from melogram.inference import learning, routes
from melogram.inference.estimates import Estimator
from melogram.pdcg.program import Program
from melogram.slg import zigzag
from melogram.slg.repeats import find_repeats
from melogram.slg.text import Text
from timing import best_of, canterbury, command, data_folder, new_folder, report

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from oracles.plain_zz import plain_zz

PRISM_GILBERT2, PRISM_HMM = 37.0, 8.0


def gilbert2(chorales):
    seconds, _ = best_of(3, lambda: mg.compare(chorales, "gilbert2", jobs=1))
    report("gilbert2 on whole chorales, Python, one core", seconds, "PRISM", PRISM_GILBERT2)
    seconds, peak = command("compare", "chorales185", "-m", "gilbert2", "--jobs", 1)
    report("the same, command line", seconds, "PRISM", PRISM_GILBERT2, note=f"{peak:.0f} MB")
    with new_folder() as folder:
        copy, text = Path(folder, "copy.pl"), (locations.MODELS / "gilbert2.pl").read_text()
        copy.write_text(text.replace("spans(P, 2, 5)", "spans(P, 2, 7)"))
        seconds, table = best_of(3, lambda: mg.compare(chorales, copy, jobs=1))
    report(
        "a copy with wider passing notes", seconds, note=f"{table.bits_per_note[0]:.4f} bits/note"
    )


def hmm_iteration(chorales):
    from hmmlearn.vhmm import VariationalCategoricalHMM

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    phrases = [phrase.pitches for piece in chorales for phrase in piece.phrases]
    ground = Program((locations.MODELS / "phmm.pl").read_text(), "phmm").ground()
    sentences = [np.array([ground.names.index(str(p)) for p in phrase]) for phrase in phrases]
    explanation = routes.explain(ground.grammar, sentences, np.ones(len(sentences)))
    switches = ground.grammar.switches
    prior = np.ones(switches.parameters)
    estimator = Estimator(switches, prior, prior * np.nan)
    seconds, fit = best_of(5, lambda: learning.learn(explanation, estimator))

    def peer(implementation):
        model = VariationalCategoricalHMM(
            12, n_features=61, n_iter=50, tol=-np.inf, random_state=0, implementation=implementation
        )
        # With its own start, hmmlearn's faster implementation underflows.
        model.init_params = "st"
        model.emissionprob_prior_ = np.ones((12, 61))
        model.emissionprob_posterior_ = 1 + np.random.default_rng(0).random((12, 61))
        model.fit(np.concatenate(phrases)[:, None] - 40, [len(phrase) for phrase in phrases])
        return model.monitor_.iter

    theirs = min(np.divide(*best_of(3, lambda way=way: peer(way))) for way in ("log", "scaling"))
    ours = 1000 * seconds / fit.passes
    report("one iteration of a 12-state HMM, one core", ours, "hmmlearn", 1000 * theirs, "ms")


def zz():
    if not (data := data_folder()):
        return
    text = Text.of([np.frombuffer(canterbury(data, "grammar.lsp"), np.uint8)])
    tiny = Text.of([np.arange(9) % 3])
    plain_zz(tiny, find_repeats(tiny))
    seconds, found = best_of(5, lambda: zigzag.search(text, find_repeats(text)))
    theirs, chosen = best_of(1, lambda: plain_zz(text, find_repeats(text)))
    same = "the same rules" if np.array_equal(found.chosen, chosen) else "DIFFERENT RULES"
    report("ZZ on grammar.lsp", seconds, "plain compiled ZZ", theirs, note=same)


def whole_comparison(chorales):
    seconds, peak = command("compare", "chorales185")
    report("compare chorales185", seconds, "PRISM, one HMM", PRISM_HMM, note=f"{peak:.0f} MB")
    report("the same in Python", best_of(3, lambda: mg.compare(chorales))[0])
    with new_folder() as folder:
        seconds, _ = command(
            "compare", "chorales185", runs=1, MELOGRAM_CACHE=folder, NUMBA_CACHE_DIR=folder
        )
    report("the same, first run", seconds)
    for corpus in ("essen1000b", "ryans", "essen"):
        command("notes", corpus, runs=1)
        seconds, peak = command("compare", corpus, runs=1)
        report(f"compare {corpus}", seconds, note=f"{peak:.0f} MB")


if __name__ == "__main__":
    corpus = mg.load("chorales185")
    mg.compare(corpus)
    gilbert2(corpus)
    hmm_iteration(corpus)
    zz()
    whole_comparison(corpus)
