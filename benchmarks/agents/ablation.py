"""Switch off one rule of the planner's reflector at a time, and run the tuning tasks. See docs/benchmarks.md.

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
from hermes_course.planning import choices, options, task
from hermes_course.planning.evidence import Evidence

HERE = Path(__file__).parent
WITHOUT = {
    "nothing": nullcontext(),
    "trying a name that was passed over": patch.object(Evidence, "misses_the_name", return_value=False),
    "giving up on a result about something else": patch.object(task.Task, "rests_on_the_question", return_value=True),
    "telling an id from an amount": patch.object(Evidence, "is_an_id", return_value=False),
    "answering from a listing": patch.object(Evidence, "lists", return_value=False),
    "taking an answer found on the way": patch.object(task.Task, "found_on_the_way", return_value=False),
    "changing the goal": patch.object(task.Task, "better_goals", return_value=[]),
    "mending options": patch.object(options, "affirmed", return_value=""),
    "going to a second source": patch.object(task, "second_source", return_value=None),
    "one more step for an unused word or figure": patch.object(Evidence, "loose_ends", return_value=[]),
    "beginning at the id in the question": patch.object(task, "first_step", return_value=None),
    "filling in another read": patch.object(task, "only_step", return_value=None),
    "filling in the goal": patch.object(task, "filled", return_value=None),
    "hiding tools that cannot run yet": patch.object(choices.Choices, "could_call", return_value=True),
}


class Cached(CourseModel):
    def handle_request(self, request):
        path = HERE / ".cache" / "replies" / hashlib.sha1(request.read()).hexdigest()
        if not path.exists():
            response = super().handle_request(request)
            if not response.is_success:
                raise RuntimeError(response.text)
            write_atomic(path, response.content)
        return httpx2.Response(200, json=json.loads(path.read_bytes()))


def outcomes(client):
    for domain, tools in TUNING.items():
        agent = CONTESTANTS["planner"](client, catalog.NAME, tools)
        yield from evaluate(agent, load_tasks(HERE / "tasks" / f"{domain}.jsonl")).outcomes


if __name__ == "__main__":
    client, results = in_process(Cached(load_settings(endpoint=False).model)), {}
    print("| Without | Solved | Requests | Lost | Gained |\n|---|---|---|---|---|")
    for rule, switched_off in WITHOUT.items():
        with switched_off:
            done = list(outcomes(client))
        failed = {o.task.id for o in done if not o.score.solved}
        requests = sum(step.kind == "model" for o in done for step in o.trace.steps)
        results[rule] = {"tasks": len(done), "requests": requests, "failed": sorted(failed)}
        write_atomic(HERE / "results" / "ablation.json", json.dumps(results, indent=1) + "\n")
        before = set(results["nothing"]["failed"])
        lost, gained = (", ".join(sorted(ids)) for ids in (failed - before, before - failed))
        print(f"| {rule} | {len(done) - len(failed)} | {requests} | {lost} | {gained} |", flush=True)
