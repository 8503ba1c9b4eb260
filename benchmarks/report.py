"""The report of a fugue, against the analyses and the engraving that it holds."""

import verovio

import melogram as mg
from melogram.drawing.musicxml import musicxml
from timing import best_of, data_folder, report


def engrave(piece):
    toolkit = verovio.toolkit()
    toolkit.loadData(musicxml(piece, None).decode())
    return [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]


def main(path):
    analysis, study = best_of(2, lambda: mg.analyse(path, voice="all", progress=False))
    engraving, _ = best_of(3, lambda: engrave(study.pieces[0].fuller))
    page, _ = best_of(3, study.to_html)
    parts = f"analyses {analysis:.2f} s, a plain engraving {engraving:.2f} s"
    ratio = (analysis + page) / (analysis + engraving)
    report(path.stem, analysis + page, note=f"{parts}; {ratio:.2f} times their sum")


if __name__ == "__main__" and (data := data_folder()):
    main(data / "wtc/fugues/wtc2f20.krn")
    main(data / "wtc/fugues/wtc1f01.krn")
