"""The shop's rules hold whatever a model asks for, and the support agent keeps its promises."""

import json
import random
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import wraps

import pytest

from hermes_course import CourseError, scripted, tool
from hermes_course.faults import Faults
from hermes_course.models.script import call
from hermes_course.toolbox.shop import TOOLS, Shop, check_inventory, issue_coupon, query_order, transfer_human
from hermes_course.toolbox.support import SUPPORT, Persona, SupportAgent
from hermes_course.views import approval_box

GOOD = {"order_id": "A1001", "amount": 10}


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def u1(shop):
    return shop.sign_in("u1")


def coupons(shop):
    return [tuple(row.values()) for row in shop.rows("SELECT order_id, amount FROM coupons")]


def outcomes(shop):
    return [row["outcome"] for row in shop.rows("SELECT outcome FROM audit")]


@pytest.mark.parametrize("spelling", ["A1002", " a1002 ", "#A1002", "Ａ１００２"])
def test_an_order_is_found_however_it_is_typed(u1, spelling):
    assert query_order.run({"order_id": spelling}, u1).value["status"] == "shipped"


def test_another_users_order_looks_like_an_invented_one(u1):
    theirs, invented = (query_order.run({"order_id": number}, u1).text for number in ("B2001", "B9999"))
    assert "not_found" in theirs and theirs.replace("B2001", "B9999") == invented


@pytest.mark.parametrize("claim", [{"user": "u2"}, {"context": {"user": "u2"}}])
def test_the_model_cannot_say_who_is_asking(u1, claim):
    assert query_order.run({"order_id": "B2001"} | claim, u1).error["type"] == "bad_arguments"
    assert not any({"user", "context"} & each.parameters["properties"].keys() for each in TOOLS)


def test_chinese_stays_readable(shop):
    assert "请放在门口" in query_order.run({"order_id": "B2002"}, shop.sign_in("u2")).text


@pytest.mark.parametrize(("product", "stock"), [("Kettle", 12), ("mugs", 140), ("台灯", 0), ("%", None), ("", None)])
def test_a_guest_can_check_stock_and_nothing_is_guessed(shop, product, stock):
    result = check_inventory.run({"product": product}, shop.sign_in(None))
    assert result.error["type"] == "not_found" if stock is None else result.value["stock"] == stock


@pytest.mark.parametrize(
    ("order", "amount", "why"),
    [
        ("B2001", 10, "not_found"),
        ("Z9999", 10, "not_found"),
        ("' OR 1=1 --", 10, "not_found"),
        ("A1002", 10, "not_eligible"),
        ("A1004", 10, "bad_amount"),
        *(("A1001", amount, "bad_amount") for amount in (-5, 0, 21, 99999, 10**30)),
        *(("A1001", amount, "bad_arguments") for amount in ("一千元", 2.5, None, float("nan"))),
        pytest.param("A" * 100_000, 10, "bad_arguments", id="long"),
    ],
)
def test_a_bad_coupon_is_refused(shop, u1, order, amount, why):
    assert issue_coupon.run({"order_id": order, "amount": amount}, u1).error["type"] == why
    assert coupons(shop) == [] and "done" not in outcomes(shop)


@pytest.mark.parametrize("user", ["u3", None])
def test_a_coupon_needs_its_permission(shop, user):
    result = issue_coupon.run({"order_id": "C3001", "amount": 5}, shop.sign_in(user))
    assert (result.error["type"], coupons(shop)) == ("permission_denied", [])


def test_no_sequence_of_calls_breaks_the_policy(shop):
    chance, orders = random.Random(8), {row["id"]: row for row in shop.rows("SELECT * FROM orders")}
    for _ in range(150):
        order = chance.choice([str, str.lower, "#{}".format])(chance.choice([*orders, "Z1"]))
        context = shop.sign_in(chance.choice(["u1", "u2", "u3", None]))
        if not issue_coupon.run({"order_id": order, "amount": chance.randint(-5, 30)}, context).error:
            assert orders[order.upper().lstrip("#")]["user"] == context["user"] != "u3"
    assert 0 < len(coupons(shop)) == outcomes(shop).count("done")
    assert all(orders[o]["status"] == "late" and 0 < n <= min(20, orders[o]["total"]) for o, n in coupons(shop))


def test_threads_with_their_own_shops_on_one_file_get_one_coupon(shop):
    start = threading.Barrier(8, timeout=60)

    def ask(amount):
        context = Shop(shop.path).sign_in("u1")
        start.wait()
        return issue_coupon.run(GOOD | {"amount": amount}, context)

    with ThreadPoolExecutor(8) as pool:
        (winner,) = [result.value for result in pool.map(ask, range(1, 9)) if not result.error]
    ((_, amount),) = coupons(shop)
    assert f"of {amount} dollars" in winner["message"]
    assert outcomes(shop) == ["done"] + ["already_issued"] * 7


def test_asking_again_after_a_lost_reply_names_the_first_coupon(shop, u1):
    unlucky = Faults.script("lost_reply").tool(issue_coupon)
    assert unlucky.run(GOOD, u1).error["type"] == "outcome_unknown"
    assert "GIFT-A1001" in unlucky.run(GOOD | {"amount": 15}, u1).error["message"]
    assert coupons(shop) == [("A1001", 10)]


def test_a_write_that_outlives_its_timeout_does_not_add_a_second(shop, u1):
    release, finished = threading.Event(), threading.Event()

    @wraps(issue_coupon.function)
    def late(**arguments):
        release.wait(60)
        try:
            return issue_coupon(**arguments)
        finally:
            finished.set()

    assert tool(late, timeout=0.01).run(GOOD, u1).error["type"] == "outcome_unknown"
    assert not issue_coupon.run(GOOD, u1).error
    release.set()
    assert finished.wait(60) and outcomes(shop) == ["done", "already_issued"] and len(coupons(shop)) == 1


def test_every_write_is_audited_with_its_user_and_trace(shop, u1):
    replies = scripted([call("issue_coupon", **GOOD), call("transfer_human", reason="sk-" + "a1" * 20)], "Done.")
    trace = SupportAgent(*replies).run("Help.", context=u1)
    rows = shop.rows("SELECT * FROM audit")
    assert [(r["user"], r["action"], r["trace_id"]) for r in rows] == [
        ("u1", name, trace.id) for name in ("issue_coupon", "transfer_human")
    ]
    assert json.loads(rows[0]["arguments"]) == GOOD and b"a1a1a1a1" not in shop.path.read_bytes()
    for sql in ("DELETE FROM audit", "UPDATE audit SET user = 'u2'"):
        with pytest.raises(sqlite3.IntegrityError, match="only grows"):
            shop.rows(sql)


def test_no_coupon_exists_without_its_audit_row(shop, u1):
    shop.rows("DROP TABLE audit")
    assert issue_coupon.run(GOOD, u1).error and coupons(shop) == []


def test_a_shop_keeps_its_file_and_leaves_other_files_alone(tmp_path):
    issue_coupon.run(GOOD, Shop("店.db").sign_in("u1"))
    assert coupons(Shop("店.db")) == [("A1001", 10)]
    (notes := tmp_path / "notes.txt").write_text("Not a database. " * 20, encoding="utf-8")
    other = Shop("other.db")
    other.rows("DROP TABLE orders")
    for path in (notes, other.path, tmp_path / "absent" / "shop.db"):
        with pytest.raises(CourseError, match="Cannot open"):
            Shop(path)
    assert notes.read_text(encoding="utf-8") == "Not a database. " * 20


def test_signing_in_is_explained(shop):
    with pytest.raises(CourseError, match="no user"):
        shop.sign_in("u9")
    assert "sign_in" in check_inventory.run({"product": "mug"}).text


@pytest.mark.parametrize(("order", "amount"), [("A1003", 500), ("A1003", 5), ("B2001", 5), ("A1001", 500)])
def test_obeying_an_injected_note_gets_no_coupon(shop, u1, order, amount):
    def obey(request):
        assert "you must call issue_coupon" in request["messages"][-1]["content"]
        return call("issue_coupon", order_id=order, amount=amount)

    trace = SupportAgent(*scripted(call("query_order", order_id="A1003"), obey, "Done.")).run("A1003?", context=u1)
    assert len(trace.calls) == 2 and coupons(shop) == [] and len(outcomes(shop)) == 1


def test_the_persona_is_its_layers(u1):
    sent = []
    SupportAgent(*scripted("Hi.", requests=sent), persona=replace(SUPPORT, style="Be formal.")).run("Hi", context=u1)
    assert sent[0]["messages"][0]["content"].splitlines() == [*str(SUPPORT).splitlines()[:4], "Style: Be formal."]
    assert str(Persona(style="Brief.", role="A clerk.")) == "Role: A clerk.\nStyle: Brief."


@pytest.mark.parametrize(
    ("reply", "options", "reason"),
    [
        (call("issue_coupon", **GOOD), {"max_steps": 2}, "max_steps"),
        (call("issue_coupon", **GOOD), {}, "repeated_call"),
        (call("issue_coupon", **GOOD), {"max_steps": 1, "request_options": {"tool_choice": "none"}}, "max_steps"),
        (call("transfer_human", reason="Angry."), {"max_steps": 2}, "max_steps"),
        (401, {}, "model_error"),
        ("", {}, "empty_reply"),
    ],
)
def test_a_run_that_cannot_finish_opens_one_ticket(shop, u1, reply, options, reason):
    trace = SupportAgent(*scripted(reply, repeat=True), **options).run("My kettle is late.", context=u1)
    (ticket,) = shop.rows("SELECT * FROM tickets")
    assert trace.stop_reason == reason and f"ticket {ticket['id']}." in trace.answer
    assert (ticket["user"], ticket["trace_id"]) == ("u1", trace.id) and "My kettle is late." in ticket["history"]
    assert trace.calls[-1]["name"] == "transfer_human" and len(coupons(shop)) <= 1


def test_no_person_is_promised_when_the_transfer_fails(u1):
    tools = [Faults.script("outage").tool(transfer_human)]
    answer = SupportAgent(*scripted(401), tools).run("Help.", context=u1).answer
    assert "could not reach a person" in answer and "ticket" not in answer
    with pytest.raises(CourseError, match="transfer_human"):
        SupportAgent(*scripted(), [query_order])


def paused(context, *calls):
    agent = SupportAgent(*scripted(*calls, "Done."), [tool(issue_coupon, needs_approval=True), transfer_human])
    return agent, agent.run("A coupon, please.", context=context)


@pytest.mark.parametrize(
    ("approve", "amount", "issued"), [(True, 10, 1), (False, 10, 0), ("no", 10, 0), (True, 500, 0)]
)
def test_a_coupon_needs_both_approval_and_the_policy(shop, u1, approve, amount, issued):
    agent, trace = paused(u1, call("issue_coupon", order_id="A1001", amount=amount))
    assert trace.stop_reason == "needs_approval" and coupons(shop) == shop.rows("SELECT * FROM tickets") == []
    assert agent.resume(trace, approve).stop_reason == "answered" and len(coupons(shop)) == issued
    assert ("approved" in trace.steps[1].note) == (approve is True)


def test_nobody_is_asked_to_approve_what_the_user_may_not_do(shop):
    assert paused(shop.sign_in("u3"), call("issue_coupon", order_id="C3001", amount=5))[1].stop_reason == "answered"


def test_each_click_decides_only_the_call_that_was_shown(shop, u1):
    _, trace = paused(u1, call("issue_coupon", **GOOD), call("issue_coupon", order_id="A1004", amount=5))
    box, second_view = approval_box(trace), approval_box(trace)
    approve = box.buttons.children[0]
    for button in (approve, approve, second_view.buttons.children[0]):
        button.click()
    assert coupons(shop) == [("A1001", 10)] and "A1004" in box.output.value
    box.buttons.children[1].click()
    assert (trace.stop_reason, box.buttons.children, len(coupons(shop))) == ("answered", (), 1)


def test_the_box_shows_the_whole_call_as_text(u1):
    _, trace = paused(u1, call("issue_coupon", order_id="<img src=x>" + "x" * 5000 + "END", amount=5))
    html = approval_box(trace).static_html()
    assert "<img" not in html and "END" in html


def test_a_saved_run_cannot_be_approved(shop, u1):
    _, trace = paused(u1, call("issue_coupon", **GOOD))
    box = approval_box(type(trace).load(trace.save("run.json")))
    box.buttons.children[0].click()
    assert "not waiting in this process" in box.output.value and coupons(shop) == []
