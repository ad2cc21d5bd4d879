"""Models of a column's own past, run forwards on their own output from many rows at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.steps import Difference, Lag, MovingAverage
from gpstudio.dynamics.feedback import Chain, step_formulas
from gpstudio.errors import InputError
from gpstudio.expression.tree import Constant, Node, Variable, call, variables
from gpstudio.forecasting.history import History
from gpstudio.forecasting.parameters import Parameters
from gpstudio.task.series import made_from_targets
from gpstudio.wording import listed

_NUDGE = 1e-4  # of a change in the constants, from which the effect of the whole change is extrapolated

Disturbance = Callable[[str, FloatArray], FloatArray]  # from a target's name and forecasts to its values


class Recursion:
    """How each new row follows from the earlier ones, with a formula for each target."""

    def __init__(self, history: History, trees: Sequence[Node]) -> None:
        self.history, recipe, targets = history, history.recipe, history.targets
        self._trees = dict(zip(targets, trees, strict=True))
        self._parameters = {name: Parameters.of(tree, history.groups[0]) for name, tree in self._trees.items()}
        self._formulas = formulas = step_formulas(recipe) | self._trees
        self._recalls: dict[str, tuple[str, int, int]] = {}  # the mean of a column, from so many rows back to so many
        for step in recipe.steps:
            if not isinstance(step, Lag | Difference | MovingAverage) or step.name in targets:
                continue
            now, before = Variable(step.column), Variable(f"before {step.name}")
            if isinstance(step, Lag):
                self._recalls[step.name] = (step.column, step.rows, step.rows)
            elif isinstance(step, Difference):
                self._recalls[before.name] = (step.column, step.rows, step.rows)
                formulas[step.name] = call("sub", now, before)
            else:
                self._recalls[before.name] = (step.column, step.rows - 1, 1)
                formulas[step.name] = call("add", before, call("div", call("sub", now, before), Constant(step.rows)))

        # How many rows back each column is needed. A target's past needs no more tracing, since it is data or forecast.
        self._needs = [(name, 0) for name in targets]
        seen = set(self._needs)
        for name, back in self._needs:
            parts = []
            if name in self._recalls:
                column, farthest, nearest = self._recalls[name]
                parts = [(column, back + farthest), (column, back + nearest)]
            elif name in formulas and not (back and name in targets):
                parts = [(part, back) for part in variables(formulas[name])]
            self._needs += [part for part in dict.fromkeys(parts) if part not in seen]
            seen.update(parts)
        self._needed = list(dict.fromkeys(name for name, _ in self._needs))
        self._recalls = {name: recall for name, recall in self._recalls.items() if name in self._needed}
        given = [name for name in self._needed if name not in formulas and name not in self._recalls]
        if peeking := [name for name in given if name in made_from_targets(recipe)]:
            raise InputError(f"A forecast cannot use {listed(peeking)}, which draws on the target's later rows.")
        self.drivers = [name for name in given if name not in history.known_in_advance]
        self.depth = min(max((back for _, back, _ in self._recalls.values()), default=1), history.row_count)

    @property
    def needs_present_values(self) -> bool:
        """Whether even the next row needs a later value of some other column."""
        return any((name, 0) in self._needs for name in self.drivers)

    def obstacle(self, rows: range) -> InputError | None:
        """Why these rows of one series cannot be forecast, if so."""
        history = self.history
        for name, back in self._needs:
            is_fed = name in history.targets
            if not (name in self.drivers or (is_fed and back)):
                continue
            start, stop = rows.start - back, min(rows.start, rows.stop - back) if is_fed else rows.stop - back
            if start >= history.firsts[rows.start] and not np.isnan(history.columns[name][start:stop]).any():
                continue
            if is_fed:
                return InputError(f"The forecast needs the latest values of {history.label(name)}, and one is missing.")
            return InputError(
                f"The forecast needs later values of {history.label(name)}. Type a scenario for it, give it an "
                "equation of its own, or add rows to the table that hold its values and leave the target empty."
            )
        return None

    def steps(
        self,
        origins: IntArray,
        count: int,
        changes: Mapping[str, FloatArray] | None = None,
        disturb: Disturbance | None = None,
        bridges_gaps: bool = False,
    ) -> Iterator[FloatArray]:
        """For the row at each origin and then each next one, a row of values for each target.

        `changes` holds a row of changes to a target's constants for each origin. They act to first order, as in the
        least squares that they come from. With `bridges_gaps`, the data is taken up again where an input is missing.
        """
        history, width = self.history, len(origins)
        formulas, constants = self._with_constants(origins, changes or {})
        chain = Chain(formulas, self._needed, width)
        for name in constants.keys() & chain.given:
            chain[name][:] = constants[name]
        firsts, lasts = history.firsts[origins], history.ends[origins] - 1

        def data(name: str, rows: IntArray) -> FloatArray:
            return np.where(rows >= firsts, history.columns[name][np.clip(rows, 0, lasts)], np.nan)

        # The latest values of each column that is looked back on, by the step's remainder.
        depth, recalled = self.depth, {column for column, _, _ in self._recalls.values()}
        rings = {name: data(name, origins + np.arange(-depth, 0)[:, None]) for name in recalled}
        given = [name for name in chain.given if name not in constants and name not in self._recalls]
        for step in range(count):
            rows = np.minimum(origins + step, lasts)
            for name in given:
                chain[name][:] = history.columns[name][rows]
            for name, (column, farthest, nearest) in self._recalls.items():
                if farthest > depth or farthest == nearest:
                    chain[name][:] = np.nan if farthest > depth else rings[column][(step - nearest) % depth]
                else:
                    chain[name][:] = rings[column][np.arange(step - farthest, step - nearest + 1) % depth].mean(axis=0)
            for name in chain.in_turn():
                if disturb and name in self._trees:
                    chain[name][:] = disturb(name, chain[name])
            for name, ring in rings.items():
                ring[step % depth] = chain[name]
                if bridges_gaps and (is_gap := np.isnan(chain[name]) & ~history.is_usable[rows]).any():
                    ring[step % depth, is_gap] = history.columns[name][rows[is_gap]]
            yield np.array([chain[name] for name in history.targets])

    def paths(self, origins: IntArray, count: int, changes: Mapping[str, FloatArray] | None = None) -> FloatArray:
        """The forecasts by target, origin and step."""
        return np.stack(list(self.steps(origins, count, changes, bridges_gaps=True)), axis=-1)

    def _with_constants(
        self, origins: IntArray, changes: Mapping[str, FloatArray]
    ) -> tuple[dict[str, Node], dict[str, FloatArray]]:
        """The formulas with columns for their constants, and those columns."""
        columns: dict[str, FloatArray] = {}
        formulas, groups = dict(self._formulas), self.history.groups[1][origins]
        for target, parameters in self._parameters.items():
            values = parameters.table[groups]
            formulas[target], own = parameters.as_columns(target, values)
            columns |= own
            if target in changes:
                plain, nudged = Variable(f"plain {target}"), Variable(f"nudged {target}")
                formulas[plain.name] = formulas[target]
                formulas[nudged.name], own = parameters.as_columns(nudged.name, values + _NUDGE * changes[target])
                formulas[target] = call("add", plain, call("div", call("sub", nudged, plain), Constant(_NUDGE)))
                columns |= own
        return formulas, columns
