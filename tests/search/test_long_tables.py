from itertools import pairwise

import numpy as np

from gpstudio.fitting.objective import MOST_FITTED_ROWS
from gpstudio.fitting.problem import fixed_choice
from gpstudio.model_selection.scoring import score
from gpstudio.search.long_tables import is_long
from tests.search.searching import search
from tests.tables import dataset_of

ROWS = 4 * MOST_FITTED_ROWS + 1000


def test_every_listed_model_is_measured_on_all_rows_and_one_stray_row_counts():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 9, ROWS)
    y = 2.5 * np.sqrt(x) + rng.normal(0, 0.05, ROWS)
    # The law is undefined on one held-out row, which is not among those that candidates compete on.
    x[np.setdiff1d(np.arange(ROWS), fixed_choice(ROWS, MOST_FITTED_ROWS))[-1]] = -1.0
    dataset = dataset_of(y, held_out=0.2, x=x)
    assert is_long(dataset)
    snapshot = search(dataset, generations=4)
    for model in (*snapshot.front, *snapshot.alternatives):
        whole = score(model.tree, dataset)
        assert (model.training, model.held_out) == (whole.training, whole.held_out)
    assert f"It is undefined on 1 of the {ROWS:,} rows." in [model.flaw for model in snapshot.front]
    assert snapshot.recommended in snapshot.front and snapshot.recommended.flaw is None
    assert all(smaller.training.error > larger.training.error for smaller, larger in pairwise(snapshot.front))
