from gpstudio.project.storage import save_project
from gpstudio.search.cluster import roster
from tests.search.loopback import closed_port


def test_the_field_sends_the_search_to_its_address_until_another_project_is_opened(user, monkeypatch):
    monkeypatch.setattr(roster, "PATIENCE", 0.3)
    user.open_noisy_law()
    with closed_port() as address:
        user.set("Cluster", address)
        user.click("Run")
        assert f"No Dask scheduler answers at {address}" in user.message()
        save_project(user.workspace.project, user.folder / "shared.gpstudio")
        with user.answering("Discard"):
            user.open(user.folder / "shared.gpstudio")
        assert user.window.sidebar.limits.rows["cluster"].editor.text() == ""
        user.search()
        assert user.workspace.equation.snapshot.generation == 3
