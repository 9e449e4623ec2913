"""A shop on SQLite and its four tools. Every rule is in this file or in data/shop.sql, and none in a prompt."""

import json
import sqlite3
import tempfile
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..errors import CourseError, ToolError
from ..paths import DATA
from ..redact import redact
from ..run import current
from ..tools import tool
from ..window import clip

MAX_COUPON = 20  # dollars
MAX_NAME = 200  # characters in an order number or a product's name
Context = dict[str, Any]  # what Shop.sign_in returns


class Shop:
    """The database at `path`, filled with sample rows if it is new. With no path, a fresh one that is thrown away."""

    def __init__(self, path: str | Path | None = None) -> None:
        if path is None:
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            path = Path(self._folder.name, "shop.db")
        self.path = Path(path).resolve()
        try:
            with self.connection() as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
                    db.executescript(f"BEGIN; {(DATA / 'shop.sql').read_text(encoding='utf-8')} COMMIT;")
                db.execute("SELECT 1 FROM users, products, orders, coupons, tickets, audit LIMIT 0")
        except sqlite3.Error as error:
            raise CourseError(f"Cannot open {path} as a shop: {error}. Name a new file in a folder you have.") from None

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """A new connection each time, since a tool may run on any thread. It commits unless the block raises."""
        with closing(sqlite3.connect(self.path, timeout=30)) as db, db:
            db.row_factory = sqlite3.Row
            yield db

    def rows(self, sql: str, *values: Any) -> list[dict[str, Any]]:
        """Run your own SQL. Never offer this to a model."""
        with self.connection() as db:
            return [dict(row) for row in db.execute(sql, values)]

    def sign_in(self, user: str | None) -> Context:
        """The `context` of a user whom your application has identified, or of a guest for None."""
        found = self.rows("SELECT permissions FROM users WHERE id = ?", user)
        if user is not None and not found:
            raise CourseError(f"The shop has no user {user!r}. The sample users are u1, u2 and u3.")
        return {"shop": self, "user": user, "permissions": found[0]["permissions"].split() if found else []}


@tool(read_only=True, permission="orders")
def query_order(order_id: str, context: Context) -> dict[str, Any]:
    """Call this when the user asks about an order."""
    with _shop(context).connection() as db:
        return _own_order(db, order_id, context)


@tool(read_only=True)
def check_inventory(product: str, context: Context) -> dict[str, Any]:
    """Call this when the user asks if a product is in stock."""
    name = _tidy(product).lower()
    sql = "SELECT name AS product, price AS price_usd, stock FROM products WHERE ? IN (name, name || 's', name_zh)"
    if not (found := _shop(context).rows(sql, name)):
        raise ToolError(f"The shop has no product called {name!r}.", type="not_found")
    return found[0]


@tool(permission="coupons")
def issue_coupon(order_id: str, amount: int, context: Context) -> dict[str, Any]:
    """Call this when the user asks for a coupon."""
    with _audited(context, "issue_coupon", order_id=order_id, amount=amount) as db:
        order = _own_order(db, order_id, context)
        order_id, most = order["order_id"], min(MAX_COUPON, order["total_usd"])
        # Naming the first coupon settles the question for a caller whose first attempt timed out.
        if first := db.execute("SELECT code, amount FROM coupons WHERE order_id = ?", [order_id]).fetchone():
            raise ToolError(f"Order {order_id} already has coupon {first[0]}, for ${first[1]}.", type="already_issued")
        if order["status"] != "late":
            raise ToolError(f"No coupon was issued: order {order_id} is not late.", type="not_eligible")
        if type(amount) is not int or not 1 <= amount <= most:
            raise ToolError(f"No coupon was issued: the amount must be from 1 to {most} dollars.", type="bad_amount")
        code = f"GIFT-{order_id}"  # a real shop would draw one at random, but a recording cannot hold that
        db.execute("INSERT INTO coupons VALUES (?, ?, ?)", [code, order_id, amount])
    # Given bare fields, the course model cannot tell that the job is done, and goes on calling tools.
    return {"coupon": code, "message": f"A coupon of {amount} dollars has been issued for order {order_id}."}


@tool
def transfer_human(reason: str, context: Context) -> dict[str, Any]:
    """Call this when the user asks for a person."""
    run = current.get()
    trace_id = run.trace.id if run else None
    history = "\n".join([f"question: {run.trace.question}", *map(str, run.trace.steps)]) if run else None
    with _audited(context, "transfer_human", reason=reason) as db:
        # One ticket for a run, however often and in whatever words the model asks.
        ticket = db.execute(
            "INSERT INTO tickets (user, reason, history, trace_id) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (trace_id) DO UPDATE SET history = excluded.history RETURNING id",
            [context.get("user"), _for_the_record(reason), history, trace_id],
        ).fetchall()[0]
    return {"ticket": ticket["id"], "status": "waiting for a person"}


TOOLS = (query_order, check_inventory, issue_coupon, transfer_human)


def _shop(context: Any) -> Shop:
    if not isinstance(context, dict) or not isinstance(shop := context.get("shop"), Shop):
        raise ToolError("Nobody is signed in. The caller must pass context=shop.sign_in(user).", type="not_signed_in")
    return shop


def _tidy(name: str) -> str:
    if len(name) > MAX_NAME:
        raise ToolError(f"Give at most {MAX_NAME} characters.", type="bad_arguments")
    return unicodedata.normalize("NFKC", name).strip()


def _own_order(db: sqlite3.Connection, order_id: str, context: Context) -> dict[str, Any]:
    order_id = _tidy(order_id).upper().removeprefix("#")
    sql = "SELECT id AS order_id, product, total AS total_usd, status, note FROM orders WHERE id = ? AND user = ?"
    if not (row := db.execute(sql, [order_id, context.get("user")]).fetchone()):
        # The same words for someone else's order, or the error would reveal which numbers exist.
        raise ToolError(f"You have no order {order_id}.", type="not_found")
    return {name: value for name, value in dict(row).items() if value is not None}


@contextmanager
def _audited(context: Context, action: str, **arguments: Any) -> Iterator[sqlite3.Connection]:
    """One transaction for a write and its audit row, so that neither exists alone. A refusal gets a row too."""
    shop, run = _shop(context), current.get()
    sql = "INSERT INTO audit (user, action, arguments, trace_id, outcome) VALUES (?, ?, ?, ?, ?)"
    shown = {name: _for_the_record(value) if isinstance(value, str) else value for name, value in arguments.items()}
    entry = [context.get("user"), action, json.dumps(shown, ensure_ascii=False), run.trace.id if run else None]
    try:
        with shop.connection() as db:
            db.execute("BEGIN IMMEDIATE")  # lock before the checks, so that no one writes between check and write
            yield db
            db.execute(sql, [*entry, "done"])
    except ToolError as refusal:
        shop.rows(sql, *entry, refusal.type)
        raise


def _for_the_record(text: str) -> str:
    return clip(redact(text), 500)
