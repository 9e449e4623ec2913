"""Switch off one rule of the planner's reflector at a time, on the tuning tasks that it solves. See docs/benchmarks.md.

python benchmarks/agents/ablation.py

The live model's replies are cached by request, so only the runs that a rule changes cost time, and an interrupted
run continues. For the same reason it counts requests, and not seconds.
"""

import hashlib
import json
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import httpx2
from contestants import CONTESTANTS
from domains import TUNING

from hermes_course.evals import evaluate, load_tasks
from hermes_course.files import write_atomic
from hermes_course.models import catalog
from hermes_course.models.connection import in_process
from hermes_course.models.replay import CourseModel
from hermes_course.models.settings import load_settings
from hermes_course.planning import choices, goals, task
from hermes_course.planning.evidence import Evidence

HERE = Path(__file__).parent
WITHOUT = {
    "beginning at the id in the question": patch.object(goals, "first_step", return_value=None),
    "going to a second source": patch.object(goals, "second_source", return_value=None),
    "going to a tool on the same subject": patch.object(Evidence, "in_common", return_value=0),
    "following an id of the same kind": patch.object(task, "next_of_kin", return_value=None),
    "searching first": patch.object(task, "finders", return_value=[]),
    "trying a name that was passed over": patch.object(Evidence, "misses_the_name", return_value=False),
    "telling ids from amounts": patch.object(Evidence, "is_an_id", return_value=False),
    "mending options": patch.object(task, "with_options", lambda question, call, *rest: call),
    "dropping a made-up filter": patch.object(task, "without_guesses", lambda evidence, call, tool: call),
    "taking an empty list for a dead end": patch.object(task, "is_dead_end", return_value=False),
    "answering from a listing": patch.object(Evidence, "lists", return_value=False),
    "taking an answer found on the way": patch.object(goals.Goals, "found_on_the_way", return_value=False),
    "giving up on a result about something else": patch.object(goals.Goals, "rest_on_the_question", return_value=True),
    "giving up when no field has what is wanted": patch.object(Evidence, "lacks", return_value=[]),
    "one more step for an unused word or figure": patch.object(Evidence, "loose_ends", return_value=[]),
    "a second try at that step": patch.object(task, "TRIES", 1),
}
# These change nearly every chain, so a few domains are enough.
ON_A_SAMPLE = {
    "filling in the goal": patch.object(goals, "filled", return_value=None),
    "filling in another read": patch.object(goals, "only_step", return_value=None),
    "hiding tools that cannot run yet": patch.object(choices.Choices, "could_call", return_value=True),
}
SAMPLE = ["shop", "travel", "library", "home"]


class Cached(CourseModel):
    def handle_request(self, request):
        path = HERE / ".cache" / "replies" / hashlib.sha1(request.read()).hexdigest()
        if not path.exists():
            response = super().handle_request(request)
            if not response.is_success:
                raise RuntimeError(response.text)
            write_atomic(path, response.content)
        return httpx2.Response(200, json=json.loads(path.read_bytes()))


def outcomes(client, domains=TUNING, skipped=()):
    for domain in domains:
        tasks = [each for each in load_tasks(HERE / "tasks" / f"{domain}.jsonl") if each.id not in skipped]
        yield from evaluate(CONTESTANTS["planner"](client, catalog.NAME, TUNING[domain]), tasks).outcomes


if __name__ == "__main__":
    client = in_process(Cached(load_settings(endpoint=False).model))
    unsolved = [o.task.id for o in outcomes(client) if not o.score.solved]
    results = {"unsolved": unsolved, "rows": []}
    print("| Without | Solved | Requests | Lost |\n|---|---|---|---|")
    for domains, rules in ((SAMPLE, ON_A_SAMPLE), (TUNING, WITHOUT)):
        for rule, switched_off in ({"nothing": nullcontext()} | rules).items():
            with switched_off:
                done = list(outcomes(client, domains, unsolved))
            lost = [o.task.id for o in done if not o.score.solved]
            requests = sum(step.kind == "model" for o in done for step in o.trace.steps)
            results["rows"].append({"without": rule, "tasks": len(done), "requests": requests, "lost": lost})
            write_atomic(HERE / "results" / "ablation.json", json.dumps(results, indent=1) + "\n")
            print(f"| {rule} | {len(done) - len(lost)} of {len(done)} | {requests} | {', '.join(lost)} |", flush=True)
