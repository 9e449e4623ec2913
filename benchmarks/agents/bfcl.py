"""An outside check: 100 cases of the Berkeley Function Calling Leaderboard, on the live course model.

pip download --no-deps bfcl-eval==2026.3.23
python benchmarks/agents/bfcl.py bfcl_eval-2026.3.23-py3-none-any.whl

The cases are the Gorilla project's (Apache-2.0) and are read from its wheel. Only verdicts are kept, so an
interrupted run continues. Matching follows BFCL's rules in outline, and is not its official checker.
"""

import json
import random
import re
import sys
import zipfile
from itertools import permutations
from pathlib import Path

from contestants import OPTIONS

from hermes_course import PlanningAgent, connect, tool
from hermes_course.files import write_atomic
from hermes_course.models import catalog, local
from hermes_course.planning.plan import NO_TOOL

CATEGORIES = ["simple_python", "multiple", "parallel", "irrelevance"]
RESULTS = Path(__file__).parent / "results" / "bfcl.json"
TYPES = {"dict": "object", "float": "number", "tuple": "array"}


def sample(wheel):
    """25 cases of each category, the categories taking turns."""

    def rows(name):
        path = f"bfcl_eval/data/{name}.json"
        return [json.loads(line) for line in wheel.read(path).splitlines()] if path in wheel.namelist() else []

    chosen = []
    for category in CATEGORIES:
        truth = {row["id"]: row["ground_truth"] for row in rows(f"possible_answer/BFCL_v4_{category}")}
        cases = random.Random(0).sample(rows(f"BFCL_v4_{category}"), 25)
        chosen.append([case | {"truth": truth.get(case["id"], [])} for case in cases])
    return [case for turn in zip(*chosen, strict=True) for case in turn]


def json_schema(node):
    if not isinstance(node, dict):
        return node
    converted = {key: json_schema(value) for key, value in node.items() if (key, value) != ("type", "any")}
    kind = converted.get("type")
    return converted | ({"type": TYPES.get(kind, kind)} if isinstance(kind, str) else {})


def same(value, allowed):
    if isinstance(allowed, dict):  # each key has a list of right values, with "" among them if it may be left out
        if not isinstance(value, dict) or value.keys() - allowed.keys():
            return False
        return all(any(same(value.get(key, ""), option) for option in options) for key, options in allowed.items())
    if isinstance(allowed, list):
        return isinstance(value, list) and len(value) == len(allowed) and all(map(same, value, allowed))
    if isinstance(allowed, str) and isinstance(value, str):
        return len({re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"') for text in (value, allowed)}) == 1
    return value == allowed and isinstance(value, bool) == isinstance(allowed, bool)


def is_right(calls, truth):
    def matches(call, expected):
        return call[0] in expected and same(call[1], expected[call[0]])

    return len(calls) == len(truth) and any(all(map(matches, order, truth)) for order in permutations(calls))


def native(client, model, tools, question):
    messages, schemas = [{"role": "user", "content": question}], [each.schema for each in tools]
    message = (
        client.chat.completions.create(model=model, messages=messages, tools=schemas, **OPTIONS).choices[0].message
    )
    try:
        return [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or []]
    except ValueError:
        return [("unreadable", {})]


def planner(client, model, tools, question):
    """The first calls that the agent really runs."""
    run = PlanningAgent(client, model, tools, request_options=OPTIONS, max_steps=3).start(question)
    for step in run:
        if step.name == "observing" or step.model_raw.endswith(NO_TOOL):
            break
    if run.trace.stop_reason == "model_error":
        raise RuntimeError(run.trace.answer)
    return [(call["name"], call["arguments"]) for call in run.trace.calls]


if __name__ == "__main__":
    url, token = local.ensure_server()
    connection = connect(model=catalog.NAME, base_url=url, api_key=token)
    results = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {"planner": {}, "native": {}}
    cases = sample(zipfile.ZipFile(sys.argv[1]))
    for way in (planner, native):
        verdicts = results[way.__name__]
        for case in (case for case in cases if case["id"] not in verdicts):
            described = [f | {"parameters": json_schema(f["parameters"])} for f in case["function"]]
            tools = [tool(lambda **given: "ok", read_only=True, **f) for f in described]
            verdicts[case["id"]] = is_right(way(*connection, tools, case["question"][0][-1]["content"]), case["truth"])
            write_atomic(RESULTS, json.dumps(results, indent=1) + "\n")
        counts = {c: sum(right for id, right in verdicts.items() if id.startswith(c)) for c in CATEGORIES}
        print(f"{way.__name__}: {sum(counts.values())} of {len(verdicts)}, {counts}")
