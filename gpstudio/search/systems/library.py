"""The terms that a rate is first sought among: products of the inputs, and of simple functions of one of them."""

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.algebra import ONE, Exact, Factor, Sum, Term, add, apply, multiply, scaled, single
from gpstudio.expression.spelling import allows
from gpstudio.fitting.spectrum import strongest_waves

Factors = tuple[Factor, ...]

_HIGHEST_DEGREES = {1: 5, 2: 4, 3: 3, 4: 3, 5: 3}  # for so many inputs; more have two
_MOST_CURVED_INPUTS = 6  # with more, a curve is multiplied only by its own input
_FEWEST_TURNS, _MOST_TURNS = 2, 50
_FREQUENCIES, _PHASES = 2, 6
_LARGEST_EXPONENT = 20
_SCALES = (0.03, 0.15, 0.6, 2.5)  # where a curve bends, as shares of its input's size. Fitting then moves it.


def library(columns: Mapping[str, FloatArray], functions: Collection[str]) -> list[Factors]:
    """`columns` are the values of the inputs, on which every term is defined."""
    names = [name for name, values in columns.items() if np.ptp(values) > 0]
    plain = [Factor(name, ONE) for name in names]
    degrees = range(_HIGHEST_DEGREES.get(len(names), 2) + 1)
    products: list[Factors] = [one for degree in degrees for one in combinations_with_replacement(plain, degree)]
    waves: list[Factor] = []
    for name in names:
        partners = plain if len(names) <= _MOST_CURVED_INPUTS else [Factor(name, ONE)]
        for curve in _curves(name, columns[name], functions):
            products += [curve, *((*curve, partner) for partner in partners)]
        if np.ptp(columns[name]) < _MOST_TURNS * 2 * np.pi:
            own = [_call(function, single(name)) for function in ("sin", "cos") if function in functions]
            products += [(wave, *partner) for wave in own for partner in ((), *zip(partners, strict=True))]
            waves += own
    if len(names) <= _MOST_CURVED_INPUTS:
        products += combinations_with_replacement(waves, 2)
        # Polar coordinates divide a wave by a radius.
        radii = [Factor(name, Exact(-1)) for name in names if columns[name].min() > 0 and "div" in functions]
        products += product(waves, radii)
    if "sin" in functions and "sub" in functions:  # how phases pull on each other
        differences = (
            add(single(one).terms + scaled(single(other), Exact(-1)).terms) for one, other in combinations(names, 2)
        )
        products += [(_call("sin", difference),) for difference in differences]
    terms = (multiply(ONE, factors).factors for factors in products)
    return list({frozenset(factors): factors for factors in terms}.values())


def forcings(name: str, times: FloatArray, states: FloatArray, functions: Collection[str]) -> Iterator[Factors]:
    """Waves in an input that is the time. A system that is forced by one comes to move at its frequency."""
    waves = (wave for state in states for wave in strongest_waves(times, state, _FREQUENCIES, _FEWEST_TURNS))
    for wave in waves if "sin" in functions else ():
        for phase in np.linspace(0, np.pi, _PHASES, endpoint=False) + 0.1:
            angle = add([*scaled(single(name), wave.frequency).terms, Term(float(phase))])
            yield (_call("sin", angle),)


def _curves(name: str, values: FloatArray, functions: Collection[str]) -> Iterator[Factors]:
    own, size, spread = single(name), float(np.abs(values).max()), float(np.ptp(values))
    is_positive, can_divide = values.min() > 0, allows(functions, "div")
    if can_divide and (is_positive or values.max() < 0):
        yield (Factor(name, Exact(-1)),)
    if is_positive and "log" in functions:
        yield (_call("log", own),)
    if is_positive and "sqrt" in functions:
        yield (Factor(name, Exact(0.5)),)
    if is_positive and "pow" in functions:
        yield (Factor(name, 0.7),)
    if values.min() < 0 < values.max() and "abs" in functions:
        yield (_call("abs", own),)
    if "exp" in functions:
        rates = [Exact(-1), Exact(1), *(sign / (scale * spread) for scale in _SCALES[1:3] for sign in (-1, 1))]
        yield from ((_call("exp", scaled(own, rate)),) for rate in rates if abs(rate) * size < _LARGEST_EXPONENT)
    for scale in _SCALES if can_divide else ():  # saturation, as by Michaelis and Menten or by Hill
        if values.min() > -scale * size / 2:
            yield (Factor(add([Term(scale * size), *own.terms]), Exact(-1)),)
        if scale < 1:
            denominator = Factor(add([Term((scale * size) ** 2), *single(name, Exact(2)).terms]), Exact(-1))
            yield from ((denominator,), (Factor(name, Exact(2)), denominator))
    for scale in _SCALES[1:3] if "tanh" in functions else ():
        yield (_call("tanh", scaled(own, 1 / (scale * size))),)


def _call(function: str, argument: Sum) -> Factor:
    return apply(function, argument).terms[0].factors[0]
