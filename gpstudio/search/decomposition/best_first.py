"""Best-first search among views. The most promising is peeled, and each function that the rest could be is undone."""

import heapq
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count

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


def partial_fits(sample: Sample, functions: Collection[str]) -> Iterator[PartialFit]:
    """One for each view that is tried."""
    atoms = tuple(plain_atoms(sample.inputs, functions))
    waves = WaveFinder(sample, atoms) if "sin" in functions or "cos" in functions else None
    root = PartialFit(sample, View(), atoms, {}).grown(NARROW)
    yield root
    frontier, numbers = [(root.score, 0, root)], count(1)
    while frontier:
        parent = heapq.heappop(frontier)[2]
        for wider in _widened(parent):
            yield wider
            parent = min(parent, wider, key=lambda fit: fit.score)
        for start in _next_starts(parent, functions, waves):
            fit = start.grown(NARROW)
            yield fit
            is_whole = len(fit.view.undone) == 1 and not named_values(fit.view.tree) and fit.atoms == atoms
            if fit.score < min(parent.score + (_LEEWAY_OF_THE_WHOLE if is_whole else -_WORTH_A_VIEW), math.inf):
                heapq.heappush(frontier, (fit.score, next(numbers), fit))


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
    if waves and sum(size(atom.tree) > 2 for atom in atoms) < 2 * _MOST_WAVES:
        rest = view.less(sum_of(atoms, guesses[0]))
        for phase, power in waves.found_in(sample.values(rest)):
            named = with_names(phase, f"wave {len(atoms)} {len(view.undone)} ")
            added = [Atom(call(function, named)) for function in ("sin", "cos") if function in functions]
            terms = {(*powers, *[0.0] * len(added)): one for powers, one in guesses[0].items()}
            yield PartialFit(sample, view, (*atoms, *added), terms)
            if power and "sin" in functions and len(view.undone) < _DEEPEST:
                yield PartialFit(sample, view.over(rest, call("sin", named), power), atoms, {})
    if len(view.undone) < _DEEPEST:
        may_go_whole = not named_values(view.tree) or view.undone[-1] == "sin"
        for peeled in dict.fromkeys(sum_of(atoms, terms) for terms in ([{}, *guesses] if may_go_whole else guesses)):
            for inner in inner_views(view, peeled, sample, functions, fit.common_factor):
                yield PartialFit(sample, inner, atoms, {})
