import subprocess
import sys

from gpstudio.project.autosave import Autosave, recoveries
from gpstudio.project.saving import KnownFile
from gpstudio.project.storage import load_project
from tests.project.make_sample import SAMPLES

SAMPLE = SAMPLES / "version-1.gpstudio"


def test_a_crash_leaves_work_to_recover(tmp_path):
    script = """if True:
        import os, pathlib, sys
        from gpstudio.project import autosave, saving, storage
        sample, folder = map(pathlib.Path, sys.argv[1:])
        keeper = autosave.Autosave(folder)
        keeper.save(storage.load_project(sample), saving.KnownFile.at(sample))
        os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script, SAMPLE, tmp_path], cwd=SAMPLES.parents[2]).returncode == 9
    (recovery,) = recoveries(tmp_path)
    assert (recovery.name, recovery.original) == (SAMPLE.name, KnownFile.at(SAMPLE))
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


def test_what_is_left_of_an_unfinished_copy_is_removed(tmp_path):
    (tmp_path / "crashed").mkdir()
    (tmp_path / "crashed" / ".gpstudio-0.tmp").write_bytes(b"PK")
    assert recoveries(tmp_path) == []
    assert list(tmp_path.iterdir()) == []
