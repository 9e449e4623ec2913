"""Weather: sample readings that never change, and Open-Meteo for the real thing."""

import json
import unicodedata
from typing import Any

from ..errors import ToolError
from ..paths import DATA
from ..tools import tool

GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"

CITIES: dict[str, dict[str, Any]] = {c["city"]: c for c in json.loads((DATA / "weather.json").read_bytes())["cities"]}
_NAMES = {name.casefold(): city for city, entry in CITIES.items() for name in (city, *entry["aliases"])}


def resolve_city(name: str) -> str | None:
    """The bundled city that `name` means (帝都 and "beijing " are both Beijing), if any."""
    return _NAMES.get(" ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix("市"))


def _reading(name: str) -> dict[str, Any]:
    if not (city := resolve_city(name)):
        raise ToolError(f"There is no weather data for {name!r}.", type="unknown_city")
    return {key: CITIES[city][key] for key in ("city", "temperature_c", "condition")}


@tool(read_only=True)
def get_weather(city: str) -> dict[str, Any]:
    """Call this when the user asks about the current weather in a city."""
    return _reading(city)


@tool(read_only=True)
def get_weather_backup(city: str) -> dict[str, Any]:
    """Call this only after get_weather has failed. Not for a first try."""
    return _reading(city) | {"source": "backup"}


@tool(read_only=True, timeout=25, retries=2)
def get_real_weather(city: str) -> dict[str, Any]:
    """Call this when the user asks about the current weather in a city."""
    import httpx2

    def fetch(url: str, **query: Any) -> dict[str, Any]:
        return httpx2.get(url, params=query, timeout=10).raise_for_status().json()

    name = resolve_city(city) or city
    places = fetch(GEOCODING_URL, name=name, count=1, language="en" if name.isascii() else "zh").get("results")
    if not places:
        raise ToolError(f"Open-Meteo knows no place called {city!r}.", type="unknown_city")
    place, wanted = places[0], "temperature_2m,precipitation,wind_speed_10m"
    now = fetch(FORECAST_URL, latitude=place["latitude"], longitude=place["longitude"], current=wanted)["current"]
    return {
        "city": place["name"],
        "country": place.get("country"),
        "temperature_c": now["temperature_2m"],
        "precipitation_mm": now["precipitation"],
        "wind_kmh": now["wind_speed_10m"],
        "source": "Open-Meteo.com",
    }
