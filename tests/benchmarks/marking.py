"""Marks a formula against the law that made its data, from its text alone, the same way for every contender."""

import ast
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

_NUMPY = {name: getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos", "pi")}
_CHECK_SEED = 2**20


def values_of(code, inputs, **more):
    with np.errstate(all="ignore"):
        try:
            values = eval(code, {"__builtins__": {}}, _NUMPY | {f"x{i}": x for i, x in enumerate(inputs.T)} | more)
        except ArithmeticError:
            values = np.nan
    return np.broadcast_to(np.nan if np.iscomplexobj(values) else values, len(inputs))


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: list  # for each of x0, x1, ...: [low, high], or [low, high, "log"]
    rows: int

    def sample(self, seed, noise=0.0):
        """`noise` is a share of the target's standard deviation."""
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), seed])
        shares = rng.random((len(self.ranges), self.rows))
        columns = [
            low * (high / low) ** share if is_log else low + share * (high - low)
            for share, (low, high, *is_log) in zip(shares, self.ranges, strict=True)
        ]
        inputs = np.column_stack(columns)
        target = values_of(self.formula, inputs)
        return inputs, target + rng.normal(0, noise * target.std(), self.rows) if noise else target

    def is_recovered_by(self, formula, noise=0.0):
        """It is close as it stands, not bloated, and of the right form: refitted, it matches to nine digits."""
        if _symbols(formula) > 1.5 * _symbols(self.formula, count_powers=True) + 2:
            return False
        inputs, target = self.sample(_CHECK_SEED)
        if not _misfit(values_of(formula, inputs), target) <= max(1e-3, 2 * noise):
            return False
        code, count = _with_adjustable_numbers(formula)

        def residuals(factors):
            return np.clip(
                np.nan_to_num((values_of(code, inputs, k=factors) - target) / target.std(), nan=1e6), -1e6, 1e6
            )

        factors = np.ones(count)
        if count:
            factors = least_squares(residuals, factors, method="lm", xtol=1e-15, ftol=1e-15, gtol=1e-15).x
        inputs, target = self.sample(_CHECK_SEED + 1)
        return bool(_misfit(values_of(code, inputs, k=factors), target) < 1e-9)


def load_laws():
    return [Law(**entry) for entry in json.loads(Path(__file__).with_name("laws.json").read_text())]


def _misfit(values, target):
    with np.errstate(all="ignore"):
        return np.sqrt(np.mean((values - target) ** 2)) / target.std()


def _whole_exponent(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        text = ast.unparse(node.right).lstrip("-").removesuffix(".0")
        return int(text) if text.isdigit() else None
    return None


def _symbols(formula, count_powers=False):
    """Uses of variables and functions. A law's x**3 counts as x*x*x, so that a contender may spell it either way."""

    def count(node):
        if count_powers and (exponent := _whole_exponent(node)):
            return min(exponent, 4) * count(node.left)
        return (isinstance(node, ast.Name) and node.id != "pi") + sum(map(count, ast.iter_child_nodes(node)))

    return count(ast.parse(formula))


def _with_adjustable_numbers(formula):
    """Code in which each number but a whole exponent is multiplied by its own k[i], and how many those are."""
    numbers = []

    class Adjuster(ast.NodeTransformer):
        def visit_BinOp(self, node):
            node.left = self.visit(node.left)
            node.right = node.right if _whole_exponent(node) else self.visit(node.right)
            return node

        def visit_Constant(self, node):
            numbers.append(node.value)
            return ast.parse(f"k[{len(numbers) - 1}]*{node.value!r}", mode="eval").body

    return compile(ast.unparse(Adjuster().visit(ast.parse(formula))), "formula", "eval"), len(numbers)
