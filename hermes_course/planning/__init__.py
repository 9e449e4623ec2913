"""An agent that plans first, and gives the model one small job at a time."""

from .agent import PlanningAgent

__all__ = ["PlanningAgent"]
