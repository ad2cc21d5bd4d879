"""Known systems of differential equations, and sampled trajectories of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import sympy
from scipy.integrate import solve_ivp

from gpstudio.data.table import Table
from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import score
from gpstudio.project.project import Project
from gpstudio.search.results import Snapshot
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line


@dataclass(frozen=True)
class System:
    rates: dict[str, str]  # by state, as Python text
    start: tuple[float, ...]
    duration: float

    @property
    def line(self):
        return "; ".join(f"D({name}, t) = f({', '.join(self.rates)})" for name in self.rates)

    @cached_property
    def true_rates(self):
        """A function of the time and the states."""
        return sympy.lambdify(
            [sympy.Symbol("t"), sympy.symbols(list(self.rates))], sympy.sympify([*self.rates.values()])
        )

    def columns(self, rows, noise=0.0, seed=0):
        """`noise` is a share of each column's standard deviation."""
        t = np.linspace(0, self.duration, rows)
        solved = solve_ivp(self.true_rates, t[[0, -1]], self.start, "DOP853", t, rtol=1e-13, atol=1e-13)
        jitter = np.random.default_rng(seed).normal(0, noise, solved.y.shape) * solved.y.std(axis=1, keepdims=True)
        return {"t": t} | dict(zip(self.rates, solved.y + jitter, strict=True))


SYSTEMS = {
    "lotka-volterra": System({"x": "1.1*x - 0.4*x*y", "y": "0.1*x*y - 0.4*y"}, (10, 5), 50),
    "van-der-pol": System({"x": "y", "y": "1.5*(1 - x**2)*y - x"}, (0.5, 0), 25),
    "lorenz": System({"x": "10*(y - x)", "y": "x*(28 - z) - y", "z": "x*y - 8/3*z"}, (-8, 7, 27), 20),
    "rossler": System({"x": "-y - z", "y": "x + 0.2*y", "z": "0.2 + z*(x - 5.7)"}, (1, 5, 0), 50),
    "fitzhugh-nagumo": System({"x": "x - x**3/3 - y + 0.5", "y": "0.08*x - 0.064*y + 0.056"}, (-1, 1), 100),
    "pendulum": System({"x": "y", "y": "-4.3*sin(x) - 0.25*y"}, (2.8, 0), 20),
}


def project_asking(line, columns):
    """`columns` are arrays by their labels, or a table."""
    table = columns if isinstance(columns, Table) else Table.from_arrays(columns.values(), list(columns), "table.csv")
    return Project(table, read_line(table, default_recipe(table), line).recipe)


def run_with(project, *formulas):
    """A run of the project that has found these formulas, one for each equation."""
    project.runs.append(run := project.new_run())
    for equation, formula in zip(run.equations, formulas, strict=True):
        model = score(parse_formula(formula), equation.dataset)
        equation.snapshot = Snapshot(front=(model,), recommended=model)
    return run


def terms_of(formula):
    """The coefficient of each term, with the products multiplied out."""
    parsed = sympy.sympify(formula, {"square": lambda value: value**2})
    expanded = sympy.expand(parsed.xreplace({one: int(one) for one in parsed.atoms(sympy.Float) if abs(one) == 1.0}))
    return {term: float(coefficient) for term, coefficient in expanded.as_coefficients_dict().items()}


def coefficient_error(formula, law):
    """The largest relative error of a coefficient, or None unless the formula has exactly the law's terms."""
    found, true = terms_of(formula), terms_of(law)
    return max(abs(found[term] / true[term] - 1) for term in true) if found.keys() == true.keys() else None
