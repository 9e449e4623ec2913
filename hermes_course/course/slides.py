"""A day as reveal.js slides: the lesson with its recorded outputs, and its exercises left blank."""

import nbformat
from nbconvert import SlidesExporter

from ..paths import ROOT
from .lessons import lesson


def slides(day: int, *, solutions: bool = False) -> str:
    blank = nbformat.read(lesson(day), 4)
    deck = nbformat.read(ROOT / "solutions" / lesson(day).name, 4)
    for index, (empty, cell) in enumerate(zip(blank.cells, deck.cells, strict=True)):
        if cell.cell_type == "markdown":  # each piece of prose starts a slide, and its code follows on the same one
            cell.metadata["slideshow"] = {"slide_type": "slide"}
        elif not solutions and (empty.source != cell.source or f'check("{day}.' in cell.source):
            deck.cells[index] = empty
    exporter = SlidesExporter(reveal_scroll=True, exclude_input_prompt=True, exclude_output_prompt=True)
    return exporter.from_notebook_node(deck, {"metadata": {"name": f"Day {day}"}})[0]
