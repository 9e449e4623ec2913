"""Weather: sample readings that never change, and Open-Meteo for the real thing."""

import json
import unicodedata
from typing import Any

from ..errors import ToolError
from ..paths import DATA
from ..tools import tool

GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
MAX_NAME = 200

# Open-Meteo reports the sky as a WMO weather code, which a model cannot be trusted to decode.
_CONDITIONS = {
    "clear": (0, 1),
    "partly cloudy": (2,),
    "overcast": (3,),
    "foggy": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing rain": (56, 57, 66, 67),
    "rain": (61, 63, 65),
    "showers": (80, 81, 82),
    "snow": (71, 73, 75, 77, 85, 86),
    "thunderstorms": (95, 96, 99),
}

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
    name = resolve_city(city) or city.strip()
    if not 0 < len(name) <= MAX_NAME:
        raise ToolError(f"Give the name of a city, in 1 to {MAX_NAME} characters.", type="unknown_city")
    try:
        found = _fetch(GEOCODING_URL, name=name, count=1, language="en" if name.isascii() else "zh")
        if not found.get("results"):  # the field is left out when nothing matches
            raise ToolError(f"Open-Meteo knows no place called {city!r}.", type="unknown_city")
        place, wanted = found["results"][0], "temperature_2m,weather_code"
        now = _fetch(FORECAST_URL, latitude=place["latitude"], longitude=place["longitude"], current=wanted)["current"]
        return {
            "city": place["name"],
            "country": place.get("country"),  # the search is fuzzy, so say which place this is
            "temperature_c": float(now["temperature_2m"]),
            "condition": next((words for words, codes in _CONDITIONS.items() if now["weather_code"] in codes), None),
            "source": "Open-Meteo.com",
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError("Open-Meteo's reply held no weather reading.", type="bad_reply") from None


def _fetch(url: str, **query: Any) -> Any:
    import httpx2

    return httpx2.get(url, params=query, timeout=10).raise_for_status().json()
