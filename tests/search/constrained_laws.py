"""Laws with constraints that they keep to, for the tests and the benchmark."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tests.tables import dataset_of

HILL = "hill(u) = u**2/(1 + u**2)"


class Law(NamedTuple):
    formula: str
    constraints: dict
    units: str = ""  # of a, b, c and so on, and last of the target
    larger: str = ""  # the inputs that run from 6 to 10, and not from 1 to 5

    def dataset(self, seed=0, noise=0.0, rows=200):
        random = np.random.default_rng(seed)
        count = len(self.units.split()) - 1 if self.units else 4
        columns = dict(zip("abcdefghij", random.uniform(1, 5, (count, rows)), strict=False))
        columns |= {name: columns[name] + 5 for name in self.larger}
        y = eval(self.formula, vars(np) | columns)
        dataset = dataset_of(y + noise * y.std() * random.normal(size=rows), **columns)
        return replace(dataset, units=dict(zip([*columns, "y"], self.units.split(), strict=False)))


def _strict(formula, units, larger=""):
    return Law(formula, {"strict_units": True}, units, larger)


LAWS = {
    "size limit": [
        Law("a*b/c + d", {"max_size": 7}),
        Law("a*exp(-b/c)", {"max_size": 7}),
        Law("2.5*a/(1.7 + b*c)", {"max_size": 9}),
    ],
    "limit on constants": [
        Law("a*b/(a + b)", {"max_constants": 0}),
        Law("a*b + 2.37*sin(c)", {"max_constants": 1}),
        Law("4.1*a*exp(-0.37*b)", {"max_constants": 2}),
    ],
    "whole numbers": [
        Law("3*a/(2 + 5*b)", {"whole_numbers": True}),
        Law("a*b**2/2 + 47*c", {"whole_numbers": True}),
        Law("7*a*exp(-b/3)", {"whole_numbers": True}),
    ],
    "required inputs": [
        Law("a*b/(c + d)", {"required_inputs": list("abcd")}),
        Law("a*sin(b) + 0.01*c", {"required_inputs": ["c"]}),
        Law("sqrt(a**2 + b**2)*c", {"required_inputs": ["a", "b"]}),
    ],
    "costs": [
        Law("b*exp(-a/3)", {"costs": {"exp": 5}}),
        Law("a*b/(c + d)", {"costs": {"div": 3, "sin": 10, "cos": 10}}),
        Law("a*cos(b) + log(c)", {"costs": {"cos": 4, "log": 4, "pow": 8}}),
    ],
    "forbidden nestings": [
        Law("a*exp(-b*c/5)", {"forbidden_nestings": ["exp in exp", "log in exp"]}),
        Law("exp(sin(a))*b", {"forbidden_nestings": ["sin in sin", "exp in sin", "cos in sin"]}),
        Law("sqrt(1 + a**2)*log(b)", {"forbidden_nestings": ["sqrt in sqrt", "sqrt in square", "log in log"]}),
    ],
    "named constants": [
        Law("2*pi*sqrt(a/9.81)", {"named_constants": ["g = 9.81"]}),
        Law("a*b + 9.81*b**2/2", {"named_constants": ["g = 9.81"]}),
        Law("a*exp(-10*b/(8.314*c))", {"named_constants": ["R = 8.314", "g = 9.81"]}),
    ],
    "own functions": [
        Law("3*b*(0.7*a)**2/(1 + (0.7*a)**2)", {"definitions": [HILL]}),
        Law("c*log(1 + exp(2*a - 2*b))", {"definitions": ["softplus(u) = log(1 + exp(u))"]}),
        Law("sqrt((a - b)**2 + (c - d)**2)", {"definitions": ["hypot(u, v) = sqrt(u**2 + v**2)"]}),
    ],
    "strict units": [
        _strict("a*exp(-b*c*d/(e*f))", "1/m^3 kg m/s^2 m J/K K 1/m^3"),
        _strict("a*b*c/d**2*(1 + e*f/g) + h*i/j", "N*m^2/kg^2 kg kg m s m/s m kg m/s s N"),
        _strict("a*b/(c*(d**2 - e**2) + f*e)", "C V/m kg 1/s 1/s kg/s m", "d"),
        _strict("a*b/(exp(a*b/(c*d)) - 1)", "J*s 1/s J/K K J"),
        _strict("a*b*c/((d - e)**2 + (f - g)**2)", "N*m^2/kg^2 kg kg m m m m N", "df"),
        _strict("(a*b**2/c)**0.2", "J s kg/m^3 m"),
    ],
}
