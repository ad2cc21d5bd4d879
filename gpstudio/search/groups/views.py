"""Tables without groups, on which the ordinary methods can look for a form."""

from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import for_group
from gpstudio.expression.tree import Node
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset
from gpstudio.task.groups import with_group

_SAMPLE_ROWS, _FEWEST_SAMPLED_GROUPS = 2048, 20


def groups_by_size(dataset: Dataset, fewest_rows: int) -> list[int]:
    """Those with so many distinct training rows, largest first."""
    rows = np.column_stack([dataset.columns[name] for name in (GROUP, *dataset.inputs)])[~dataset.held_out]
    sizes = np.bincount(np.unique(rows, axis=0)[:, 0].astype(np.intp))
    return [group for group in np.argsort(-sizes, kind="stable").tolist() if sizes[group] >= fewest_rows]


def sampled(dataset: Dataset) -> Dataset:
    """With few enough training rows, of few enough groups, to fit every form to."""
    rows, rng = np.flatnonzero(~dataset.held_out), np.random.default_rng(0)
    if len(rows) <= _SAMPLE_ROWS:
        return dataset
    present = np.unique(groups := dataset.columns[GROUP][rows])
    count = max(_SAMPLE_ROWS * len(present) // len(rows), _FEWEST_SAMPLED_GROUPS)
    rows = rng.permutation(rows[np.isin(groups, rng.permutation(present)[:count])])[:_SAMPLE_ROWS]
    return replace(dataset, held_out=~np.isin(np.arange(dataset.row_count), rows))


def pooled(dataset: Dataset) -> Dataset:
    task = replace(dataset.task, recipe=with_group(dataset.task.recipe, None))
    columns = {name: column for name, column in dataset.columns.items() if name != GROUP}
    return replace(dataset, columns=columns, task=task, groups=None, time=None)


def one_group(dataset: Dataset, group: int) -> Dataset:
    return replace(pooled(dataset), held_out=dataset.held_out | (dataset.columns[GROUP] != group))


def as_typical(dataset: Dataset, model: Node) -> FloatArray:
    """The target, less what the model puts down to each row's group."""
    target = dataset.columns[dataset.target]
    own, typical = (evaluate(tree, dataset.columns, dataset.row_count) for tree in (model, for_group(model, None)))
    with np.errstate(all="ignore"):
        is_positive = target.min() > 0 and np.all(own > 0) and np.all(typical > 0)
        adjusted = target * (typical / own) if is_positive else target + (typical - own)
    is_usable = np.isfinite(adjusted).all() and (is_positive or not target.min() > 0 or dataset.task.is_free)
    return adjusted if is_usable else target


def with_target(dataset: Dataset, target: FloatArray) -> Dataset:
    view = pooled(dataset)
    return replace(view, columns={**view.columns, dataset.target: target})
