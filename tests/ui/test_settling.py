from PySide6.QtWidgets import QCheckBox

from gpstudio.search.results import Ending


def test_the_window_says_that_the_answer_has_settled_and_continues_until_a_limit_is_set(user, early_looks):
    user.open_noisy_law()
    user.set("Genetic programming: Population", "512")
    user.click("Run")
    user.wait_until_idle()
    settled = user.workspace.run.last_word
    assert settled.ending is Ending.SETTLED
    assert "Press Continue" in user.window.statusBar().state.text()

    (box,) = [one for one in user.window.findChildren(QCheckBox) if one.accessibleName() == "End when settled"]
    assert box.isChecked()
    user.search(3, "Continue")
    continued = user.workspace.run.last_word
    assert (continued.ending, continued.generation) == (Ending.GENERATIONS, settled.generation + 3)
    assert not box.isChecked()
