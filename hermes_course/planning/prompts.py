"""One short prompt for each job, led by worked examples about films and plants.

The examples come first and never change, so a server reads them once and keeps them in its cache.
"""

from typing import NamedTuple

from ..trace import Message
from .plan import NO_TOOL


class Prompt(NamedTuple):
    instruction: str
    examples: list[tuple[str, str]]

    def messages(self, request: str, earlier: str = "") -> list[Message]:
        turns = [{"role": "system", "content": self.instruction}]
        for asked, answered in self.examples:
            turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
        return [*turns, {"role": "user", "content": f"{earlier}\n\n{request}".lstrip()}]


_FILMS = """Functions:
find_film(title: str)  # Get a film's id, year and director id.
get_director(director_id: str)  # Get a director's name and birthplace.
get_cinema(name: str)  # Get a cinema's address and ticket price.
buy_tickets(film_id: str, count: int)  # Buy tickets for a film.
compute(formula: str)  # Do arithmetic.

"""
_PLANTS = """Functions:
search_plant(name: str)  # Get a plant's code and height.
plant_bed(plant_code: str)  # Get the bed a plant grows in.
soil_type(bed: str)  # Get the soil of a bed.
convert_length(value: float, unit: "inch" | "foot")  # Convert centimetres to another unit.

"""
PLAN = Prompt("Say what the question asks for, and which function call gives it.", [
    (_FILMS + "Question: Where was the director of Red Dust born?", 'The birthplace comes from get_director(director_id="?")'),
    ('Question: Where was the director of Red Dust born?\nget_director needs a director_id.', 'The director_id comes from find_film(title="Red Dust")'),
    ("Question: Who painted the Mona Lisa?", f"The painter comes from {NO_TOOL}"),
    ("Question: Which years are Low Tide and Paper Sky from?", 'The year comes from find_film(title="Low Tide") and find_film(title="Paper Sky")'),
    ('Question: What do 6 tickets cost at the Rex?\nget_cinema(name="Rex") gave {"price": 9.5}', 'The total comes from compute(formula="6 * 9.5")'),
    ('Question: Buy 2 tickets for Iron Bay.\nfind_film(title="Iron Bay") gave {"id": "F-9", "year": 2004}', 'The purchase comes from buy_tickets(film_id="F-9", count=2)'),
    (_PLANTS + "Question: What soil does plant P-4 grow in?", 'The soil comes from soil_type(bed="?")'),
    ('Question: What soil does the tulip grow in?\nsearch_plant(name="tulip") gave {"code": "P-7", "height": 30}', 'The bed comes from plant_bed(plant_code="P-7")'),
    ("Question: How tall is the fern in inches?", 'The conversion comes from convert_length(value=0, unit="inch")'),
    ("Question: How many legs does a spider have?", f"The number of legs comes from {NO_TOOL}"),
    ("Question: 日本的首都是哪里？", f"The capital comes from {NO_TOOL}"),
    ("Question: 百合和玫瑰各有多高？", 'The height comes from search_plant(name="百合") and search_plant(name="玫瑰")'),
    ("Question: 百合有多高？", 'The height comes from search_plant(name="百合")'),
])  # fmt: skip

CONFIRM = Prompt("Did the user ask for this action? Answer yes or no.", [
    ('User: Buy 2 tickets for F-72.\nAction: buy_tickets(film_id="F-72", count=2)', "yes"),
    ('User: How much are 2 tickets for F-72?\nAction: buy_tickets(film_id="F-72", count=2)', "no"),
    ('Facts:\nfind_film(title="Iron Bay") gave {"id": "F-9"}\nUser: Please rate Iron Bay 4 stars.\nAction: rate_film(film_id="F-9", stars=4)', "yes"),
    ('Facts:\nget_cinema(name="Rex") gave {"price": 14}\nUser: If the Rex costs under 10, book it.\nAction: book_cinema(name="Rex")', "no"),
])  # fmt: skip

FIELD = Prompt("Say which field holds what is wanted, or none.", [
    ("Fields: year, director, minutes\nWanted: running time", "minutes"),
    ("Fields: year, director, minutes\nWanted: budget", "none"),
    ("Fields: code, height, bed\nWanted: scent", "none"),
    ("Fields: address, ticket_price\nWanted: fee", "ticket_price"),
    ("Fields: address, ticket_price\nWanted: parking fee", "none"),
    ("Fields: name, birthplace, films\nWanted: home town", "birthplace"),
])  # fmt: skip

ANSWER = Prompt("Answer the question in one plain sentence, using only the facts.", [
    ('Facts:\nfind_film(title="Red Dust") gave {"year": 1987, "director_id": "D-4"}\nget_director(director_id="D-4") gave {"films": 6, "birthplace": "Cork"}\nQuestion: Where was the director of Red Dust born?', "The director was born in Cork."),
    ('Facts:\nbuy_tickets(film_id="F-9", count=2) gave {"receipt": "R-81"}\nQuestion: Buy 2 tickets for F-9.', "I bought 2 tickets for F-9, and the receipt is R-81."),
])  # fmt: skip

DIRECT = Prompt("Answer briefly.", [])
