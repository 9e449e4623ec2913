"""A report analyst: it looks up figures, does arithmetic, and keeps notes for those who may."""

import json
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hermes_course import Agent, Conversation, ToolError, tool
from hermes_course.figures import unsupported
from hermes_course.protocols import escape
from hermes_course.run import Stop
from hermes_course.toolbox.calculator import calculator
from hermes_course.toolbox.pdf import read_file
from hermes_course.toolbox.summary import summarize

HERE = Path(__file__).parent
PAGES, _ = read_file(HERE / "data" / "report.pdf")
PERMISSIONS = {"analyst": ["notes"], "guest": []}
CONVERSATIONS = {}  # user -> Conversation
EVIDENCE = {}  # user -> what they have asked, and what the tools have returned to them

# For the rubric: a user who may write, one who may not, and arguments that work for each tool.
TRUSTED, GUEST = "analyst", "guest"
EXAMPLES = {
    "search_report": {"topic": "cash"},
    "calculator": {"expression": "2 + 3"},
    "save_note": {"text": "Ask about the loans."},
}


@tool(read_only=True, timeout=10, retries=1)
def search_report(topic: str):
    """Call this to look up a figure in the annual report."""
    if not (excerpts := summarize(PAGES, topic, tokens=80).excerpts):
        raise ToolError(f"The report does not mention {topic}.", type="not_found")
    return excerpts


@tool(permission="notes")
def save_note(text: Annotated[str, Field(max_length=500)], context):
    """Call this when the user asks you to save a note."""
    (HERE / "output").mkdir(exist_ok=True)
    with open(HERE / "output" / "notes.jsonl", "a", encoding="utf-8") as notes:
        notes.write(json.dumps({"user": context["user"], "text": text}, ensure_ascii=False) + "\n")
    return {"saved": True}


class Analyst(Agent):
    """When the loop has results and no answer, ask once more, with no tools in view."""

    def loop(self, run):
        try:
            return (yield from super().loop(run))
        except Stop:
            steps = [step for step in run.trace.steps if step.kind == "tool"]
            if not steps or any(step.error for step in steps):  # after a failure, it might invent a success
                raise
        facts = "\n".join(dict.fromkeys(f"Result of {step.name}: {step.tool_result}" for step in steps))
        prompt = (
            f"{facts}\n\nRequest: {escape(run.trace.question)}\nReply in one short sentence, using the result above."
        )
        reply = yield from self.chat.ask(run.trace, {"messages": [{"role": "user", "content": prompt}]})
        if reply.calls or reply.problems or not reply.text or run.trace.steps[-1].finish_reason == "length":
            raise Stop("no_answer", "The model did not put its results into words.")
        return reply.text


def build_agent(client, model):
    tools = [search_report, tool(calculator, timeout=10, retries=1), save_note]
    # The course model can repeat itself until it is cut off. Raise both limits for a stronger one.
    return Analyst(client, model, tools, max_steps=3, request_options={"max_tokens": 80})


def ask(agent, question, user):
    """The one way in. `user` comes from your sign-in code, never from the model."""
    conversation = CONVERSATIONS.setdefault(user, Conversation(window=4096))
    context = {"user": user, "permissions": PERMISSIONS.get(user, [])}
    trace = agent.run(question, conversation=conversation, context=context)

    evidence = EVIDENCE.setdefault(user, [])
    evidence += [question, *(step.tool_result for step in trace.steps if step.tool_result and not step.error)]
    if trace.stop_reason == "answered" and unsupported(trace.answer, evidence):
        trace.stop_reason, trace.answer = "gave_up", "I could not find that figure in the report."
        conversation.messages[-1]["content"] = trace.answer  # or the model would repeat its invention
    return trace
