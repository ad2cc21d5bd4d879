"""Unless a user names a cluster, a search is one process that talks to nobody."""

import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import psutil
import pytest

import gpstudio
from gpstudio.errors import InputError
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.settings import Limits
from tests.search.loopback import closed_port
from tests.tables import noisy_columns, project_of

SOURCES = Path(gpstudio.__file__).parents[1]
WATCHED_COMMAND = """
import sys
WATCHED = ("socket.", "subprocess.", "os.fork", "os.exec", "os.posix_spawn", "os.spawn", "os.system")
sys.addaudithook(lambda event, details: event.startswith(WATCHED) and print("SEEN", event, details, file=sys.stderr))
from gpstudio.cli import main
try:
    main()
finally:
    assert "distributed" not in sys.modules
"""


@pytest.fixture
def table(tmp_path):
    np.savetxt(tmp_path / "table.csv", np.column_stack(list(noisy_columns().values())), delimiter=",")
    return tmp_path / "table.csv"


def test_a_plain_search_opens_no_socket_and_starts_no_process(table):
    arguments = [sys.executable, "-c", WATCHED_COMMAND, "fit", table, "--generations", "2", "--jobs", "2"]
    done = subprocess.run(arguments, cwd=SOURCES, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "SEEN" not in done.stderr


def test_nor_does_native_code_and_so_nothing_outlives_a_kill(table):
    arguments = [sys.executable, "-m", "gpstudio", "fit", table, "--time", "600", "--jobs", "2"]
    with psutil.Popen(arguments, cwd=SOURCES, stderr=subprocess.PIPE, text=True) as search:
        try:
            assert any("generation" in line for line in search.stderr)
            assert (search.net_connections("all"), search.children(recursive=True)) == ([], [])
        finally:
            search.kill()
        search.stderr.read()  # it ends only when no process is left that inherited the pipe


def test_an_address_is_neither_saved_nor_loaded(tmp_path):
    project, path, edited = project_of(noisy_columns()), tmp_path / "a.gpstudio", tmp_path / "b.gpstudio"
    with closed_port() as address:
        project.limits = Limits(cluster=address, jobs=3)
        save_project(project, path)
        with ZipFile(path) as saved, ZipFile(edited, "w") as copy:
            document = json.loads(saved.read("project.json"))
            assert "cluster" not in document["limits"]
            document["limits"]["cluster"] = address
            for name in saved.namelist():
                copy.writestr(name, json.dumps(document) if name == "project.json" else saved.read(name))
        assert load_project(edited).limits == Limits(jobs=3)


@pytest.mark.parametrize("address", ["", "host", "host:0", "host:65536", ":8786", "http://host:8787", "a b:1"])
def test_only_a_host_and_a_port_are_an_address(address):
    with pytest.raises(InputError, match="host and port"):
        Limits.checked(cluster=address)


@pytest.mark.parametrize("address", ["host:8786", "tcp://127.0.0.1:1", "tls://a-b.example:65535", "[::1]:8786"])
def test_the_usual_spellings_are_taken(address):
    assert Limits.checked(cluster=address).cluster == address
