"""The hermes-course command. Each command imports what it needs, so that the others start quickly."""

import json
import os
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ..errors import CourseError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
tools_app = typer.Typer(no_args_is_help=True, help="Look at tools.")
app.add_typer(tools_app, name="tools")

Solutions = Annotated[bool | None, typer.Option("--solutions/--no-solutions", help="The folder remembers this.")]
Copy = Annotated[Path | None, typer.Argument(metavar="[DIR]", help="Your copy: my-course, or the current folder.")]


def _your_copy(folder: Path | None) -> Path:
    from ..paths import course_folder

    folder = folder or (Path("my-course") if Path("my-course").is_dir() else course_folder())
    if not (folder / "notebooks").is_dir():
        raise CourseError(f"There is no copy of the course in {folder}. Name the folder that `start` made.")
    return folder


@app.command(context_settings={"ignore_unknown_options": True})
def start(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[DIR] [JUPYTERLAB OPTIONS]")] = None,
    solutions: Solutions = None,
) -> None:
    """Copy the course to DIR (my-course) and open JupyterLab there. Your files are never overwritten."""
    from .start import open_lab

    options = list(arguments or [])
    folder = Path(options.pop(0) if options and not options[0].startswith("-") else "my-course").expanduser()
    copy(folder, solutions)
    open_lab(folder, options)


@app.command()
def copy(folder: Annotated[Path, typer.Argument(metavar="DIR")], solutions: Solutions = None) -> None:
    """Copy the course to DIR without opening it, for a hand-out or JupyterHub."""
    from .start import copy_course

    for line in copy_course(folder, solutions):
        print(line)
    print(f"Your copy of the course is in {folder.resolve()}", flush=True)


@app.command()
def progress(folder: Copy = None) -> None:
    """Show which exercises passed when you last checked them."""
    from ..views.checklist import progress

    print(progress(_your_copy(folder)))


@app.command()
def reset(day: int, folder: Copy = None) -> None:
    """Put back one day's blank notebook. Yours is kept in backups/."""
    from .reset import reset

    if backup := reset(day, _your_copy(folder)):
        print(f"Your notebook is kept as {backup}")
    print(f"Day {day} is blank again. If it is open, choose File > Reload Notebook from Disk.")


@app.command()
def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A notebook or a folder for each learner.")],
    out: Annotated[Path, typer.Option(help="The table. The heat map goes beside it, as a PNG.")] = Path("grades.csv"),
    jobs: Annotated[int, typer.Option(min=1, help="Notebooks to run at once.")] = min(os.cpu_count() or 2, 4),
    timeout: Annotated[float, typer.Option(min=1, help="Seconds for each notebook.")] = 60,
) -> None:
    """Run a class's notebooks against the course's checks. Their code runs as you: this is no security sandbox."""
    from .grading import grade, save

    if out.suffix.lower() != ".csv":
        raise CourseError(f"--out names a CSV file, such as {out / 'grades.csv'}.")
    chart = out.with_suffix(".png")
    rows = grade(folder, jobs=jobs, timeout=timeout, skip=(out, chart))
    save(rows, out, chart)
    print(f"Wrote {out} and {chart}. Learners: {len(rows)}; with notes: {sum(bool(r.notes) for r in rows.values())}.")


@app.command()
def slides(day: int, solutions: Annotated[bool, typer.Option(help="Show the answers too.")] = False) -> None:
    """Write a day as slides, in slides/."""
    from ..files import write_atomic
    from .slides import slides

    name = f"slides/day{day:02}{'-solved' * solutions}.html"
    print(f"Wrote {write_atomic(name, slides(day, solutions=solutions))}")


@app.command()
def doctor() -> None:
    """Check Python, kernel, packages, settings and the model, and say how to fix what fails."""
    from .doctor import examine

    healthy = True
    for passed, line in examine():
        print(line, flush=True)
        healthy &= passed
    raise typer.Exit(0 if healthy else 1)


@app.command()
def model(
    gguf: Annotated[
        str | None, typer.Argument(help="A file on disk, or owner/repository/file.gguf on the hub.")
    ] = None,
) -> None:
    """Install the course model (3.4 GB to download, 1.8 GB kept), or use another GGUF instead."""
    from ..models.local import require_extra

    require_extra()
    from ..models.download import HubRefused, install

    try:
        path = install(gguf)
    except HubRefused as refusal:
        print(refusal, file=sys.stderr)
        raise typer.Exit(3) from None
    print(f"Ready: {path}\nOpen notebooks use it from their next request.")
    if gguf:
        print("Recordings are off while you use it. Run `hermes-course model` to go back to the course model.")


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 opens it to your network.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8080,
    token: Annotated[str | None, typer.Option(envvar="HERMES_CLASS_TOKEN", help="Made up if not given.")] = None,
) -> None:
    """Run the local model on its own, until Ctrl-C. Your kernels use it too."""
    from ..models import catalog, local

    local.require_extra()
    from ..models.server import launch

    if not catalog.chosen_file().exists():
        raise CourseError("No model is installed. Run `hermes-course model` first.")
    with local.start_lock():
        if running := local.running_server():
            raise CourseError(
                f"The model is already served at {running['url']}. Stop that, or the kernels that use it."
            )
        _server, url, key = launch(host, port, token)
    print(f"Serving {catalog.name_of(catalog.chosen_file())}. Ctrl-C stops it. For another machine's .env:")
    print(f"HERMES_CLASS_URL={url}\nHERMES_CLASS_TOKEN={'(the token you gave)' if token else key}", flush=True)
    try:
        while True:
            time.sleep(60)
    except KeyboardInterrupt:
        os._exit(0)  # without waiting for a reply that nobody will read


@tools_app.command("list")
def list_tools(
    module: Annotated[str | None, typer.Argument(help="Your own module: my_tools or my_tools.py.")] = None,
) -> None:
    """Show the course's tools, or those in your module, with their schemas."""
    from .listing import find_tools

    for found in find_tools(module):
        print(f"{found.name} ({'read-only' if found.read_only else 'write'})\n  {found.description}")
        print("  " + json.dumps(found.parameters, indent=2, ensure_ascii=False).replace("\n", "\n  ") + "\n")


@app.command()
def build(
    days: Annotated[list[int] | None, typer.Argument(help="All days if none is given.")] = None,
    record: Annotated[bool, typer.Option("--record", help="Get missing recordings from the course model.")] = False,
) -> None:
    """For authors: make notebooks/ and solutions/ from solutions/src/."""
    from .build import build, sources

    for source in sources(days):
        build(source, record=record)
        print(f"Built {source.stem}", flush=True)


def main() -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (CourseError, OSError) as error:
        sys.exit(str(error))
