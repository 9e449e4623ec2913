"""llama.cpp's OpenAI-compatible server, set up for the course. Kernels start it through local.py."""

import os
import secrets
import time
from pathlib import Path
from typing import Any

import psutil
import xllamacpp

from ..errors import CourseError
from ..files import save_json
from ..paths import cache_folder
from . import catalog, local


def launch(host: str = "127.0.0.1", port: int = 0, token: str | None = None) -> tuple[Any, str, str]:
    """Load the chosen model and announce it. It serves for as long as the first value is kept."""
    model, token = catalog.chosen_file(), token or secrets.token_urlsafe(24)
    options = xllamacpp.CommonParams()
    options.model.path, options.model_alias = str(model), {catalog.name_of(model)}
    options.hostnames, options.port, options.api_keys = [host], port, [token]
    options.ui = options.endpoint_slots = False
    options.verbosity = 1
    options.n_ctx, options.n_parallel = catalog.WINDOW, 1
    options.n_threads_http = 64  # requests wait their turn, each on a thread
    options.cache_ram_mib = 2048  # recent prompts, so that going back to one costs nothing
    cores = min(psutil.cpu_count(logical=False) or 2, len(getattr(os, "sched_getaffinity", lambda _: range(64))(0)))
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = cores
    if model == catalog.course_file():
        options.chat_template = Path(__file__).with_name("template.jinja").read_text(encoding="utf-8")
        options.sampling.temp = 0  # unless a request says otherwise
        options.n_predict = 400  # it can repeat itself for minutes
        options.flash_attn_type = 0  # slower on a CPU
    try:
        server = xllamacpp.Server(options)
    except RuntimeError:
        raise CourseError(
            f"Could not serve {model.name} on {host}:{port}. Try another --port, or install the model again."
        ) from None
    url = server.listening_address.replace("//0.0.0.0:", "//127.0.0.1:") + "/v1"
    state = {"url": url, "token": token, "model": str(model), "process": local.identity()}
    save_json(cache_folder() / "server.json", "server", state)  # readable by its owner only
    return server, url, token


if __name__ == "__main__":
    running = launch()
    while True:
        time.sleep(2)
        with local.start_lock():  # so that no kernel joins between the look and the exit
            if not local.has_users():
                (cache_folder() / "server.json").unlink(missing_ok=True)
                os._exit(0)  # without waiting for a reply that nobody will read
