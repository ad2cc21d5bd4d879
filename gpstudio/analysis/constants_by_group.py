"""A model's constants as a table with a row for each group, in which a search can look for the law that they follow."""

from dataclasses import dataclass, replace

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.data.table import Column, Kind, Table
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import fitted_groups, group_constants
from gpstudio.task.dataset import Dataset
from gpstudio.task.recipe import Recipe

_FEWEST_GROUPS_FOR_A_LAW = 4


@dataclass(frozen=True)
class ConstantsByGroup:
    table: Table  # the label, then the covariates, then the constants
    constant_count: int

    @property
    def covariates(self) -> tuple[Column, ...]:
        """The numbers that hold for whole groups, such as a subject's dose or weight."""
        return self.table.columns[1 : -self.constant_count]

    @property
    def constants(self) -> tuple[Column, ...]:
        return self.table.columns[-self.constant_count :]

    @property
    def may_follow_a_law(self) -> bool:
        return bool(self.covariates) and self.table.row_count >= _FEWEST_GROUPS_FOR_A_LAW

    def law_for(self, constant: Column) -> Recipe:
        return Recipe(target=constant.identifier, inputs=tuple(one.identifier for one in self.covariates))


def constants_by_group(model: Model, dataset: Dataset, prepared: Table) -> ConstantsByGroup | None:
    """`prepared` is the table that the dataset's rows come from. None if every constant is shared."""
    groups, constants = fitted_groups(model.tree), group_constants(model.tree)
    if not (groups and dataset.groups and dataset.source_rows is not None):
        return None
    present, firsts, places = np.unique(dataset.columns[GROUP], return_index=True, return_inverse=True)
    codes = np.array([*groups.values()], float)
    columns = [Column(dataset.groups.column, "", np.arange(float(len(groups))), Kind.TEXT, categories=tuple(groups))]
    for column in prepared.columns:
        if column.kind is Kind.NUMBER and column.identifier not in (dataset.groups.identifier, dataset.target):
            values = column.values[dataset.source_rows]
            if np.array_equal(values, values[firsts][places]) and np.ptp(values) > 0:
                columns.append(replace(column, values=values[firsts][np.searchsorted(present, codes)]))
    columns += [Column(one.stem, "", one.on_rows(codes)) for one in constants]
    return ConstantsByGroup(Table.from_columns(columns, f"Constants by {dataset.groups.column}"), len(constants))
