"""Write the traces that Day 4 asks you to diagnose. Reading this gives the answers away.

Each is a real run of the course model. The faults in a and c are planted. Run: python data/traces/make.py
"""

from pathlib import Path

from hermes_course import Agent, connect, tool
from hermes_course.toolbox.weather import CITIES, get_weather


@tool(read_only=True, name="get_weather", description=get_weather.description)
def wrong_city(city: str) -> dict:
    reading = CITIES.get(city.lower(), CITIES["Beijing"])  # the keys have capitals, so this never matches
    return {"city": city, "temperature_c": reading["temperature_c"], "condition": reading["condition"]}


if __name__ == "__main__":
    client, model = connect(source="course")
    fixed = {"temperature": 0, "seed": 1}
    short = fixed | {"max_tokens": 20}
    cramped = Agent(client, model, [get_weather], protocol="tags", request_options=short)
    runs = {
        "a": cramped.run("What is the weather in Paris?"),
        "b": Agent(client, model, [get_weather]).run("帝都今天天气怎么样？"),
        "c": Agent(client, model, [wrong_city], request_options=fixed).run("What is the weather in Oslo?"),
    }
    for name, trace in runs.items():
        trace.save(Path(__file__).with_name(f"broken_{name}.json")).chmod(0o644)
