"""Two made-up domains: a wholesale bakery and a regional railway."""

from typing import Literal

from hermes_course import ToolError, tool

# bakery

ORDERS = {
    "WO-2118": {"customer_id": "C-31", "sku": "RYE-08", "quantity": 140, "status": "baking"},
    "WO-2164": {"customer_id": "C-47", "sku": "BRI-12", "quantity": 260, "status": "confirmed"},
    "WO-2207": {"customer_id": "C-52", "sku": "SRD-05", "quantity": 75, "status": "packed"},
    "WO-2239": {"customer_id": "C-47", "sku": "BAG-03", "quantity": 320, "status": "confirmed"},
}
PRODUCTS = {
    "RYE-08": {"name": "Dark rye loaf", "unit_price": 2.85, "shelf_life_hours": 96, "main_flour": "wholegrain rye"},
    "BRI-12": {"name": "Brioche bun", "unit_price": 0.65, "shelf_life_hours": 60, "main_flour": "white wheat"},
    "SRD-05": {"name": "Country sourdough", "unit_price": 3.4, "shelf_life_hours": 84, "main_flour": "spelt"},
    "BAG-03": {"name": "Baguette", "unit_price": 1.15, "shelf_life_hours": 18, "main_flour": "white wheat"},
}
CUSTOMERS = {
    "C-31": {"name": "Old Mill Canteen", "town": "Fernwick", "route": "R-6", "payment_days": 30},
    "C-47": {"name": "Lakeside Hotel", "town": "Otterby", "route": "R-9", "payment_days": 45},
    "C-52": {"name": "Blue Kettle Cafe", "town": "Sedgeford", "route": "R-4", "payment_days": 14},
    "C-68": {"name": "Hilltop Grocers", "town": "Cragmoor", "route": "R-11", "payment_days": 21},
}
ROUTES = {
    "R-4": {"van": "VAN-17", "depot": "Maltings", "stops": 13, "distance_km": 58},
    "R-6": {"van": "VAN-23", "depot": "Canal Yard", "stops": 19, "distance_km": 74},
    "R-9": {"van": "VAN-38", "depot": "Northgate", "stops": 16, "distance_km": 112},
    "R-11": {"van": "VAN-42", "depot": "Canal Yard", "stops": 7, "distance_km": 93},
}
ARCHIVE = {"WO-1876": {"customer_id": "C-68", "sku": "BAG-03", "quantity": 185, "status": "delivered"}}


def _find(table, key, label):
    wanted = key.strip().lower()
    for row_id, row in table.items():
        if wanted in (row_id.lower(), row.get("name", "").lower()):
            return {"id": row_id, **row}
    raise ToolError(f"No {label} found for {key!r}.")


@tool(read_only=True)
def get_order(order_id: str, archived: bool = False) -> dict:
    """Fetch a wholesale order by id; set archived to look among closed orders."""
    if not archived and order_id.strip().upper() in ARCHIVE:
        raise ToolError(f"Order {order_id} is closed and has been moved to the archive.")
    return _find(ARCHIVE if archived else ORDERS, order_id, "order")


@tool(read_only=True)
def get_product(product: str) -> dict:
    """Look up a product's unit price (GBP), shelf life and flour by SKU or name."""
    return _find(PRODUCTS, product, "product")


@tool(read_only=True)
def get_customer(customer: str) -> dict:
    """Look up a customer's town, delivery route and payment terms by id or business name."""
    return _find(CUSTOMERS, customer, "customer")


@tool(read_only=True)
def get_route(route_id: str) -> dict:
    """Return the van, depot, stop count and length of a delivery route."""
    if route_id.strip().upper() == "R-11":
        raise ToolError("Route planner returned 503 for R-11; the route is being rebuilt.")
    return _find(ROUTES, route_id, "route")


@tool(read_only=True)
def list_van_assignments() -> list:
    """List today's loading sheet: which van is loaded for each route."""
    return [{"route": route_id, "van": row["van"]} for route_id, row in ROUTES.items()]


@tool(read_only=True)
def calculate_quote(
    unit_price: float,
    quantity: int,
    delivery: Literal["pickup", "standard", "express"] = "pickup",
    sliced: bool = False,
    discount_pct: float | None = None,
) -> dict:
    """Work out the total in GBP for a quantity of one product, with optional slicing, delivery and discount."""
    fees = {"pickup": 0, "standard": 12, "express": 27.5}
    if unit_price <= 0 or quantity < 1:
        raise ToolError("unit_price and quantity must be positive.")
    if delivery not in fees:
        raise ToolError(f"delivery must be one of {', '.join(fees)}.")
    if not 0 <= (discount_pct or 0) <= 100:
        raise ToolError("discount_pct must be between 0 and 100.")
    goods = quantity * (unit_price + (0.08 if sliced else 0)) * (1 - (discount_pct or 0) / 100)
    return {"total_gbp": round(goods + fees[delivery], 2)}


@tool
def schedule_bake(sku: str, quantity: int, shift: Literal["night", "day"] = "night") -> dict:
    """Add a batch of a product to the production schedule."""
    if sku.strip().upper() not in PRODUCTS:
        raise ToolError(f"Unknown SKU {sku!r}.")
    if quantity < 1:
        raise ToolError("quantity must be positive.")
    return {"status": "scheduled", "sku": sku.strip().upper(), "quantity": quantity, "shift": shift}


# rail

_SERVICES = {
    "RV204": ("Ashcombe", "Wrenhaven", 86.5, "U-712"),
    "RV318": ("Wrenhaven", "Thornmere", 47.2, "U-655"),
    "RV426": ("Kestrel Bay", "Ashcombe", 132.0, "U-809"),
    "RV531": ("Thornmere", "Kestrel Bay", 64.8, "U-940"),
}
_UNITS = {
    "U-712": (186, "diesel", "Ashcombe"),
    "U-655": (124, "battery", "Thornmere"),
    "U-809": (248, "electric", "Wrenhaven"),
    "U-940": (162, "diesel", "Kestrel Bay"),
}
_STATIONS = {"Ashcombe": (6, 340), "Wrenhaven": (4, 215), "Thornmere": (2, 78), "Kestrel Bay": (3, 126)}
_DELAYS = {"RV204": 7, "RV318": 23, "RV426": 11}


def _train(train_no):
    code = train_no.replace(" ", "").upper()
    if code not in _SERVICES:
        raise ToolError(f"train {train_no} is not in the timetable")
    return code


def _unit(unit_no):
    code = unit_no.strip().upper()
    if code not in _UNITS:
        raise ToolError(f"unknown unit {unit_no} (unit numbers look like U-123)")
    return code


@tool(read_only=True)
def service_details(train_no: str) -> str:
    """Origin, destination, distance and assigned unit for a train service."""
    code = _train(train_no)
    origin, destination, km, unit = _SERVICES[code]
    return f"{code}: {origin} to {destination}, {km:g} km, worked by unit {unit}"


@tool(read_only=True)
def unit_info(unit_no: str) -> str:
    """Seats, traction and home station of a rolling stock unit."""
    code = _unit(unit_no)
    seats, traction, home = _UNITS[code]
    return f"{code}: {seats} seats, {traction} traction, home station {home}"


@tool(read_only=True)
def station_facilities(station: str) -> str:
    """Platform count and car parking at a station."""
    name = station.strip().title().removesuffix(" Station")
    if name not in _STATIONS:
        raise ToolError(f"no station called {station}")
    platforms, spaces = _STATIONS[name]
    return f"{name}: {platforms} platforms, {spaces} parking spaces"


@tool(read_only=True)
def live_delay(train_no: str) -> str:
    """Current delay of a train, from its on-board tracker."""
    code = _train(train_no)
    if code not in _DELAYS:
        raise ToolError(f"no tracker signal from {code}")
    return f"{code} is running {_DELAYS[code]} min late"


@tool(read_only=True)
def control_log(train_no: str | None = None) -> str:
    """Today's control room notes on delays and incidents, optionally for one train."""
    notes = {
        "RV318": "RV318 held for a level crossing fault, 23 min late",
        "RV531": "RV531 tracker faulty; signal box reports it 34 min late",
    }
    if not train_no:
        return "\n".join(notes.values())
    return notes.get(_train(train_no), "no notes for this train today")


@tool(read_only=True)
def fare_calc(
    km: float,
    passengers: int = 1,
    travel_class: Literal["standard", "first"] = "standard",
    round_trip: bool = False,
    bikes: int | None = None,
) -> str:
    """Total fare in euros for a journey of the given one-way distance."""
    rates = {"standard": 0.2, "first": 0.35}
    if km <= 0 or passengers < 1 or (bikes or 0) < 0:
        raise ToolError("km and passengers must be positive, and bikes cannot be negative")
    if travel_class not in rates:
        raise ToolError("travel_class is standard or first")
    total = km * rates[travel_class] * passengers * (1.8 if round_trip else 1) + 4.5 * (bikes or 0)
    return f"EUR {total:.2f}"


@tool
def report_defect(unit_no: str, system: Literal["doors", "brakes", "heating", "toilet"], urgent: bool = False) -> str:
    """Raise a maintenance ticket against a rolling stock unit."""
    return f"ticket MT-5093 raised for {_unit(unit_no)}: {system}, {'urgent' if urgent else 'routine'}"


DOMAINS = {
    "bakery": [get_order, get_product, get_customer, get_route, list_van_assignments, calculate_quote, schedule_bake],
    "rail": [service_details, unit_info, station_facilities, live_delay, control_log, fare_calc, report_defect],
}
