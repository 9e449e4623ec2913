"""Which model runs locally: the course model, unless the learner chose another GGUF."""

from pathlib import Path

from ..files import load_json, save_json
from ..paths import cache_folder

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
REVISION = "31b70e2e869a7173562077fd711b654946d38674"
NAME = "SmolLM2-1.7B-Instruct"
WINDOW = 8192


def course_file() -> Path:
    return cache_folder() / f"{NAME}-{REVISION[:8]}-Q8_0.gguf"


def chosen_file() -> Path:
    choice = cache_folder() / "choice.json"
    return Path(load_json(choice, "model choice")["path"]) if choice.exists() else course_file()


def choose(path: Path) -> None:
    choice = cache_folder() / "choice.json"
    if path == course_file():
        choice.unlink(missing_ok=True)
    else:
        save_json(choice, "model choice", {"path": str(path)})


def name_of(path: Path) -> str:
    return NAME if path == course_file() else path.stem
