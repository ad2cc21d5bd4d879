import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from gpstudio.data.reading import read_table
from gpstudio.errors import InputError
from gpstudio.files import replacing
from gpstudio.project.saving import KnownFile, check_export_path
from gpstudio.project.storage import load_project, save_project
from tests.tables import noisy_columns, project_of

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows neither locks nor syncs a folder")


def version(seed):
    project = project_of(noisy_columns())
    return replace(project, settings=project.settings.changed(seed=seed))


def versions_in(folder):
    return {path.stem: load_project(path).settings.seed for path in folder.iterdir()}


def test_a_file_that_changed_keeps_both_versions_and_each_writer_its_own(tmp_path):
    save_project(version(0), path := tmp_path / "a.gpstudio")
    first, second = KnownFile.at(path), KnownFile.at(path)
    (first, quiet), (second, note) = first.save(version(1)), second.save(version(2))
    assert (quiet, "a-2.gpstudio" in note) == ("", True)
    assert [first.save(version(3)).note, second.save(version(4)).note] == ["", ""]
    assert versions_in(tmp_path) == {"a": 3, "a-2": 4}


def test_a_file_that_was_only_touched_or_deleted_is_simply_written(tmp_path):
    file = KnownFile(tmp_path / "a.gpstudio").save(version(0)).file
    os.utime(file.path, (0, 0))
    file = file.save(version(1)).file
    file.path.unlink()
    assert file.save(version(2)).note == ""
    assert versions_in(tmp_path) == {"a": 2}


@posix_only
def test_saves_at_the_same_moment_all_survive(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(KnownFile(tmp_path / "a.gpstudio").save, [version(seed) for seed in range(8)]))
    assert sorted(versions_in(tmp_path).values()) == list(range(8))


def test_a_file_that_is_being_written_is_not_stale(tmp_path):
    with replacing(tmp_path / "slow") as slow:
        with replacing(tmp_path / "quick") as quick:
            quick.write(b"2")
        slow.write(b"1")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"slow": b"1", "quick": b"2"}


@posix_only
def test_the_content_reaches_the_disk_before_the_rename_and_the_folder_after_it(tmp_path, monkeypatch):
    path, synced = tmp_path / "a.gpstudio", []
    monkeypatch.setattr(os, "fsync", lambda one: synced.append((stat.S_ISDIR(os.fstat(one).st_mode), path.exists())))
    save_project(version(0), path)
    assert synced == [(False, False), (True, True)]


@posix_only
@pytest.mark.parametrize("is_reopened", [False, True])
def test_an_export_spares_its_table_under_any_name(tmp_path, is_reopened):
    (source := tmp_path / "data.csv").write_text("x,y\n1,2\n2,4\n3,7\n")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    (tmp_path / "earlier.csv").write_text("an export")
    table = replace(read_table(source), origin=None) if is_reopened else read_table(source)
    for name in ("data.csv", "link.csv", "hard.csv"):
        with pytest.raises(InputError, match="the table that this came from"):
            check_export_path(tmp_path / name, [table])
    check_export_path(tmp_path / "earlier.csv", [table])
