import datetime
import enum
import functools
import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from hermes_course import CourseError, ToolError, tool


class Unit(enum.Enum):
    CELSIUS = "celsius"
    KELVIN = "kelvin"


class Place(BaseModel):
    title: str
    floor: int = 0


class Tree(BaseModel):
    children: list["Tree"] = []


@tool
def forecast(place: Place, day: datetime.date, unit: Unit = Unit.CELSIUS, hours: Annotated[int, Field(ge=1)] = 1):
    """Call this for a forecast.
    Not for today.

    Args:
        day: Which day,
            in ISO form.
    """
    return [place, day, unit, hours]


def test_schema_comes_from_hints_docstring_and_models():
    assert forecast.description == "Call this for a forecast. Not for today."
    assert forecast.parameters == {
        "type": "object",
        "required": ["place", "day"],
        "properties": {
            "place": {
                "type": "object",
                "required": ["title"],
                "properties": {"title": {"type": "string"}, "floor": {"type": "integer", "default": 0}},
            },
            "day": {"type": "string", "format": "date", "description": "Which day, in ISO form."},
            "unit": {"type": "string", "enum": ["celsius", "kelvin"], "default": "celsius"},
            "hours": {"type": "integer", "minimum": 1, "default": 1},
        },
    }


def test_arguments_arrive_as_their_types():
    result = forecast.run({"place": {"title": "Lab"}, "day": "2027-03-01", "unit": "kelvin", "hours": "2"})
    assert result.value == [Place(title="Lab"), datetime.date(2027, 3, 1), Unit.KELVIN, 2]
    assert json.loads(result.text) == [{"title": "Lab", "floor": 0}, "2027-03-01", "kelvin", 2]


@pytest.mark.parametrize(
    ("change", "named"),
    [({"day": "soon"}, "day"), ({"hours": 0}, "hours"), ({"colour": 1}, "colour"), ({"place": {}}, "place.title")],
)
def test_bad_arguments_are_named(change, named):
    error = forecast.run({"place": {"title": "Lab"}, "day": "2027-03-01"} | change).error
    assert error["type"] == "bad_arguments" and named in error["message"] and "pydantic" not in error["message"]


def test_an_explicit_schema_is_sent_and_enforced():
    schema = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}, "required": ["n"]}
    double = tool(lambda **given: given["n"] * 2, name="double", description="Twice n.", parameters=schema)
    assert double.schema["function"] == {"name": "double", "description": "Twice n.", "parameters": schema}
    assert double.run({"n": 4}).value == 8
    assert "maximum" in double.run({"n": 6}).error["message"]


def test_context_is_hidden_from_the_model_and_cannot_be_set_by_it():
    @tool
    def whoami(context, **rest):
        return context["user"]

    assert whoami.parameters["properties"] == {}
    assert whoami.run({}, {"user": "u1"}).value == "u1"
    assert whoami.run({"context": {"user": "u2"}}, {"user": "u1"}).error["type"] == "bad_arguments"


def test_awkward_but_valid_functions():
    class Shelf:
        def count(self, json: str, schema: Literal["a"] = "a", limit: int = Field(3, le=9), tree: Tree | None = None):
            return json, schema, limit

    made = tool(Shelf().count)
    assert made.run({"json": 12, "tree": {"children": [{}]}}).value == ("12", "a", 3)
    assert "Tree" in made.parameters["$defs"]
    assert tool(functools.partial(Shelf.count, Shelf())).run({"json": "x"}).value == ("x", "a", 3)


def test_a_tool_is_a_write_without_retries_unless_it_says_otherwise():
    assert (forecast.read_only, forecast.retries) == (False, 0)
    assert tool(forecast, read_only=True).read_only and not forecast.read_only


def test_failures_are_structured():
    def down():
        raise ToolError("the service is down", retryable=True)

    error = {"type": "tool_error", "message": "the service is down", "retryable": True}
    assert json.loads(tool(down).run({}).text) == {"error": error}


@pytest.mark.parametrize(
    ("make", "says"),
    [
        (lambda: tool("sunny"), "must be a function"),
        (lambda: tool(lambda: 1), "name"),
        (lambda: tool(lambda *many: 1, name="f"), "many"),
        (lambda: tool(forecast, readonly=True), "no option readonly"),
        (lambda: tool(forecast, retries=-1), "retries"),
    ],
)
def test_mistakes_in_a_definition_are_explained(make, says):
    with pytest.raises(CourseError, match=says):
        make()
