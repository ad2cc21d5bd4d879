"""The terms that a law may be a sum of: the short ones listed, and longer ones drawn at random or mutated."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, islice, product
from typing import TypeVar

import numpy as np

from gpstudio.expression.algebra import ONE, Applied, Exact, Factor, Sum, Term, add, multiply, single
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.fitting.implicit import ImplicitProblem

Product = tuple[Factor, ...]  # a term without its coefficient
Choice = TypeVar("Choice")

_EXPONENTS = (1, 2, 3, -1, 4, -2, 0.5, -0.5, 1.5, 5, -3)
_EXPONENTS_IN_PRODUCTS = (1, 2, -1)
_MOST_PRODUCTS = 600  # of each number of columns
_RATES = (0.25, 0.5, 0.7, 1.0, 1.4, 2.0, 3.0)  # of an argument, for each standard deviation of its column
_AS_EXPONENTS = {"square": 2.0, "sqrt": 0.5, "cbrt": 1 / 3}
_NOT_CALLED = {"add", "sub", "mul", "div", "neg", "pow", *_AS_EXPONENTS}
_MOST_FACTORS = 5


def pick(random: np.random.Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(random.integers(len(choices)))]


def product_of(*factors: Factor) -> Product:
    """In one order, so that equal products are equal keys."""
    return tuple(sorted(multiply(ONE, factors).factors, key=repr))


def inverse_of(factors: Product) -> Product:
    return tuple(Factor(base, type(exponent)(-exponent)) for base, exponent in factors)


class TermSource:
    """A term may need a function that is not ticked, or be undefined on some row. The term table drops those."""

    def __init__(self, rows: ImplicitProblem, functions: Collection[str]) -> None:
        self._names = rows.names
        self._spreads = {name: float(column.std()) or 1.0 for name, column in rows.columns.items()}
        self._ranges = {name: (float(column.min()), float(column.max())) for name, column in rows.columns.items()}
        self._called = [name for name in functions if name not in _NOT_CALLED]
        self._exponents = [*_EXPONENTS, *(power for name, power in _AS_EXPONENTS.items() if name in functions)]
        unary = [name for name in self._called if FUNCTIONS[name].arity == 1]
        self._powers = [Factor(name, Exact(power)) for power in dict.fromkeys(self._exponents) for name in self._names]
        self._calls = [Factor(Applied(function, (single(name),)), ONE) for function in unary for name in self._names]

    def listed(self) -> Iterator[Product]:
        """Those with no constant to fit: powers and functions of a column, and products of a few."""
        yield from ((factor,) for factor in (*self._powers, *self._calls))
        for count in (2, 3):
            products = (
                product_of(*map(Factor, names, map(Exact, exponents)))
                for exponents in product(_EXPONENTS_IN_PRODUCTS, repeat=count)
                for names in combinations(self._names, count)
            )
            yield from islice(products, _MOST_PRODUCTS)
        for call, name in islice(product(self._calls, self._names), _MOST_PRODUCTS):
            yield product_of(call, Factor(name, ONE))

    def polynomial(self, random: np.random.Generator) -> list[Product]:
        """Every product of a few columns, up to some degree."""
        count, degree = pick(random, [(2, 2), (2, 3), (2, 4), (3, 2), (3, 3), (4, 2), (5, 2)])
        names = random.permutation(self._names)[:count].tolist()
        exponents = (one for one in product(range(degree + 1), repeat=len(names)) if 0 < sum(one) <= degree)
        return [product_of(*map(Factor, names, map(Exact, one))) for one in exponents]

    def drawn(self, random: np.random.Generator) -> Product:
        others = [pick(random, self._powers[: 4 * len(self._names)])] * (random.random() < 0.25)
        return product_of(self._curved(random), *others)

    def mutated(self, term: Product, random: np.random.Generator) -> Product:
        place = int(random.integers(len(term)))
        (base, exponent), others = term[place], (*term[:place], *term[place + 1 :])
        match int(random.integers(6)):
            case 0 | 1 if len(term) < _MOST_FACTORS:
                return product_of(*term, pick(random, [*self._powers[: 4 * len(self._names)], *self._calls]))
            case 2:
                return product_of(*others, Factor(base, float(exponent) * pick(random, (0.7, 0.9, 1.1, 1.4))))
            case 3 if not isinstance(base, str):
                return product_of(*others, Factor(self._with_changed_sum(base, random), exponent))
            case 3:
                return product_of(*others, Factor(self._shifted(str(base), random), exponent))
            case 4:
                return product_of(*term, self._curved(random))
        return product_of(*others, self._curved(random))

    def _curved(self, random: np.random.Generator) -> Factor:
        """A function or a power of a short sum, or a power with an exponent to fit."""
        if random.random() < 0.1:
            return Factor(pick(random, self._names), pick(random, (-1.6, -0.7, -0.3, 0.3, 0.7, 1.3, 1.7, 2.5)))
        if self._called and random.random() < 0.7:
            function = pick(random, self._called)
            return Factor(Applied(function, tuple(self._sum(random) for _ in range(FUNCTIONS[function].arity))), ONE)
        return Factor(self._sum(random, is_bracket=True), Exact(pick(random, (-1, -0.5, 0.5, -1, -2, 1.5, 2))))

    def _sum(self, random: np.random.Generator, is_bracket: bool = False) -> Sum:
        first, second = random.permutation(self._names)[:2].tolist()
        power, sign = Exact(pick(random, (1, 1, 1, 2))), pick(random, (1, -1))
        match int(random.integers(is_bracket * 3, 7)):
            case 0 | 1:
                return add([self._scaled(first, Exact(pick(random, (1, 1, 1, 2, -1))), random)])
            case 2:
                return add([self._scaled(first, ONE, random), Term(pick(random, (-2.0, -1.0, 1.0, 2.0)))])
            case 3:
                return self._shifted(first, random)
            case 4:
                return add([Term(ONE, (Factor(first, power),)), Term(Exact(sign), (Factor(second, power),))])
            case 5:
                return add([Term(ONE, (Factor(first, Exact(2)),)), Term(ONE, (Factor(second, Exact(2)),))])
        return add([self._scaled(first, power, random), self._scaled(second, power, random)])

    def _scaled(self, name: str, exponent: float, random: np.random.Generator) -> Term:
        size = (self._spreads[name] if exponent > 0 else max(map(abs, self._ranges[name])) or 1.0) ** exponent
        return Term(pick(random, (1, -1)) * pick(random, _RATES) / size, (Factor(name, exponent),))

    def _shifted(self, name: str, random: np.random.Generator) -> Sum:
        """Mostly with its zero beside the rows, as a pole or a logarithm needs it, and else among them, as a kink."""
        low, high = self._ranges[name]
        zero = low + (high - low) * pick(random, (-1.0, -0.3, -0.1, 0.3, 0.5, 0.7, 1.1, 1.3, 2.0))
        sign = Exact(-1.0 if zero > high else 1.0)
        return add([Term(sign, (Factor(name, ONE),)), Term(-sign * zero)])

    def _with_changed_sum(self, base: Applied | Sum, random: np.random.Generator) -> Applied | Sum:
        """With one more term, or with its numbers set free."""
        inner = base if isinstance(base, Sum) else base.arguments[0]
        extra = [
            self._scaled(pick(random, self._names), Exact(pick(random, (1, 1, 2))), random),
            Term(pick(random, (-1.0, 1.0))),
        ]
        changed = add(
            [*(Term(float(one.coefficient), one.factors) for one in inner.terms), *extra[random.integers(3) :][:1]]
        )
        return changed if isinstance(base, Sum) else Applied(base.function, (changed, *base.arguments[1:]))
