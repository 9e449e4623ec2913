"""One question, from plan to answer. The model makes small choices; code keeps track and decides when to stop."""

import re
from collections.abc import Callable, Generator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ..failures import ModelError
from ..figures import unrounded, unsupported
from ..loose_json import Unreadable
from ..protocols import escape
from ..resilience import UNKNOWN
from ..run import Run, Stop
from ..tags import Call
from ..tools import Tool
from ..trace import Step
from ..window import fit
from . import grammar, prompts
from .choices import Choices
from .evidence import Evidence, came_up_empty, complaint, in_words, is_dead_end
from .goals import Goals
from .grounds import guessed, without_guesses
from .options import with_options
from .plan import Plan, read_plan, signature, spell, takes_numbers
from .steps import finders, look_ups, next_of_kin, only_step
from .words import claims_action, parts

if TYPE_CHECKING:
    from .agent import PlanningAgent

T = TypeVar("T")
Doing = Generator[Step | None, None, T]
TRIES = 2  # at finding a step that is missing
NOT_DONE = "I could not do that, and changed nothing."
_DENIAL = re.compile(r"(?i)n['’]t\b|\b(cannot|not|no|unable|sorry)\b|无法|不能|没有")


class Task:
    def __init__(self, agent: "PlanningAgent", run: Run) -> None:
        self.agent, self.run, self.tools = agent, run, list(run.tools.values())
        window = run.trace.window or 32_000
        *before, asked = fit(run.conversation.messages, window // 4)
        turns = [f"{m['role']}: {m['content']}" for m in before if m["role"] != "tool" and m.get("content")]
        earlier = "\n".join(filter(None, [run.conversation.system_prompt(agent.system), *turns]))
        self.evidence = Evidence(asked["content"], earlier, window // 8, look_ups(asked["content"], self.tools))
        self.evidence.parameters = [parts(name) for tool in self.tools for name in tool.properties]
        self.requests_left = agent.max_steps
        self.setbacks: list[str] = []  # what went wrong since the latest result, for the next plan
        self.declined: list[Call] = []  # writes that the model has said no to, since the latest result

    @property
    def constrained(self) -> bool:
        return self.agent.constrained and not self.agent.grammar_refused

    def solve(self) -> Doing[str]:
        yield from self.enter("init")
        plan = (yield from self.plan(self.tools, first=True)) if self.tools else Plan("", [])
        if not plan.calls:
            direct: str = yield from self.ask(prompts.DIRECT, self.evidence.question)
            about_a_write = any(not tool.read_only for tool in self.evidence.loose_ends("", self.tools))
            if about_a_write and claims_action(direct, self.evidence.question):
                raise Stop("gave_up", NOT_DONE)
            return direct
        unmet = yield from self.reach(plan)
        if len(unmet) == len(plan.calls):
            raise Stop("gave_up", f"I could not find out: {self.why_not(unmet)}")
        kin = None if unmet or self.writes() else next_of_kin(self.evidence)
        if kin and (yield from self.execute([kin])):
            self.evidence.keep_only_the_link()
        for _ in range(3):
            ends = [] if unmet else self.evidence.loose_ends(plan.wanted, self.tools)
            if not (yield from self.go_on(ends, "Part of the question has not been touched.")):
                break
        if not (yield from self.has(plan.wanted)):
            raise Stop("gave_up", f"I could not find out the {plan.wanted}. {self.evidence.report()}")
        answer = yield from self.answer()
        return f"{answer} I could not find out the rest: {self.why_not(unmet)}" if unmet else answer

    # The reflector

    def reach(self, plan: Plan) -> Doing[list[Call]]:
        """Make the plan's calls, the goals. While one is unmet, plan a step towards or round it. Returns the unmet."""
        evidence, calls, goals = self.evidence, plan.calls, Goals(plan, self.evidence, self.run.tools)
        misses, failed = 0, set[str]()
        while True:
            done = yield from self.execute(calls, goals.unmet)
            goals.tick_off(done)
            if not goals.unmet:
                return [] if goals.rest_on_the_question() else plan.calls
            if goals.met_elsewhere(done):
                return []
            goal = self.run.tools[goals.unmet[0].name]
            misses = 0 if done else misses + 1
            refused = {call.name for call in calls if evidence.tried(call) and not evidence.misses_the_name(call)}
            failed = set() if done else failed | refused
            spent = failed | {call.name for call in calls} | {c.name for c, _ in evidence.found if c.name != goal.name}
            options = [tool for tool in self.tools if (tool.read_only or tool is goal) and tool.name not in spent]
            if misses >= self.agent.patience:
                break
            if calls := goals.obvious_steps(calls, done, options):
                continue
            if self.requests_left < 2 or not (options := self.usable(options)):
                break
            yield from self.enter("reflecting", f"{goal.name} has no result yet.")
            planned = (yield from self.plan(finders(evidence, goal, options) or options)).calls
            calls = [
                c if c.name == goal.name else without_guesses(evidence, c, self.run.tools[c.name]) for c in planned
            ]
        return [] if goals.found_on_the_way() else goals.unmet

    def usable(self, options: list[Tool]) -> list[Tool]:
        possible = list(filter(Choices(self.evidence).could_call, options))
        # An id can be a plain word, so do not give up before anything has been tried.
        return possible if possible or self.evidence.found or self.evidence.failed else options

    def go_on(self, options: list[Tool], why: str) -> Doing[bool]:
        """One more step with one of `options`, if a request is left for the answer. Did it find anything?"""
        for _ in range(min(self.agent.patience, TRIES)):
            options = self.usable(options)
            if not options or self.requests_left < 2 + any(not tool.read_only for tool in options):
                break
            yield from self.enter("reflecting", why)
            step = only_step(self.evidence, options) if len(options) == 1 else None
            calls = [step] if step else (yield from self.plan(options)).calls
            if (yield from self.execute(calls)):
                return True
            options = [tool for tool in options if tool.read_only and all(call.name != tool.name for call in calls)]
        return False

    def has(self, wanted: str) -> Doing[bool]:
        """Asked for a dividend and shown a price, the model calls the price a dividend. So ask that alone."""
        fields = self.evidence.lacks(wanted, self.tools)
        if not fields or self.requests_left < 2:
            return True
        request, rule = f"Fields: {', '.join(fields)}\nWanted: {wanted}", grammar.one_of([*fields, "none"])
        said: str = yield from self.ask(prompts.FIELD, escape(request), f"root ::= {rule}")
        return not said.lower().startswith("none")

    def why_not(self, unmet: list[Call]) -> str:
        failures = sorted(self.evidence.failed, key=lambda failure: failure[0] not in unmet)
        if not failures:
            return self.setbacks[0] if self.setbacks else f"{unmet[0].name} could not be used."
        return complaint(failures[0][1])

    # The planner

    def plan(self, options: list[Tool], first: bool = False) -> Doing[Plan]:
        """The first plan may leave a value open, or use no tool. A later one must work with what is known."""
        yield from self.enter("planning")
        evidence = self.evidence
        # An unchanging list stays in the server's cache, but only a grammar can keep the model off the rest of it.
        listed = self.tools if self.constrained else options
        lines = ["Functions:", *map(signature, listed), "", f"Question: {evidence.question}"]
        request = "\n".join(lines + evidence.facts() + self.setbacks)
        rule = grammar.for_plan(options, None if first else Choices(evidence))
        read = partial(read_plan, tools=[tool for tool in self.tools if tool.read_only or tool in options])
        plan = yield from self.ask(prompts.PLAN, escape(request), rule, read, None if first else Plan("", []))
        calls = [
            with_options(evidence.question, call, self.run.tools[call.name], [c for c in plan.calls if c != call])
            for call in plan.calls
        ]
        return Plan(plan.wanted, calls)

    # The executor

    def execute(self, calls: list[Call], goals: list[Call] | None = None) -> Doing[list[Call]]:
        """Run the calls that have grounds, and return those that worked."""
        ready: list[Call] = []
        for call in calls:
            tool = self.run.tools[call.name]
            if names := guessed(self.evidence, call, tool):
                self.setbacks.append(f"{call.name} needs a {names[0]}.")
            elif not self.evidence.tried(call) and (tool.read_only or (yield from self.may_write(call, ready, goals))):
                ready.append(call)
        if not ready:
            return []
        yield from self.enter("executing", ", ".join(map(spell, ready)))
        done = []
        for call, result in zip(ready, (yield from self.run.call_all(ready)), strict=True):
            read_only = self.run.tools[call.name].read_only
            dead_end = read_only and is_dead_end(call, result, goals or [])
            if not result.error and not dead_end and not (came_up_empty(result) and (read_only or result.value)):
                self.evidence.found.append((call, result))
                done.append(call)
                continue
            self.evidence.failed.append((call, result))
            self.setbacks.append(f"{spell(call)} failed: {complaint(result)}")
            if not read_only and (result.error or {}).get("type") in (UNKNOWN, "exception", "declined"):
                # Trying again with other arguments could write twice.
                raise Stop("gave_up", f"I could not finish {spell(call)}: {complaint(result)}")
        if done:
            self.setbacks, self.declined = [], []
        yield from self.enter("observing", f"{len(done)} of {len(ready)} worked.")
        return done

    def may_write(self, call: Call, ready: list[Call], goals: list[Call] | None) -> Doing[bool]:
        """No more writes than were planned, and only those that the model, asked alone, says the user wants."""
        if goals is not None and sum(c.name == call.name for c in ready) >= sum(g.name == call.name for g in goals):
            return False
        if call in self.declined:  # asked often enough, it would say yes
            return False
        facts = ["Facts:", *self.evidence.facts()] if self.evidence.found else []
        request = "\n".join([*facts, f"User: {self.evidence.question}", f"Action: {escape(spell(call))}"])
        said = yield from self.ask(prompts.CONFIRM, request, 'root ::= "yes" | "no"')
        if not (wanted := said.lower().startswith("yes")):
            self.declined.append(call)
            self.setbacks.append(f"The user did not ask for {call.name}.")
        return wanted

    def writes(self) -> list[str]:
        return [
            in_words(call, result) for call, result in self.evidence.found if not self.run.tools[call.name].read_only
        ]

    def answer(self) -> Doing[str]:
        """Written with no tool in view. A figure from nowhere means that a step is missing, so look for that step."""
        evidence = self.evidence
        while True:
            request = "\n".join(["Facts:", *evidence.facts(), f"Question: {evidence.question}"])
            draft = yield from self.ask(
                prompts.ANSWER, request, read=lambda text: unrounded(text, evidence.sources()), otherwise=""
            )
            invented = unsupported(draft, evidence.sources())
            if self.writes() and (not draft or invented or _DENIAL.search(draft)):  # never deny what was done
                return f"Done: {'; '.join(self.writes())}."
            used = evidence.used(self.tools)
            writers = [tool for tool in self.tools if not tool.read_only]
            if writers and not self.writes() and claims_action(draft, evidence.question):  # nor claim what was not
                unused = [tool for tool in writers if tool.name not in used]
                if (yield from self.go_on(unused, "The draft answer claimed a change that was not made.")):
                    continue
                raise Stop("gave_up", f"{NOT_DONE} {evidence.report()}")
            if draft and not invented:
                return draft
            unused = [tool for tool in self.tools if tool.read_only and tool.name not in used]
            # With two amounts in hand, what the model did in its head was arithmetic.
            sums = [t for t in self.tools if t.read_only and takes_numbers(t) and len(evidence.numbers()) > 1]
            if not (yield from self.go_on(sums or unused, "The draft answer had a figure that no result holds.")):
                raise Stop("gave_up", f"I could not work out the answer. {evidence.report()}")

    # Plumbing

    def ask(
        self,
        prompt: prompts.Prompt,
        request: str,
        rule: str = "",
        read: Callable[[str], Any] = str,
        otherwise: Any = None,
    ) -> Doing[Any]:
        """One small job for the model. A reply that `read` refuses goes back with the reason, once."""
        agent, trace = self.agent, self.run.trace
        messages, tries = prompt.messages(request, self.evidence.earlier), 0
        while tries < 2:
            if not self.requests_left:
                raise Stop("max_steps", "I could not find out within max_steps requests.")
            constrained = rule and self.constrained
            try:
                reply = yield from agent.chat.ask(
                    trace, {"messages": messages} | ({"grammar": rule} if constrained else {})
                )
            except ModelError as error:
                if not constrained or error.type != "bad_request":
                    raise
                agent.grammar_refused = True
                continue
            self.requests_left, tries = self.requests_left - 1, tries + 1
            try:
                if trace.steps[-1].finish_reason == "length" or not reply.text or reply.calls:
                    raise Unreadable("Reply in one short line of plain text.")
                return read(reply.text)
            except Unreadable as fault:
                said = {name: value for name, value in reply.message.items() if name != "tool_calls"}
                messages = [*messages, said, {"role": "user", "content": str(fault)}]
        if otherwise is None:
            raise Stop("gave_up", "I could not find out: the model wrote nothing that I could use.")
        return otherwise

    def enter(self, state: str, note: str = "") -> Doing[None]:
        if self.run.trace._pausing:
            self.run.trace._pausing = False
            yield from self.run.pause("paused", f"Paused before {state}.")
        yield self.run.trace.add("plan", name=state, note=note)
