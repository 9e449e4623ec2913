"""Run contestants on the live course model, keep their results, and print the table. See docs/benchmarks.md.

python benchmarks/agents/run.py                          # the table, from the kept results
python benchmarks/agents/run.py planner --domains shop   # run one; an interrupted run continues
"""

import argparse
import json
from pathlib import Path

from contestants import CONTESTANTS
from domains import SET_ASIDE, TUNING

from hermes_course import connect
from hermes_course.evals import evaluate, interval, load_tasks
from hermes_course.files import write_atomic
from hermes_course.models import catalog, local

HERE = Path(__file__).parent
DOMAINS = TUNING | SET_ASIDE
COMPARED = ["shop", "travel", "library", "home", *SET_ASIDE]


def kept(name):
    path = HERE / "results" / f"{name}.jsonl"
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


def run(name, domain):
    url, token = local.ensure_server()  # straight to the server: no recordings, and wall-clock time for everyone
    agent = CONTESTANTS[name](*connect(model=catalog.NAME, base_url=url, api_key=token), DOMAINS[domain])
    tasks = load_tasks(HERE / "tasks" / f"{domain}.jsonl")
    report = evaluate(agent, tasks, f"{name} on {domain}", folder=HERE / ".cache" / name)
    print(report, flush=True)
    rows = [row for row in kept(name) if row["domain"] != domain] + [
        {
            "domain": domain,
            "id": o.task.id,
            "kind": o.task.kind,
            "solved": o.score.solved,
            "fault": o.score.call_fault or o.score.answer_fault,
            "invented": o.score.invented,
            "tokens": o.trace.tokens,
            "seconds": round(o.trace.latency_ms / 1000, 1),
            "calls": o.trace.calls,
            "answer": o.trace.answer,
        }
        for o in report.outcomes
    ]
    write_atomic(HERE / "results" / f"{name}.jsonl", "".join(json.dumps(r, ensure_ascii=False) + "\n" for r in rows))


def table(domains):
    print(f"\n{', '.join(domains)}\n")
    print("| Agent | Solved | 95% interval | Answers with invented figures | Tokens | Seconds per solved task |")
    print("|---|---|---|---|---|---|")
    for name in CONTESTANTS:
        if rows := [row for row in kept(name) if row["domain"] in domains]:
            solved, tokens, seconds = (sum(row[key] for row in rows) for key in ("solved", "tokens", "seconds"))
            low, high = interval(solved, len(rows))
            cells = [
                name,
                f"{solved} of {len(rows)}",
                f"{low:.0%} to {high:.0%}",
                sum(bool(r["invented"]) for r in rows),
            ]
            print("|", " | ".join(map(str, [*cells, f"{tokens:,}", f"{seconds / solved:.1f}" if solved else "-"])), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(CONTESTANTS)}")
    parser.add_argument("--domains", nargs="+", choices=list(DOMAINS), default=COMPARED)
    arguments = parser.parse_args()
    for name in arguments.names:
        for domain in arguments.domains:
            run(name, domain)
    table(SET_ASIDE)
    table(COMPARED)
