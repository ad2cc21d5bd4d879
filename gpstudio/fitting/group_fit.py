"""Fitting one formula across groups, by Levenberg-Marquardt on the block arrow.

A constant by group is either free in each, as other programs fit a typed curve, or a random effect: normal about a
typical value, with a variance that is learnt (Lindstrom and Bates's mixed model, with MacKay's updates).
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.group_constant import GROUP, GroupConstant
from gpstudio.expression.groups import for_group, group_constants, with_every_constant_named
from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves
from gpstudio.fitting.block_arrow import RIDGE, BlockArrow, GroupedFormula, GroupedRows, Linearised, damped_inverse
from gpstudio.fitting.objective import Objective
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.noise.likelihood import Likelihood
from gpstudio.task.bounds import UNBOUNDED
from gpstudio.task.dataset import Groups

_FIRST_DAMPING, _MOST_DAMPING = 1e-3, 1e7
_ROUNDING = 1e-15
_STEPS_BEFORE_VARIANCES = 2
_MOST_PENALTY = 1e3  # over a group's own information; by then the constant is as good as shared
_SETTLED_VARIANCE = 0.1  # change in its logarithm
_GUESSES, _STEPS_FROM_A_GUESS, _CLEAR_GAIN = 8, 12, 0.98
_GUESS_WIDTHS = (0.03, 0.15, 0.3, 0.3)  # of the logarithm of a factor on another group's values
_RESTARTED_ROWS, _MOST_COPIES = 4096, 24


class GroupFit:
    """The constants of one form on an objective's rows. The methods that fit change them in place."""

    def __init__(
        self, objective: Objective, tree: Node, by_group: Collection[str] | None = None, borrows: bool | None = None
    ) -> None:
        """It starts from the tree's values. By default, which constants vary and how is as in the tree too."""
        given = {one.stem: one for one in group_constants(tree)}
        self.form = with_every_constant_named(for_group(tree, None))
        self._named = set(named_values(for_group(tree, None)))
        self.objective, problem = objective, objective.problem
        self.borrows = any(one.borrows for one in given.values()) if borrows is None else borrows
        self._order = np.argsort(problem.columns[GROUP], kind="stable")
        codes = problem.columns[GROUP][self._order].astype(np.intp)
        # `groups` holds the place among the labels for each row of the table.
        self.groups, starts, places = np.unique(codes, return_index=True, return_inverse=True)
        columns = {name: column[self._order] for name, column in problem.columns.items()}
        formula = GroupedFormula(objective.linked(self.form), columns, places)
        self.names, values = formula.names, named_values(self.form)
        self.varies: BoolArray = np.isin(self.names, list(given if by_group is None else by_group))
        self.centre = np.array([values[name] for name in self.names])
        self.table = np.tile(self.centre, (len(self.groups), 1))
        self.spreads = np.abs(self.centre) / 2  # between groups
        for place in np.flatnonzero(self.varies):
            if known := given.get(self.names[place]):
                self.table[:, place], self.spreads[place] = known.on_rows(self.groups.astype(float)), known.spread
        self._bounds = np.array([problem.bounds.get(name, UNBOUNDED) for name in self.names]).T
        self._ordered = [[*map(self.names.index, pair)] for pair in problem.bounds.order if set(pair) <= set(values)]
        self.rows = GroupedRows(formula, starts, problem.target[self._order], np.ones(len(codes)))
        self.variance, self.is_converged = math.inf, False  # of a weighted residual
        self._is_started = bool(given)
        self.weigh()

    @property
    def by_group(self) -> list[str]:
        return [name for name, varies in zip(self.names, self.varies, strict=True) if varies]

    @property
    def offsets(self) -> FloatArray:
        return (self.table - self.centre)[:, self.varies]

    @property
    def row_count(self) -> int:
        """Without the outliers."""
        return int(np.count_nonzero(self.rows.weights))

    @property
    def squares(self) -> float:
        """The sum of the squared, weighted residuals."""
        return float(self.rows.squares(self.table).sum())

    @property
    def fitted(self) -> FloatArray:
        """In the order of the objective's rows."""
        fitted = np.empty(len(self._order))
        fitted[self._order] = self.rows.formula.values(self.table)
        return fitted

    @np.errstate(all="ignore")
    def weigh(self, estimate: NoiseEstimate | None = None) -> None:
        """Take the weights that suit the present values, under this noise or else the objective's own."""
        self.objective = self.objective.under(estimate) if estimate else self.objective
        noise, spread = self.objective.noise, self.objective.problem.spread
        target, weights = noise.working_fit(self.fitted, 0.0)
        weights = np.ones(len(target)) if weights is None else weights
        self._least_variance = float(np.mean(noise.own_variances * np.square(weights)))
        self.rows = replace(self.rows, target=target[self._order], weights=weights[self._order] / spread)
        self.variance = max(self.squares / max(self.row_count, 1), self._least_variance)

    def penalties(self, information: FloatArray) -> FloatArray:
        if not self.borrows:
            return np.zeros(self.varies.sum())
        usual = information.diagonal(axis1=1, axis2=2).mean(axis=0)
        return np.clip(self.variance / np.square(self.spreads), 1e-40 * usual, _MOST_PENALTY * usual)[self.varies]

    @np.errstate(all="ignore")
    def normal_equations(self) -> BlockArrow:
        """At the present values, without any constant that a bound holds back. It also brings `variance` up to date."""
        information = self._linearised().information
        for _ in range(3 if self.borrows else 1):
            system = BlockArrow(information, self.varies, self.penalties(information))
            self._learn_noise(system, self.squares)
        return system

    def constant_count(self, system: BlockArrow) -> float:
        """The degrees of freedom that the fit uses up. A constant that borrows counts for less than one a group."""
        return len(self.names) + float(system.freedoms.sum())

    @np.errstate(all="ignore")
    def descend(self, steps: int, tolerance: float) -> None:
        """Until a step would gain less than this share of one residual's variance."""
        squares, damping, self.is_converged = self.squares, _FIRST_DAMPING, False
        for number in range(steps if squares < math.inf else 0):
            information, gradient = self._linearised()
            is_settled = True
            if self.borrows:
                if not self._is_started:  # a constant near zero may still differ by what one group can resolve
                    usual = information.diagonal(axis1=1, axis2=2).mean(axis=0)
                    self.spreads = np.hypot(self.spreads, np.sqrt(self.variance / np.maximum(usual, 1e-280)))
                is_settled = (self._is_started and number == 0) or number >= _STEPS_BEFORE_VARIANCES
                is_settled = is_settled and self._learn_variances(information, squares)
            self._is_started, penalties = True, self.penalties(information)
            before = squares + float(penalties @ np.square(self.offsets).sum(axis=0))
            while damping < _MOST_DAMPING:
                centre, table = self._moved(
                    *BlockArrow(information, self.varies, penalties, damping).step(gradient, self.offsets)
                )
                trial = float(self._squares_within_bounds(table, self.rows).sum())
                after = trial + float(penalties @ np.square((table - centre)[:, self.varies]).sum(axis=0))
                if after <= before:
                    break
                damping *= 10
            else:
                self.is_converged = True
                return
            self.centre, self.table, squares = centre, table, trial
            is_small = before - after <= tolerance * max(after / self.row_count, 1e-4 * self._least_variance)
            if is_settled and ((is_small and damping < _FIRST_DAMPING) or after >= (1 - _ROUNDING) * before):
                self.is_converged = True
                return
            damping = max(damping / 10, RIDGE)

    def descend_with_noise(self, steps: int, tolerance: float, turns: int) -> Likelihood | None:
        """Fit the constants and learn the noise in turn. None if the formula is undefined on some row."""
        for turn in range(turns):
            self.descend(steps, tolerance)
            if not (np.isfinite(fitted := self.fitted).all() and self.squares < math.inf):
                return None
            likelihood = self.objective.under(None).noise.likelihood(fitted)
            estimate, used = likelihood.estimate, self.objective.noise.estimate or NoiseEstimate()
            is_over = not self.objective.noise.is_learnt or turn == turns - 1
            if is_over or (used.variance, used.outliers) == (estimate.variance, estimate.outliers):
                break
            self.weigh(estimate)
        return likelihood

    @np.errstate(all="ignore")
    def restart_groups(self, seed: int) -> bool:
        """Try each group from other starts, near the values of the rest. Returns whether any did clearly better."""
        own, count = np.flatnonzero(self.varies), len(self.table)
        rng, present = np.random.default_rng(seed), self.rows.squares(self.table)
        if not len(own) or present.sum() <= self.row_count * self._least_variance:
            return False
        # Copies of the rows stand for further groups, so that a small table tries many starts at once.
        copies = int(np.clip(_RESTARTED_ROWS // len(self._order), 1, _MOST_COPIES))
        rows, best = self.rows.repeated(copies), np.tile(self.table, (copies, 1))
        least, damping = np.full((2, len(best)), [[math.inf], [_FIRST_DAMPING]])
        for step in range(_GUESSES + _STEPS_FROM_A_GUESS):
            trial = best.copy()
            if step < _GUESSES:
                factors = np.exp(rng.normal(size=best.shape) * rng.choice(_GUESS_WIDTHS, (len(best), 1)))
                trial[:, own] = (self.table[rng.integers(count, size=len(best))] * factors)[:, own]
            else:
                information, gradient = rows.linearised(best)
                inverses = damped_inverse(information[:, own[:, None], own], damping[:, None, None])
                trial[:, own] += np.einsum("gij,gj->gi", inverses, gradient[:, own])
            squares = self._squares_within_bounds(trial := trial.clip(*self._bounds), rows)
            if step >= _GUESSES:
                damping = np.where(squares < least, damping / 10, damping * 10).clip(RIDGE)
            best, least = np.where((squares < least)[:, None], trial, best), np.minimum(squares, least)
        chosen = least.reshape(copies, count).argmin(axis=0) * count + np.arange(count)
        # A group that borrows is meant to fit a little worse than it could.
        allowance = self.borrows * len(own) * np.median(present) * count / self.row_count
        is_better = least[chosen] < _CLEAR_GAIN * present - allowance
        self.table = np.where(is_better[:, None], best[chosen], self.table)
        self.spreads = np.maximum(self.spreads, np.sqrt(np.square(self.table - self.centre).mean(axis=0)))
        self.variance = max(self.squares / self.row_count, self._least_variance)
        return bool(is_better.any())

    def share(self, place: int) -> None:
        """Give every group the typical value of this constant."""
        self.varies = self.varies & (np.arange(len(self.varies)) != place)
        self.table = np.where(self.varies, self.table, self.centre)

    def tree(self, groups: Groups) -> Node:
        """The fitted formula."""
        centre, spreads = self.centre, self.spreads
        if not self.borrows:
            centre, spreads = self.table.mean(axis=0), self.table.std(axis=0, ddof=min(len(self.table) - 1, 1))
        constants: dict[str | None, Constant] = {}
        for place, name in enumerate(self.names):
            constants[name] = Constant(float(self.centre[place]), name=name if name in self._named else None)
            if self.varies[place]:
                own = dict(zip(self.groups.tolist(), self.table[:, place].tolist(), strict=True))
                constants[name] = GroupConstant(
                    float(centre[place]),
                    fixed=True,
                    name=f"{name}[{groups.identifier}]",
                    labels=groups.labels,
                    values=tuple(map(own.get, range(len(groups.labels)))),
                    spread=float(spreads[place]),
                    borrows=self.borrows,
                )

        def fitted(leaf: Constant | Variable) -> Node:
            return leaf if isinstance(leaf, Variable) or leaf.fixed else constants[leaf.name]

        return map_leaves(self.form, fitted)

    def _linearised(self) -> Linearised:
        """A constant that presses against a bound has no slope, so that a step moves the others."""
        information, gradient = self.rows.linearised(self.table)
        if not self.objective.problem.bounds:
            return Linearised(information, gradient)
        push = np.where(self.varies, gradient, gradient.sum(axis=0))
        is_free = ~(((self.table <= self._bounds[0]) & (push < 0)) | ((self.table >= self._bounds[1]) & (push > 0)))
        return Linearised(information * is_free[:, None] * is_free[:, :, None], gradient * is_free)

    def _moved(self, of_centre: FloatArray, of_groups: FloatArray) -> tuple[FloatArray, FloatArray]:
        centre = (self.centre + of_centre).clip(*self._bounds)
        table = np.where(self.varies, self.table, centre)
        table[:, self.varies] += of_groups
        table = table.clip(*self._bounds)
        for pair in self._ordered:  # a group that would cross the bound stops on it, and holds no other back
            crossed = table[:, pair[0]] > table[:, pair[1]]
            level = table[crossed][:, [place for place in pair if not self.varies[place]] or pair].mean(axis=1)
            for place in filter(self.varies.__getitem__, pair):
                table[crossed, place] = level
        return centre, table

    def _squares_within_bounds(self, table: FloatArray, rows: GroupedRows) -> FloatArray:
        squares = rows.squares(table)
        for lower, higher in self._ordered:
            squares[table[:, lower] > table[:, higher]] = math.inf
        return squares

    def _learn_noise(self, system: BlockArrow, squares: float) -> None:
        self.variance = max(squares / max(self.row_count - self.constant_count(system), 0.5), self._least_variance)

    def _learn_variances(self, information: FloatArray, squares: float) -> bool:
        """One update of the noise's and the groups'. Returns whether they have settled."""
        before = self.penalties(information)
        system = BlockArrow(information, self.varies, before)
        self._learn_noise(system, squares)
        learnt = np.sqrt(np.square(self.offsets).sum(axis=0) / system.freedoms)
        self.spreads = self.spreads.copy()
        self.spreads[self.varies] = np.maximum(learnt, self.spreads[self.varies] / 4)
        is_moving = np.abs(np.log(self.penalties(information) / before)) > _SETTLED_VARIANCE
        return not np.any(is_moving & (system.freedoms > _SETTLED_VARIANCE))
