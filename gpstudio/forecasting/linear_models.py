"""The standard forecasts that compete with a search's formulas, written in whichever inputs it has.

Each is a linear model of the target or of its logarithm, in levels or in changes, with its lags chosen by BIC.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.steps import Lag, Season
from gpstudio.expression.signs import with_plain_signs
from gpstudio.expression.tree import Constant, Node, Variable, call
from gpstudio.forecasting.history import History
from gpstudio.task.autoregression import Regressions, centred

_MOST_TERMS = 48
_MOST_OTHER_INPUTS = 16

Signs = Mapping[int, int]  # a sum of the target's lags, as the sign of each


class LinearModel(NamedTuple):
    name: str
    tree: Node
    is_log: bool
    intercept: str | None  # its name, if it has one and the rows are those of a panel


@dataclass(frozen=True)
class _Family:
    is_log: bool
    spans: tuple[int, ...]  # of the differences that are taken: one row, one season, both or neither

    def change(self, back: int) -> Signs:
        """What is modelled, so many rows ago."""
        signs = {back: 1}
        for span in self.spans:
            signs |= {rows + span: -sign for rows, sign in signs.items()}
        return signs

    def title(self, has_lags: bool, has_constant: bool, has_seasons: bool, has_trend: bool) -> str:
        kind = ("logarithms" if self.is_log else "") if not self.spans else "growth rates" if self.is_log else "changes"
        is_seasonal, growth = max(self.spans, default=1) > 1, "growth" if self.is_log else "drift"
        if has_lags or len(self.spans) > 1:
            name = "Autoregression" + f" of {'seasonal ' * is_seasonal}{kind}" * bool(kind)
        elif is_seasonal:
            name = "Same season" + f" and {growth}" * has_constant
        elif self.spans:
            name = growth.capitalize() if has_constant else "No change"
        else:
            return ("Trend" + " and seasons" * has_seasons) if has_trend else "Seasons" if has_seasons else "Mean"
        return name + " with seasons" * has_seasons + f" {'and' if has_seasons else 'with'} a trend" * has_trend


def linear_models(history: History, rows: IntArray, season: int) -> list[LinearModel]:
    """Fitted to these rows of a history with one equation."""
    recipe, (target,) = history.recipe, history.targets
    steps = [step for step in recipe.steps if step.writes() in recipe.used_inputs]
    lags = {step.rows: step.name for step in steps if isinstance(step, Lag) and step.column == target}
    seasons = [step.name for step in steps if isinstance(step, Season)]
    rest = [name for name in recipe.used_inputs if name not in (*lags.values(), *seasons)]
    trend = [name for name in rest if name in history.known_in_advance - set(history.constant_in_each)][:1]
    others = [name for name in rest if name not in trend][:_MOST_OTHER_INPUTS]
    columns = {name: history.columns[name][rows] for name in (target, *recipe.used_inputs)}
    is_positive = all(columns[name].min() > 0 for name in (target, *lags.values()))
    spans = [(), (1,), *([(season,), (1, season)] if season > 1 else [])]
    models: list[LinearModel] = []
    for family in (_Family(*choice) for choice in product((False, True)[: 1 + is_positive], spans)):
        if family.change(0).keys() - {0} <= lags.keys():
            builder = _Builder(
                family, columns, {0: target} | lags, [*seasons, *trend, *others], season, history.groups[1][rows]
            )
            models += builder.models(seasons, trend, others)
    return list({model.tree: model for model in reversed(models)}.values())[::-1]


class _Builder:
    """A term is a lag of what is modelled, by its number of rows; another column, by its name; or 1, as None."""

    def __init__(
        self,
        family: _Family,
        columns: Mapping[str, FloatArray],
        lags: Mapping[int, str],
        extra: list[str],
        season: int,
        groups: IntArray,
    ) -> None:
        self._family, self._lags, self._season = family, lags, season
        self._intercept = new_identifier("c", columns) if groups.any() else None
        self._backs = [back for back in sorted(lags) if back and family.change(back).keys() <= lags.keys()][
            :_MOST_TERMS
        ]
        levels = {back: np.log(columns[name]) if family.is_log else columns[name] for back, name in lags.items()}
        target, *earlier = (
            np.sum([sign * levels[rows] for rows, sign in family.change(back).items()], axis=0)
            for back in (0, *self._backs)
        )
        self._terms: list[int | str | None] = [None, *self._backs, *extra]
        ones, terms = np.ones(len(target)), [*earlier, *(columns[name] for name in extra)]
        self._regressions = Regressions(target, [ones, *terms])
        # Groups that differ in their levels would seem to remember them over many lags.
        self._within_groups = Regressions(centred(target, groups), [ones, *(centred(one, groups) for one in terms)])

    def models(self, seasons: Sequence[str], trend: Sequence[str], others: Sequence[str]) -> Iterator[LinearModel]:
        spans = self._family.spans
        settings: list[list[str | None]] = [[None]] if not spans else [[None], []] if len(spans) == 1 else [[]]
        if spans and len(spans) < 2:
            yield from (self._model(terms, seasons, trend) for terms in settings if terms or not self._family.is_log)
        if seasons and spans in ((), (1,)):
            settings.append([None, *seasons])
        if trend and not spans:
            settings += [[*terms, *trend] for terms in settings]
        for fixed in settings:
            for more in ([], others)[: 1 + bool(others)]:
                chosen = min(([*backs, *more, *fixed] for backs in self._orders()), key=self._criterion)
                if math.isfinite(self._criterion(chosen)) and (chosen or not self._family.is_log or len(spans) > 1):
                    yield self._model(self._pruned(chosen, more), seasons, trend)

    def _orders(self) -> Iterator[list[int]]:
        """The latest lags, alone and with those of one season ago and of two."""
        season, backs = self._season, self._backs
        echoes = [
            [],
            [season],
            [season, season + 1],
            [season, 2 * season],
            [season, season + 1, 2 * season, 2 * season + 1],
        ]
        for count, echo in product(range(len(backs) + 1), echoes if season > 1 else [[]]):
            if set(echo) <= set(backs[count:]):
                yield [*backs[:count], *echo]

    def _criterion(self, terms: Sequence[int | str | None]) -> float:
        places, cost = [self._terms.index(term) for term in terms], math.log(self._regressions.row_count)
        regressions = self._within_groups if None in terms else self._regressions
        return regressions.criterion(places, cost) if len(terms) <= _MOST_TERMS else math.inf

    def _pruned(self, terms: Sequence[int | str | None], optional: Sequence[str]) -> Sequence[int | str | None]:
        """Without the other columns that BIC does not keep."""
        while True:
            fewer = ([term for term in terms if term != name] for name in optional if name in terms)
            if (best := min([terms, *fewer], key=self._criterion)) is terms:
                return terms
            terms = best

    def _model(self, terms: Sequence[int | str | None], seasons: Sequence[str], trend: Sequence[str]) -> LinearModel:
        family, values = self._family, self._regressions.fit([self._terms.index(term) for term in terms])[0].tolist()
        join, undo = ("mul", "div") if family.is_log else ("add", "sub")

        def combined(signs: Signs) -> Node:
            (first, _), *others = signs.items()
            tree: Node = Variable(self._lags[first])
            for rows, sign in others:
                tree = call(join if sign > 0 else undo, tree, Variable(self._lags[rows]))
            return tree

        start = {rows: -sign for rows, sign in family.change(0).items() if rows}
        own: list[Node] = [combined(start)] if start else []
        plain: list[Node] = []
        for term, number in zip(terms, map(Constant, values), strict=True):
            if not isinstance(term, int):
                plain.append(
                    replace(number, name=self._intercept) if term is None else call("mul", number, Variable(term))
                )
            elif family.is_log:
                own.append(call("pow", combined(family.change(term)), number))
            else:
                own.append(call("mul", number, combined(family.change(term))))
        plain.sort(key=lambda part: isinstance(part, Constant))
        if not family.is_log or not plain:
            parts = [*own, *plain]
        elif len(plain) == 1 and None in terms:
            parts = [Constant(math.exp(min(values[terms.index(None)], 700)), name=self._intercept), *own]
        else:
            parts = [*own, call("exp", reduce(partial(call, "add"), plain))]
        has = [any(name in terms for name in names) for names in (self._backs, [None], seasons, trend)]
        is_plain = set(terms) <= {None, *self._backs, *seasons, *trend}
        name = family.title(*has) if is_plain else "Regression with lags" if has[0] or start else "Regression"
        tree = with_plain_signs(reduce(partial(call, join), parts))
        return LinearModel(name, tree, family.is_log, self._intercept if None in terms else None)
