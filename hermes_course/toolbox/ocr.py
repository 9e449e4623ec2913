"""Tell when a page's text cannot be trusted, and read the page from its picture instead."""

import os
import re
import threading
import unicodedata
from collections import Counter
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from typing import Any

INSTALL = 'Install OCR from the folder you cloned, with: pip install ".[ocr]"'
LONG_SIDE = 2000  # pixels, whatever size the page claims to be

_GLYPH_NAMES = re.compile(r"(?:/[A-Za-z]{0,8}[0-9][0-9A-F]{0,5}\s*){4,}|\(cid:[0-9]+\)")
_lock = threading.Lock()  # PDFium must not be used from two threads at once


def is_garbled(text: str) -> bool:
    """A font with no map back to characters gives glyph names, control codes, or a jumble of symbols or alphabets."""
    counts = Counter(re.sub(r"\s", "", text))
    unreadable = sum(
        n for c, n in counts.items() if c == "\ufffd" or unicodedata.category(c) in ("Cc", "Cn", "Co", "Cs")
    )
    names = sum(len(found) for found in _GLYPH_NAMES.findall(text))
    symbols = [counts[c] for c in "!\"#&'*+;<=>?@[\\]^`{|}~" if c in counts]
    alphabets = Counter(unicodedata.name(c, "?").split()[0] for c in counts.elements() if c.isalpha())
    strays = sum(n for _, n in alphabets.most_common()[4:])  # Japanese with English in it uses four
    total = counts.total()
    return (
        unreadable > total * 0.1
        or names > total * 0.3
        or (len(symbols) >= 8 and sum(symbols) > total * 0.3)
        or (len(alphabets) >= 10 and strays > total * 0.1)
    )


def installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime", "pypdfium2"))


def read_picture(path: Path, number: int, password: str | None) -> str:
    """The text that OCR finds on one page, with each table row on one line."""
    import pypdfium2

    with _lock, pypdfium2.PdfDocument(path, password=password) as document:
        page = document[number - 1]
        picture = page.render(scale=LONG_SIDE / max(page.get_size())).to_pil()
        readings = []
        for angle in (0, 180, 90, 270):  # a page may have gone through the scanner any way up
            found = _engine()(picture.rotate(angle, expand=True))
            if not getattr(found, "txts", None):
                break
            boxes = found.boxes.tolist()
            upright = sum(box[2][0] - box[0][0] for box in boxes) > sum(box[2][1] - box[0][1] for box in boxes)
            readings.append((upright * fmean(found.scores), join_rows(zip(boxes, found.txts, strict=True))))
            if readings[-1][0] > 0.9:
                break
    return max(readings, default=(0, ""))[1]


def join_rows(pieces: Any) -> str:
    """OCR gives (corners, text) for each table cell. Cells at the same height make one line."""
    rows: list[list[tuple[float, str]]] = []
    bottom = float("-inf")
    for corners, text in sorted(pieces, key=lambda piece: piece[0][0][1] + piece[0][2][1]):
        (left, top), _, (_, low), _ = corners
        if (top + low) / 2 > bottom:
            rows.append([])
            bottom = low - (low - top) / 6
        rows[-1].append((left, text))
    return "\n".join(" ".join(text for _, text in sorted(row)) for row in rows)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import rapidocr

    # Given a path, RapidOCR never downloads. These models come in its wheel and read English and Chinese.
    models = Path(rapidocr.__file__).parent / "models"
    paths = {f"{part}.model_path": str(max(models.glob(f"*_{part.lower()}_*.onnx"))) for part in ("Det", "Rec")}
    # The classifier turns single lines upside down by mistake, so `read_picture` turns the whole page instead.
    return rapidocr.RapidOCR(params=paths | {"Global.log_level": "error", "Global.use_cls": False})
