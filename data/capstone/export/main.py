"""Talk to the agent in a terminal, or score it on tasks.jsonl."""

import argparse
import sys
from pathlib import Path

import agent as project

from hermes_course import CourseError, connect
from hermes_course.course.capstone import run_tasks
from hermes_course.models.settings import load_settings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", help="leave it out for a conversation")
    parser.add_argument("--user", default=project.GUEST, help="whose permissions to use")
    parser.add_argument("--evals", action="store_true", help="score tasks.jsonl")
    options = parser.parse_args()
    if not load_settings().model.name:
        raise CourseError("No model is set. Copy .env.example to .env and fill it in.")
    if options.evals:
        report = run_tasks(Path(__file__).parent, *connect())
        print(report, *report.outcomes, sep="\n")
        return bool(report.failures)

    agent, failed = project.build_agent(*connect()), False
    for question in [options.question] if options.question else filter(None, map(str.strip, sys.stdin)):
        trace = project.ask(agent, question, options.user)
        while trace.stop_reason == "needs_approval":
            print(trace.answer, "Type yes to approve.", flush=True)
            agent.resume(trace, approve=sys.stdin.readline().strip() == "yes")
        print(trace.answer, flush=True)
        failed = trace.stop_reason != "answered"
    return failed


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except CourseError as error:
        sys.exit(str(error))
