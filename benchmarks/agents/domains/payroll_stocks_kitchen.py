"""Three made-up tool domains for benchmarking agents: payroll, stocks and kitchen."""

from typing import Literal

from hermes_course import ToolError, tool
from hermes_course.toolbox.calculator import calculator

read = tool(read_only=True)


def _key(table: dict, name: str, what: str) -> str:
    """Return the key of `table` that matches `name`, ignoring case."""
    for key in table:
        if key.casefold() == name.strip().casefold():
            return key
    raise ToolError(f"Unknown {what}: {name}")


# Payroll

EMPLOYEES = {
    "E104": {"job_title": "Operations Director", "office": "Leeds", "grade": "G7", "manager_id": None},
    "E117": {"job_title": "Finance Controller", "office": "Bristol", "grade": "G6", "manager_id": "E104"},
    "E152": {"job_title": "Warehouse Supervisor", "office": "Glasgow", "grade": "G5", "manager_id": "E104"},
    "E208": {"job_title": "Data Analyst", "office": "Cardiff", "grade": "G4", "manager_id": "E117"},
    "E231": {"job_title": "Forklift Driver", "office": "Glasgow", "grade": "G3", "manager_id": "E152"},
    "E266": {"job_title": "Receptionist", "office": "Leeds", "grade": "G2", "manager_id": "E104"},
    "E289": {"job_title": "Receptionist", "office": "Bristol", "grade": "G2", "manager_id": "E117"},
}
GRADES = {
    "G2": {"annual_salary": 24600, "overtime_per_hour": 17.8, "leave_days": 23},
    "G3": {"annual_salary": 29400, "overtime_per_hour": 21.4, "leave_days": 24},
    "G4": {"annual_salary": 38700, "overtime_per_hour": 27.9, "leave_days": 26},
    "G5": {"annual_salary": 44100, "overtime_per_hour": 31.6, "leave_days": 27},
    "G6": {"annual_salary": 61800, "overtime_per_hour": 44.3, "leave_days": 29},
    "G7": {"annual_salary": 83400, "overtime_per_hour": 59.7, "leave_days": 32},
}
PAY = {  # month: (gross, deductions)
    "E104": {"2025-02": (6950, 2143), "2025-03": (6950, 2156)},
    "E117": {"2025-02": (5150, 1378), "2025-03": (5150, 1391)},
    "E152": {"2025-02": (3675, 784), "2025-03": (3833, 829)},
    "E208": {"2025-02": (3225, 657), "2025-03": (3504, 736)},
    "E231": {"2025-02": (2664, 478), "2025-03": (2450, 417)},
    "E266": {"2025-02": (2050, 306), "2025-03": (2139, 332)},
    "E289": {"2025-02": (2228, 357), "2025-03": (2050, 311)},
}


@read
def find_employees(job_title: str, office: str | None = None) -> list[dict]:
    """Find employees by job title, optionally in one office."""
    found = [
        {"employee_id": employee_id, "job_title": record["job_title"], "office": record["office"]}
        for employee_id, record in EMPLOYEES.items()
        if job_title.casefold() in record["job_title"].casefold()
        and (not office or office.casefold() == record["office"].casefold())
    ]
    if not found:
        raise ToolError("No employees match that search.")
    return found


@read
def get_employee(employee_id: str) -> dict:
    """Get an employee's job title, office, pay grade and manager."""
    employee_id = _key(EMPLOYEES, employee_id, "employee id")
    return {"employee_id": employee_id, **EMPLOYEES[employee_id]}


@read
def get_pay_grade(grade: str) -> dict:
    """Get the annual salary, overtime rate and annual leave for a pay grade, in GBP and days."""
    grade = _key(GRADES, grade, "pay grade")
    return {"grade": grade, **GRADES[grade]}


@read
def get_payslip(employee_id: str, month: str) -> dict:
    """Get an employee's gross pay, deductions and net pay in GBP for a month (YYYY-MM)."""
    employee_id = _key(PAY, employee_id, "employee id")
    month = _key(PAY[employee_id], month, "payslip month (expected YYYY-MM)")
    if (employee_id, month) == ("E231", "2025-02"):
        raise ToolError("The payslip file could not be opened.")
    gross, deductions = PAY[employee_id][month]
    return {
        "employee_id": employee_id,
        "month": month,
        "gross": gross,
        "deductions": deductions,
        "net": gross - deductions,
    }


@read
def list_bank_transfers(employee_id: str, limit: int = 6) -> list[dict]:
    """List the latest transfers of net pay to an employee's bank account, newest first."""
    months = PAY[_key(PAY, employee_id, "employee id")]
    if limit < 1:
        raise ToolError("limit must be at least 1.")
    transfers = [{"date": f"{month}-28", "amount_gbp": gross - taken} for month, (gross, taken) in months.items()]
    return transfers[::-1][:limit]


@tool
def award_bonus(employee_id: str, amount: float, pensionable: bool = False) -> str:
    """Add a one-off bonus in GBP to an employee's next payslip."""
    employee_id = _key(EMPLOYEES, employee_id, "employee id")
    if amount <= 0:
        raise ToolError("amount must be positive.")
    return f"{'Pensionable bonus' if pensionable else 'Bonus'} of {amount:.2f} GBP awarded to {employee_id}."


# Stocks

COMPANIES = {
    "BWQ": {"name": "Brinewick Shipping", "sector": "Transport", "city": "Hull", "staff": 4380, "parent": "OQH"},
    "OQH": {
        "name": "Ostraquill Holdings",
        "sector": "Industrials",
        "city": "Rotterdam",
        "staff": 21750,
        "parent": None,
    },
    "VLTR": {"name": "Veltrano Robotics", "sector": "Technology", "city": "Turin", "staff": 1265, "parent": "KZM"},
    "KZM": {"name": "Kazumori Electric", "sector": "Technology", "city": "Nagoya", "staff": 33900, "parent": None},
    "PLVF": {"name": "Plumvale Foods", "sector": "Food", "city": "Omaha", "staff": 7140, "parent": None},
    "HZLB": {"name": "Hazelorn Biotech", "sector": "Health", "city": "Denver", "staff": 615, "parent": None},
}
TRADING_DAYS = ["2025-06-13", "2025-06-12", "2025-06-11", "2025-06-10", "2025-06-09"]
PRICES = {  # currency, and the close on each trading day
    "BWQ": ("GBP", [14.62, 14.48, 14.91, 15.07, 14.85]),
    "OQH": ("EUR", [87.35, 86.9, 88.15, 87.7, 85.45]),
    "VLTR": ("EUR", [42.8, 43.55, 41.95, 40.6, 41.15]),
    "KZM": ("JPY", [3184, 3210, 3156, 3098, 3122]),
    "PLVF": ("USD", [56.25, 55.7, 57.13, 56.84, 54.92]),
    "HZLB": ("USD", [23.47, 24.18, 22.76, 21.94, 22.31]),
}
HOLDINGS = {
    "pension": {"OQH": 140, "PLVF": 325, "KZM": 600},
    "trading": {"BWQ": 850, "VLTR": 75, "PLVF": 48},
}
PER_USD = {"USD": 1.0, "EUR": 0.875, "GBP": 0.74, "JPY": 144.0, "CNY": 7.18}


@read
def search_ticker(company_name: str) -> list[dict]:
    """Find the ticker symbols of listed companies by name."""
    found = [
        {"ticker": ticker, "name": company["name"]}
        for ticker, company in COMPANIES.items()
        if company_name.casefold() in company["name"].casefold()
    ]
    if not found:
        raise ToolError(f"No listed company matches: {company_name}")
    return found


@read
def get_company(ticker: str) -> dict:
    """Get a company's name, sector, headquarters, headcount and parent company."""
    ticker = _key(COMPANIES, ticker, "ticker")
    company = COMPANIES[ticker]
    return {
        "ticker": ticker,
        "name": company["name"],
        "sector": company["sector"],
        "headquarters": company["city"],
        "employees": company["staff"],
        "parent_ticker": company["parent"],
    }


@read
def get_quote(ticker: str) -> dict:
    """Get the latest share price for a ticker."""
    ticker = _key(PRICES, ticker, "ticker")
    if ticker == "HZLB":
        raise ToolError("The quote feed is unavailable for HZLB.")
    currency, closes = PRICES[ticker]
    return {"ticker": ticker, "price": closes[0], "currency": currency, "date": TRADING_DAYS[0]}


@read
def get_price_history(ticker: str, days: int = 5) -> dict:
    """Get a ticker's closing prices for the last few trading days, newest first."""
    ticker = _key(PRICES, ticker, "ticker")
    if days < 1:
        raise ToolError("days must be at least 1.")
    currency, closes = PRICES[ticker]
    return {
        "ticker": ticker,
        "currency": currency,
        "closes": dict(zip(TRADING_DAYS[:days], closes[:days], strict=True)),
    }


@read
def convert_currency(amount: float, from_currency: str, to_currency: str) -> dict:
    """Convert an amount between two currencies, given as ISO codes, at today's rate."""
    source, target = _key(PER_USD, from_currency, "currency"), _key(PER_USD, to_currency, "currency")
    return {"amount": round(amount / PER_USD[source] * PER_USD[target], 2), "currency": target}


@read
def list_holdings(account: Literal["pension", "trading"]) -> list[dict]:
    """List the shares held in one of the user's accounts."""
    holdings = HOLDINGS[_key(HOLDINGS, account, "account")]
    return [{"ticker": ticker, "shares": shares} for ticker, shares in holdings.items()]


@tool
def set_price_alert(ticker: str, price: float, direction: Literal["above", "below"], repeat: bool = False) -> str:
    """Alert the user when a share goes above or below a price in its own currency."""
    ticker = _key(PRICES, ticker, "ticker")
    if price <= 0:
        raise ToolError("price must be positive.")
    return f"{'Repeating alert' if repeat else 'Alert'} set: {ticker} {direction} {price:g} {PRICES[ticker][0]}."


# Kitchen

RECIPES = {  # grams of each ingredient for one serving
    "Harvest Dal": {"course": "main", "minutes": 35, "vegetarian": True, "grams": {"red lentils": 85, "spinach": 60}},
    "Harbour Bake": {"course": "main", "minutes": 55, "vegetarian": False, "grams": {"cod": 160, "potatoes": 220}},
    "Weeknight Skillet": {"course": "main", "minutes": 18, "vegetarian": False, "grams": {"chicken": 145, "rice": 70}},
    "Copper Pot Soup": {"course": "starter", "minutes": 40, "vegetarian": True, "grams": {"pumpkin": 240, "cream": 35}},
    "Orchard Crumble": {
        "course": "dessert",
        "minutes": 48,
        "vegetarian": True,
        "grams": {"apples": 130, "oats": 45, "butter": 28},
    },
    "Sesame Bites": {"course": "snack", "minutes": 12, "vegetarian": True, "grams": {"tahini": 22, "oats": 30}},
}
PANTRY = {  # grams in stock, place, best-before date
    "red lentils": (640, "larder", "2026-04-18"),
    "spinach": (90, "fridge", "2025-06-17"),
    "cod": (480, "freezer", "2025-10-02"),
    "potatoes": (1750, "cellar", "2025-07-21"),
    "chicken": (0, "fridge", None),
    "rice": (1320, "larder", "2026-08-09"),
    "pumpkin": (0, "cellar", None),
    "cream": (0, "fridge", None),
    "apples": (560, "cellar", "2025-07-05"),
    "oats": (815, "larder", "2026-01-27"),
    "butter": (175, "fridge", "2025-08-14"),
    "tahini": (265, "larder", "2026-02-11"),
    "yogurt": (370, "fridge", "2025-06-24"),
    "quinoa": (425, "larder", "2026-05-30"),
}
NUTRITION = {  # kcal and grams of protein in 100 g
    "red lentils": (346, 24.2),
    "spinach": (24, 2.8),
    "cod": (79, 17.6),
    "potatoes": (76, 2.1),
    "chicken": (118, 22.4),
    "rice": (358, 7.2),
    "pumpkin": (27, 1.1),
    "cream": (335, 2.2),
    "apples": (53, 0.4),
    "oats": (374, 12.6),
    "butter": (735, 0.7),
    "tahini": (627, 21.3),
    "yogurt": (68, 4.6),
    "quinoa": (364, 13.8),
}
BRANDS = {"tahini": "Sunmarrow", "oats": "Millfenny", "rice": "Paddyrow", "yogurt": "Cloverwick"}
SUBSTITUTES = {"cream": "yogurt", "rice": "quinoa", "chicken": "cod", "pumpkin": "potatoes"}


@read
def search_recipes(
    course: Literal["starter", "main", "dessert", "snack"] | None = None,
    max_minutes: int | None = None,
    vegetarian_only: bool = False,
) -> list[str]:
    """List the names of saved recipes that match the filters."""
    found = [
        name
        for name, recipe in RECIPES.items()
        if (not course or recipe["course"] == course.casefold())
        and (max_minutes is None or recipe["minutes"] <= max_minutes)
        and (recipe["vegetarian"] or not vegetarian_only)
    ]
    if not found:
        raise ToolError("No recipes match those filters.")
    return found


@read
def get_recipe(name: str, servings: int = 2) -> dict:
    """Get a recipe's cooking time and its ingredients in grams, scaled to a number of servings."""
    name = _key(RECIPES, name, "recipe")
    if servings < 1:
        raise ToolError("servings must be at least 1.")
    grams = {ingredient: amount * servings for ingredient, amount in RECIPES[name]["grams"].items()}
    return {"name": name, "servings": servings, "minutes": RECIPES[name]["minutes"], "ingredients_g": grams}


@read
def check_pantry(ingredient: str) -> dict:
    """Check how much of an ingredient is in stock, where it is kept, its best-before date and its usual substitute."""
    ingredient = _key(PANTRY, ingredient, "ingredient")
    grams, place, best_before = PANTRY[ingredient]
    return {
        "ingredient": ingredient,
        "in_stock_g": grams,
        "location": place,
        "best_before": best_before,
        "substitute": SUBSTITUTES.get(ingredient),
    }


@read
def get_nutrition(ingredient: str, grams: float = 100) -> dict:
    """Look up the calories and protein in an amount of an ingredient."""
    ingredient = _key(NUTRITION, ingredient, "ingredient")
    if ingredient == "tahini":
        raise ToolError("The nutrition database has no entry for tahini.")
    if grams <= 0:
        raise ToolError("grams must be positive.")
    kcal, protein = NUTRITION[ingredient]
    return {
        "ingredient": ingredient,
        "grams": grams,
        "kcal": round(kcal * grams / 100),
        "protein_g": round(protein * grams / 100, 1),
    }


@read
def read_package_label(product: str) -> dict:
    """Read the brand and the nutrition facts on the label of a packaged product in the pantry."""
    product = _key(BRANDS, product, "packaged product")
    kcal, protein = NUTRITION[product]
    return {"product": product, "brand": BRANDS[product], "kcal_per_100g": kcal, "protein_g_per_100g": protein}


@tool
def add_to_shopping_list(ingredient: str, grams: float, urgent: bool = False) -> str:
    """Add an amount of an ingredient to the shopping list."""
    ingredient = _key(PANTRY, ingredient, "ingredient")
    if grams <= 0:
        raise ToolError("grams must be positive.")
    return f"Added {grams:g} g of {ingredient} to the shopping list{' as urgent' if urgent else ''}."


DOMAINS = {
    "payroll": [find_employees, get_employee, get_pay_grade, get_payslip, list_bank_transfers, award_bonus, calculator],
    "stocks": [
        search_ticker,
        get_company,
        get_quote,
        get_price_history,
        convert_currency,
        list_holdings,
        set_price_alert,
    ],
    "kitchen": [
        search_recipes,
        get_recipe,
        check_pantry,
        get_nutrition,
        read_package_label,
        add_to_shopping_list,
        calculator,
    ],
}
