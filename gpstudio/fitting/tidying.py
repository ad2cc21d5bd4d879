"""From a fitted form to the formula that a person would write for it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

from gpstudio.expression.algebra import ONE, Sum, Term, scaled, to_sum
from gpstudio.expression.calculus import ZERO
from gpstudio.expression.definitions import Definitions, expanded
from gpstudio.expression.plain_numbers import shortest_decimal
from gpstudio.expression.readability import Rules
from gpstudio.expression.rewriting import shortest_form
from gpstudio.expression.spelling import allows, spell
from gpstudio.expression.tree import (
    Call,
    Constant,
    Node,
    call,
    functions_used,
    subtree,
    walk_with_paths,
    with_subtree,
)
from gpstudio.fitting.aliasing import with_slowest_waves
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.snapping import allowance, snap

# Rewritings to try. An exact fit is the answer, so it deserves a longer look.
_BUDGET = 12
_EXACT_BUDGET = 250
# The rise in chi-squared that tidying as a whole may cause.
_TOTAL_ALLOWANCE = 60


def tidy(
    form: Sum, loss: float, problem: Problem, functions: Collection[str], rules: Rules | None = None
) -> Node | None:
    """The form, whose loss is known, pruned, shortened and snapped. None if it cannot be written with the functions."""
    is_exact = loss < problem.tidy_exact_loss
    rules = replace(rules or Rules(functions, ()), positive=problem.positive_names)
    worst = loss + _TOTAL_ALLOWANCE * allowance(problem, loss, 0)
    try:
        slowest = with_slowest_waves(form, problem)
        pruned = snap(shortest_form(slowest, rules, budget=0), problem, rules, round_coefficients=False).form
        shortest = shortest_form(pruned, rules, _EXACT_BUDGET if is_exact else _BUDGET)
        snapped = snap(shortest, problem, rules, round_coefficients=True).form
        # Brackets that differed only by rounding are now the same, and may be gathered.
        if is_exact and (gathered := shortest_form(snapped, rules, _BUDGET)) != snapped:
            snapped = snap(gathered, problem, rules, round_coefficients=True).form
        if rules.numbers.named:  # dropping a term may have revealed a named constant
            snapped = snap(snapped, problem, rules, round_coefficients=True).form
        # Each is a fallback for the one before, in case a rewriting lost digits or needs a function that is off.
        attempts = [snapped, pruned, form]
    except (ArithmeticError, ValueError):
        attempts = [form]
    for attempt in attempts:
        tree = spell(attempt, functions, claims=not is_exact, numbers=rules.numbers)
        if rules.permits(attempt) and all(allows(functions, function) for function in functions_used(tree)):
            fit = problem.fit(tree, steps=0)
            if fit.error <= worst or (attempt is form and math.isfinite(fit.error)):
                return _freed_if_measured(tree, rules) if is_exact else _with_estimates(tree, problem, functions)
    return None


def tidy_forms(
    forms: Sequence[Sum],
    values: Sequence[float],
    loss: float,
    problem: Problem,
    functions: Collection[str],
    rules: Sequence[Rules] = (),
    definitions: Definitions | None = None,
) -> Node | None:
    """The model from one form for each unknown function. Each is tidied in turn while the others are held still."""
    rules = rules or [Rules(functions, ())] * len(forms)
    if not (template := problem.framing.whole_template):
        return tidy(forms[0], loss, problem, functions, rules[0])
    fit = problem.fit(template.filled([spell(form, functions) for form in forms], values))
    for number in template.held_parts:
        # Its scale is redundant with another part's, so its leading coefficient can be 1.
        leading = max(forms[number].terms, key=lambda term: len(term.factors))
        others = Sum(tuple(term for term in forms[number].terms if term is not leading))
        rescaled = Sum((Term(ONE, leading.factors), *scaled(others, 1 / leading.coefficient).terms))
        trial = [*forms[:number], rescaled, *forms[number + 1 :]]
        refit = problem.fit(template.filled([spell(form, functions) for form in trial], values), steps=200)
        if refit.error <= fit.error + allowance(problem, fit.error, 0) and (split := template.split(refit.tree)):
            fit, forms, values = refit, [to_sum(part) for part in split[0]], split[1]
    for number in range(len(forms)):
        if not (math.isfinite(fit.error) and (split := template.split(fit.tree))):
            return None
        parts, values = split
        if forms[number].terms:
            held = [expanded(part, definitions or {}) for part in parts]
            alone = problem.in_template(template.alone(number, held, values))
            if (tidied := tidy(to_sum(parts[number]), fit.error, alone, functions, rules[number])) is None:
                return None
            parts[number] = tidied
        else:
            parts[number] = ZERO
        # Refitting would blur the plain decimals of an exact fit.
        fit = problem.fit(template.filled(parts, values), steps=0 if fit.error < problem.tidy_exact_loss else 40)
    return fit.tree


def _freed_if_measured(tree: Node, rules: Rules) -> Node:
    """A decimal such as 212.7 was only rid of rounding error: it is still a measured constant."""
    match tree:
        case Constant(value, name=None) if (value % 0.5 or abs(value) > 32) and not rules.numbers.are_whole:
            return Constant(value)
        case Call("pow", (base, Constant() as exponent)) if rules.measured:  # the units fix it
            return call("pow", _freed_if_measured(base, rules), exponent)
        case Call(function, arguments):
            return Call(function, tuple(_freed_if_measured(argument, rules) for argument in arguments))
    return tree


def _with_estimates(tree: Node, problem: Problem, functions: Collection[str]) -> Node:
    """Give each snapped number, as its estimate, the value that it takes when it alone is set free."""
    for path, node in list(walk_with_paths(tree)):
        if not (isinstance(node, Constant) and node.estimate is not None):
            continue
        # The nudge shows whether an exponent can be free at all, which over a negative base it cannot.
        fit = problem.fit(with_subtree(tree, path, Constant(node.value * (1 + 1e-9))), steps=8)
        freed, parent = subtree(fit.tree, path), subtree(tree, path[:-1])
        assert isinstance(freed, Constant)
        if math.isfinite(fit.error):
            estimate = shortest_decimal(freed.value, 1e-9 * abs(freed.value))[0]
            # Where the two agree to nine digits, there is nothing to claim.
            is_claim = not math.isclose(estimate, node.value, rel_tol=2e-9)
            tree = with_subtree(tree, path, Constant(node.value, True, estimate if is_claim else None, node.name))
        elif isinstance(parent, Call) and parent.function == "pow" and node.value == 2 and "square" in functions:
            tree = with_subtree(tree, path[:-1], call("square", parent.arguments[0]))
        else:
            tree = with_subtree(tree, path, Constant(node.value, fixed=True, name=node.name))
    return tree
