import subprocess
import sys

from gpstudio.project.autosave import Autosave, recoveries
from gpstudio.project.storage import load_project
from tests.project.make_sample import SAMPLES

SAMPLE = SAMPLES / "version-1.gpstudio"


def test_a_crash_leaves_work_to_recover(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from gpstudio.project import autosave, storage
        sample, folder = map(pathlib.Path, sys.argv[1:])
        keeper = autosave.Autosave(folder)
        keeper.save(storage.load_project(sample), sample)
        os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script, SAMPLE, tmp_path], cwd=SAMPLES.parents[2]).returncode == 9
    (recovery,) = recoveries(tmp_path)
    assert (recovery.name, recovery.original) == (SAMPLE.name, SAMPLE)
    assert recovery.load().run().equations[0].models == load_project(SAMPLE).run().equations[0].models
    recovery.discard()
    assert recoveries(tmp_path) == []


def test_an_open_window_keeps_its_copy_to_itself_and_tidies_up(tmp_path):
    keeper = Autosave(tmp_path)
    for _ in range(2):
        keeper.save(load_project(SAMPLE))
        assert list(tmp_path.glob("*/*.gpstudio"))
        assert recoveries(tmp_path) == []
        keeper.discard()
        assert list(tmp_path.iterdir()) == []
