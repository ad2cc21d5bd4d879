"""Best-first search among views. The most promising is peeled, and each function that the rest could be is undone."""

import heapq
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Variable, call, size
from gpstudio.search.decomposition.atoms import Atom, plain_atoms, sum_of
from gpstudio.search.decomposition.partial_fit import PartialFit
from gpstudio.search.decomposition.peeling import peels
from gpstudio.search.decomposition.pursuit import NARROW, WIDE
from gpstudio.search.decomposition.sample import Sample
from gpstudio.search.decomposition.views import View, inner_views, with_names
from gpstudio.search.decomposition.waves import WaveFinder

_DEEPEST = 4
_MOST_WAVES = 3
# In nats on each row. Undoing the right function lays terms bare, unless they are under a second function.
_WORTH_A_VIEW, _LEEWAY_OF_THE_WHOLE = 0.1, 0.5
_HOPELESS = 1.0
_BREAKTHROUGH = 1.5  # a view that gains this is followed up before its siblings are tried


class _Branch(NamedTuple):
    priority: float
    serial: int
    fit: PartialFit
    starts: Iterator[PartialFit] | None  # those that are left, once it has been begun


def partial_fits(sample: Sample, functions: Collection[str]) -> Iterator[PartialFit]:
    """One for each view that is tried."""
    atoms = tuple(plain_atoms(sample.inputs, functions))
    waves = WaveFinder(sample, atoms) if "sin" in functions or "cos" in functions else None
    root = PartialFit(sample, View(), atoms, {}).grown(NARROW)
    yield root
    numbers = count()
    frontier: list[_Branch] = [_Branch(root.score, next(numbers), root, None)]
    while frontier:
        _, _, parent, starts = heapq.heappop(frontier)
        if starts is None:
            for wider in _widened(parent):
                yield wider
                parent = min(parent, wider, key=lambda fit: fit.score)
            starts = _next_starts(parent, functions, waves)
        if start := next(starts, None):
            heapq.heappush(frontier, _Branch(parent.score - _BREAKTHROUGH, next(numbers), parent, starts))
            fit = start.grown(NARROW, hopeless=parent.log_error + _HOPELESS)
            yield fit
            is_whole = len(fit.view.undone) == 1 and not named_values(fit.view.tree) and fit.atoms == atoms
            if fit.score < parent.score + (_LEEWAY_OF_THE_WHOLE if is_whole else -_WORTH_A_VIEW):
                heapq.heappush(frontier, _Branch(fit.score, next(numbers), fit, None))


def _widened(fit: PartialFit) -> Iterator[PartialFit]:
    """With the inputs alone at first, since functions of them offer so many look-alikes."""
    inputs = tuple(Atom(atom.tree) for atom in fit.atoms if isinstance(atom.tree, Variable))
    plain = {powers[: len(inputs)]: one for powers, one in fit.terms.items() if not any(powers[len(inputs) :])}
    if 2 * len(plain) >= len(fit.terms) and len(inputs) < len(fit.atoms):
        found, padding = replace(fit, atoms=inputs, terms=plain).grown(WIDE), [0.0] * (len(fit.atoms) - len(inputs))
        yield replace(found, atoms=fit.atoms, terms={(*powers, *padding): one for powers, one in found.terms.items()})
    yield fit.grown(WIDE)


def _next_starts(fit: PartialFit, functions: Collection[str], waves: WaveFinder | None) -> Iterator[PartialFit]:
    sample, view, atoms = fit.sample, fit.view, fit.atoms
    guesses = peels(fit)
    if len(guesses[0]) < len(fit.terms):  # rid of its mimics, the sum may grow in a better way
        yield replace(fit, terms=guesses[0])
    if waves and sum(size(atom.tree) > 2 for atom in atoms) < 2 * _MOST_WAVES:
        rest = view.less(sum_of(atoms, guesses[0]))
        for phase, power in waves.found_in(sample.values(rest)):
            named = with_names(phase, f"wave {len(atoms)} {len(view.undone)} ")
            added = [Atom(call(function, named)) for function in ("sin", "cos") if function in functions]
            terms = {(*powers, *[0.0] * len(added)): one for powers, one in guesses[0].items()}
            # Its frequency is refitted first, or further terms would make up for the error in it.
            yield PartialFit(sample, view, (*atoms, *added), terms).grown(
                NARROW._replace(rounds=1, most_terms=len(terms) + 2)
            )
            if power and "sin" in functions and len(view.undone) < _DEEPEST:
                yield PartialFit(sample, view.over(rest, call("sin", named), power), atoms, {})
    if len(view.undone) < _DEEPEST:
        may_go_whole = not named_values(view.tree) or view.undone[-1] in ("sin", "sqrt")
        for peeled in dict.fromkeys(sum_of(atoms, terms) for terms in ([{}, *guesses] if may_go_whole else guesses)):
            for inner in inner_views(view, peeled, sample, functions, fit.common_factor):
                yield PartialFit(sample, inner, atoms, {})
