"""Two small made-up worlds that are kept out of tuning."""

from typing import Literal

from hermes_course import ToolError, tool
from hermes_course.toolbox.calculator import calculator

read = tool(read_only=True)


def _find(table: dict, key: str, what: str):
    for name, value in table.items():
        if name.casefold() == key.strip().casefold():
            return value
    raise ToolError(f"Unknown {what}: {key}")


# A veterinary practice

PETS = {
    "Biscuit": {"pet_id": "P-204", "species": "dog", "breed": "beagle", "weight_kg": 13.6, "owner_id": "OW-31"},
    "Mochi": {"pet_id": "P-317", "species": "cat", "breed": "ragdoll", "weight_kg": 5.2, "owner_id": "OW-58"},
    "Rocket": {"pet_id": "P-452", "species": "dog", "breed": "greyhound", "weight_kg": 31.4, "owner_id": "OW-76"},
    "Turnip": {"pet_id": "P-569", "species": "rabbit", "breed": "mini lop", "weight_kg": 1.8, "owner_id": "OW-31"},
    "Pickle": {"pet_id": "P-683", "species": "cat", "breed": "burmese", "weight_kg": 4.3, "owner_id": "OW-92"},
}
OWNERS = {
    "OW-31": {"home_branch": "Millbrook", "care_plan": "Basic", "balance_due_gbp": 0.0},
    "OW-58": {"home_branch": "Eastgate", "care_plan": "Premium", "balance_due_gbp": 27.5},
    "OW-76": {"home_branch": "Harbourside", "care_plan": "Senior", "balance_due_gbp": 146.8},
    "OW-92": {"home_branch": "Millbrook", "care_plan": "Basic", "balance_due_gbp": 63.25},
}
BRANCHES = {
    "Millbrook": {"address": "14 Tanner Street", "open_on_sundays": False, "parking_spaces": 9},
    "Eastgate": {"address": "82 Orchard Road", "open_on_sundays": True, "parking_spaces": 17},
    "Harbourside": {"address": "5 Capstan Lane", "open_on_sundays": False, "parking_spaces": 6},
}
LAB_RESULTS = {
    "P-204": {"glucose": "5.4 mmol/L", "creatinine": "88 umol/L"},
    "P-317": {"glucose": "6.7 mmol/L", "thyroxine": "34 nmol/L"},
    "P-452": {"creatinine": "139 umol/L", "thyroxine": "12 nmol/L"},
    "P-569": {},
}
VISITS = {
    "P-204": [
        {"date": "2026-02-17", "note": "Ear infection, left side. Prescribed Otomax drops."},
        {"date": "2025-09-03", "note": "Annual booster given. Routine bloods taken."},
    ],
    "P-317": [{"date": "2026-01-22", "note": "Routine bloods taken. Mild tartar."}],
    "P-452": [
        {"date": "2026-03-02", "note": "Stiff hind legs. Prescribed meloxicam."},
        {"date": "2025-11-19", "note": "Torn claw cleaned and dressed. Routine bloods taken."},
    ],
    "P-569": [{"date": "2025-12-08", "note": "Nails trimmed. Advised more hay."}],
    "P-683": [
        {"date": "2026-03-09", "note": "Kidney check. Lab phoned through creatinine of 212 umol/L. Renal diet."},
        {"date": "2025-10-14", "note": "Annual booster given."},
    ],
}
PROCEDURES = {"dental": (150, 4.0), "neutering": (120, 5.0), "xray": (85, 2.5)}  # base price, price per kg


@read
def find_pet(name: str) -> dict:
    """Look up a registered pet by its name."""
    return _find(PETS, name, "pet")


@read
def get_owner(owner_id: str) -> dict:
    """Get an owner's home branch, care plan and outstanding balance."""
    return _find(OWNERS, owner_id, "owner id")


@read
def get_branch(name: str) -> dict:
    """Get a branch's address, Sunday opening and parking."""
    return _find(BRANCHES, name, "branch")


@read
def get_lab_result(pet_id: str, test: Literal["glucose", "creatinine", "thyroxine"]) -> str:
    """Get a pet's latest blood test result from the lab."""
    if pet_id.strip().upper() == "P-683":
        raise ToolError("The lab's record for P-683 is unavailable.")
    result = _find(LAB_RESULTS, pet_id, "pet id").get(test.lower())
    if result is None:
        raise ToolError(f"No {test} result on file for {pet_id}.")
    return result


@read
def get_visit_notes(pet_id: str, limit: int | None = None) -> list[dict]:
    """List the notes from a pet's visits, newest first, with findings, results and prescriptions."""
    if limit is not None and limit < 1:
        raise ToolError("limit must be at least 1.")
    return _find(VISITS, pet_id, "pet id")[:limit]


@read
def quote_procedure(
    procedure: Literal["dental", "neutering", "xray"], weight_kg: float, out_of_hours: bool = False
) -> dict:
    """Quote the price of a procedure for an animal of a given weight."""
    base, per_kg = _find(PROCEDURES, procedure, "procedure")
    if weight_kg <= 0:
        raise ToolError("weight_kg must be above zero.")
    return {"price_gbp": round(base + per_kg * weight_kg + (70 if out_of_hours else 0), 2)}


@tool
def request_refill(pet_id: str, medicine: str, packs: int = 1, deliver: bool = False) -> dict:
    """Request a repeat prescription for a pet, for collection or home delivery."""
    visits = _find(VISITS, pet_id, "pet id")
    if not medicine.strip() or not any(f"prescribed {medicine.strip().lower()}" in v["note"].lower() for v in visits):
        raise ToolError(f"{pet_id} has no prescription for {medicine}.")
    if packs < 1:
        raise ToolError("packs must be at least 1.")
    return {"status": "requested", "reference": "RX-7741", "medicine": medicine, "packs": packs, "deliver": deliver}


# A household energy supplier

ACCOUNTS = {
    "12 Alder Close": {"account_id": "AC-4107", "tariff": "Evergreen", "meter_id": "MT-815"},
    "7 Quarry Hill": {"account_id": "AC-5283", "tariff": "Night Owl", "meter_id": "MT-264"},
    "48 Ferry Road": {"account_id": "AC-6619", "tariff": "Steady", "meter_id": "MT-937"},
    "3 Linden Court": {"account_id": "AC-7350", "tariff": "Flex", "meter_id": "MT-402"},
}
TARIFFS = {
    "Evergreen": {"gbp_per_kwh": 0.27, "standing_charge_gbp_per_day": 0.52, "exit_fee_gbp": 45},
    "Night Owl": {"gbp_per_kwh": 0.22, "standing_charge_gbp_per_day": 0.61, "exit_fee_gbp": 80},
    "Steady": {"gbp_per_kwh": 0.25, "standing_charge_gbp_per_day": 0.48, "exit_fee_gbp": 110},
    "Flex": {"gbp_per_kwh": 0.29, "standing_charge_gbp_per_day": 0.44, "exit_fee_gbp": 0},
}
BILLS = {  # kWh used, amount
    "AC-4107": {"January": (342, 108.46), "February": (298, 95.02), "March": (271, 89.29)},
    "AC-5283": {"January": (615, 154.21), "February": (557, 139.62), "March": (489, 126.49)},
    "AC-6619": {"January": (428, 121.88), "February": (391, 111.19), "March": (356, 103.88)},
    "AC-7350": {"January": (187, 67.87), "February": (164, 59.88), "March": (152, 57.72)},
}
LIVE_READINGS = {"MT-815": 18432, "MT-264": 40976, "MT-402": 7215}
SUBMITTED_READINGS = {
    "MT-815": [{"date": "2026-01-31", "reading_kwh": 17851}],
    "MT-264": [],
    "MT-937": [{"date": "2026-03-31", "reading_kwh": 26584}, {"date": "2026-02-28", "reading_kwh": 26228}],
    "MT-402": [{"date": "2026-02-28", "reading_kwh": 7057}],
}


@read
def find_account(address: str) -> dict:
    """Find the account, tariff and meter for a house number and street."""
    return _find(ACCOUNTS, address, "address")


@read
def get_tariff(name: str) -> dict:
    """Get a tariff's unit rate, standing charge and exit fee."""
    return _find(TARIFFS, name, "tariff")


@read
def get_bill(account_id: str, month: Literal["January", "February", "March"]) -> dict:
    """Get the usage and amount on one of this year's monthly bills."""
    used, amount = _find(_find(BILLS, account_id, "account id"), month, "month")
    return {"used_kwh": used, "amount_gbp": amount}


@read
def read_smart_meter(meter_id: str) -> dict:
    """Get the latest reading directly from a smart meter."""
    if meter_id.strip().upper() == "MT-937":
        raise ToolError("Meter MT-937 is not responding.")
    return {"reading_kwh": _find(LIVE_READINGS, meter_id, "meter id")}


@read
def list_submitted_readings(meter_id: str, limit: int = 5) -> list[dict]:
    """List the meter readings that the customer sent in, newest first."""
    if limit < 1:
        raise ToolError("limit must be at least 1.")
    return _find(SUBMITTED_READINGS, meter_id, "meter id")[:limit]


@tool
def set_direct_debit(account_id: str, amount_gbp: float, day_of_month: int | None = None, notify: bool = True) -> dict:
    """Change an account's monthly direct debit, and optionally the day it is taken."""
    _find(BILLS, account_id, "account id")
    if amount_gbp <= 0:
        raise ToolError("amount_gbp must be above zero.")
    if day_of_month is not None and not 1 <= day_of_month <= 28:
        raise ToolError("day_of_month must be between 1 and 28.")
    return {
        "status": "updated",
        "amount_gbp": amount_gbp,
        "day_of_month": day_of_month or "unchanged",
        "notify": notify,
    }


DOMAINS = {
    "vet": [find_pet, get_owner, get_branch, get_lab_result, get_visit_notes, quote_procedure, request_refill],
    "energy": [
        find_account,
        get_tariff,
        get_bill,
        read_smart_meter,
        list_submitted_readings,
        set_direct_debit,
        calculator,
    ],
}
