"""One short prompt for each job, led by worked examples about films, which no real tool here is about.

The examples come first and never change, so a server reads them once and keeps them in its cache.
"""

from ..trace import Message
from .plan import NO_TOOL

PLAN = (
    "You plan the function calls that answer a question. Copy values from the question. "
    "When a call needs a value that is not in the question, get it with another call first."
)
_FILMS = """Functions:
find_film(title: str)  # Get a film's id, year and director id.
old_catalogue(title: str)  # Look for a film that find_film cannot find.
get_director(director_id: str)  # Get a director's name and birthplace.
next_showing(film_id: str)  # Get the cinema and time of a film's next showing.
get_cinema(name: str)  # Get a cinema's address and ticket price.
buy_tickets(film_id: str, count: int)  # Buy tickets for a film.
compute(formula: str)  # Do arithmetic.

"""
PLAN_EXAMPLES = [
    (_FILMS + "Question: Where was the director of Red Dust born?", 'r1 = find_film(title="Red Dust")\nr2 = get_director(director_id=r1.director_id)'),
    ("Question: When is the next showing of F-72?", 'r1 = next_showing(film_id="F-72")'),
    ("Question: Who painted the Mona Lisa?", NO_TOOL),
    ("Question: What is the address of the cinema that shows Blue Hour?", 'r1 = find_film(title="Blue Hour")\nr2 = next_showing(film_id=r1.film_id)\nr3 = get_cinema(name=r2.cinema)'),
    ("Question: Which years are Low Tide and Paper Sky from?", 'r1 = find_film(title="Low Tide")\nr2 = find_film(title="Paper Sky")'),
    ("Question: What do 6 tickets cost at the Odeon?", 'r1 = get_cinema(name="Odeon")\nr2 = compute(formula="6 * r1.price")'),
    ("Question: How many legs does a spider have?", NO_TOOL),
    ("Question: Buy 2 tickets for Iron Bay.", 'r1 = find_film(title="Iron Bay")\nr2 = buy_tickets(film_id=r1.film_id, count=2)'),
    ('Question: What year is Dry Well from?\nfind_film(title="Dry Well") failed: Try later.', 'r1 = old_catalogue(title="Dry Well")'),
]  # fmt: skip

FILL = "Complete the call. Replace each ? with the right value from the facts."
FILL_EXAMPLES = [
    ('Facts:\nnext_showing(film_id="F-72") gave {"time": "19:30", "cinema": "Rex"}\nQuestion: Where is the cinema that shows F-72?\nCall: get_cinema(name=?)', 'get_cinema(name="Rex")'),
    ('Facts:\nget_cinema(name="Odeon") gave {"screens": 4, "price": 9.5}\nQuestion: What do 6 tickets cost at the Odeon?\nCall: compute(formula=?)', 'compute(formula="6 * 9.5")'),
]  # fmt: skip

CONFIRM = "Did the user ask for this action? Answer yes or no."
CONFIRM_EXAMPLES = [
    ('User: Buy 2 tickets for F-72.\nAction: buy_tickets(film_id="F-72", count=2)', "yes"),
    ('User: How much are 2 tickets for F-72?\nAction: buy_tickets(film_id="F-72", count=2)', "no"),
    ('Facts:\nfind_film(title="Iron Bay") gave {"id": "F-9"}\nUser: Please rate Iron Bay 4 stars.\nAction: rate_film(film_id="F-9", stars=4)', "yes"),
    ('Facts:\nget_cinema(name="Rex") gave {"price": 14}\nUser: If the Rex costs under 10, book it.\nAction: book_cinema(name="Rex")', "no"),
]  # fmt: skip

ANSWER = "Answer the question in one plain sentence, using only the facts."
ANSWER_EXAMPLES = [
    ('Facts:\nfind_film(title="Red Dust") gave {"year": 1987, "director_id": "D-4"}\nget_director(director_id="D-4") gave {"films": 6, "birthplace": "Cork"}\nQuestion: Where was the director of Red Dust born?', "The director was born in Cork."),
]  # fmt: skip

DIRECT = "Answer briefly."


def messages(instruction: str, examples: list[tuple[str, str]], request: str) -> list[Message]:
    turns = [{"role": "system", "content": instruction}]
    for asked, answered in examples:
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*turns, {"role": "user", "content": request}]
