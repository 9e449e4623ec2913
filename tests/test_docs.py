"""The manual's Python examples run, and its links lead somewhere."""

import re
import shutil
import subprocess
import sys

import pytest

from hermes_course.paths import DATA, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What a page takes for granted that its reader has.
GIVEN = {
    "inspector.md": """
from hermes_course import Agent, connect
from hermes_course.toolbox.weather import get_weather
from IPython.display import display
client, model = connect()
agent = Agent(client, model, [get_weather])
trace = agent.run("What is the weather in Oslo?")
messages, tools = trace.request(2)["messages"], trace.request(2)["tools"]
""",
    "classroom.md": "from traitlets.config import Config\nc = Config()",
}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, serve, monkeypatch):
    """Recorded requests replay, and any other gets a scripted reply."""
    scripted = {"choices": [{"message": {"role": "assistant", "content": "Scripted."}, "finish_reason": "stop"}]}
    monkeypatch.setenv("HERMES_CLASS_URL", serve(lambda request: (200, scripted, {})))
    monkeypatch.setenv("HERMES_CLASS_TOKEN", "scripted-token")
    shutil.copytree(DATA / "reports", tmp_path / "data/reports")
    blocks = examples(page)
    for server in [block for block in blocks if "\nserve(" in block]:  # another example starts it
        (tmp_path / "server.py").write_text(server, encoding="utf-8")
        blocks.remove(server)
    (tmp_path / "page.py").write_text("\n".join([GIVEN.get(page.name, ""), *blocks]), encoding="utf-8")
    done = subprocess.run([sys.executable, "page.py"], capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page_and_day():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in [*PAGES[1:], *ROOT.glob("solutions/*.ipynb")] if path.name not in readme] == []
