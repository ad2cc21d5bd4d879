from dataclasses import replace

import numpy as np
import pytest

from gpstudio.analysis.constant_units import constant_units
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Constant, Variable, map_leaves
from tests.tables import dataset_of

UNITS = {"x": "km", "w": "m", "t": "s", "T": "°C", "n": "counts", "m": "kg", "acc": "m/s²", "p": "%", "price": "bn $"}


@pytest.mark.parametrize(
    ("formula", "target", "expected"),
    [
        ("1.5*x + 2.5*w + 3.5", "m", ["m/km", "1", "m"]),
        ("1.5*exp(-t/2.5)*sin(3.5*t + 4.5)", "µm", ["µm", "s", "1/s", "1"]),
        ("1.5*x/(2.5 + x)", "1/min", ["1/min", "km"]),
        ("1.5*x/(1 + 2.5*x)", "m", ["m/km", "1/km"]),
        ("1.5*t**2.5", "m", ["m/s^2.5", "1"]),
        ("1.5*(T - 2.5)**2", "W", ["W/°C²", "°C"]),
        ("1.5*m*acc + 2.5", "N", ["1", "N"]),
        ("1.5*n*p/price", "sec", ["sec·(bn $)/(counts·%)"]),
        ("1.5*t", "sec", ["1"]),
        # A number that was snapped, even to a 1 that is not written, may have a unit too.
        ("2*t + 1.5", "m", ["m"]),
        ("t + 1.5", "m", ["m"]),
        ("1.5*sin(t)/(3 + x)", "m", ["m·km"]),
        ("1.5*unlabelled + 2.5", "m", [None, "m"]),
        ("1.5*(2.5 + 3.5*t)", "m", [None, None, None]),
        ("1.5*g*t**2", "km", ["km/m"]),
    ],
)
def test_each_constant_has_its_unit_in_the_columns_own(formula, target, expected):
    def as_shown(leaf):
        if leaf == Variable("g"):
            return Constant(9.81, fixed=True, name="g")
        return replace(leaf, fixed=leaf.value.is_integer()) if isinstance(leaf, Constant) else leaf

    dataset = replace(dataset_of(np.ones(3)), units=UNITS | {"y": target})
    assert constant_units(map_leaves(parse_formula(formula), as_shown), dataset, {"g": "m/s^2"}) == expected
