"""Real JupyterLab in headless Chromium. Run with `pytest -m browser`; set SCREENSHOTS to a folder to keep pictures."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from hermes_course.course.kernel import clean_environment
from hermes_course.files import write_atomic
from hermes_course.paths import ROOT

pytestmark = pytest.mark.browser
PATIENCE = 120_000  # milliseconds; only a guard against hanging
SCREENSHOTS = os.environ.get("SCREENSHOTS") and Path(os.environ["SCREENSHOTS"]).resolve()
SETTINGS = {
    "notebook-extension/tracker": '{"windowingMode": "none"}',  # so that cells out of view are in the page
    "apputils-extension/notification": '{"fetchNews": "false"}',  # its question would cover the pictures
}
KEY = "sk-" + "a1B2" * 8
TEXT = "<script>window.ran=1</script><img src=x onerror='window.ran=1'> $x^2$ and **bold**"
CELLS = [
    f"""
import pathlib, runpy, time
from hermes_course import Agent, scripted, tool
from hermes_course.models.script import call
from hermes_course.views import *
TEXT = {f"{TEXT} {KEY}"!r}

def when_released(request):
    while not pathlib.Path("go").exists():
        time.sleep(0.1)
    return TEXT

def echo(text: str):
    return Agent(*scripted(text), name="helper").run(text)

display(inspector := Inspector(None, *scripted("A second opinion.")))
trace = Agent(*scripted(call("echo", text=TEXT), when_released), tools=[echo]).run(TEXT, on_step=inspector)
""",
    "display(trace, sequence_diagram(trace), sandbox(tool(echo, description=TEXT)))",
    f"long = runpy.run_path({str(ROOT / 'benchmarks' / 'views.py')!r})['long_run'](200, big=1_000_000)",
    "Inspector(long)",
]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Yields a function that opens a notebook, and the learner's folder."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert chromium, "These tests need chromium on PATH."
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    private = {
        name: str(home / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR", "HERMES_CACHE")
    }
    environment = clean_environment() | private | {"HERMES_REPLIES": "replay", "JUPYTER_TOKEN": token}
    for name, setting in SETTINGS.items():
        write_atomic(home / f"JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/{name}.jupyterlab-settings", setting)
    command = [shutil.which("hermes-course", path=Path(sys.executable).parent), "start", str(home / "course")]
    command += [
        "--no-browser",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--ServerApp.port_retries=0",
        "--expose-app-in-browser",
    ]
    address = f"http://127.0.0.1:{port}/"
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(command, env=environment, cwd=home, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while address not in (said := (home / "log").read_text("utf-8")):
            assert server.poll() is None and time.monotonic() < deadline, said
            time.sleep(0.3)
        with sync_playwright() as playwright:
            expect.set_options(timeout=PATIENCE / 3)
            page = playwright.chromium.launch(executable_path=chromium).new_page(
                viewport={"width": 1024, "height": 950}
            )
            page.set_default_timeout(PATIENCE)
            page.route(lambda url: not url.startswith(address), lambda route: route.abort())

            def open_notebook(name):
                page.goto(f"{address}lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}")
                page.wait_for_function(
                    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
                )
                page.evaluate("jupyterapp.shell.collapseLeft()")
                return page

            yield open_notebook, home / "course"
    finally:
        server.terminate()
        server.wait(60)


def do(page, command, **arguments):
    page.evaluate("([name, args]) => { jupyterapp.commands.execute(name, args) }", [command, arguments])


def photograph(name, view):
    if SCREENSHOTS:
        view.screenshot(path=SCREENSHOTS / f"{name}.png")


def test_day_4(lab):
    page = lab[0]("notebooks/day04_inspector.ipynb")
    do(page, "notebook:run-all-cells")
    expect(page.locator(".jp-RenderedImage img")).to_have_count(4, timeout=PATIENCE)
    expect(page.locator(".jp-OutputArea-output", has_text="not attempted")).to_have_count(4)
    expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)

    first = page.locator(".hermes-inspector").first
    detail = first.locator(".hermes-detail")
    expect(detail).to_contain_text("step 2")  # it followed the run
    first.locator(".noUi-handle").press("ArrowLeft")
    expect(detail).to_contain_text("step 1")
    expect(detail).to_contain_text('"temperature_c": 4')
    first.locator(".widget-play button").first.click()
    expect(detail).to_contain_text("step 2")
    expect(detail.locator("mark:visible")).to_have_text(["new", "new"])

    paste = page.locator(".hermes-paste")
    expect(paste).to_contain_text("cut_off")
    photograph("paste", paste)
    paste.locator("textarea").first.fill('<tool_call>{"name": "add", "arguments": {"a": 17,}}</tool_call>')
    expect(paste).to_contain_text('{"name": "add", "arguments": {"a": 17}}')
    expect(paste.locator("mark:visible")).to_have_text(["<tool_call>", "</tool_call>"])
    paste.locator("textarea").first.fill('[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "7"}]')
    expect(paste.get_by_role("button", name="unsupported_figure")).to_be_visible()

    box = page.locator(".hermes-sandbox")
    for city, shown in (("Atlantis", "unknown_city"), ("帝都", '"city": "Beijing"')):
        box.locator("input").fill(city)
        box.get_by_role("button", name="Run").click()
        expect(box).to_contain_text(shown)
    photograph("sandbox", box)

    wrong = page.locator(".hermes-inspector", has_text="humidity")
    wrong.get_by_role("button", name="unsupported_figure").click()
    expect(wrong.locator(".hermes-detail")).to_contain_text("The answer says 50")
    assert wrong.evaluate("view => view.scrollWidth <= view.clientWidth + 1")
    wrong.evaluate("view => view.closest('.jp-Cell').scrollIntoView()")
    photograph("inspector", page)
    wrong.get_by_role("tab", name="Replay").click()
    expect(wrong).to_contain_text("Turn 2.")
    wrong.get_by_role("button", name="Replay").click()
    expect(wrong).to_contain_text("the same reply")
    photograph("replay", wrong)

    do(page, "apputils:change-theme", theme="JupyterLab Dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    wrong.get_by_role("tab", name="Sequence").click()
    expect(wrong.locator("th")).to_have_text(["user", "agent", "model", "get_weather"])
    photograph("sequence-dark", wrong)
    photograph("inspector-dark", page.locator(".hermes-inspector", has_text="Paris"))
    do(page, "apputils:change-theme", theme="JupyterLab Light")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "true")


def test_a_live_run_with_awkward_text_and_a_long_one(lab):
    open_notebook, folder = lab
    cells = [*map(nbformat.v4.new_code_cell, CELLS), nbformat.v4.new_markdown_cell("MathJax is on: $y^2$")]
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "live.ipynb")
    page = open_notebook("live.ipynb")
    do(page, "notebook:run-all-cells")
    live = page.locator(".hermes-inspector").first
    expect(live.locator(".hermes-steps option")).to_have_count(3, timeout=PATIENCE)
    expect(live).to_contain_text("waiting for the next step")
    (folder / "go").touch()
    long = page.locator(".hermes-inspector", has_text="Read every page.")
    expect(long.locator(".hermes-steps option")).to_have_count(201, timeout=PATIENCE)

    expect(live.locator(".hermes-detail")).to_contain_text(f"{TEXT} [redacted]")
    photograph("nested", live)
    live.get_by_role("button", name="Export HTML").click()
    expect(live).to_contain_text("trace_1.html")
    expect(page.locator(".jp-MarkdownOutput mjx-container")).to_have_count(1)
    expect(page.locator(".jp-OutputArea").locator("mjx-container, script, img, strong")).to_have_count(0)
    assert KEY not in "".join(page.locator(".jp-OutputArea").all_text_contents())
    assert page.evaluate("window.ran") is None

    change = """(view, index) => new Promise((done, fail) => {
        setTimeout(fail, 60000, "The step did not change.");
        const list = view.querySelector("select"), started = performance.now();
        new MutationObserver(() => done(Math.round(performance.now() - started)))
            .observe(view.querySelector(".hermes-detail"), {childList: true, subtree: true});
        list.selectedIndex = index;
        list.dispatchEvent(new Event("change", {bubbles: true}));
    })"""
    long.scroll_into_view_if_needed()
    print("Step changes in the page, ms:", [long.evaluate(change, index) for index in (1, 6, 100, 200, 199, 5)])
    expect(long.locator(".hermes-detail")).to_contain_text("more characters")

    exported = page.context.browser.new_page()
    exported.goto((folder / "trace_1.html").as_uri())
    expect(exported.locator("body")).to_contain_text(f"{TEXT} [redacted]")
    assert exported.evaluate("window.ran") is None
    photograph("export", exported)


def test_the_solution_reads_well_untrusted_and_unrun(lab):
    page = lab[0]("solutions/day04_inspector.ipynb")
    outputs = page.locator(".jp-OutputArea-output")
    static = outputs.filter(has_text="The answer says 50")
    expect(static).to_contain_text("timed when recorded")
    expect(static.locator("div[style*='border-left']").first).to_have_css("border-left-width", "4px")
    expect(outputs.locator("th")).to_have_text(["user", "agent", "model", "get_weather"])
    photograph("static", static)
    photograph("static-sequence", outputs.filter(has=page.locator("th")))
