"""The bundled readings, and Open-Meteo as played by a loopback server."""

import random
from urllib.parse import parse_qsl, urlsplit

import pytest

from hermes_course import Agent, connect, tool
from hermes_course.toolbox import weather
from hermes_course.toolbox.weather import CITIES, get_real_weather, get_weather, get_weather_backup, resolve_city

LIMA = {"results": [{"name": "Lima", "country": "Peru", "latitude": -12.04, "longitude": -77.03}]}
NOW = {"current": {"time": "2026-03-26T16:15", "temperature_2m": 18.4, "weather_code": 45}}


def test_every_name_finds_its_own_city():
    for city, entry in CITIES.items():
        assert {resolve_city(name) for name in (city, *entry["aliases"])} == {city}


def test_case_spacing_and_width_do_not_matter():
    rng = random.Random(2)
    for city in rng.choices(list(CITIES), k=200):
        letters = (" \t" if c == " " else rng.choice([c.upper(), c.lower(), chr(ord(c) + 0xFEE0)]) for c in city)
        assert resolve_city(f" {''.join(letters)}\n") == city
    assert resolve_city("北京市") == "Beijing"


@pytest.mark.parametrize("source", [get_weather, get_weather_backup])
@pytest.mark.parametrize("name", ["火星", "", " ", "市", "York", "Paris, Texas"])
def test_an_unknown_city_stays_unknown(source, name):
    error = source.run({"city": name}).error
    assert (error["type"], error["retryable"]) == ("unknown_city", False)


def test_the_backup_agrees_and_names_itself():
    assert get_weather_backup("帝都") == get_weather("Beijing") | {"source": "backup"}


@pytest.mark.parametrize(
    ("question", "city"),
    [*((f"What is the weather in {city}?", city) for city in CITIES), ("北京今天天气怎么样？", "Beijing")],
)
def test_the_main_question_is_recorded(question, city):
    trace = Agent(*connect(), tools=[get_weather]).run(question)
    assert (trace.stop_reason, trace.source) == ("answered", "recorded")
    assert str(CITIES[city]["temperature_c"]) in trace.answer


@pytest.fixture
def open_meteo(serve, monkeypatch):
    """open_meteo(*replies) serves them in order, each a body or a status, and returns the requests it gets."""

    def start(*replies):
        requests = []

        def respond(request):
            address = urlsplit(request.path)
            requests.append((address.path, dict(parse_qsl(address.query))))
            reply = replies[min(len(requests), len(replies)) - 1]
            return (reply, {"error": True, "reason": "mock"}, {}) if isinstance(reply, int) else (200, reply, {})

        url = serve(respond)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(weather, "GEOCODING_URL", f"{url}/search")
        monkeypatch.setattr(weather, "FORECAST_URL", f"{url}/forecast")
        return requests

    return start


def look_up(city):
    return tool(get_real_weather, backoff=0).run({"city": city})


def test_real_weather_finds_the_place_and_then_its_reading(open_meteo):
    requests = open_meteo(LIMA, NOW)
    reading = {"city": "Lima", "country": "Peru", "temperature_c": 18.4, "condition": "foggy"}
    assert look_up("Lima").value == reading | {"source": "Open-Meteo.com"}
    assert requests == [
        ("/search", {"name": "Lima", "count": "1", "language": "en"}),
        ("/forecast", {"latitude": "-12.04", "longitude": "-77.03", "current": "temperature_2m,weather_code"}),
    ]


@pytest.mark.parametrize(
    ("city", "name", "language"), [("帝都", "Beijing", "en"), ("杭州", "杭州", "zh"), ("a&count=9", "a&count=9", "en")]
)
def test_what_is_searched_for(open_meteo, city, name, language):
    requests = open_meteo({"generationtime_ms": 0.5})
    assert look_up(city).error["type"] == "unknown_city"
    assert requests == [("/search", {"name": name, "count": "1", "language": language})]


@pytest.mark.parametrize("city", ["", "  ", "x" * (weather.MAX_NAME + 1)])
def test_what_cannot_be_a_name_is_not_sent(open_meteo, city):
    requests = open_meteo(LIMA, NOW)
    assert look_up(city).error["type"] == "unknown_city"
    assert requests == []


def test_an_unknown_code_is_not_guessed(open_meteo):
    open_meteo(LIMA, {"current": {"temperature_2m": 0, "weather_code": 42}})
    reading = look_up("Lima").value
    assert (reading["temperature_c"], reading["condition"]) == (0, None)


def test_a_passing_outage_is_retried(open_meteo):
    open_meteo(503, LIMA, NOW)
    assert look_up("Lima").value["temperature_c"] == 18.4


@pytest.mark.parametrize(("status", "attempts"), [(400, 1), (429, 3), (503, 3)])
def test_only_transient_failures_are_tried_again(open_meteo, status, attempts):
    requests = open_meteo(status)
    assert str(status) in look_up("Lima").error["message"]
    assert len(requests) == attempts


@pytest.mark.parametrize(
    "replies",
    [
        [b"<html>Sign in to this network</html>"],
        [[]],
        [{"results": [{"name": "Lima"}]}],
        [LIMA, {}],
        [LIMA, {"current": {"temperature_2m": None, "weather_code": 0}}],
    ],
)
def test_a_reply_with_no_reading_is_an_error(open_meteo, replies):
    open_meteo(*replies)
    assert look_up("Lima").error["type"] == "bad_reply"
