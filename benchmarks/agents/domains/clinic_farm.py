"""Two more made-up worlds that the planner is tuned on, written without sight of its code."""

from typing import Literal

from hermes_course import ToolError, tool
from hermes_course.toolbox.library import look_up

read = tool(read_only=True)


# clinic

PETS = {
    "Biscuit": {"pet_id": "P-204", "species": "dog", "weight_kg": 18.4},
    "Pebble": {"pet_id": "P-377", "species": "cat", "weight_kg": 4.6},
    "Waffles": {"pet_id": "P-519", "species": "dog", "weight_kg": 27.5},
    "Turnip": {"pet_id": "P-682", "species": "rabbit", "weight_kg": 2.3},
}
VISITS = {
    "P-204": {"diagnosis": "arthritis", "medicine": "Flexorin", "bill_eur": 142.5},
    "P-377": {"diagnosis": "ear infection", "medicine": "Otavex", "bill_eur": 78},
    "P-519": {"diagnosis": "dermatitis", "medicine": "Dermalux", "bill_eur": 116},
    "P-682": {"diagnosis": "conjunctivitis", "medicine": "Ocurel", "bill_eur": 53},
}
MEDICINES = {
    "Flexorin": {"mg_per_kg": 2.5, "packs_in_stock": 41, "cabinet": "M7"},
    "Otavex": {"mg_per_kg": 1.5, "packs_in_stock": 26, "cabinet": "R12"},
    "Dermalux": {"mg_per_kg": 3, "packs_in_stock": 73, "cabinet": "T5"},
    "Ocurel": {"mg_per_kg": 4, "packs_in_stock": 19, "cabinet": "W8"},
}


@read
def find_pet(name: str) -> dict:
    """Find a pet's id, species and weight by its name."""
    if name.strip().casefold() == "noodle":
        raise ToolError("This pet is registered at the partner clinic.")
    return look_up(PETS, name, "pet")


@read
def search_partner_clinic(name: str) -> dict:
    """Search the partner clinic's records, for pets that are not registered here."""
    return look_up({"Noodle": {"species": "ferret", "weight_kg": 1.35}}, name, "partner clinic pet")


@read
def last_visit(pet_id: str) -> dict:
    """Get the diagnosis, prescribed medicine and bill of a pet's latest visit."""
    return look_up(VISITS, pet_id, "pet id")


@read
def get_medicine(name: str) -> dict:
    """Get a medicine's dose rate, stock and storage cabinet."""
    return look_up(MEDICINES, name, "medicine")


@read
def daily_dose(medicine: str, weight_kg: float) -> dict:
    """Work out the daily dose of a medicine for an animal of a given weight."""
    if weight_kg <= 0:
        raise ToolError("The weight must be above zero.")
    return {"dose_mg": round(look_up(MEDICINES, medicine, "medicine")["mg_per_kg"] * weight_kg, 2)}


@tool
def book_appointment(pet_id: str, service: Literal["checkup", "vaccination", "dental"], urgent: bool = False) -> str:
    """Book the next free appointment for a pet."""
    look_up(VISITS, pet_id, "pet id")
    return f"Booked a {service} appointment for {pet_id} {'today' if urgent else 'on Thursday'}."


# farm

FIELDS = {
    "Long Meadow": {"crop": "barley", "hectares": 14.5, "sensor_id": "SN-31"},
    "Mill Acre": {"crop": "wheat", "hectares": 22, "sensor_id": "SN-47"},
    "Stony Ridge": {"crop": "oats", "hectares": 8.2, "sensor_id": "SN-58"},
    "Willow Bend": {"crop": "maize", "hectares": 17, "sensor_id": "SN-64"},
}
CROPS = {
    "barley|大麦": {"harvest_month": "July", "price_eur_per_tonne": 185, "silo_id": "SL-2"},
    "wheat|小麦": {"harvest_month": "August", "price_eur_per_tonne": 228, "silo_id": "SL-5"},
    "oats|oat|燕麦": {"harvest_month": "September", "price_eur_per_tonne": 167, "silo_id": "SL-7"},
    "maize|corn|玉米": {"harvest_month": "October", "price_eur_per_tonne": 203, "silo_id": "SL-9"},
}


@read
def get_field(name: str) -> dict:
    """Get a field's crop, area and soil sensor id."""
    return look_up(FIELDS, name, "field")


@read
def read_sensor(sensor_id: str, depth: Literal["shallow", "deep"] = "shallow") -> dict:
    """Read the soil moisture and temperature from a sensor."""
    if sensor_id.strip().upper() == "SN-86":
        raise ToolError("The sensor is offline.")
    rows = {
        "SN-31": {"shallow": (24, 16), "deep": (33, 11)},
        "SN-47": {"shallow": (29, 15), "deep": (38, 12)},
        "SN-58": {"shallow": (13, 19), "deep": (21, 14)},
        "SN-64": {"shallow": (36, 18), "deep": (44, 10)},
    }
    return dict(zip(("moisture_percent", "temperature_c"), look_up(rows, sensor_id, "sensor")[depth], strict=True))


@read
def satellite_estimate(sensor_id: str) -> dict:
    """Estimate the soil moisture around a sensor from satellite images, when it cannot be read."""
    return {"moisture_percent": look_up({"SN-86": 27}, sensor_id, "satellite estimate for sensor")}


@read
def get_crop(name: str) -> dict:
    """Get a crop's harvest month, price and the silo that stores it."""
    return look_up(CROPS, name, "crop")


@read
def silo_status(silo_id: str) -> dict:
    """Get how many tonnes a silo holds and where it stands."""
    rows = {
        "SL-2": (96, "Brook Yard"),
        "SL-5": (310, "Quarry Lane"),
        "SL-7": (74, "Orchard Gate"),
        "SL-9": (152, "Ferry Road"),
    }
    return dict(zip(("stored_tonnes", "location"), look_up(rows, silo_id, "silo"), strict=True))


@tool
def order_seed(crop: str, hectares: float, organic: bool = False) -> str:
    """Order enough seed of a crop to sow an area."""
    look_up(CROPS, crop, "crop")
    if hectares <= 0:
        raise ToolError("The area must be above zero.")
    return f"Ordered {'organic' if organic else 'standard'} {crop} seed for {hectares:g} hectares."


DOMAINS = {
    "clinic": [find_pet, search_partner_clinic, last_visit, get_medicine, daily_dose, book_appointment],
    "farm": [get_field, read_sensor, satellite_estimate, get_crop, silo_status, order_seed],
}
