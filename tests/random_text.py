"""Text for the readers of formulas, target lines and equations: random, garbled, and as large as the limits allow."""

from gpstudio.expression.parser import MAX_CHARACTERS

LEAVES = [
    "x",
    "t",
    "y",
    "a",
    "k",
    "pi",
    "e",
    "lambda",
    "site",
    "day",
    '"flow rate"',
    "0",
    "1",
    "2",
    "0.5",
    "1e308",
    "99",
]
UNARY = [
    "sin",
    "exp",
    "log",
    "sqrt",
    "sinh",
    "cot",
    "log10",
    "logistic",
    "abs",
    "f",
    "g",
    "Sin",
    "lag",
    "hill",
    "-",
    "",
]
BINARY = ["{}+{}", "{}-{}", "{}*{}", "{}/{}", "({})^({})", "{}^{}", "max({},{})", "f({},{})", "({}>{})", "lag({},{})"]
BINARY += ["D({},t)+{}", "D({},{})", "integral({},t,0,{})"]
LITTER = [
    *"()[]{},;=<>'\"\\#.*^_ \n\t\0é²−≤′𝑥\ud800",
    "...",
    "..",
    "if",
    "1e",
    "0x",
    "1_0",
    "2j",
    "b''",
    "r'",
    '"""',
    ":=",
]


def formula(random, depth=4):
    if depth == 0 or random.random() < 0.25:
        return random.choice(LEAVES)
    if random.random() < 0.4:
        return f"{random.choice(UNARY)}({formula(random, depth - 1)})"
    return random.choice(BINARY).format(formula(random, depth - 1), formula(random, depth - 1))


def line(random):
    left = random.choice(["y", "y", "log(y)", "D(y,t)", formula(random, 2)])
    bounds = (
        f", {random.choice('ak')} {random.choice('<>=')} {formula(random, 2)}" for _ in range(random.randrange(5) // 3)
    )
    return f"{left} = {formula(random)}{''.join(bounds)}" + (f"; {line(random)}" if random.random() < 0.1 else "")


def garbled(random, text):
    for _ in range(random.choice([0, 0, 1, 3])):
        at = random.randrange(len(text) + 1)
        text = text[:at] + random.choice([*LITTER, ""]) + text[at + random.randrange(2) :]
    return text


def nested(pattern, times, core="x"):
    for _ in range(times):
        core = pattern.format(core)
    return core


def broad(pattern, sign="+"):
    """As many numbered copies as fit, bracketed in pairs, so that they stay within the limit on depth."""
    count = (MAX_CHARACTERS - 100) // (len(pattern.format(1000)) + 3)
    parts = [pattern.format(number) for number in range(1, count)]
    while len(parts) > 1:
        parts = [f"({sign.join(parts[at : at + 2])})" for at in range(0, len(parts), 2)]
    return parts[0]


def extreme_formulas():
    for name in ("sinh", "cot", "sec", "log10", "exp", "f", "lag", "hill", "-"):
        for times in (7, 12, 30, 97, 150, 3000):
            yield nested(name + "({})", times)
    for pattern in ("D({},t)", "D(sin({}),t)", "lag(sinh({}))", "({}+t+1)^9", "({})^9", "9^{}", "integral({}*x,x,0,x)"):
        for times in (3, 6, 30, 97):
            yield from (nested(pattern, times, core) for core in ("x", "9"))
    for pattern in ("x", "{}", "k{}*x", "lag(x,{})", "f{}(x)", "lag(x+{})", nested("sinh({})", 10), "D(x^{},t)"):
        yield broad(pattern)
    yield from (broad("(x+{})", "*"), broad("(pi+{})", "*"), broad("1/{}"), "9" * 19_000, "x+" * 9_000 + "x")


def extreme_lines():
    for text in extreme_formulas():
        yield from (f"y = a*{text}", f"{text.replace('x', 'y')} = f(t)", f"y = a*x, a > {text.replace('x', '2')}")
    yield from ("y = a*x" + ",a>1" * 4_900, "y=x;" * 4_900, "y = f(" + "x," * 9_000 + "t)", "y = " + "'" * 19_000)
