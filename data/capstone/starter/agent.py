"""A report analyst. It runs, and it is not finished: the rubric says what is missing."""

from pathlib import Path

from hermes_course import Agent, tool
from hermes_course.toolbox.pdf import read_file
from hermes_course.toolbox.summary import summarize

HERE = Path(__file__).parent
PAGES, _ = read_file(HERE / "data" / "report.pdf")
PERMISSIONS = {"analyst": ["notes"], "guest": []}

# For the rubric: a user who may write, one who may not, and arguments that work for each tool.
TRUSTED, GUEST = "analyst", "guest"
EXAMPLES = {"search_report": {"topic": "cash"}}


@tool(read_only=True)
def search_report(topic: str):
    """Call this to look up a figure in the annual report."""
    return summarize(PAGES, topic, tokens=80).excerpts


def build_agent(client, model):
    # The course model can repeat itself until it is cut off. Raise both limits for a stronger one.
    return Agent(client, model, [search_report], max_steps=3, request_options={"max_tokens": 80})


def ask(agent, question, user):
    """The one way in. `user` comes from your sign-in code, never from the model."""
    return agent.run(question)
