"""A made-up lending library, where most questions take more than one call."""

from typing import Any, Literal

from ..errors import ToolError
from ..tools import tool


def look_up(table: dict[str, Any], key: str, what: str) -> Any:
    for name, value in table.items():
        if key.strip().casefold() in name.casefold().split("|"):
            return value
    raise ToolError(f"No {what} {key!r} was found.")


@tool(read_only=True)
def find_book(title: str) -> dict:
    """Find a book's id, year and number of pages by its title."""
    rows = {
        "Salt Roads": ("BK-501", 1998, 312),
        "The Glass Orchard": ("BK-744", 2011, 458),
        "长河": ("BK-920", 2004, 276),
    }
    return dict(zip(("book_id", "year", "pages"), look_up(rows, title, "book"), strict=True))


@tool(read_only=True)
def search_ebooks(title: str) -> dict:
    """Search the e-book collection. Use it for titles that find_book does not have."""
    return look_up({"Night Ferry": {"format": "epub", "year": 2019, "pages": 187}}, title, "e-book")


@tool(read_only=True)
def locate_copy(book_id: str) -> dict:
    """Find the branch and shelf that hold a book."""
    rows = {"BK-501": ("Riverside", "F14"), "BK-744": ("Hilltop", "C9"), "BK-920": ("Old Town", "D33")}
    return dict(zip(("branch", "shelf"), look_up(rows, book_id, "book id"), strict=True))


@tool(read_only=True)
def opening_hours(branch: str, day: Literal["weekday", "saturday", "sunday"] = "weekday") -> str:
    """Get the opening hours of a library branch."""
    closes = look_up({"Riverside": 19, "Hilltop": 17, "Old Town": 20}, branch, "branch")
    return f"opens 09:00, closes {closes if day == 'weekday' else closes - 4}:00"


@tool
def reserve_book(book_id: str, member_number: int) -> dict:
    """Reserve a book for a member."""
    locate_copy(book_id)
    return {"reserved": True, "pickup_code": "P-6630"}


TOOLS = [find_book, search_ebooks, locate_copy, opening_hours, reserve_book]
