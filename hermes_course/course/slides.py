"""A day as reveal.js slides: the lesson with its recorded outputs, and its exercises left blank."""

import re

import nbformat
from nbconvert import SlidesExporter

from ..paths import ROOT
from .lessons import lesson

WRAP = "<style>.highlight pre { white-space: pre-wrap }</style>"


def slides(day: int, *, solutions: bool = False) -> str:
    blank = nbformat.read(lesson(day), 4)
    deck = nbformat.read(ROOT / "solutions" / lesson(day).name, 4)
    cells, starts = [], {"slideshow": {"slide_type": "slide"}}
    for empty, cell in zip(blank.cells, deck.cells, strict=True):
        if cell.cell_type == "markdown":  # prose and headings start a slide, and code follows on the same one
            cells += [nbformat.v4.new_markdown_cell(t, metadata=starts) for t in re.split(r"\n(?=##+ )", cell.source)]
        else:
            gives_it_away = empty.source != cell.source or f'check("{day}.' in cell.source
            cells.append(empty if gives_it_away and not solutions else cell)
    deck.cells = cells
    exporter = SlidesExporter(
        reveal_width="1400", reveal_scroll=True, exclude_input_prompt=True, exclude_output_prompt=True
    )
    page, _ = exporter.from_notebook_node(deck, {"metadata": {"name": f"Day {day}"}})
    return page.replace("</head>", WRAP + "</head>", 1)
