"""The report, in a real browser."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import melogram as mg

HOSTILE = "</title></svg><script>alert(1)</script>'\"$x^$ {{ 7*7 }}"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CENTRES = """(found) => Object.fromEntries(found.map((it) => {
    const box = it.querySelector("use, path").getBoundingClientRect();
    return [it.dataset.leaf ?? it.dataset.note, [box.x + box.width / 2, box.y]];
}))"""


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Open a page. Any message, error, dialog or further request fails the test."""
    page, events = browser.new_page(viewport={"width": 1280, "height": 800}), []

    def open_page(path):
        page.on("request", lambda it: it.url == path.as_uri() or events.append(it.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda it: events.append(it))
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert events == []


@pytest.fixture(scope="module")
def study():
    return mg.analyse("chorales185:bwv270", ["gilbert2", "ppm"])


@pytest.fixture
def page(study, visit, tmp_path):
    study.save(tmp_path / "report.html")
    return visit(tmp_path / "report.html")


def lit(page, within=".score"):
    found = page.locator(f"{within} .note.lit").evaluate_all(
        "(all) => all.map((it) => it.dataset.note)"
    )
    return set(map(int, found))


def test_leaves_line_up_with_their_notes(page, study):
    heads = page.locator(".score .note").evaluate_all(f"(all) => ({CENTRES})(all.reverse())")
    leaves = page.locator(".leaf:not(.off)").evaluate_all(CENTRES)
    assert len(leaves) == len(study.pieces[0].piece.melody)
    for note, (x, y) in leaves.items():
        assert abs(x - heads[note][0]) < 2
        assert 0 < heads[note][1] - y < 80


def test_a_tree_with_heads_has_a_line_for_each_note_and_lights_its_spans(visit, tmp_path):
    study = mg.analyse("chorales185:bwv270", output=tmp_path / "report.html")
    page, best = visit(tmp_path / "report.html"), study.pieces[0].voices[0].phrases[0][0]
    heads = page.locator(".score .note").evaluate_all(f"(all) => ({CENTRES})(all.reverse())")
    leaves = page.locator(".leaf:not(.off)").evaluate_all(CENTRES)
    assert len(leaves) == len(best.melody)
    assert all(abs(x - heads[note][0]) < 2 for note, (x, _) in leaves.items())
    page.locator(".node:not(.off)[data-notes='0-6']").first.dispatch_event("pointerover")
    assert lit(page) == set(range(7))


def test_the_switch_shows_another_parse(page, study):
    for rank in (2, 3, 1):
        page.get_by_label(str(rank), exact=True).check()
        shown = [
            it for it in page.locator(".node:not(.off) text").all_text_contents() if "p =" in it
        ]
        parses = study.pieces[0].voices[0].phrases
        assert sorted(shown) == sorted(f"p = {it[rank - 1].posterior:.2g}" for it in parses)


def test_pointing_at_a_rule_lights_just_its_notes(page, study):
    piece, uses = study.pieces[0].piece, study.pieces[0].grammar.occurrences()
    for rule in ("R1", "R4"):
        page.locator(f".score [data-rule={rule}] text").first.hover()
        expected = {
            int(np.searchsorted(piece.notes["voice"], use.voice)) + note
            for use in uses[uses["rule"] == rule].itertuples()
            for note in range(use.first_note - 1, use.last_note)
        }
        assert lit(page) == expected
        assert lit(page, ".reduction") == {it for it in expected if it < len(piece.melody)}
    page.locator(".node:not(.off) text", has_text="-5:pass").first.hover()
    assert lit(page) == {2, 3, 4, 5}
    page.locator("h1").hover()
    assert lit(page) == set()


def test_playing_sounds_the_right_pitches(page, study):
    page.evaluate(
        """() => { window.heard = []; window.OscillatorNode = class extends OscillatorNode {
            constructor(context, options) { super(context, options); heard.push(options.frequency) }
        } }"""
    )
    page.get_by_text("Play the melody").click()
    pitches = np.rint(69 + 12 * np.log2(np.array(page.evaluate("heard")) / 440))
    assert pitches[:4].tolist() == study.pieces[0].piece.pitches[:4].tolist()


def test_nothing_is_cut_off(page):
    outside = page.locator(".score > svg, .reduction > svg").evaluate_all(
        """(all) => all.filter((it) => {
            const box = it.getBBox(), view = it.viewBox.baseVal;
            return box.x < -1 || box.y < -1
                || box.x + box.width > view.width + 1 || box.y + box.height > view.height + 1;
        }).length"""
    )
    assert outside == 0


def test_a_hostile_title_stays_text_in_a_corpus_page(chorales, visit, tmp_path):
    pieces = [
        replace(it, name=f"={at}{HOSTILE}", title=HOSTILE, voices=dict.fromkeys(it.voices, HOSTILE))
        for at, it in enumerate(chorales[:3])
    ]
    study = mg.analyse(mg.Corpus(pieces), "i2gram", train=chorales[3:9], transforms=False)
    study.save(tmp_path / "corpus.html", pieces=2)
    page = visit(tmp_path / "corpus.html")
    assert page.locator("script").count() == 1
    assert page.locator(".piece h1 small").all_text_contents() == [HOSTILE] * 2
    assert page.locator("a").all_text_contents() == study.index()["piece"][:2].tolist()
