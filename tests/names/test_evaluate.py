"""`#if` expressions, with g++ as the judge of those that are known."""

import random
import subprocess

import pytest

from crawler.cpp.evaluate import State, evaluate
from crawler.cpp.macros import Macro
from tests.support.needs import program

DEFINITIONS = ["TWO 2", "SUM TWO + 1", "MAKE(a, b) ((a) * 100 + (b))", "HAS_TWO defined(TWO)"]
MACROS = {macro.name: macro for macro in map(Macro.parse, DEFINITIONS)}


def meaning(name):
    return MACROS.get(name, State.UNKNOWN if name.startswith("_") else State.UNDEFINED)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("defined _X", None),
        ("_X || TWO", True),
        ("_X && OFF", False),
        ("__has_include(<a/b.h>)", None),
        ("defined(__cplusplus) && __cplusplus > 199711L", True),
        ("__cplusplus >= 201703L", None),
        ("~0U > 0xffffU", None),
        ("TWO +", None),
    ],
)
def test_what_is_not_known(expression, expected):
    assert evaluate(expression, meaning) is expected


def test_a_known_answer_is_the_compilers():
    chance = random.Random(2)
    leaves = ["0", "1", "010", "0x1FL", "TWO", "SUM", "OFF", "_X", "MAKE(TWO, 3)", "HAS_TWO"]
    leaves += ["defined(OFF)", "defined TWO", "true"]

    def expression(depth):
        if not depth:
            return chance.choice(["", "", "!", "-"]) + chance.choice(leaves)
        symbol = chance.choice(["||", "&&", "|", "&", "^", "==", "!=", "<", ">=", "+", "*"])
        left, right = expression(depth - 1), expression(chance.randrange(depth))
        forms = [
            f"{left} {symbol} {right}",
            f"({left}) {symbol} {right}",
            f"({left} ? {right} : 0)",
        ]
        return chance.choice(forms)

    answers = {text: evaluate(text, meaning) for text in (expression(3) for _ in range(500))}
    known = {text: answer for text, answer in answers.items() if answer is not None}
    assert len(known) > 300
    source = "".join(f"#define {definition}\n" for definition in DEFINITIONS)
    source += "".join(
        f"#if !({text}) == {int(holds)}\n#error\n#endif\n" for text, holds in known.items()
    )
    for unknown in ("-U_X", "-D_X=7"):
        command = [program("g++"), "-xc++", "-E", "-w", unknown, "-"]
        assert subprocess.run(command, input=source, capture_output=True, text=True).stderr == ""
