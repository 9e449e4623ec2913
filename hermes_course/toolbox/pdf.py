"""Read the pages of a PDF. Your own code may name any file; a model only those in the folders you allow."""

import logging
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import CourseError, ToolError
from ..paths import DATA, course_folder
from ..run import current
from . import ocr

MAX_BYTES = 500_000_000
MAX_OCR_PAGES = 100  # in one call; each takes seconds

Pages = int | str | Iterable[int] | None  # 3, "1-3,7", [1, 2] or range(1, 4); None is every page

_PAINTS = {b"Do", b"INLINE IMAGE", b"Tj", b"TJ", b"f", b"f*", b"F", b"B", b"B*"}
logging.getLogger("pypdf").addHandler(logging.NullHandler())  # it reports every flaw that it has mended


class PdfError(ToolError, CourseError):
    """Written for both the learner and the model. `type` names the cause."""


@dataclass(frozen=True)
class Page:
    number: int  # from 1
    text: str
    ocr: bool = False  # read from the page's picture, so a digit may be wrong
    problem: str = ""  # why the text is missing or incomplete


def read_pages(path: str | Path, pages: Pages = None, password: str | None = None) -> list[Page]:
    """Read pages of a PDF, numbered from 1."""
    found, _ = read_file(locate(path), pages, password)
    if problems := [page for page in found if page.problem]:
        warnings.warn(f"Page {spell_pages(p.number for p in problems)}: {problems[0].problem}", stacklevel=2)
    return found


def locate(path: str | Path) -> Path:
    """Any path in your own code. While an agent is running it may be the model's choice, so it is confined."""
    return confine(path) if current.get() else Path(os.path.expanduser(path))


def confine(path: str | Path, folders: Iterable[str | Path] = ()) -> Path:
    """Where `path` really leads, if that is inside one of `folders`. With none given, that means data/reports."""
    allowed = [Path(os.path.realpath(Path(folder).expanduser())) for folder in folders]
    allowed = allowed or [(base / "reports").resolve() for base in (course_folder() / "data", DATA)]
    name = str(path)
    inside = []
    # On Windows, merely resolving \\host\share connects to that host.
    if len(name) < 4096 and name.isprintable() and not re.match(r"[\\/]{2}", name):
        places = [Path(os.path.realpath(base / name)) for base in (*allowed, course_folder(), Path.cwd())]
        inside = [place for place in places if any(place.is_relative_to(folder) for folder in allowed)]
    if not inside:  # the same words whether or not the file exists
        raise PdfError("That path is outside the allowed folders. Give the name of a file in them.", type="not_allowed")
    return next(filter(os.path.exists, inside), inside[0])


def read_file(
    file: Path, pages: Pages = None, password: str | None = None, *, use_ocr: bool = True
) -> tuple[list[Page], int]:
    """The pages, and how many the file has. This trusts `file`: pass a model's path through `confine` first."""
    if not os.path.isfile(file):
        raise PdfError(f"There is no file called {file.name[:100]}.", type="not_found")
    status = file.stat()
    if status.st_size > MAX_BYTES:
        raise PdfError(f"{file.name} is larger than {MAX_BYTES // 10**6} MB. Split it first.", type="too_large")
    try:
        with file.open("rb") as stream:
            reader, password = _open(stream, file.name, password)
            total = len(reader.pages)
            found = [_text_layer(reader, number) for number in page_numbers(pages, total)]
    except PdfError:
        raise
    except PermissionError:
        raise PdfError(f"The system does not let this program read {file.name}.", type="unreadable") from None
    except Exception as error:  # a broken file can make a parser raise anything
        raise PdfError(f"{file.name} is damaged. Get a fresh copy.", type="damaged") from error

    doubtful = sum(bool(page.problem) for page in found)
    if doubtful and use_ocr and ocr.installed():
        if doubtful > MAX_OCR_PAGES:
            raise PdfError(f"{doubtful} pages need OCR. Ask for {MAX_OCR_PAGES} at most.", type="too_large")
        version = (status.st_mtime_ns, status.st_size)
        found = [_with_ocr(file.resolve(), version, page, password) if page.problem else page for page in found]
    elif doubtful:
        advice = ocr.INSTALL if use_ocr else "It needs OCR."
        found = [Page(p.number, p.text, problem=f"{p.problem} {advice}") if p.problem else p for p in found]
    if all(page.problem or not page.text.strip() for page in found) and (bad := [p for p in found if p.problem]):
        kind = "no_text" if bad[0].ocr else "needs_ocr"
        raise PdfError(f"{file.name}, page {spell_pages(p.number for p in bad)}: {bad[0].problem}", type=kind)
    return found, total


def page_numbers(pages: Pages, total: int) -> list[int]:
    """The numbers that `pages` names, in order and each once."""
    wrong = PdfError(f'The file has {total} page{"s" * (total != 1)}. Name some as in "1-{total}".', type="bad_pages")
    spans: Iterable[Any]
    if isinstance(pages, str):
        parts = [re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part) for part in pages.split(",")]
        spans = [(int(part[1]), int(part[2] or part[1])) if part else (0, 0) for part in parts]
    elif isinstance(pages, Iterable):
        spans = ((number, number) for number in pages)
    else:
        spans = [(1, total) if pages is None else (pages, pages)]
    numbers: set[int] = set()
    for first, last in spans:
        if type(first) is not int or not 1 <= first <= last <= total:
            raise wrong
        numbers.update(range(first, last + 1))
    if not numbers:
        raise wrong
    return sorted(numbers)


def spell_pages(numbers: Iterable[int]) -> str:
    """[1, 2, 3, 7] as "1-3,7"."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(sorted(set(numbers))), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _open(stream: Any, name: str, password: str | None) -> tuple[Any, str | None]:
    """A reader, and the password if the file needed it."""
    from pypdf import PdfReader

    if b"%PDF-" not in stream.read(1024):
        raise PdfError(f"{name} is not a PDF.", type="not_pdf")
    reader = PdfReader(stream)
    if not reader.is_encrypted or reader.decrypt(""):  # many reports are encrypted only to forbid editing
        return reader, None
    if not password:
        raise PdfError(f"{name} is locked. It needs its password.", type="locked")
    if not reader.decrypt(password):
        raise PdfError(f"That is not the password of {name}.", type="wrong_password")
    return reader, password


def _text_layer(reader: Any, number: int) -> Page:
    page, operators = reader.pages[number - 1], set()
    try:
        text = page.extract_text(visitor_operand_before=lambda operator, *_: operators.add(operator))
        # A scanner often stamps a line of real text on top of the picture.
        scanned = len(text) < 200 and b"Do" in operators and _pixels(page) > 400_000
    except Exception:  # one broken page must not lose the others
        return Page(number, "", problem="Its text is damaged.")
    if ocr.is_garbled(text):
        return Page(number, "", problem="Its text is garbled.")
    text = re.sub("[\x00-\x08\x0e-\x1f\ud800-\udfff]", "", text)
    if scanned or (not text.strip() and operators & _PAINTS):
        return Page(number, text, problem="It is a picture, not text.")
    return Page(number, text)


def _pixels(holder: Any, depth: int = 2) -> int:
    """The size of a page's pictures, without decoding them."""
    resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401 (get leaves references unread)
    items = [item.get_object() for item in resources["/XObject"].values()] if "/XObject" in resources else []
    return sum(x["/Width"] * x["/Height"] if "/Width" in x else depth and _pixels(x, depth - 1) for x in items)


@lru_cache(maxsize=512)  # `version` is there so that a changed file is read again
def _with_ocr(file: Path, version: tuple[int, int], page: Page, password: str | None) -> Page:
    try:
        text = ocr.read_picture(file, page.number, password)
    except Exception as error:
        raise PdfError(f"OCR failed on page {page.number} of {file.name}: {error}", type="ocr_failed") from error
    if page.text.strip() and len("".join(text.split())) <= len("".join(page.text.split())):
        return Page(page.number, page.text)  # a photograph with a caption
    return Page(page.number, text, ocr=True, problem="" if text else "OCR found no text on it.")
