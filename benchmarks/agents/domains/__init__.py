"""The tools of each made-up domain. Its tasks are in tasks/NAME.jsonl."""

from . import (
    bakery_rail,
    clinic_farm,
    first_six,
    harbour_museum,
    payroll_stocks_kitchen,
    set_aside,
    studio_ski_helpdesk,
)

_TUNED_ON = [first_six, clinic_farm, studio_ski_helpdesk, bakery_rail, harbour_museum, payroll_stocks_kitchen]
TUNING = {name: tools for module in _TUNED_ON for name, tools in module.DOMAINS.items()}
SET_ASIDE = set_aside.DOMAINS
