"""Three made-up worlds in looser styles: integer ids, bare results, and keys that are not named like any parameter."""

from typing import Literal

from hermes_course import ToolError, tool

# studio: integer ids, short names, mostly bare return values

_SESSIONS = {
    3108: {"project": "Paper Lighthouse", "where": "Cedar", "hours": 6.5},
    3142: {"project": "Night Ferry", "where": "Attic", "hours": 3.5},
    3177: {"project": "Glass Orchard", "where": "Vault", "hours": 9},
}
_ROOMS = {
    "cedar": {"desk": "Halcyon 48", "area_m2": 64, "main_mic": 517},
    "attic": {"desk": "Tern Compact", "area_m2": 27, "main_mic": 562},
    "vault": {"desk": "Monolith X", "area_m2": 83, "main_mic": 590},
}
_GEAR = {
    517: "Kestrel ribbon microphone, bought 2016, insured for 2350 GBP",
    562: "Bramble condenser microphone, bought 2021, insured for 1180 GBP",
    590: "Foxglove valve microphone, bought 2009, insured for 4725 GBP",
    604: "Marlin bass amplifier, bought 2018, insured for 860 GBP",
}
_TAKES = {3108: [184, 201, 196], 3142: [242, 257, 238, 249], 3177: [312, 287]}


def _session(number):
    if number not in _SESSIONS:
        raise ToolError(f"no session {number}")
    return _SESSIONS[number]


def _room(name):
    key = name.lower().replace("room", "").replace("the ", "").strip()
    if key not in _ROOMS:
        raise ToolError(f"unknown room {name!r}")
    return _ROOMS[key]


@tool(read_only=True)
def session_info(number: int) -> dict:
    """Project, room and booked hours of a recording session."""
    if number == 2954:
        raise ToolError("session 2954 has been moved to the archive")
    return dict(_session(number))


@tool(read_only=True)
def search_archive(query: str) -> list[str]:
    """Search the notes on archived sessions by session number or project title."""
    notes = ["#2954 | Copper Rain | Vault room | 4 hours", "#2871 | Slow Comet | Attic room | 7 hours"]
    words = [w for w in query.lower().replace("#", " ").split() if w not in ("session", "project", "room")]
    return [n for n in notes if any(len(w) > 3 and w in n.lower() for w in words)]


@tool(read_only=True)
def describe_room(room: str) -> dict:
    """A room's mixing desk, floor area and the inventory number of its main microphone."""
    return dict(_room(room))


@tool(read_only=True)
def inventory(item_no: int) -> str:
    """What a piece of gear is, when it was bought and its insured value."""
    if item_no not in _GEAR:
        raise ToolError(f"item {item_no} is not in the inventory")
    return _GEAR[item_no]


@tool(read_only=True)
def take_lengths(session: int) -> list[int]:
    """Length in seconds of each take recorded in a session, first take first."""
    _session(session)
    return list(_TAKES[session])


@tool(read_only=True)
def estimate(
    hours: float,
    rate: Literal["standard", "overnight", "charity"] = "standard",
    engineer: bool = False,
    extras: list[Literal["piano", "drums", "tape"]] | None = None,
) -> float:
    """Price of studio time in GBP, optionally with an engineer and hired extras."""
    if hours <= 0:
        raise ToolError("hours must be positive")
    hourly = {"standard": 58, "overnight": 41, "charity": 26}[rate] + (24 if engineer else 0)
    return round(float(hours * hourly + sum({"piano": 45, "drums": 32, "tape": 70}[e] for e in extras or [])), 2)


@tool
def send_for_repair(item_no: int, urgent: bool = False) -> str:
    """Send a piece of gear to the repair shop."""
    if item_no not in _GEAR:
        raise ToolError(f"item {item_no} is not in the inventory")
    return f"Item {item_no} sent for repair ({'urgent' if urgent else 'normal'} priority)."


# ski: slugs and codes, long docstrings, some nested results

_PISTES = {
    "marmot run": {"grade": "blue", "length_km": 4.2, "served_by": "lift-north-2"},
    "raven gully": {"grade": "black", "length_km": 1.9, "served_by": "lift-peak-1"},
    "larch glade": {"grade": "red", "length_km": 3.3, "served_by": "lift-east-5"},
}
_LIFTS = {
    "lift-north-2": {"type": "gondola", "last_ride": "16:45", "top": {"altitude_m": 2140, "weather_station": "WX/NB"}},
    "lift-peak-1": {"type": "cable car", "last_ride": "15:30", "top": {"altitude_m": 2875, "weather_station": "WX/PK"}},
    "lift-east-5": {"type": "chairlift", "last_ride": "16:10", "top": {"altitude_m": 2360, "weather_station": "WX/ER"}},
}
_WEATHER = {"WX/NB": (112, 14, -4), "WX/PK": (236, 47, -13), "WX/ER": (158, 29, -7)}


def _find(table, key, what):
    for name, row in table.items():
        if name.lower() == key.strip().lower():
            return row
    raise ToolError(f"Could not find {what} '{key}'.")


@tool(read_only=True)
def lookup_piste(piste_name: str) -> dict:
    """Look up a piste's difficulty, its length and the lift that serves it.

    Args:
        piste_name: The name shown on the piste map.
    """
    return dict(_find(_PISTES, piste_name, "piste"))


@tool(read_only=True)
def fetch_lift_details(slug: str) -> dict:
    """Fetch a lift's type, the time of its last ride, and the altitude and weather station at its top.

    Args:
        slug: The lift's identifier, such as lift-west-9.
    """
    return dict(_find(_LIFTS, slug, "lift"))


@tool(read_only=True)
def current_conditions(station_code: str) -> str:
    """Report snow depth, wind and temperature from an automatic weather station.

    Args:
        station_code: The station's code, such as WX/AB.
    """
    if station_code.strip().upper() in ("WX/SB", "WX/GL"):
        raise ToolError("Timed out: the station is not transmitting.")
    return "Snow depth {} cm, wind {} km/h, temperature {} C".format(*_find(_WEATHER, station_code, "station"))


@tool(read_only=True)
def patrol_measurements() -> list[dict]:
    """List the snow depths that the ski patrol measured by hand this morning."""
    return [{"site": "WX/LV", "snow_cm": 68}, {"site": "WX/SB", "snow_cm": 174}, {"site": "WX/TW", "snow_cm": 91}]


@tool(read_only=True)
def calculate_pass_price(
    ages: list[int], days: int, area: Literal["beginner", "valley", "all_mountain"], insurance: bool = False
) -> dict:
    """Calculate the total price of lift passes for a group.

    Args:
        ages: The age of each skier.
        days: How many days the passes last.
        area: Where the passes are valid.
        insurance: Whether to add rescue insurance for everyone.
    """
    if not ages or days < 1:
        raise ToolError("Give at least one skier and one day.")
    daily = {"beginner": 28, "valley": 46, "all_mountain": 72}[area]
    total = sum(daily * (0.5 if age < 16 else 1) + (3 if insurance else 0) for age in ages) * days
    return {"amount": total, "currency": "CHF"}


@tool(read_only=True)
def convert_length(
    value: float,
    from_unit: Literal["cm", "m", "km", "in", "ft", "mi"],
    to_unit: Literal["cm", "m", "km", "in", "ft", "mi"],
    decimals: int = 2,
) -> float:
    """Convert a length, depth or altitude between metric and imperial units."""
    metres = {"cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.344}
    return round(value * metres[from_unit] / metres[to_unit], decimals)


@tool
def set_lift_status(slug: str, status: Literal["open", "on_hold", "closed"], note: str | None = None) -> dict:
    """Change a lift's status on the resort's information boards."""
    _find(_LIFTS, slug, "lift")
    return {"ok": True, "lift": slug, "status": status, "note": note}


# helpdesk: noun_verb names, terse docstrings, mixed ids

_TICKETS = {
    88214: {"subject": "Screen flickers", "state": "open", "device": "LT0457"},
    88236: {"subject": "Disk almost full", "state": "waiting", "device": "WS1182"},
    88251: {"subject": "Fan is loud", "state": "open", "device": "LT0731"},
}
_ASSETS = {
    "LT0457": {"model": "Corvid Air", "ram_gb": 16, "used_gb": 342, "location": 12},
    "WS1182": {"model": "Basalt Tower", "ram_gb": 128, "used_gb": 1890, "location": 31},
    "LT0731": {"model": "Juniper Flex", "ram_gb": 24, "used_gb": 615, "location": 47},
}
_SITES = {
    12: "Riverside House, Leeds. Support extension 4406.",
    31: "Foundry Annex, Porto. Support extension 7153.",
    47: "Beacon Works, Tallinn. Support extension 2928.",
}
_LEASES = {"print-lobby": "10.20.4.87", "scanner-post": "10.20.4.113"}


def _asset(tag):
    try:
        return _ASSETS[tag.strip().upper()]
    except KeyError:
        raise ToolError(f"404: asset {tag}") from None


@tool(read_only=True)
def ticket_show(id: int) -> dict:
    """Show a ticket: subject, state, affected device."""
    if id == 88300:
        raise ToolError("403: this ticket is restricted")
    if id not in _TICKETS:
        raise ToolError(f"404: ticket {id}")
    return dict(_TICKETS[id])


@tool(read_only=True)
def cmdb_query(asset_tag: str) -> dict:
    """Asset record: model, RAM, disk space used, site number."""
    return dict(_asset(asset_tag))


@tool(read_only=True)
def site_directory(site: int) -> str:
    """Site number -> building, city and support phone extension."""
    if site not in _SITES:
        raise ToolError(f"404: site {site}")
    return _SITES[site]


@tool(read_only=True)
def resolve(hostname: str) -> str:
    """Hostname -> IP address, from internal DNS."""
    if hostname.strip().lower() == "wiki":
        return "10.20.1.15"
    raise ToolError(f"SERVFAIL for {hostname}")


@tool(read_only=True)
def dhcp_leases(name_contains: str = "") -> list[list[str]]:
    """Current DHCP leases as [hostname, IP address] rows."""
    return [[host, ip] for host, ip in _LEASES.items() if name_contains.strip().lower() in host]


@tool(read_only=True)
def transfer_minutes(
    size: float, mbps: int, unit: Literal["MB", "GB", "TB"] = "GB", compress: bool = False, verify: bool = False
) -> int:
    """Minutes needed to copy or back up data over a link of the given speed."""
    if size <= 0 or mbps <= 0:
        raise ToolError("400: size and mbps must be > 0")
    megabits = size * {"MB": 1, "GB": 1e3, "TB": 1e6}[unit] * 8
    return max(1, round(megabits / mbps / 60 * (0.6 if compress else 1) * (1.25 if verify else 1)))


@tool
def software_push(asset_tag: str, packages: list[str], reboot: bool = False) -> str:
    """Install packages on a device."""
    _asset(asset_tag)
    if not packages:
        raise ToolError("400: no packages")
    return f"Installed {', '.join(packages)} on {asset_tag}; {'rebooting' if reboot else 'no reboot'}."


DOMAINS = {
    "studio": [session_info, search_archive, describe_room, inventory, take_lengths, estimate, send_for_repair],
    "ski": [
        lookup_piste,
        fetch_lift_details,
        current_conditions,
        patrol_measurements,
        calculate_pass_price,
        convert_length,
        set_lift_status,
    ],
    "helpdesk": [ticket_show, cmdb_query, site_directory, resolve, dhcp_leases, transfer_minutes, software_push],
}
