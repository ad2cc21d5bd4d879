import pytest

from gpstudio.search import warm_up
from gpstudio.ui import theme
from gpstudio.ui.preferences import Preferences
from tests.ui.user import User


@pytest.fixture(scope="session")
def engine():
    """Compiled, so that no wait in a test has to allow for that."""
    warm_up.start().done.result()


@pytest.fixture
def new_user(qtbot, tmp_path, engine):
    """Opens a window. All of a test's windows share one folder of preferences and safety copies."""
    users = []

    def start():
        users.append(User(qtbot, Preferences(tmp_path / "preferences"), tmp_path))
        return users[-1]

    theme.current().choose(theme.current().choice)
    yield start
    for user in users:
        user.leave()


@pytest.fixture
def user(new_user):
    return new_user()
