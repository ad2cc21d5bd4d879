import pytest

from gpstudio.errors import InputError
from gpstudio.search.results import Ending
from gpstudio.search.session import Session
from gpstudio.search.settings import Limits, SearchSettings
from tests.tables import noisy_columns
from tests.trajectories import project_asking

TWO_GENERATIONS = Limits(max_time=None, generations=2, jobs=1)


def equation_asking(line):
    project = project_asking(line, noisy_columns())
    project.settings = SearchSettings.checked(gp={"population": 32})
    return project.new_run().equations[0]


def test_an_equation_changes_only_when_an_update_is_kept():
    equation = equation_asking("y = f(flow_rate, b)")
    *earlier, last = Session([equation], TWO_GENERATIONS).updates()
    assert last.is_checkpoint and not any(update.is_checkpoint for update in earlier)
    assert (equation.snapshot.front, equation.state) == ((), None)
    last.keep()
    assert equation.snapshot.generation == equation.state.values["generation"] == 2


def test_a_checkpoint_holds_the_state_of_its_own_snapshot():
    updates = Session([equation_asking("y = f(flow_rate, b)")], TWO_GENERATIONS).updates(seconds_between_checkpoints=0)
    checkpoints = [update for update in updates if update.is_checkpoint]
    assert [update.snapshot.generation for update in checkpoints] == [1, 2]
    assert [update.state.values["generation"] for update in checkpoints] == [1, 2]


def test_a_continued_search_that_cannot_begin_keeps_what_was_saved():
    equation = equation_asking("y = f(flow_rate)/b**n")
    Session([equation], TWO_GENERATIONS).finish()
    saved, state = equation.snapshot, equation.state
    state.values["generation"] = -1
    *_, last = Session([equation], TWO_GENERATIONS).updates()
    assert (last.snapshot.ending, last.snapshot.generation, last.state) == (Ending.FAILED, 2, state)
    assert last.snapshot.front == saved.front != ()
    with pytest.raises(InputError, match="damaged"):
        Session([equation], TWO_GENERATIONS).finish()
