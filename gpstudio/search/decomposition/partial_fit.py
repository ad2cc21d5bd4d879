"""The best sum of products for one view, with the view's own constants refitted."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.target_line import named_values, with_named_values
from gpstudio.expression.tree import Node, call, free_constants, size
from gpstudio.search.decomposition.atoms import Atom, Powers, product_of, sum_of
from gpstudio.search.decomposition.pursuit import Breadth, Pursuit
from gpstudio.search.decomposition.sample import TARGET, Sample
from gpstudio.search.decomposition.scales import middle, robust_weights
from gpstudio.search.decomposition.views import View

_NATS_PER_NODE = 0.02  # on each row
_MOST_PASSES, _MOST_STEPS = 4, 8
_WORTH_A_PASS, _WORTH_A_STEP = 0.25, 0.03  # nats on each row


@dataclass(frozen=True, eq=False)
class PartialFit:
    sample: Sample
    view: View
    atoms: tuple[Atom, ...]
    terms: dict[Powers, float]

    @cached_property
    def inside(self) -> Node:
        return sum_of(self.atoms, self.terms)

    @property
    def model(self) -> Node:
        return self.view.model(self.inside)

    @cached_property
    def difference(self) -> Node:
        return call("sub", self.view.tree, self.inside)

    @cached_property
    def residuals(self) -> FloatArray:
        return self.sample.values(self.difference)

    @cached_property
    def known(self) -> BoolArray:
        return np.isfinite(self.residuals) & (np.abs(self.residuals) < 1e150)

    @cached_property
    def log_error(self) -> float:
        """Each row's negative log likelihood under Cauchy errors, in the target's units so that views compare."""
        if 2 * np.count_nonzero(self.known) < self.sample.row_count:
            return math.inf
        errors = np.where(self.known, self.residuals, middle(np.abs(self.residuals[self.known])))
        scales, gains = self.sample.envelope.of(errors), self.view.gain(self.sample)
        costs = np.where(self.known, np.log(scales * (1 + np.square(errors / scales)) / gains), math.inf)
        highest = float(np.sort(np.nan_to_num(costs, nan=math.inf))[len(costs) * 9 // 10])
        return float(np.fmin(costs, highest).mean())

    @property
    def common_factor(self) -> Node:
        """The powers of the inputs that most of the terms have."""
        inputs = [powers[: len(self.sample.inputs)] for powers in self.terms]
        return product_of(self.atoms, (Counter(powers).most_common(1)[0][0] for powers in zip(*inputs, strict=True)))

    @cached_property
    def score(self) -> float:
        return self.log_error + _NATS_PER_NODE * size(self.difference)

    @cached_property
    def is_exact(self) -> bool:
        errors = self.residuals / self.view.gain(self.sample) / self.sample.columns[TARGET]
        return bool(self.known.all() and np.quantile(np.abs(np.nan_to_num(errors)), 0.9) < 10 * self.sample.precision)

    def pursuit(self) -> Pursuit:
        """With the named constants linearised, so that a slight error in them is not taken for a term."""
        sample = self.sample
        is_named = [constant.name is not None for constant in free_constants(self.difference)]
        values = np.array([sample.values(atom.tree) for atom in self.atoms])
        known = self.known & np.isfinite(values).all(axis=0)
        nuisance = -sample.slopes(self.difference)[is_named][:, known]
        return Pursuit(
            self.atoms,
            values[:, known],
            sample.values(self.view.tree)[known],
            np.nan_to_num(self.view.doubt(sample))[known],
            nuisance,
            sample.precision,
        )

    def with_terms(self, terms: dict[Powers, float], corrections: Sequence[float]) -> "PartialFit":
        named = named_values(self.difference)
        moved = {name: value + change for (name, value), change in zip(named.items(), corrections, strict=True)}
        return self._with_constants(moved, terms)

    def _with_constants(self, named: dict[str, float], terms: dict[Powers, float]) -> "PartialFit":
        if not named:
            return replace(self, terms=terms)
        view = replace(self.view, tree=with_named_values(self.view.tree, named))
        atoms = tuple(atom._replace(tree=with_named_values(atom.tree, named)) for atom in self.atoms)
        return PartialFit(self.sample, view, atoms, terms)

    def polished(self) -> "PartialFit":
        """Robust Gauss-Newton steps in every constant, for as long as they help."""
        fit = self
        for _ in range(_MOST_STEPS if named_values(self.difference) else 0):
            errors = np.where(fit.known, fit.residuals, 0.0)
            scales = fit.sample.envelope.of(errors)
            weights = fit.known * robust_weights(errors / scales) / scales
            slopes = np.nan_to_num(fit.sample.slopes(fit.difference) * weights).T
            lengths = np.linalg.norm(slopes, axis=0) + 1e-300
            step = np.linalg.lstsq(slopes / lengths, -np.nan_to_num(fit.residuals * weights), rcond=1e-12)[0] / lengths
            constants = free_constants(fit.difference)
            moved = [(one.name, one.value + change) for one, change in zip(constants, step.tolist(), strict=True)]
            terms = dict(zip(fit.terms, (value for name, value in moved if name is None), strict=True))
            trial = fit._with_constants({name: value for name, value in moved if name}, terms)
            fit, gain = (trial, fit.log_error - trial.log_error) if trial.log_error < fit.log_error else (fit, 0.0)
            if gain < _WORTH_A_STEP:
                break
        return fit

    def grown(self, breadth: Breadth, hopeless: float = math.inf) -> "PartialFit":
        """Pursuit and polishing in turn. A first pass whose `log_error` is hopeless is not followed up."""
        fit = self
        for _ in range(_MOST_PASSES):
            if 2 * np.count_nonzero(fit.known) < fit.sample.row_count:
                break
            pursuit = fit.pursuit()
            pursuit.grow(fit.terms, breadth)
            found = pursuit.fit
            trial = fit.with_terms(found.terms, found.corrections.tolist())
            if len(found.corrections):
                trial = min(trial, replace(fit, terms=found.terms), key=lambda one: one.log_error)
                if trial.log_error > hopeless:
                    return trial
                trial = trial.polished()
            gain = fit.score - trial.score if fit.terms else math.inf
            fit = trial if gain > 0 else fit
            if not named_values(fit.difference) or not gain > _WORTH_A_PASS:
                break
        return fit
