"""What to say when a library of the `ecosystem` extra is missing."""

from importlib.util import find_spec

from ..errors import CourseError

REQUIREMENTS = {"mcp": "mcp>=2.4,<3", "langchain_openai": "langchain-openai>=1.8,<2"}


def need(library: str) -> None:
    if not find_spec(library):
        command = f'pip install "{REQUIREMENTS[library]}"'
        raise CourseError(f"This needs {library}, from the ecosystem extra. Run `{command}` (in a cell: `%{command}`).")


def installed(library: str) -> bool:
    """Is "mcp" or "langchain_openai" there? If not, print one line that says how to get it."""
    try:
        need(library)
    except CourseError as error:
        print(f"Skipped. {error}")
        return False
    return True
