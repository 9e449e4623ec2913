"""Exact arithmetic on numbers as reports write them. The text is parsed here and never run as code."""

import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction

from ..errors import ToolError
from ..tools import tool

MAX_LENGTH = 10_000  # characters
MAX_DEPTH = 100  # brackets and powers inside one another
MAX_DIGITS = 1_000  # on either side of the point
_LARGEST = 10**MAX_DIGITS
_MAX_BITS = 8_000  # a longer fraction is rounded, so that no step is slow
_WORKING_DIGITS = 60

# Not NFKC, which would turn 2² into 22.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("×÷−–￥元￡", "*/--¥¥£")
_CURRENCY = re.compile("[$€£¥₹₩]")
_UNITS = {"%": -2, "百": 2, "千": 3, "万": 4, "萬": 4, "亿": 8, "億": 8}  # powers of ten
_NUMBER = re.compile(r"([0-9.][0-9.,]*)(?:[eE]([+-]?[0-9]+))?\s*(%|[百千]?[万萬]?[亿億]?)")
_DIGITS = re.compile(r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|\*\*|[A-Za-z_]\w*|\S")


def calculate(expression: str) -> str:
    """The value as a plain decimal, followed by " (rounded)" when it is not exact. Anything else is a `ToolError`."""
    if not isinstance(expression, str):
        raise _refuse('The expression must be text, such as "1 + 2".')
    if len(expression) > MAX_LENGTH:
        raise _refuse(f"The expression is longer than {MAX_LENGTH:,} characters.", "too_large")
    text = expression.translate(_PLAIN).strip().removesuffix("=")
    if len(currencies := sorted(set(_CURRENCY.findall(text)))) > 1:
        raise _refuse(f"The expression mixes {' and '.join(currencies)}. Convert to one currency first.", "ambiguous")
    parser = _Parser([token[0].strip() for token in _TOKEN.finditer(_CURRENCY.sub(" ", text))])
    value, _ = parser.sum(depth=0)
    parser.expect("")

    whole_digits = len(str(abs(int(value))))
    context = Context(prec=whole_digits + 100)
    decimal = context.divide(value.numerator, value.denominator)
    if not parser.rounded and not context.flags[Inexact]:
        return f"{decimal.normalize(context):f}"
    shown = Context(prec=15 if parser.rounded else max(15, whole_digits + 4))
    return f"{decimal.normalize(shown):f} (rounded)"


@tool(read_only=True)
def calculator(expression: str) -> str:
    """Call this for any arithmetic. Give numbers and + - * / ^ ( ) only."""
    return calculate(expression)


class _Parser:
    """One method for each level of precedence. Each returns a value, and whether it is a bare percentage."""

    def __init__(self, tokens: list[str]) -> None:
        self.tokens = ["", *reversed(tokens)]  # the next token is the last; "" is the end
        self.rounded = False

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def expect(self, wanted: str) -> None:
        found = self.tokens.pop()
        if found == wanted:
            return
        if found == "(" or _NUMBER.match(found):
            raise _refuse(f"An operator is missing before {found[:20]}. Write * to multiply.", "ambiguous")
        raise _refuse("The brackets do not match.") if found in ("", ")") else _unexpected(found)

    def sum(self, depth: int) -> tuple[Fraction, bool]:
        terms = [self.product(depth)]
        total = terms[0][0]
        while sign := self.take("+", "-"):
            terms.append(self.product(depth))
            term = terms[-1][0]
            total = self.limit(total + term if sign == "+" else total - term)
            if self.rounded and abs(total) * 10 ** (_WORKING_DIGITS - 5) < abs(term):
                total = Fraction(0)  # all that is left is rounding error
        plain = [value for value, percent in terms if not percent]
        # 100 + 10% is 110 on a desk calculator and 100.1 in a spreadsheet. They agree on 1 + 10%.
        if len(plain) < len(terms) and plain not in ([], [1]):
            raise _refuse("A percentage of what? Write it as a factor, such as 100 * (1 + 10%).", "ambiguous")
        return total, not plain

    def product(self, depth: int) -> tuple[Fraction, bool]:
        value, percent = self.power(depth)
        while sign := self.take("*", "/"):
            other, percent = self.power(depth)[0], False
            if sign == "/" and not other:
                raise _refuse("Division by zero.", "undefined")
            value = self.limit(value * other if sign == "*" else value / other)
        return value, percent

    def power(self, depth: int) -> tuple[Fraction, bool]:
        if depth > MAX_DEPTH:
            raise _refuse(f"Brackets or powers are nested more than {MAX_DEPTH} deep.", "too_large")
        negative = False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        if self.take("("):
            value, percent = self.sum(depth + 1)
            self.expect(")")
        else:
            token = self.tokens.pop()
            value, percent = self.limit(_number(token)), token.endswith("%")
        if self.take("^", "**"):
            value, percent = self.limit(self.raised(value, self.power(depth + 1)[0])), False
        return -value if negative else value, percent

    def raised(self, base: Fraction, exponent: Fraction) -> Fraction:
        if (base == 0 and exponent <= 0) or (base < 0 and exponent.denominator > 1):
            raise _refuse("That power has no single real value.", "undefined")
        if base in (0, 1, -1):
            return base ** (exponent.numerator % 2) if base else base
        if exponent.denominator == 1 and _bits(base) * abs(exponent) <= _MAX_BITS:
            return base**exponent.numerator
        if abs(exponent) > 10**9:  # it would multiply the rounding error of the base
            raise _too_large()
        context = Context(prec=_WORKING_DIGITS + 15, traps=[])
        near = context.power(*(context.divide(x.numerator, x.denominator) for x in (base, exponent)))
        if not near.is_normal(context) or abs(near.adjusted()) > MAX_DIGITS:
            raise _too_large()
        tidy = Fraction(Context(prec=_WORKING_DIGITS).plus(near))
        top, bottom = exponent.as_integer_ratio()
        cheap = max(_bits(tidy) * bottom, _bits(base) * abs(top)) <= _MAX_BITS
        self.rounded |= not (cheap and tidy**bottom == base**top)  # 16 ^ 0.5 is exactly 4
        return tidy

    def limit(self, value: Fraction) -> Fraction:
        if value and (abs(value) >= _LARGEST or abs(value) * _LARGEST < 1):
            raise _too_large()
        if _bits(value) <= _MAX_BITS:
            return value
        self.rounded = True
        return Fraction(Context(prec=_WORKING_DIGITS).divide(value.numerator, value.denominator))


def _number(token: str) -> Fraction:
    if not (match := _NUMBER.fullmatch(token)):
        raise _unexpected(token) if token else _refuse("A number is missing at the end.")
    digits, exponent, units = match.groups("0")
    if not _DIGITS.fullmatch(digits):
        raise _refuse(f"{digits[:20]} is unclear. Use a point for decimals and commas only as in 1,234.", "ambiguous")
    if len(digits) > 2 * MAX_DIGITS or len(exponent) > 6 or abs(int(exponent)) > 2 * MAX_DIGITS:
        raise _too_large()
    return Fraction(Decimal(f"{digits.replace(',', '')}e{int(exponent) + sum(_UNITS[unit] for unit in units)}"))


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _unexpected(token: str) -> ToolError:
    return _refuse(f"Cannot read '{token[:20]}' here. Use only numbers and + - * / ^ ( ).")


def _too_large() -> ToolError:
    return _refuse(f"A number is too large or too small: the limit is {MAX_DIGITS:,} digits.", "too_large")


def _refuse(message: str, type: str = "bad_expression") -> ToolError:
    return ToolError(message, type=type)
