"""The planner's rules, on scripted replies. What it achieves on the real model is in benchmarks/agents."""

import random
import string
from typing import Literal

import httpx2
import pytest

from hermes_course import Conversation, PlanningAgent, ToolError, scripted, tool
from hermes_course.figures import unrounded
from hermes_course.loose_json import Unreadable
from hermes_course.planning.plan import read_plan, spell
from hermes_course.tags import Call
from hermes_course.toolbox.calculator import calculator
from hermes_course.toolbox.library import TOOLS, look_up

SHELF = "Which shelf is Salt Roads on?"
FIND, LOCATE = 'find_book(title="Salt Roads")', 'locate_copy(book_id="?")'


def run(question, *replies, tools=TOOLS, repeat=False, **options):
    """A reply that ends in a bracket is a plan."""
    sent = []
    script = [f"The thing comes from {r}" if isinstance(r, str) and r.endswith(")") else r for r in replies]
    agent = PlanningAgent(*scripted(*script, repeat=repeat, requests=sent), tools, **options)
    return agent.run(question), sent


def states(trace):
    return [step.name for step in trace.steps if step.kind == "plan"]


def names(trace):
    return [call["name"] for call in trace.calls]


def payments(outcome=None, **options):
    paid = []

    def pay(order: str, amount: float):
        paid.append((order, amount))
        if outcome:
            raise outcome

    return paid, tool(pay, **options)


def test_a_chain_is_worked_backwards_and_stops_at_its_goal():
    trace, sent = run(SHELF, LOCATE, FIND, "On F14.")
    assert (trace.answer, names(trace), len(sent)) == ("On F14.", ["find_book", "locate_copy"], 3)
    assert states(trace) == ["init", "planning", "reflecting", "planning", *["executing", "observing"] * 2, "finished"]
    assert "Functions" not in str(sent[-1]) and "locate_copy" not in sent[1]["grammar"]


def reader(name, function, description=""):
    return tool(function, name=name, description=description, read_only=True)


def fails(message):
    def look(item: str):
        raise ToolError(message)

    return look


def test_a_second_source_meets_the_goal_with_no_further_plan():
    trace, sent = run("How long is Night Ferry?", 'find_book(title="Night Ferry")', "187 pages.")
    assert (trace.answer, names(trace), len(sent)) == ("187 pages.", ["find_book", "search_ebooks"], 2)


@pytest.mark.parametrize(
    ("described", "calls"), [("Use it if stock is down.", 2), ("Get the item that stock needs.", 3)]
)
def test_a_tool_that_names_the_goal_is_a_second_source_or_a_step(described, calls):
    def stock(item: str):
        return look_up({"J-1": 7}, item, "item")

    tools = [reader("stock", stock), reader("shelf", lambda name: {"item": "J-1"}, described)]
    trace, _ = run("How many jars?", 'stock(item="jars")', 'shelf(name="jars")', "Some.", tools=tools)
    assert len(trace.calls) == calls


def test_an_error_can_point_to_the_second_source():
    tools = [reader("shelf", fails("Not here. Try the cellar.")), reader("cellar", lambda item: 7)]
    assert run("How many jars?", 'shelf(item="jars")', "7.", tools=tools)[0].answer == "7."


def office(record):
    def desk(employee_id: str):
        return {"room": f"of {employee_id}"}

    def rate(pay_grade: str):
        return 31

    def staff(name: str):
        return record

    return [reader("get_employee", staff), reader("desk", desk), reader("rate", rate)]


@pytest.mark.parametrize(
    ("record", "goal", "arguments"),
    [
        ({"id": "E-1", "team": "X"}, 'desk(employee_id="?")', {"employee_id": "E-1"}),
        ({"duty_employee": "E-1", "employee_since": "2019-04-01"}, 'desk(employee_id="?")', {"employee_id": "E-1"}),
        ({"grade": "G2", "team": "X"}, 'rate(pay_grade="?")', {"pay_grade": "G2"}),
    ],
)
def test_a_key_that_means_a_parameter_fills_it(record, goal, arguments):
    trace, sent = run("What about Kim?", goal, 'get_employee(name="Kim")', "Found.", tools=office(record))
    assert (trace.calls[-1]["arguments"], len(sent)) == (arguments, 3)


def test_the_model_chooses_when_the_question_names_another_id():
    plans = 'desk(employee_id="?")', 'get_employee(name="Kim")', 'desk(employee_id="E-2")'
    trace, _ = run("Where is Kim's manager?", *plans, "Found.", tools=office({"id": "E-1", "manager_id": "E-2"}))
    assert [call["arguments"] for call in trace.calls[1:]] == [{"employee_id": "E-2"}]


def test_a_tool_that_needs_an_id_is_offered_only_once_there_is_one():
    tools = [*office({}), calculator]
    _, sent = run("What does Kim earn in six hours?", 'rate(pay_grade="?")', 'get_employee(name="Kim")', tools=tools)
    assert [name in sent[1]["grammar"] for name in ("get_employee(", "desk(", "calculator(")] == [True, False, False]


@pytest.mark.parametrize(("price", "converted"), [({"eur": 5}, True), ({"usd": 5}, False), ({"price": 5}, False)])
def test_another_currency_gets_one_more_step(price, converted):
    tools = [reader("cost", lambda item: price), reader("change", lambda amount: 6, "Convert currency.")]
    replies = ['cost(item="tea")', *["change(amount=5)"] * converted, "That much."]
    trace, _ = run("What is tea in dollars?", *replies, tools=tools)
    assert (trace.answer, "change" in names(trace)) == ("That much.", converted)


def test_another_tool_with_the_same_input_is_not_a_second_source():
    def weather(city: str):
        """Get the weather in a city."""
        raise ToolError("The service is down.")

    clock = tool(lambda city: "14:05", name="clock", description="Get the time in a city.", read_only=True)
    plans = [f'{name}(city="Lima")' for name in ("weather", "clock")]
    trace, _ = run("Weather in Lima?", *plans, tools=[tool(weather, read_only=True), clock], repeat=True)
    assert trace.answer == "I could not find out: The service is down."


def test_a_failure_is_admitted_by_code():
    trace, _ = run("What year is Tin from?", 'find_book(title="Tin")', repeat=True)
    assert (trace.stop_reason, trace.answer) == ("gave_up", "I could not find out: No book 'Tin' was found.")
    assert names(trace) == ["find_book", "search_ebooks"] and states(trace)[-1] == "error"


def test_not_found_as_a_plain_result_is_a_failure():
    lookup = tool(lambda title: "No such book was found.", name="lookup", read_only=True)
    assert run("Tin?", 'lookup(title="Tin")', tools=[lookup])[0].stop_reason == "gave_up"


def test_a_result_about_something_else_is_no_answer():
    listing = tool(lambda: {"title": "Salt Roads"}, name="newest", read_only=True)
    trace, _ = run("What year is Tin from?", 'find_book(title="Tin")', "newest()", tools=[TOOLS[0], listing])
    assert trace.stop_reason == "gave_up" and "1998" not in trace.answer


def test_a_partial_answer_says_what_is_missing():
    trace, _ = run("Salt Roads and Tin?", f'{FIND} and find_book(title="Tin")', "It is from 1998.", patience=0)
    assert trace.answer == "It is from 1998. I could not find out the rest: No book 'Tin' was found."


def test_a_question_that_needs_no_tool_gets_a_direct_answer():
    trace, _ = run("When did WW2 end?", "The year comes from general knowledge", "In 1945.")
    assert (trace.answer, trace.calls) == ("In 1945.", [])
    assert run("Hello", "Hi.", tools=[])[0].answer == "Hi."


def test_an_invented_id_is_never_looked_up():
    trace, _ = run(SHELF, 'locate_copy(book_id="BK-744")', FIND, "On F14.")
    assert [call["arguments"] for call in trace.calls] == [{"title": "Salt Roads"}, {"book_id": "BK-501"}]


def test_an_invented_figure_leads_to_the_missing_step_and_never_to_the_user():
    both, tools = f'{FIND} and find_book(title="The Glass Orchard")', [TOOLS[0], calculator]
    question = "How long are Salt Roads and The Glass Orchard together?"
    trace, _ = run(question, both, "760.", 'calculator(expression="312 + 458")', "770.", tools=tools)
    assert trace.answer == "770."
    trace, _ = run(question, both, "760.", 'calculator(expression="312 + 448")', tools=tools)
    assert trace.stop_reason == "gave_up" and "760" not in trace.answer and "312" in trace.answer


def test_a_rounded_figure_is_put_back():
    assert unrounded("About 37,731.5, or 3 or 99.", ["37731.48 and 3.2"]) == "About 37731.48, or 3 or 99."


def test_an_unused_figure_gets_one_more_step():
    replies = FIND, 'calculator(expression="312 * 3")', "936."
    assert run("Pages in 3 copies of Salt Roads?", *replies, tools=[TOOLS[0], calculator])[0].answer == "936."


@pytest.mark.parametrize(
    ("question", "replies"),
    [
        ("Could I pay 5 for A-17?", ['pay(order="A-17", amount=5)', "no"]),
        ("Pay for A-17.", ['pay(order="A-17", amount=17)']),
        ("Pay 5 for A-17.", ['pay(order="A-1", amount=5)']),
        ("Pay 5 for my order.", ['pay(order="latest", amount=5)']),
    ],
)
def test_a_write_needs_grounds_and_a_yes(question, replies):
    paid, pay = payments()
    trace, _ = run(question, *replies, tools=[pay])
    assert (paid, trace.stop_reason) == ([], "gave_up")


def test_a_write_is_no_way_round_a_failed_read():
    paid, pay = payments()
    run("Is A-17 5 pages?", 'find_book(title="A-17")', 'pay(order="A-17", amount=5)', tools=[*TOOLS, pay], repeat=True)
    assert paid == []


@pytest.mark.parametrize("outcome", [None, TimeoutError(), ValueError("bug"), ToolError("refused")])
def test_a_write_is_made_once(outcome):
    paid, pay = payments(outcome)

    def eager(request):
        confirming = "yes or no" in request["messages"][0]["content"]
        return "yes" if confirming else f'The x comes from pay(order="A-17", amount={5 + len(paid)})'

    twice = 'pay(order="A-17", amount=5) and pay(order="A-17", amount=5.0)'
    run("Pay 5, not 6, for A-17.", twice, eager, tools=[*TOOLS, pay], repeat=True)
    assert paid == [("A-17", 5)]


@pytest.mark.parametrize("last", ["You can't do that.", "Paid 50.", 400])
def test_a_write_that_was_made_is_never_denied(last):
    trace, _ = run("Pay 5 for A-17.", 'pay(order="A-17", amount=5)', "yes", last, tools=[payments()[1]])
    assert "one: pay (order A-17, amount 5)" in trace.answer


def test_pause_approval_and_resume_repeat_nothing():
    paid, pay = payments(needs_approval=True)
    agent = PlanningAgent(*scripted('The x comes from pay(order="A-17", amount=5)', "yes", "Paid."), [pay])
    trace = agent.run("Pay 5 for A-17.", on_step=lambda step: step.name == "planning" and agent.pause())
    assert trace.stop_reason == "paused"
    assert (agent.resume(trace, approve=True).stop_reason, paid) == ("needs_approval", [])
    assert (agent.resume(trace, approve=True).answer, paid) == ("Paid.", [("A-17", 5)])


def test_a_server_that_refuses_grammars_gets_none_and_bad_plans_go_back():
    refusal = httpx2.Response(400, json={"error": {"message": "Unknown parameter: 'grammar'."}})
    trace, sent = run(SHELF, refusal, "open(shelf)", LOCATE, FIND, "On F14.")
    assert trace.answer == "On F14." and ["grammar" in request for request in sent] == [True, *[False] * 4]
    assert "find_book" in sent[2]["messages"][-1]["content"]


def test_a_conversation_supplies_grounds():
    conversation = Conversation([{"role": "user", "content": "Id?"}, {"role": "assistant", "content": "BK-501."}])
    agent = PlanningAgent(*scripted('The shelf comes from locate_copy(book_id="BK-501")', "F14."), TOOLS)
    assert agent.run("And its shelf?", conversation=conversation).answer == "F14."
    assert conversation.messages[-1] == {"role": "assistant", "content": "F14."}


def test_any_call_round_trips_and_no_part_of_one_reads_as_another():
    chance, tools = random.Random(9), [tool(lambda **given: None, name="a.b-c")]

    def value(depth=0):
        text = "".join(chance.choices(string.punctuation + "长 \nfrom=and", k=chance.randrange(9)))
        nested = [[value(1)], {text: value(1)}] if not depth else []
        return chance.choice([text, chance.randrange(-99, 99), chance.random(), True, None, *nested])

    for _ in range(200):
        call = Call("a.b-c", {name: value() for name in chance.sample(["x", "from", "class"], 2)})
        text = f"The x comes from {spell(call)}"
        assert read_plan(text, tools).calls == [call]
        with pytest.raises(Unreadable):
            read_plan(text[: chance.randrange(len(text))], tools)


@pytest.mark.parametrize("code", ['find_book(title=open("x").read())', "__import__('os').getcwd()", "(" * 9000])
def test_a_plan_is_never_run_as_code(code):
    with pytest.raises(Unreadable):
        read_plan(f"The x comes from {code}", TOOLS)


def test_any_replies_end_in_a_named_reason_within_the_limit():
    chance = random.Random(3)
    pool = [FIND, LOCATE, 'reserve_book(book_id="BK-501", member_number=7)', "yes", "", "<tool_call>{", "999", "f()"]
    for _ in range(150):
        trace, sent = run(SHELF + " Member 7.", *chance.choices(pool, k=9))
        assert trace.stop_reason in ("answered", "gave_up", "max_steps") and len(sent) <= 8
        assert "999" not in trace.answer and "<tool" not in trace.answer and names(trace).count("reserve_book") <= 1


def depots():
    def get_van(plate: str):
        return look_up({"V-2": {"depot": "North"}}, plate, "van")

    def get_trip(trip_id: str):
        return look_up({"T-1": {"van": "V-2"}}, trip_id, "trip")

    def get_depot(name: str):
        return look_up({"North": {"street": "Mill Lane"}}, name, "depot")

    return [reader("get_van", get_van), reader("get_trip", get_trip), reader("get_depot", get_depot, "Its street.")]


def test_tools_named_after_things_are_chained_with_no_further_plan():
    trace, sent = run("The street of the depot for trip T-1?", 'get_depot(name="?")', "Mill Lane.", tools=depots())
    assert (trace.answer, names(trace), len(sent)) == ("Mill Lane.", ["get_trip", "get_van", "get_depot"], 2)


def test_a_goal_that_failed_is_filled_in_from_a_later_result():
    trace, sent = run("V-2's street?", 'get_depot(name="V-2")', 'get_van(plate="V-2")', "Mill Lane.", tools=depots())
    assert (trace.calls[-1]["arguments"], len(sent)) == ({"name": "North"}, 3)


def test_after_a_failure_the_grammar_offers_the_name_that_nobody_tried():
    _, sent = run("How old is the copy of Salt Roads?", 'find_book(title="old")', 400)
    assert "Salt Roads" in sent[1]["grammar"] and "copy\\" not in sent[1]["grammar"]


@pytest.mark.parametrize(("asked", "day"), [("on Sundays", "sunday"), ("on Saturday or Sunday", None), ("", None)])
def test_an_option_that_the_question_names_is_not_left_to_its_default(asked, day):
    trace, _ = run(f"When does Hilltop close {asked}?", 'opening_hours(branch="Hilltop")', "Late.")
    assert trace.calls[0]["arguments"].get("day") == day


@pytest.mark.parametrize(
    ("asked", "bought"), [("3 tickets", (3, 1)), ("tickets for 2 days", (1, 2)), ("tickets at 5 pm", (1, 1))]
)
def test_a_write_gets_the_count_that_the_question_gives(asked, bought):
    made = []

    def buy_tickets(show: str, count: int = 1, days: int = 1):
        made.append((count, days))

    run(f"Buy {asked} for S-1.", 'buy_tickets(show="S-1")', "yes", "Bought.", tools=[buy_tickets])
    assert made == [bought]


@pytest.mark.parametrize(
    ("asked", "sent"),
    [
        ("Send P-1 express.", ("express", 1)),
        ("Send P-1 in 2 boxes, not express.", ("post", 2)),
        ("Send P-1 express. Don’t use 2 boxes.", ("express", 1)),
        ("Send P-1 by anything but express.", ("post", 1)),
        ("Send P-1; express is not needed.", ("post", 1)),
        ("Send P-1, express is too dear.", ("post", 1)),
        ("Send P-1 non-express.", ("post", 1)),
    ],
)
def test_an_option_that_the_question_turns_down_is_not_added(asked, sent):
    made = []

    def send(parcel: str, speed: Literal["post", "express"] = "post", boxes: int = 1):
        made.append((speed, boxes))

    run(asked, 'send(parcel="P-1")', "yes", "Sent.", tools=[send])
    assert made == [sent]


def test_an_option_of_one_call_is_not_added_to_another():
    plan = 'opening_hours(branch="Hilltop") and opening_hours(branch="Riverside", day="sunday")'
    trace, _ = run("When does Hilltop close today, and Riverside on Sunday?", plan, "Late.")
    assert [call["arguments"].get("day") for call in trace.calls[:2]] == [None, "sunday"]


@pytest.mark.parametrize(
    ("asked", "amount", "runs"),
    [
        ("two weeks", 14, True),
        ("a dozen", 12, True),
        ("1.5 million", 1500000, True),
        ("3万", 30000, True),
        ("2", 14, False),
    ],
)
def test_an_amount_in_weeks_dozens_or_millions_gives_grounds(asked, amount, runs):
    tools = [reader("quote", lambda amount: "Cheap.")]
    trace, _ = run(f"A quote for {asked}?", f"quote(amount={amount})", "Cheap.", tools=tools)
    assert bool(trace.calls) == runs


def test_without_a_grammar_a_tool_that_cannot_run_is_left_off_the_list():
    _, sent = run(SHELF, LOCATE, FIND, "On F14.", constrained=False)
    assert ["locate_copy(book_id: str)" in request["messages"][-1]["content"] for request in sent[:2]] == [True, False]


def test_a_result_is_followed_while_the_thing_asked_for_is_missing():
    for asked, calls in (("phone", 2), ("depot", 1)):
        trace, _ = run(f"Which {asked} has the depot of V-2?", 'get_van(plate="V-2")', "That.", tools=depots())
        assert (trace.answer, len(trace.calls)) == ("That.", calls)


def test_a_read_that_was_tried_too_early_is_tried_again():
    plans = 'get_van(plate="?")', 'get_depot(name="depot")', 'get_trip(trip_id="T-1")'
    trace, _ = run("T-1, after T-0: on which street is its depot?", *plans, "Mill Lane.", tools=depots())
    assert (trace.answer, trace.calls[-1]["arguments"]) == ("Mill Lane.", {"name": "North"})


@pytest.mark.parametrize(("question", "reason"), [("Which van", "answered"), ("How old is the van that", "gave_up")])
def test_an_answer_found_on_the_way_to_the_wrong_goal_is_given(question, reason):
    tools = [reader("look", fails("Down.")), depots()[1]]
    trace, _ = run(f"{question} does trip T-1?", 'look(item="T-1")', "V-2.", tools=tools, max_steps=2)
    assert trace.stop_reason == reason


def sessions():
    def session_info(number: int):
        if number != 3108:
            raise ToolError("No such session.")
        return {"hours": 6.5}

    def estimate(hours: float):
        return hours * 2

    return [reader("session_info", session_info), reader("estimate", estimate)]


@pytest.mark.parametrize(("number", "hours"), [(3108, 6.5), (120, 120)])
def test_an_id_is_no_amount_unless_looking_it_up_fails(number, hours):
    plans = [f"estimate(hours={number})"] * (1 if number != hours else 3)
    trace, _ = run(f"Estimate a session {number}.", *plans, "Dear.", tools=sessions())
    assert [call["arguments"] for call in trace.calls] == [{"number": number}, {"hours": hours}]


def test_an_id_with_no_english_label_is_tried_on_the_reads_that_take_one():
    trace, sent = run("录音3108要多少钱？", "estimate(hours=0)", "13.", tools=sessions())
    assert (names(trace), len(sent)) == (["session_info", "estimate"], 2)


def test_an_id_that_the_goal_has_a_place_for_is_not_tried_elsewhere():
    goal = 'reserve_book(book_id="?", member_number=4471)'
    trace, _ = run("Reserve Salt Roads for 4471.", goal, FIND, "yes", "Reserved.")
    assert names(trace) == ["find_book", "reserve_book"]


def test_a_write_that_got_a_no_is_not_asked_about_until_something_is_found():
    paid, pay = payments()
    plan = 'pay(order="A-1", amount=5)'
    tools = [pay, reader("look", fails("Down."))]
    run("Is 5 due on A-1?", plan, "no", 'look(item="due")', 'look(item="A-1")', plan, "yes", "Paid.", tools=tools)
    run("Is 5 due on A-1?", plan, "no", 'look(item="due")', plan, "yes", "Paid.", tools=tools)
    assert paid == []


@pytest.mark.parametrize(("site", "reason"), [("North", "answered"), ("South", "gave_up")])
def test_a_listing_can_hold_what_the_goal_could_not_find(site, reason):
    tools = [reader("live", fails("Down.")), reader("by_hand", lambda: [{"site": "North", "thing_cm": 68}])]
    trace, _ = run(f"How deep at {site}?", f'live(item="{site}")', "by_hand()", "68 cm.", tools=tools, max_steps=3)
    assert trace.stop_reason == reason


def test_an_empty_list_is_an_answer_but_not_a_step():
    tools = [reader("notes", lambda item: []), reader("look", fails("Down."))]
    assert run("Any notes on jars?", 'notes(item="jars")', "None.", tools=tools)[0].answer == "None."
    trace, _ = run("How many jars?", 'look(item="jars")', 'notes(item="jars")', tools=tools, patience=2)
    assert trace.answer == "I could not find out: Down."


def test_a_missing_step_gets_a_second_try_with_another_tool():
    tools = [reader("shelf", lambda item: "cellar"), reader("attic", fails("No.")), reader("count", lambda item: 7)]
    replies = 'shelf(item="jars")', "9.", 'attic(item="cellar")', 'count(item="cellar")', "7."
    assert run("How many jars?", *replies, tools=tools)[0].answer == "7."


def test_feet_in_the_question_meet_ft_in_a_tool():
    tools = [reader("peak", lambda item: {"height_m": 10}), reader("convert", lambda value: 32.8, "From m to ft.")]
    trace, _ = run("How high is Tor in feet?", 'peak(item="Tor")', "convert(value=10)", "32.8.", tools=tools)
    assert names(trace) == ["peak", "convert"]


@pytest.mark.parametrize(
    ("question", "draft", "true"),
    [
        ("Can you settle A-1?", "I have settled it.", False),
        ("Settle A-1.", "It has been settled.", False),
        ("Is A-1 settled?", "It has been settled.", True),
        ("Tell me about A-1.", "I checked, and it has been settled.", True),
    ],
)
def test_a_write_that_was_not_made_is_never_claimed(question, draft, true):
    paid, pay = payments()
    tools = [pay, reader("look", lambda item: {"due": 5})]
    trace, _ = run(question, 'look(item="A-1")', draft, 'pay(order="A-1", amount=5)', "no", tools=tools)
    assert (paid, trace.answer == draft, "changed nothing" in trace.answer) == ([], true, not true)


def test_a_direct_answer_claims_no_write_either():
    trace, _ = run("Pay A-1.", "The payment comes from general knowledge", "I have paid it.", tools=[payments()[1]])
    assert trace.answer == "I could not do that, and changed nothing."


def test_a_write_that_the_question_describes_gets_its_turn():
    paid, pay = payments(description="Settle an invoice.")
    tools = [pay, reader("look", lambda item: {"due": 5})]
    run("Settle invoice A-1.", 'look(item="A-1")', 'pay(order="A-1", amount=5)', "yes", "Done.", tools=tools)
    assert paid == [("A-1", 5)]


@pytest.mark.parametrize(
    ("asked", "planned", "sent"),
    [
        ("sliced", "", {"sliced": True}),
        ("not sliced", "", {}),
        ("unsliced", ", off_pct=0", {"off_pct": 0}),
        ("at 7.5% off", ", off_pct=0.075", {"off_pct": 7.5}),
    ],
)
def test_flags_and_percentages_reach_a_read_as_the_question_gives_them(asked, planned, sent):
    def quote(loaves: int, sliced: bool = False, off_pct: float | None = None):
        return "Cheap."

    trace, _ = run(f"85 loaves, {asked}?", f"quote(loaves=85{planned})", "Cheap.", tools=[reader("quote", quote)])
    assert trace.calls[0]["arguments"] == {"loaves": 85} | sent


def test_a_list_of_everything_is_not_offered_before_the_name_has_been_tried():
    _, sent = run(SHELF, LOCATE, FIND, "On F14.", tools=[*TOOLS, reader("all_books", lambda: [])])
    assert ["all_books" in request["grammar"] for request in sent[:2]] == [True, False]


@pytest.mark.parametrize(("record", "runs"), [({"many": 140}, False), ({"many": 140, "each": 140}, True)])
def test_one_figure_does_not_fill_two_arguments(record, runs):
    def total(price: float, count: int):
        return price * count

    tools = [reader("look", lambda item: record), reader("total", total)]
    plans = "total(price=0, count=0)", 'look(item="jars")', "total(price=140, count=140)"
    assert ("total" in names(run("What do the jars cost?", *plans, "Much.", tools=tools)[0])) == runs


def market():
    quotes = {"VR": {"ticker": "VR", "price": 31.5, "currency": "JPY", "date": "2025-06-13", "parent": None}}

    def get_quote(ticker: str):
        """Get a share's price."""
        return look_up(quotes, ticker, "ticker")

    def search_ticker(company: str, country: str | None = None):
        return {"ticker": "VR"}

    def history(ticker: str):
        """Get past closing prices."""
        return {"close": 7}

    def convert(amount: float, from_currency: str, to_currency: str):
        return 0.2

    return [tool(each, read_only=True) for each in (get_quote, search_ticker, history, convert)]


def test_the_search_named_after_a_missing_value_comes_first_and_gets_no_made_up_filter():
    plans = 'get_quote(ticker="?")', 'search_ticker(company="Velt", country="Peru")'
    trace, sent = run("What does a share of Velt cost?", *plans, "31.5.", tools=market())
    assert [call["arguments"] for call in trace.calls] == [{"company": "Velt"}, {"ticker": "VR"}]
    assert "search_ticker(" in sent[1]["grammar"] and "history(" not in sent[1]["grammar"]


def test_a_tool_that_speaks_of_the_same_thing_gets_the_value_that_failed():
    trace, sent = run("The price of HZ?", 'get_quote(ticker="HZ")', "7.", tools=market())
    assert (trace.answer, names(trace), len(sent)) == ("7.", ["get_quote", "history"], 2)


def test_a_conversion_is_offered_codes_and_amounts_but_no_part_of_a_date():
    _, sent = run(
        "One VR in dollars?",
        'convert(amount=0, from_currency="?", to_currency="USD")',
        'get_quote(ticker="VR")',
        400,
        tools=market(),
    )
    assert '("31.5")' in sent[2]["grammar"] and r"\"USD\"" in sent[2]["grammar"]


@pytest.mark.parametrize(("field", "reason"), [("none", "gave_up"), ("price", "answered")])
def test_one_field_is_not_passed_off_as_another(field, reason):
    trace, _ = run(
        "What is VR's dividend?", 'The dividend comes from get_quote(ticker="VR").', field, "31.5.", tools=market()
    )
    assert (trace.stop_reason, "could not find out the dividend" in trace.answer) == (reason, field == "none")


@pytest.mark.parametrize(
    ("asked", "looked_up"),
    [("manager's office", ["E-1", "E-2"]), ("office, and the manager's", ["E-1", "E-2"]), ("office", ["E-1"])],
)
def test_an_id_of_the_same_kind_is_followed_when_the_question_names_it(asked, looked_up):
    tools = [reader("staff", lambda staff_id: {"office": f"of {staff_id}", "manager_id": "E-2"})]
    trace, sent = run(f"Where is E-1's {asked}?", 'staff(staff_id="E-1")', "There.", tools=tools)
    assert [call["arguments"]["staff_id"] for call in trace.calls] == looked_up
    assert ("of E-1" in sent[-1]["messages"][-1]["content"]) == (asked != "manager's office")


@pytest.mark.parametrize(
    ("asked", "staff_id", "given"),
    [("Give the cook £250.", "250", []), ("Give £250 in March 2025.", "2025", []), ("Give 250 £250.", "250", ["250"])],
)
def test_money_or_a_year_is_no_id(asked, staff_id, given):
    made = []

    def give(staff_id: str, amount: float):
        made.append(staff_id)

    run(asked, f'give(staff_id="{staff_id}", amount=250)', "yes", "Given.", tools=[give])
    assert made == given


@pytest.mark.parametrize(
    ("asked", "added"),
    [("five servings of rice", []), ("5 grams of rice", [(5, False)]), ("5 g of rice, urgently", [(5, True)])],
)
def test_a_write_gets_no_count_of_something_else_and_no_flag_that_was_not_asked_for(asked, added):
    made = []

    def add(item: str, grams: float, urgent: bool = False):
        made.append((grams, urgent))

    tools = [add, reader("recipe", lambda dish, servings: None)]
    run(f"Add {asked}.", 'add(item="rice", grams=5, urgent=True)', "yes", "Added.", tools=tools)
    assert made == added


@pytest.mark.parametrize(
    ("written", "described", "sent"),
    [
        ("March 2025", "As YYYY-MM.", "2025-03"),
        ("3rd May 2025", "As YYYY-MM-DD.", "2025-05-03"),
        ("May 13, 2025", "An ISO date.", "2025-05-13"),
        ("March 2025", "In words.", "March 2025"),
    ],
)
def test_a_date_takes_the_form_that_the_tool_asks_for(written, described, sent):
    tools = [reader("slip", lambda when: "Paid.", described)]
    trace, _ = run(f"The slip for {written}?", f'slip(when="{written}")', "Paid.", tools=tools)
    assert trace.calls[0]["arguments"] == {"when": sent}


@pytest.mark.parametrize("lead", ["", "The call is: ", "The call is:\n`"])
def test_a_call_is_read_without_its_sentence(lead):
    assert read_plan(lead + FIND, TOOLS).calls == [Call("find_book", {"title": "Salt Roads"})]
    with pytest.raises(Unreadable):
        read_plan(f"I would not use {FIND}", TOOLS)
