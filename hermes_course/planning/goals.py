"""The calls of the first plan are the goals. Which are met, and what is the plain next step for the rest?"""

from collections.abc import Mapping

from ..tags import Call
from ..tools import Tool
from .evidence import Evidence, leaves
from .plan import Plan
from .steps import filled, first_step, only_step, other_source, second_source


class Goals:
    def __init__(self, plan: Plan, evidence: Evidence, tools: Mapping[str, Tool]) -> None:
        self.plan, self.evidence, self.tools, self.unmet = plan, evidence, tools, list(plan.calls)

    def tick_off(self, done: list[Call]) -> None:
        """Each call that worked meets one goal: itself, another call of its tool, or one that it stands in for."""
        for call in done:
            met = [goal for goal in self.unmet if goal == call] + [g for g in self.unmet if g.name == call.name]
            met += [g for g in self.unmet if self.evidence.stands_in_for(self.tools[call.name], self.tools[g.name])]
            if met:
                self.unmet.remove(met[0])

    def met_elsewhere(self, done: list[Call]) -> bool:
        """Has another tool told what is wanted of the very thing that the last goal failed on?"""
        evidence, goal, tool = self.evidence, self.unmet[0], self.tools[self.unmet[0].name]
        if len(self.unmet) > 1 or not tool.read_only:
            return False
        refused = [list(call.arguments.values())[:1] for call, _ in evidence.failed if call.name == goal.name]
        same = [call for call in done if call.arguments and list(call.arguments.values())[:1] in refused]
        told = any(evidence.in_common(self.tools[call.name], tool, self.plan.wanted) for call in same)
        return evidence.lists(goal, self.plan.wanted) or (told and not filled(evidence, goal, tool))

    def found_on_the_way(self) -> bool:
        """The goal may be the wrong tool, and a step towards it may have given the answer."""
        one_read = len(self.plan.calls) == 1 and self.tools[self.plan.calls[0].name].read_only
        return one_read and self.evidence.holds_the_answer() and self.rest_on_the_question()

    def rest_on_the_question(self) -> bool:
        """If "garage" was not found, a reading from the kitchen is no answer."""
        refused = [call for call, _ in self.evidence.failed if call in self.plan.calls]
        named = [
            [v for _, v in leaves(call.arguments) if isinstance(v, str) and v in self.evidence.question]
            for call in refused
        ]
        return all(any(map(self.evidence.accepted, values)) for values in named if values)

    def obvious_steps(self, calls: list[Call], done: list[Call], options: list[Tool]) -> list[Call]:
        """What follows from the latest calls without asking the model."""
        evidence, tools = self.evidence, self.tools
        failed = [call for call in calls if call not in done and evidence.tried(call)]
        if backups := [again for call in failed if (again := second_source(evidence, call, tools[call.name], options))]:
            return backups
        goal, *others = self.unmet
        tool = tools[goal.name]
        just_failed = not others and [call.name for call in failed] == [goal.name]
        if just_failed and (again := other_source(evidence, failed[0], tool, options, self.plan.wanted)):
            return [again]
        if any(other.name == goal.name for other in others) or (evidence.found and len(done) != 1):
            return []
        if done:
            reads = [t for t in options if all(p.get("type") != "number" for p in t.properties.values())]
            step = filled(evidence, goal, tool) or only_step(evidence, reads)
        else:
            step = first_step(evidence, goal, list(tools.values()))
        return [step] if step else []
