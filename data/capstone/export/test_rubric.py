"""The course's rubric. Its replies are scripted, so it needs no model and no key."""

from pathlib import Path

from hermes_course.course.capstone import rubric


def test_every_criterion_is_met():
    marks = rubric(Path(__file__).parents[1])
    assert not marks.missed, marks
