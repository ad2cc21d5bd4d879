"""Repair: tidying in which no step breaks a constraint, and constants are removed until the formula is feasible."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cache
from itertools import count

import numpy as np

from gpstudio.expression.algebra import Exact, Factor, Sum, Term, multiply, scaled, times, to_sum, transformed
from gpstudio.expression.definitions import Definitions, expanded
from gpstudio.expression.plain_numbers import NumberRules, as_fraction
from gpstudio.expression.readability import FORBIDDEN, Rules
from gpstudio.expression.spelling import allows, spell
from gpstudio.expression.tree import (
    Call,
    Constant,
    Node,
    Path,
    Variable,
    free_constants,
    functions_used,
    map_leaves,
    size,
    subtree,
    variables,
    walk_with_paths,
    with_free_constants,
    with_subtree,
)
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.snapping import allowance
from gpstudio.fitting.tidying import tidy_forms
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.fitting import NO_EVOLUTION, Fit
from gpstudio.search.constraints.feasibility import FeasibilityChecker, counted_numbers, is_whole

_LARGEST_DENOMINATOR = 12
_MOST_REMOVED = 4  # constants; a form that is further from the limits is not worth the fits
_TRIAL_ROWS, _TRIAL_STEPS = 256, 8
_WORTH_A_FRACTION = 10  # the fall in chi-squared that justifies it over a plainer number


@dataclass(eq=False)
class ProblemWithDefinitions(Problem):
    """It also fits trees that call the user's functions by name."""

    definitions: Definitions = field(default_factory=dict)

    @classmethod
    def of(cls, problem: Problem, definitions: Definitions) -> "ProblemWithDefinitions":
        return cls(**{one.name: getattr(problem, one.name) for one in fields(Problem)}, definitions=definitions)

    def fit(self, tree: Node, steps: int = 40, evolution: Evolution = NO_EVOLUTION) -> Fit:
        if functions_used(tree).isdisjoint(self.definitions):
            return super().fit(tree, steps, evolution)
        numbers = count()

        def named(leaf: Constant | Variable) -> Node:
            is_nameless = isinstance(leaf, Constant) and not (leaf.fixed or leaf.name)
            return replace(leaf, name=f"number {next(numbers)}") if is_nameless else leaf

        labelled = map_leaves(tree, named)
        fit = super().fit(expanded(labelled, self.definitions), steps, evolution)
        fitted = free_constants(fit.tree)
        order = [[one.name for one in fitted].index(one.name) for one in free_constants(labelled)]
        tree = with_free_constants(tree, [fitted[place].value for place in order])
        return Fit(tree, fit.error, fit.units[order], fit.covariance[np.ix_(order, order)])


class Repairer:
    """The trees that it takes and returns call the user's functions by name."""

    def __init__(self, checker: FeasibilityChecker, functions: Collection[str], problem: Problem) -> None:
        self._checker, self._constraints = checker, (constraints := checker.constraints)
        self.functions = (*functions, *constraints.defined)
        self.problem = ProblemWithDefinitions.of(problem, constraints.defined)
        self._template = problem.framing.whole_template
        # Under strict units, a constant that has a unit is bred as a variable, and cannot stand in for a coefficient.
        named = [one for one in constraints.named.values() if not (constraints.strict_units and one.unit)]
        powers = (1.0, 2.0, *(0.5,) * ("sqrt" in functions))
        self.numbers = NumberRules(
            tuple((one.name, one.value) for one in named),
            (*powers, *(-power for power in powers if "div" in functions)),
            constraints.whole_numbers,
        )

    def tidied(self, forms: Sequence[Sum], values: Sequence[float], loss: float) -> Node | None:
        """The found tree of one form for each hole, or None if it cannot be brought within the constraints."""
        rules = [self._rules(forms, number) for number in range(len(forms))]
        tree = tidy_forms(forms, values, loss, self.problem, self.functions, rules, self._constraints.defined)
        return tree and self.repaired(tree)

    def repaired(self, tree: Node) -> Node | None:
        with suppress(ArithmeticError, ValueError):
            if self._constraints.whole_numbers:
                tree = self._rounded(tree)
            elif self._constraints.limits_numbers and self._checker.violation(tree):
                tree = self._respelled(tree)  # without its estimate, a snapped square takes one node less
            for _ in range(_MOST_REMOVED if self._constraints.limits_numbers else 0):
                if not self._checker.violation(tree):
                    break
                tree = self._without_one_constant(tree)
            if not self._checker.violation(tree):
                return self._without_unsafe_estimates(tree)
        return None

    def _rules(self, forms: Sequence[Sum], number: int) -> Rules:
        checker, constraints, meanings = self._checker, self._constraints, self._checker.holes[number].meanings

        def required_in(part: Node) -> set[str]:
            used = (name for own in variables(part) for name in variables(meanings.get(own, Variable(own))))
            return set(checker.required).intersection(used).difference(variables(checker.line))

        kept = required_in(spell(forms[number], self.functions))

        @cache
        def penalty(form: Sum) -> float:
            part = spell(form, self.functions, numbers=self.numbers)
            if not kept <= required_in(part) or checker.structural_violation(part, number):
                return FORBIDDEN
            return constraints.complexity(part) - size(part)

        measured = [own for own in meanings if constraints.strict_units and checker.dimension_of(meanings[own]).any()]
        has_penalty = kept or constraints.nestings or constraints.strict_units or constraints.costs
        return Rules(self.functions, (), self.numbers, measured, penalty if has_penalty else None)

    def _evolved(self, tree: Node) -> Iterator[tuple[Path, Constant]]:
        """The numbers that are not the target line's own."""
        hole = Variable("")
        line = self._template.filled([hole] * len(self._template.parts)) if self._template else hole
        for start in (path for path, node in walk_with_paths(line) if node == hole):
            nodes = walk_with_paths(subtree(tree, start), start)
            yield from ((path, node) for path, node in nodes if isinstance(node, Constant))

    def _rounded(self, tree: Node) -> Node:
        """One number after another is made whole or a simple fraction, and those that are left make up for it."""
        few = self.problem.thinned(_TRIAL_ROWS)
        while unsettled := [(path, one) for path, one in self._evolved(tree) if not _is_settled(one, self.functions)]:
            path, constant = min(unsettled, key=lambda pair: abs(round(pair[1].value) / (pair[1].value or 1) - 1))
            fits = [few.fit(with_subtree(tree, path, _fixed(value)), _TRIAL_STEPS) for value in self._near(constant)]
            fits = [fit for fit in fits if math.isfinite(fit.error) and self._keeps_required(fit.tree)]
            least = min(fit.error for fit in fits)
            tree = next(fit.tree for fit in fits if fit.error <= least + _WORTH_A_FRACTION * allowance(few, least, 0))
        return self.problem.fit(self._respelled(tree)).tree

    def _near(self, constant: Constant) -> list[float]:
        """Plainest first."""
        value = constant.value
        near = [float(round(value)), math.copysign(max(abs(round(value)), 1), value)]
        if "div" in self.functions and value:
            near += [1 / round(1 / value)] if 1e-15 < abs(value) < 0.7 else []
            near += [float(Fraction(value).limit_denominator(most)) for most in (2, 4, _LARGEST_DENOMINATOR)]
        return list(dict.fromkeys(near))

    def _without_one_constant(self, tree: Node) -> Node:
        """Raises ValueError if none can go."""
        few, own = self.problem.thinned(_TRIAL_ROWS), dict(self._evolved(tree))
        named = [sign * size for size in self.numbers.named_sizes for sign in (1, -1)]
        trials = []
        for path, constant in counted_numbers(tree):
            if path in own:
                parent = subtree(tree, path[:-1])
                is_exponent = path[-1:] == (1,) and isinstance(parent, Call) and parent.function == "pow"
                plain = [float(round(constant.value))] if is_exponent else [1.0, -1.0, *named]
                for value in dict.fromkeys((min(plain, key=lambda one: abs(one - constant.value)), 0.0)):
                    trials.append(few.fit(with_subtree(tree, path, _fixed(value)), _TRIAL_STEPS))
        for trial in sorted(trials, key=lambda fit: fit.error):
            if math.isfinite(trial.error) and self._keeps_required(trial.tree):
                return self.problem.fit(self._respelled(trial.tree)).tree
        raise ValueError

    def _keeps_required(self, tree: Node) -> bool:
        if not self._checker.required:
            return True
        with suppress(ArithmeticError, ValueError):
            answer = self._checker.formulation.answer(self._respelled(tree))
            return answer is not None and set(self._checker.required) <= set(variables(answer))
        return False

    def _respelled(self, tree: Node) -> Node:
        if not (split := self._template.split(tree) if self._template else ([tree], [])):
            raise ValueError
        parts, values = split
        for number, part in enumerate(parts):
            forms = [to_sum(part)]
            forms += [transformed(forms[0], _with_whole_brackets)] if self.numbers.are_whole else []
            spelled = min((spell(form, self.functions, numbers=self.numbers) for form in forms), key=size)
            if not all(allows(self.functions, function) for function in functions_used(spelled)):
                raise ValueError
            parts[number] = spelled if forms[0].terms else _fixed(0.0)
        return self._template.filled(parts, values) if self._template else parts[0]

    def _without_unsafe_estimates(self, tree: Node) -> Node:
        """The window offers to free a snapped number that has an estimate. Drop those that must stay fixed."""
        for path, constant in list(self._evolved(tree)):
            freed = with_subtree(tree, path, Constant(constant.value))
            if constant.estimate is not None and self._checker.violation(freed):
                tree = with_subtree(tree, path, replace(constant, estimate=None))
        return tree


def _fixed(value: float) -> Constant:
    return Constant(value, fixed=True)


def _is_settled(constant: Constant, functions: Collection[str]) -> bool:
    """Whether it is whole, or can be written as a fraction."""
    return is_whole(constant) or (constant.fixed and "div" in functions and as_fraction(constant.value) is not None)


def _with_whole_brackets(form: Sum) -> Sum:
    """3*x/(2 + 5*y) for 3*x/(5*(2/5 + y))."""

    def cleared(term: Term) -> Term:
        coefficient, factors = term.coefficient, []
        for base, exponent in term.factors:
            if isinstance(base, Sum) and exponent % 1 == 0:
                fractions = [as_fraction(inner.coefficient) for inner in base.terms]
                multiple = Exact(math.lcm(*(fraction.denominator for fraction in fractions if fraction)))
                coefficient, base = times(coefficient, Exact(multiple**-exponent)), scaled(base, multiple)
            factors.append(Factor(base, exponent))
        return multiply(coefficient, factors)

    return Sum(tuple(map(cleared, form.terms)))
