"""Two small made-up worlds: a harbour and a museum."""

from typing import Literal

from hermes_course import ToolError, tool
from hermes_course.toolbox.library import look_up

read = tool(read_only=True)


# harbour

CONTAINERS = {
    "CN-4471": {"cargo": "coffee beans", "weight_tonnes": 18.4, "vessel": "Silver Tern"},
    "CN-5820": {"cargo": "floor tiles", "weight_tonnes": 26.7, "vessel": "Amber Dawn"},
    "CN-6093": {"cargo": "bicycles", "weight_tonnes": 9.2, "vessel": "Polar Reed"},
}
VESSELS = {
    "Silver Tern": {"berth_id": "Q4", "length_m": 212, "next_port": "Valencia"},
    "Amber Dawn": {"berth_id": "Q7", "length_m": 168, "next_port": "Gdansk"},
    "Polar Reed": {"berth_id": "Q2", "length_m": 143, "next_port": "Bergen"},
}
BERTHS = {
    "Q2": {"terminal": "Saltmarsh", "depth_m": 11.5, "cranes": 3},
    "Q4": {"terminal": "Ironside", "depth_m": 15.8, "cranes": 6},
    "Q7": {"terminal": "Millpoint", "depth_m": 13.6, "cranes": 5},
}


@read
def get_container(container_id: str) -> dict:
    """Get a container's cargo, weight and vessel."""
    if container_id.strip().upper() == "CN-7315":
        raise ToolError("The yard record for this container is locked.")
    return look_up(CONTAINERS, container_id, "container")


@read
def customs_declaration(container_id: str) -> dict:
    """Get the cargo and weight declared to customs. Useful when the yard record cannot be read."""
    rows = {**CONTAINERS, "CN-7315": {"cargo": "copper wire", "weight_tonnes": 22.9}}
    row = look_up(rows, container_id, "declaration for container")
    return {"cargo": row["cargo"], "weight_tonnes": row["weight_tonnes"]}


@read
def get_vessel(name: str) -> dict:
    """Get a vessel's berth, length and next port."""
    return look_up(VESSELS, name, "vessel")


@read
def get_berth(berth_id: str) -> dict:
    """Get a berth's terminal, water depth and number of cranes."""
    return look_up(BERTHS, berth_id, "berth")


@read
def storage_quote(weight_tonnes: float, days: int, refrigerated: bool = False) -> dict:
    """Get the price of storing cargo in the yard, in euros."""
    if weight_tonnes <= 0 or days < 1:
        raise ToolError("The weight and the number of days must be above zero.")
    return {"total_eur": round(weight_tonnes * days * (5.5 if refrigerated else 3.25), 2)}


@tool
def book_tugs(berth_id: str, count: int = 1) -> str:
    """Book tugboats to come to a berth."""
    look_up(BERTHS, berth_id, "berth")
    if count < 1:
        raise ToolError("Book at least one tug.")
    return f"Booked {count} tug(s) for berth {berth_id}."


# museum

EXHIBITS = {
    "EX-204": {"title": "Bronze Astrolabe", "material": "bronze", "year": 1584, "gallery_id": "G3"},
    "EX-317": {"title": "Heron Vase", "material": "porcelain", "year": 1726, "gallery_id": "G8"},
    "EX-452": {"title": "Orchard Tapestry", "material": "wool", "year": 1653, "gallery_id": "G5"},
}
GALLERIES = {
    "G3": {"name": "Compass Room", "capacity": 45, "sensor_id": "SN-61"},
    "G5": {"name": "Loom Hall", "capacity": 120, "sensor_id": "SN-74"},
    "G8": {"name": "Lantern Court", "capacity": 85, "sensor_id": "SN-29"},
}
SENSORS = {
    "SN-61": {"temperature_c": 19.5, "humidity_percent": 42},
    "SN-74": {"temperature_c": 17.8, "humidity_percent": 53},
    "SN-29": {"temperature_c": 21.3, "humidity_percent": 47},
}


@read
def get_exhibit(exhibit: str) -> dict:
    """Get an exhibit's material, year and gallery, by its id or title."""
    return look_up({f"{key}|{row['title']}": row for key, row in EXHIBITS.items()}, exhibit, "exhibit")


@read
def get_gallery(gallery_id: str) -> dict:
    """Get a gallery's name, visitor capacity and climate sensor id."""
    return look_up(GALLERIES, gallery_id, "gallery")


@read
def read_sensor(sensor_id: str) -> dict:
    """Read the temperature and humidity from a climate sensor."""
    if sensor_id.strip().upper() == "SN-88":
        raise ToolError("The sensor is offline.")
    return look_up(SENSORS, sensor_id, "sensor")


@read
def last_logged_reading(sensor_id: str) -> dict:
    """Get a sensor's latest entry in the climate log, for when it cannot be read live."""
    return look_up({**SENSORS, "SN-88": {"temperature_c": 16.4, "humidity_percent": 58}}, sensor_id, "sensor")


@read
def tour_price(
    visitors: int, ticket: Literal["adult", "student", "child"] = "adult", audio_guide: bool = False
) -> dict:
    """Get the price of a group tour, in euros."""
    if visitors < 1:
        raise ToolError("A tour needs at least one visitor.")
    each = look_up({"adult": 16.5, "student": 11, "child": 7}, ticket, "ticket") + (3.5 if audio_guide else 0)
    return {"total_eur": visitors * each}


@tool
def schedule_cleaning(gallery_id: str, shift: Literal["morning", "evening"]) -> str:
    """Schedule the cleaning of a gallery."""
    look_up(GALLERIES, gallery_id, "gallery")
    return f"Scheduled the cleaning of gallery {gallery_id} for the {shift} shift."


DOMAINS = {
    "harbour": [get_container, customs_declaration, get_vessel, get_berth, storage_quote, book_tugs],
    "museum": [get_exhibit, get_gallery, read_sensor, last_logged_reading, tour_price, schedule_cleaning],
}
