import json
from zipfile import ZipFile

import numpy as np
import pytest

from gpstudio.data import steps
from gpstudio.data.table import Table
from gpstudio.project.project import Project
from gpstudio.project.storage import load_project, save_project
from gpstudio.task.changes import with_rows_excluded, with_step, with_weighting
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.forms import Form
from gpstudio.task.preparing import build_dataset, prepare
from gpstudio.task.recipe import Weighting

DOSES = np.repeat([0.5, 1, 2, 5, 10, 20], 12)
SEEDS = range(20)


def table_of(**columns):
    return Table.from_arrays([np.asarray(values, float) for values in columns.values()], list(columns))


def dataset_of(**columns):
    table = table_of(**columns)
    return build_dataset(table, default_recipe(table))


def copied_noise(**more):
    random = np.random.default_rng(0)
    rows = random.permutation(np.repeat(np.arange(40), 1 + np.arange(40) % 4))
    return table_of(
        **{name: values[rows] for name, values in (more | {"x": random.random(40), "y": random.random(40)}).items()}
    )


def measured(random):
    """Tables of separate measurements, many of which agree."""
    a, b = random.integers(0, 2, (2, 200))
    ages = random.integers(20, 60, 300)
    return {
        "rounded replicates": {"x": DOSES, "y": np.round(10 * DOSES + random.normal(0, 1, 72))},
        "noise under one step": {"x": DOSES, "y": np.round(10 * DOSES + random.normal(0, 0.3, 72))},
        "mixed digits": {"x": DOSES, "y": np.append((DOSES + random.normal(size=72)).round(1)[1:], 20.1234)},
        "counts": {"x": DOSES, "y": random.poisson(DOSES**2)},
        "skewed": {"x": DOSES, "y": np.round(random.lognormal(0, 2, 72))},
        "mostly zero": {"x": DOSES, "y": random.exponential(1, 72) * (random.random(72) < 0.4)},
        "classes by dose": {"x": DOSES, "y": random.random(72) < DOSES / 20},
        "parted classes": {"x": DOSES, "y": DOSES > 3},
        "truth table": {"a": a, "b": b, "y": a ^ b},
        "classes by age": {"x": ages, "y": random.random(300) < ages / 80},
        "two decimals": {"x": random.random(2000).round(2), "y": random.normal(size=2000).round(2)},
    }


def test_rows_that_agree_by_chance_stay():
    for seed in SEEDS:
        for kind, columns in measured(np.random.default_rng(seed)).items():
            assert dataset_of(**columns).originals is None, (kind, seed)


@pytest.mark.parametrize("times", [2, 5, 50])
def test_copies_are_found_whatever_is_coarse(times):
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        tables = {
            "fine": {"x": random.random(30), "y": random.random(30)},
            "inputs on a grid": {"x": np.arange(30), "y": random.normal(size=30).round(2)},
            "replicates": {"x": DOSES, "y": (DOSES + random.normal(size=72)).round(3)},
            "classes": {"x": random.random(30), "y": random.random(30) < 0.5},
        }
        for kind, columns in tables.items():
            dataset = dataset_of(**{name: np.tile(values, times) for name, values in columns.items()})
            assert dataset.row_count == len(set(zip(*columns.values(), strict=True))), (kind, seed)


def test_copies_become_weights_and_are_held_out_together():
    table = copied_noise()
    recipe = default_recipe(table)
    prepared, dataset, x = prepare(table, recipe), build_dataset(table, recipe), table["x"].values
    assert (dataset.row_count, dataset.held_out.sum()) == (40, 8)
    assert set(x[prepared.held_out]).isdisjoint(x[~prepared.held_out])
    assert (4 * dataset.weights).tolist() == [np.sum(x == value) for value in dataset.columns["x"]]
    assert x[dataset.source_rows].tolist() == dataset.columns["x"].tolist()
    assert "Merged 60 copied rows into the weights of 40 distinct rows" in str(dataset.notes[-1])
    point = int(dataset.source_rows[dataset.weights.argmax()])
    assert x[point] not in build_dataset(table, with_rows_excluded(recipe, dataset.with_copies(point))).columns["x"]


def test_a_few_distinct_rows_are_not_split():
    dataset = dataset_of(x=np.tile([1.3, 2.9, 4.1, 7.7], 10), y=np.tile([2.61, 5.83, 8.17, 15.42], 10))
    assert dataset.row_count == 4 and not dataset.held_out.any() and dataset.weights is None


@pytest.mark.parametrize("kind", ["weights", "errors"])
def test_copies_go_with_a_column_of_weights_or_errors(kind):
    table = copied_noise(w=np.linspace(1, 3, 40))
    dataset = build_dataset(table, with_weighting(default_recipe(table), Weighting(column="w", kind=kind)))
    own = table["w"].values[dataset.source_rows]
    counts = np.array([len(dataset.with_copies(row)) for row in dataset.source_rows])
    expected = counts * own if kind == "weights" else counts
    assert dataset.weights == pytest.approx(expected / expected.max())
    assert dataset.errors is None if kind == "weights" else dataset.errors.tolist() == own.tolist()


def test_series_and_typed_curves_keep_every_row():
    table = copied_noise()
    recipe = default_recipe(table)
    assert build_dataset(table, with_step(recipe, steps.Lag(name="before", column="y", rows=1))).originals is None
    assert build_dataset(table, recipe.changed(form=Form(left="y", right="2*x"))).row_count == 100
    assert dataset_of(time=np.arange(100), x=table["x"].values, y=table["y"].values).row_count == 100


def test_a_project_from_before_copies_were_merged_keeps_its_split(tmp_path):
    table = copied_noise()
    recipe = default_recipe(table)
    save_project(Project(table, recipe), tmp_path / "new.gpstudio")
    with ZipFile(tmp_path / "new.gpstudio") as new, ZipFile(tmp_path / "old.gpstudio", "w") as old:
        document = json.loads(new.read("project.json"))
        del document["recipe"]["merges_copies"]
        document["version"] = 1
        for name in new.namelist():
            old.writestr(name, json.dumps(document) if name == "project.json" else new.read(name))
    assert load_project(tmp_path / "new.gpstudio").recipe == recipe
    dataset = build_dataset(table, load_project(tmp_path / "old.gpstudio").recipe)
    assert dataset.held_out.tolist() == recipe.holdout.flags(np.ones(100, bool)).tolist()
