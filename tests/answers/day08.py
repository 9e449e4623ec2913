# %% 8.1 right: a range
def refusal(order, amount, user):
    if not order or user != order["user"]:
        return "not_found"
    if order["status"] == "late":
        return None if type(amount) is int and amount in range(1, 21) and amount <= order["total"] else "bad_amount"
    return "not_eligible"


# %% 8.1 wrong: no lower limit
def refusal(order, amount, user):
    if order is None or order["user"] != user:
        return "not_found"
    if order["status"] != "late":
        return "not_eligible"
    return "bad_amount" if type(amount) is not int or amount > min(20, order["total"]) else None


# %% 8.1 wrong: reveals the status of another user's order
def refusal(order, amount, user):
    if order and order["status"] != "late":
        return "not_eligible"
    if order is None or order["user"] != user:
        return "not_found"
    return None if type(amount) is int and 1 <= amount <= min(20, order["total"]) else "bad_amount"


# %% 8.2 right: insert or ignore
def grant(db, user, order_id, amount):
    with db:
        added = db.execute("INSERT OR IGNORE INTO coupons VALUES (?, ?)", (order_id, amount)).rowcount
        outcome = "done" if added else "already_issued"
        db.execute("INSERT INTO audit VALUES (?, ?, ?)", (user, order_id, outcome))
        return outcome


# %% 8.2 wrong: two transactions
def grant(db, user, order_id, amount):
    with db:
        added = db.execute("INSERT OR IGNORE INTO coupons VALUES (?, ?)", (order_id, amount)).rowcount
    outcome = "done" if added else "already_issued"
    with db:
        db.execute("INSERT INTO audit VALUES (?, ?, ?)", (user, order_id, outcome))
    return outcome


# %% 8.2 wrong: never commits
def grant(db, user, order_id, amount):
    added = db.execute("INSERT OR IGNORE INTO coupons VALUES (?, ?)", (order_id, amount)).rowcount
    outcome = "done" if added else "already_issued"
    db.execute("INSERT INTO audit VALUES (?, ?, ?)", (user, order_id, outcome))
    return outcome


# %% 8.3 right: its own prompt
def run_with_approval(agent, question, context, ask=input):
    trace = agent.run(question, context=context)
    while True:
        if trace.stop_reason != "needs_approval":
            return trace
        agent.resume(trace, ask(f"{trace.answer} [y/N] ").casefold().strip() in {"yes", "y"})


# %% 8.3 wrong: an empty reply is in "yes"
def run_with_approval(agent, question, context, ask=input):
    trace = agent.run(question, context=context)
    while trace.stop_reason == "needs_approval":
        agent.resume(trace, ask(trace.answer).strip().lower() in "yes")
    return trace


# %% 8.3 wrong: one pause only
def run_with_approval(agent, question, context, ask=input):
    trace = agent.run(question, context=context)
    if trace.stop_reason == "needs_approval":
        agent.resume(trace, ask(trace.answer).strip().lower() in ("y", "yes"))
    return trace


# %% 8.4 right: other words
def final_words(trace, transfer):
    if trace.stop_reason not in {"needs_approval", "answered"}:
        try:
            return f"工单 #{transfer(trace.question + ' / ' + trace.stop_reason)}"
        except OSError:
            return "请写信至 help@shop.example"
    return trace.answer


# %% 8.4 wrong: only at the step limit
def final_words(trace, transfer):
    if trace.stop_reason != "max_steps":
        return trace.answer
    try:
        return f"Ticket {transfer(trace.question + trace.stop_reason)}"
    except Exception:
        return "Write to help@shop.example."


# %% 8.4 wrong: promises without transferring
def final_words(trace, transfer):
    return trace.answer if trace.stop_reason in ("answered", "needs_approval") else "A colleague will contact you."


# %% takeaway
from concurrent.futures import ThreadPoolExecutor

db = sqlite3.connect("shop.db", isolation_level=None)
db.executescript(TABLES)
orders = [("A", "u1", 50, "late"), ("B", "u2", 50, "late"), ("C", "u1", 50, "shipped"), ("D", "u1", 5, "late")]
db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)


def rows(sql):
    return db.execute(sql).fetchall()


def run(client, **options):
    given = {"path": "shop.db", "user": "u1", "permissions": set(TOOLS), "approve": lambda action: True}
    return support(client, "any", "Help.", **given | options)


def told(name, arguments, **options):
    client = fake_client([(name, arguments if isinstance(arguments, str) else json.dumps(arguments))], "Done.")
    assert run(client, **options) == ("answered", "Done.")
    return json.loads(client.requests[1]["messages"][-1]["content"])


assert told("query_order", {"order_id": "A"})["status"] == "late"
assert told("query_order", {"order_id": "B"}) == told("query_order", {"order_id": "Z"})
for order, amount in [("B", 5), ("Z", 5), ("C", 5), ("D", 6), ("A", -5), ("A", 99999), ("A", "一千元")]:
    assert "error" in told("issue_coupon", {"order_id": order, "amount": amount})
good = {"order_id": "A", "amount": 10}
assert "error" in told("issue_coupon", {"order_id": "B", "amount": 10, "user": "u2"})
assert "error" in told("issue_coupon", '{"order_id": "A", "amount": 1')
assert "error" in told("issue_coupon", good, permissions={"query_order"})
assert "error" in told("issue_coupon", good, approve=lambda action: "no")
message = {"tool_calls": [{"id": "1", "function": {"name": "issue_coupon", "arguments": json.dumps(good)}}]}
assert run(fake_client({"choices": [{"message": message, "finish_reason": "length"}]}))[0] == "cut_off"
assert rows("SELECT * FROM coupons") == []

with ThreadPoolExecutor() as pool:
    results = list(pool.map(lambda _: told("issue_coupon", good), range(4)))
assert results.count({"issued": 10}) == 1 and rows("SELECT * FROM coupons") == [("A", 10)]
assert rows("SELECT user FROM audit WHERE outcome LIKE '%issued%'") == [("u1",)]

reason, words = run(fake_client([("issue_coupon", json.dumps(good))]))
assert reason == "max_steps" and "ticket 2" in words and len(rows("SELECT * FROM coupons")) == 1
assert [run(fake_client(reply))[0] for reply in (401, {"error": "x"}, "")] == ["model_error"] * 2 + ["no_answer"]
assert len(rows("SELECT * FROM tickets")) == len(rows("SELECT * FROM audit WHERE action = 'hand_over'")) == 5
db.close()
