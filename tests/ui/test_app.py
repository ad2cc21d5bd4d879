import subprocess
import sys

# The real entry point makes the application, so it needs a process of its own.
AS_FINDER_DOES = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFileOpenEvent
from gpstudio.ui import app

def open_window(application, preferences, usual=app.open_window):
    window = usual(application, app.Preferences(app.Path(sys.argv[1]).parent))
    window.workspace.opened.connect(lambda: print(window.workspace.project.table.name, flush=True))
    window.workspace.opened.connect(application.exit)
    QTimer.singleShot(0, lambda: application.sendEvent(application, QFileOpenEvent(sys.argv[1])))
    return window

app.open_window = open_window
app.main(None)
"""


def test_a_file_that_macos_hands_over_is_opened(tmp_path):
    (table := tmp_path / "dropped.csv").write_text("x,y\n1,2\n2,4\n3,6\n4,8\n")
    assert subprocess.check_output([sys.executable, "-c", AS_FINDER_DOES, table], timeout=60) == b"dropped.csv\n"
