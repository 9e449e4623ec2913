# /// script
# requires-python = ">=3.11"
# ///
"""Install the course into .venv at its tested versions, then run it. Needs nothing but Python.

python run.py          start the course
python run.py test     run the tests; further arguments go to pytest
python run.py doctor   any other hermes-course command
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = HERE / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def install(extras: str) -> None:
    """Does nothing, and needs no network, when these extras are installed and the pins have not changed."""
    wanted = b"".join((HERE / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = ENVIRONMENT / f"installed-{extras}"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. The first time takes a few minutes.", flush=True)
    python, uv = str(SCRIPTS / "python"), os.environ.get("UV")  # `uv run` sets UV
    arguments = ["--quiet", "-c", "constraints.txt", "-e", f".[{extras}]"]
    if uv:
        subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--seed", "-p", sys.executable, ".venv"], cwd=HERE)
        command = [uv, "pip", "install", "--python", python, *arguments]
    else:
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        command = [python, "-m", "pip", "install", *arguments]
    if subprocess.run(command, cwd=HERE).returncode:
        sys.exit("The installation failed; the cause is above. Check your connection and run this again.")
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is the one that older Pythons get to run)
        sys.exit(f"The course needs Python 3.11 or newer, and this is {sys.version.split()[0]}. See python.org.")
    if arguments[:1] == ["test"]:
        install("local,ecosystem,dev")
        os.chdir(HERE)
        command = [str(SCRIPTS / "pytest"), "-n", "auto", "--maxprocesses", "4", *arguments[1:]]
    else:
        install("local,ecosystem")
        starting = not arguments or (arguments[0].startswith("-") and arguments[0] != "--help")
        command = [str(SCRIPTS / "hermes-course"), *["start"] * starting, *arguments]
    if os.name == "nt":  # exec there would hand the prompt back while the command still runs
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
