"""Small worlds that the planner is tuned on. All data is made up."""

from typing import Literal

from hermes_course import ToolError, tool
from hermes_course.toolbox import library
from hermes_course.toolbox.calculator import calculate
from hermes_course.toolbox.library import look_up

read = tool(read_only=True)


@read
def calculator(expression: str) -> str:
    """Work out an arithmetic expression, such as 12.5 * 4."""
    return calculate(expression)


# shop

ORDERS = {
    "A-1042": {"product": "desk lamp", "total_usd": 86.5, "tracking_number": "ZX90417"},
    "A-2210": {"product": "kettle", "total_usd": 39.9, "tracking_number": "ZX31188"},
    "A-3307": {"product": "monitor", "total_usd": 249, "tracking_number": "ZX77205"},
}
PRODUCTS = {
    "desk lamp": {"price_usd": 43.25, "in_stock": 17, "supplier_id": "S-8"},
    "kettle": {"price_usd": 39.9, "in_stock": 64, "supplier_id": "S-3"},
    "monitor": {"price_usd": 249, "in_stock": 5, "supplier_id": "S-6"},
}


@read
def get_order(order_id: str) -> dict:
    """Get an order's product, total and tracking number."""
    if order_id.upper().startswith("B-"):
        raise ToolError("This order has been moved to the archive.")
    return look_up(ORDERS, order_id, "order")


@read
def get_archived_order(order_id: str) -> dict:
    """Get an old order from the archive. Use it when get_order cannot."""
    return look_up({"B-118": {"product": "toaster", "total_usd": 57.8}}, order_id, "archived order")


@read
def track_parcel(tracking_number: str) -> dict:
    """Find where a parcel is now."""
    places = {"ZX90417": "Leipzig", "ZX31188": "Porto", "ZX77205": "Ghent"}
    return {"location": look_up(places, tracking_number, "parcel"), "status": "in transit"}


@read
def get_product(name: str) -> dict:
    """Get a product's price, stock and supplier id."""
    return look_up(PRODUCTS, name, "product")


@read
def get_supplier(supplier_id: str) -> dict:
    """Get a supplier's name and country."""
    rows = {"S-8": ("Brightworks", "Denmark"), "S-3": ("Boilright", "Poland"), "S-6": ("Pixelhaus", "Taiwan")}
    return dict(zip(("company", "country"), look_up(rows, supplier_id, "supplier"), strict=True))


@tool
def refund_order(order_id: str, amount: float) -> str:
    """Refund an amount of money for an order."""
    look_up(ORDERS, order_id, "order")
    return f"Refunded {amount:g} USD for order {order_id}."


# travel


@read
def get_booking(reference: str) -> dict:
    """Get the flight number and hotel of a booking."""
    rows = {"KQ7T": ("LH438", "Harbour Inn"), "MW2P": ("AF276", "Maple House")}
    return dict(zip(("flight", "hotel"), look_up(rows, reference, "booking"), strict=True))


@read
def flight_status(flight_number: str) -> dict:
    """Get a flight's destination, gate and delay."""
    rows = {"LH438": ("Dallas", "B27", 35), "AF276": ("Tokyo", "K41", 10), "BA117": ("Boston", "C52", 55)}
    return dict(zip(("destination", "gate", "delay_minutes"), look_up(rows, flight_number, "flight"), strict=True))


@read
def get_weather(city: str) -> str:
    """Get the current weather in a city."""
    if city.casefold() == "lima":
        raise ToolError("The weather service is not responding.")
    rows = {"Dallas": "31 C, sunny", "Tokyo|东京": "18 C, rain", "Boston": "9 C, windy", "Cairo": "36 C, clear"}
    return look_up(rows, city, "city")


@read
def backup_weather(city: str) -> str:
    """A slower weather source, for when the main one fails."""
    return look_up({"Lima": "21 C, fog"}, city, "city")


@read
def hotel_price(hotel: str, nights: int = 1) -> dict:
    """Get the price of a stay at a hotel, in euros."""
    return {"total_eur": look_up({"Harbour Inn": 128, "Maple House": 94}, hotel, "hotel") * nights}


@read
def convert_currency(
    amount: float, source: Literal["EUR", "USD", "JPY"], target: Literal["EUR", "USD", "JPY"]
) -> float:
    """Convert an amount of money from one currency to another."""
    per_euro = {"EUR": 1, "USD": 1.08, "JPY": 163}
    return round(amount / per_euro[source] * per_euro[target], 2)


# home


@read
def room_devices(room: str) -> dict:
    """Get the ids of the heater and the sensor in a room."""
    rows = {"kitchen|厨房": ("H-12", "T-40"), "study|书房": ("H-27", "T-53"), "attic": ("H-35", "T-68")}
    return dict(zip(("heater_id", "sensor_id"), look_up(rows, room, "room"), strict=True))


@read
def read_sensor(sensor_id: str) -> dict:
    """Read the live temperature and humidity from a sensor."""
    if sensor_id == "T-68":
        raise ToolError("The sensor is offline.")
    rows = {"T-40": (23.5, 61), "T-53": (19.2, 44)}
    return dict(zip(("temperature_c", "humidity_percent"), look_up(rows, sensor_id, "sensor"), strict=True))


@read
def last_logged_reading(sensor_id: str) -> dict:
    """Get the last stored reading of a sensor that is offline."""
    return look_up({"T-68": {"temperature_c": 14.8}}, sensor_id, "logged reading for")


@read
def energy_used(heater_id: str) -> float:
    """Get the kWh that a heater used this month."""
    return look_up({"H-12": 142.5, "H-27": 88, "H-35": 203}, heater_id, "heater")


@tool
def set_heater(heater_id: str, temperature: float, eco: bool = False) -> str:
    """Set the target temperature of a heater."""
    energy_used(heater_id)
    return f"Heater {heater_id} is set to {temperature:g} C."


# fleet


@read
def get_delivery(delivery_id: str) -> dict:
    """Get the van, distance and weight of a delivery."""
    rows = {"D-610": ("VN-21", 184, 730), "D-725": ("VN-48", 96, 415), "D-839": ("VN-33", 257, 120)}
    return dict(zip(("van", "distance_km", "weight_kg"), look_up(rows, delivery_id, "delivery"), strict=True))


@read
def get_van(plate: str) -> dict:
    """Get a van's model, mileage and home depot."""
    rows = {"VN-21": ("Transit", 84210, "Northgate"), "VN-48": ("Sprinter", 30975, "Dockside"), "VN-33": ("Ducato", 121640, "Eastfield")}  # fmt: skip  # noqa: E501
    return dict(zip(("model", "mileage_km", "depot"), look_up(rows, plate, "van"), strict=True))


@read
def get_depot(name: str) -> str:
    """Get the address and phone number of a depot."""
    rows = {"Northgate": "Mill Lane, phone 555-0142", "Dockside": "Quay Street, phone 555-0177", "Eastfield": "Barley Road, phone 555-0163"}  # fmt: skip  # noqa: E501
    return look_up(rows, name, "depot")


@read
def gps_position(plate: str) -> str:
    """Get the town that a van is in right now."""
    if plate.upper() == "VN-33":
        raise ToolError("No GPS signal from this van.")
    return look_up({"VN-21": "Utrecht", "VN-48": "Bremen"}, plate, "van")


@read
def last_check_in(plate: str) -> str:
    """Get the town where a van last checked in. Use it if GPS is unavailable."""
    return look_up({"VN-33": "Lille"}, plate, "check-in for")


@tool
def book_service(plate: str, kind: Literal["oil", "tyres", "brakes"]) -> dict:
    """Book a workshop service for a van."""
    get_van(plate)
    return {"booked": True, "ticket": "W-5508"}


# campus


@read
def search_course(title: str) -> dict:
    """Find a course's code and credits by its title."""
    rows = {
        "Linear Algebra|线性代数": ("MA201", 6),
        "Organic Chemistry": ("CH310", 8),
        "Medieval History": ("HI150", 4),
    }
    return dict(zip(("course_code", "credits"), look_up(rows, title, "course"), strict=True))


@read
def get_timetable(course_code: str) -> dict:
    """Get the day and room of a course's lectures."""
    if course_code.upper() == "PH220":
        raise ToolError("The timetable server timed out.")
    rows = {"MA201": ("Tuesday", "R-114"), "CH310": ("Friday", "R-302"), "HI150": ("Monday", "R-027")}
    return dict(zip(("day", "room"), look_up(rows, course_code, "course code"), strict=True))


@read
def cached_timetable(course_code: str) -> dict:
    """Yesterday's copy of the timetable, for when the server is down."""
    return look_up({"PH220": {"day": "Thursday", "room": "R-219"}}, course_code, "cached course")


@read
def room_info(room: str) -> dict:
    """Get the building and the number of seats of a room."""
    rows = {"R-114": ("Cedar Hall", 140), "R-302": ("Science Tower", 75), "R-027": ("West Wing", 48)}
    return dict(zip(("building", "seats"), look_up(rows, room, "room"), strict=True))


@read
def tuition_fee(credits: int, international: bool = False) -> int:
    """Get the fee in dollars for a number of credits."""
    return credits * (410 if international else 185)


@tool
def enroll(student_id: str, course_code: str) -> str:
    """Enroll a student in a course."""
    get_timetable(course_code)
    return f"Student {student_id} is enrolled in {course_code}."


DOMAINS = {
    "shop": [get_order, get_archived_order, track_parcel, get_product, get_supplier, refund_order],
    "travel": [get_booking, flight_status, get_weather, backup_weather, hotel_price, convert_currency],
    "library": library.TOOLS,
    "home": [room_devices, read_sensor, last_logged_reading, energy_used, set_heater, calculator],
    "fleet": [get_delivery, get_van, get_depot, gps_position, last_check_in, book_service, calculator],
    "campus": [search_course, get_timetable, cached_timetable, room_info, tuition_fee, enroll],
}
