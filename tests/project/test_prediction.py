import numpy as np
import pytest

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.model_selection.scoring import score
from gpstudio.project.prediction import predict
from tests.tables import project_of


@pytest.fixture
def run():
    a = [1, 2, 3, 4, 10]
    return project_of({"flow rate": a, "b": [1, 2, 1, 2, 1], "unused": a, "y": a}, ["flow_rate/b"], 0.2).run()


def test_columns_are_matched_by_name_and_rows_are_flagged(run):
    result = predict(run, run.chosen(), Table.from_arrays([[2, 1, 0, 1], [3, 5, 2, np.nan]], ["b", "flow rate"]))
    assert np.array_equal(result.values, [1.5, 5, np.nan, np.nan], equal_nan=True)
    assert result.outside_range.tolist() == [False, True, True, False]
    assert [column.label for column in result.table.columns][-2:] == ["outside training range", "predicted y"]
    assert len(result.cautions) == 2


def test_a_model_fitted_on_all_rows_has_their_range(run):
    model = score(run.chosen()[0].tree, run.equations[0].dataset, on_all_rows=True)
    assert not predict(run, [model], Table.from_arrays([[5], [1]], ["flow rate", "b"])).outside_range.any()


def test_a_missing_column_is_named(run):
    with pytest.raises(InputError, match="no column named flow rate"):
        predict(run, run.chosen(), Table.from_arrays([[1]], ["b"]))
