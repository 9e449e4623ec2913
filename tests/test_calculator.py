import json
import random
import time
from fractions import Fraction
from pathlib import Path

import pytest

from hermes_course import ToolError
from hermes_course.toolbox.calculator import calculate, calculator

CASES = [json.loads(line) for line in (Path(__file__).parent / "cases/calculator.jsonl").read_bytes().splitlines()]


def refusal(expression):
    with pytest.raises(ToolError) as caught:
        calculate(expression)
    assert not caught.value.retryable
    assert len(caught.value.message) < 150
    return caught.value.type


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_cases(case):
    if case.get("error"):
        refusal(case["expression"])
    else:
        assert calculate(case["expression"]) == case["value"]


EXACT = {
    "0.1+0.2": "0.3", "12345678901234567890/10": "1234567890123456789", "1/7*7": "1", "53,437+1,000": "54437",
    "１２＋３": "15", "１，２００．５－０．５＝": "1200", "3×4": "12", "9÷2 − 1": "3.5", "$5+$6": "11",
    "-$5 + $-6": "-11",
    "¥5 + 6元": "11", "5€*2": "10", "1.2亿+3000万": "150000000", "3千万 + 1.5万亿": "1500030000000", "2.5万元": "25000",
    "200*15%": "30", "200 + 200*15%": "230", "10% + 5%": "0.15", "80*(1 - 25%)": "60", "50/25%": "200",
    "2**10": "1024", "2^3^2": "512", "-2^2": "-4", "(-2)^3": "-8", "2^-2": "0.25", "16^0.5": "4", "27^(2/3)": "9",
    "(-1)^(10^30)": "1", "0^2": "0", "+5": "5", "  5\n": "5", "--5": "5", "-0": "0", ".5 + 5.": "5.5", "1.50*2": "3",
    "1.5e3": "1500", "1E-7": "0.0000001", "1e308*10": "1" + "0" * 309, "10^40 + 0.01": "1" + "0" * 40 + ".01",
    "+".join(["1"] * 1500): "1500", "(" * 50 + "1" + ")" * 50: "1",
}  # fmt: skip


@pytest.mark.parametrize("expression", EXACT, ids=range(len(EXACT)))
def test_exact(expression):
    assert calculate(expression) == EXACT[expression]


@pytest.mark.parametrize(
    ("expression", "start"),
    [("2/3", "0.666666666666667"), ("2^0.5", "1.4142135623731"), ("10^20/3", "33333333333333333333.3333"),
     ("2^0.5 * 2^0.5 - 2", "0"), ("1000*(1+5%/365)^(365*30)", "4481.22868852")],
)  # fmt: skip
def test_a_rounded_result_says_so(expression, start):
    value, note = calculate(expression).split()
    assert value.startswith(start) and note == "(rounded)"
    assert float(value) == pytest.approx(float(start))


REFUSED = {
    "ambiguous": ["1,5+2", "1,2345", "0,125", "1.234,56", "1.2.3", "100+10%", "10%+100", "100-(10%)", "100+-10%",
                  "2(3)", "(2)(3)", "(2)3", "1 000", "10%3", "1万5", "$5+€5", "$5+5元", "5$5"],
    "undefined": ["1/0", "1/(2-2)", "0^0", "0^-1", "(-8)^0.5"],
    "bad_expression": ["", " ", "=", "$", "1+", "(1", "1)", "2j*2j", "100 # +200", "2²", "½", "7//2", "1=1", "0x10",
                       "inf", "nan", "1_000", "abs(1)", "__import__('math')", "2x3", "\ud800", None, 5],
    "too_large": ["9**9**9", "9^9^9^9", "1e999999999", "1e-99999", "0.1^99999", "2^99999.5",
                  "(" * 300 + "1" + ")" * 300,
                  "*".join(["9" * 100] * 60), "9" * 6000, "1+" * 10**6 + "1", "1e" + "9" * 5000, "1^" * 500 + "1"],
}  # fmt: skip


@pytest.mark.parametrize("kind", REFUSED)
def test_refused_at_once(kind):
    started = time.perf_counter()
    assert [refusal(expression) for expression in REFUSED[kind]] == [kind] * len(REFUSED[kind])
    assert time.perf_counter() - started < 20


def test_random_expressions_agree_with_fractions():
    rng = random.Random(5)

    def make(depth):
        if not depth:
            cents = rng.randrange(1, 10**9)
            return f"{cents // 100:{rng.choice([',', ''])}}.{cents % 100:02}", Fraction(cents, 100)
        (left, a), (right, b), sign = make(depth - 1), make(rng.randrange(depth)), rng.choice("+-*/")
        return f"({left} {sign} {right})", {"+": a + b, "-": a - b, "*": a * b, "/": a / b}[sign]

    for _ in range(300):
        text, value = make(3)
        got, _, note = calculate(text).partition(" ")
        assert bool(note) == (Fraction(got) != value)
        assert abs(Fraction(got) - value) <= abs(value) / 10**14


def test_noise_gives_a_number_or_a_tool_error():
    rng = random.Random(6)
    for _ in range(3000):
        result = calculator.run({"expression": "".join(rng.choices("0129.,+-*/^()%e $万=", k=rng.randrange(9)))})
        if result.error:
            assert result.error["type"] in REFUSED
        else:
            Fraction(result.value.removesuffix(" (rounded)"))
