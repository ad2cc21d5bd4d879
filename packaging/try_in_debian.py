"""Install the built .deb in a bare Debian root, and use it there with the mouse, timing its very first start.

The root has no Python and no compiler. The app runs there with no network, from a read-only folder, as a user whose
home folder is empty and named "Zoë Ü". Run this as root, with these Debian packages installed:
debootstrap imagemagick openbox tesseract-ocr xclip xdotool xvfb
"""

import argparse
import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from desktop import Desktop, running, wait_for
from places import BUILD, DIST

_HOME, _USER = "/home/Zoë Ü", 1000
_SCREENSHOTS = BUILD / "screenshots"
_SECONDS_OF_SEARCH = 5
_TARGETS = {"Window": 2.0, "First model after Run": 3.0}  # seconds
# Run in new namespaces, so that the mounts and every process end with it.
_ENTER = """
root=$1 socket=$2; shift 2
mount -t proc proc "$root/proc"
mount --bind -o ro "$root/opt" "$root/opt"
touch "$root$socket" && mount --bind "$socket" "$root$socket"
exec chroot "$@"
"""


class Root:
    def __init__(self, folder: Path, desktop: Desktop) -> None:
        self.folder, self.desktop = folder, desktop
        self.home = folder / _HOME.lstrip("/")

    def install(self, package: Path) -> None:
        if not (self.folder / "usr/bin/apt-get").exists():
            subprocess.run(["debootstrap", "--variant=minbase", "bookworm", self.folder], check=True)
        shutil.copy(package, self.folder / "tmp/gpstudio.deb")
        # What only an earlier build needed is removed, so that it cannot hide a missing dependency.
        install = "apt-get install -qq --reinstall --autoremove --no-install-recommends /tmp/gpstudio.deb"
        script = f"export DEBIAN_FRONTEND=noninteractive LC_ALL=C; apt-get update -qq && {install} && rm /tmp/*.deb"
        result = subprocess.run(["chroot", self.folder, "sh", "-c", script], capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        (self.folder / "tmp/.X11-unix").mkdir(exist_ok=True)
        tools = [path for name in ("python*", "gcc*", "cc", "clang*") for path in self.folder.glob(f"usr/bin/{name}")]
        assert not tools, f"The root holds {tools}."
        assert "*.gpstudio" in (self.folder / "usr/share/mime/globs2").read_text(), "The file type is not registered."

    def as_new(self) -> None:
        """Empty the home folder, and drop the app from the system's memory of files."""
        shutil.rmtree(self.home, ignore_errors=True)
        self.home.mkdir()
        os.chown(self.home, _USER, _USER)
        for path in (self.folder / "opt").rglob("*"):
            if path.is_file():
                with path.open("rb") as file:
                    os.fsync(file.fileno())
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def command(self, *arguments: str, language: str = "C.UTF-8") -> list[str | Path]:
        isolated = ["unshare", "--net", "--mount", "--pid", "--fork", "sh", "-ec", _ENTER, "sh"]
        user = [f"--userspec={_USER}:{_USER}", self.folder, "env", "-i", f"--chdir={_HOME}", "PATH=/usr/bin"]
        variables = [f"HOME={_HOME}", f"LANG={language}", f"DISPLAY=:{self.desktop.number}"]
        return [*isolated, self.folder, self.desktop.socket, *user, *variables, "gpstudio", *arguments]

    @contextmanager
    def started(self, *arguments: str) -> Iterator[Path]:
        """Gives the app's folder in /proc, once its window is up."""
        with running(*self.command(*arguments)) as process:
            number = _child_of(process.pid)
            try:
                wait_for("the window", lambda: self.desktop.has_window("GP Studio"))
                yield Path(f"/proc/{number}")
            finally:
                self.desktop.photograph(_SCREENSHOTS / "last.png")
                process.kill()  # first, or it complains of how its child ended
                os.kill(number, signal.SIGKILL)
        wait_for("the window to go", lambda: not self.desktop.has_window("GP Studio"))


def _child_of(number: int) -> int:
    return int(wait_for("the app", Path(f"/proc/{number}/task/{number}/children").read_text))


def cpu_seconds(process_or_thread: Path) -> float:
    user, system = (process_or_thread / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def busy_threads(app: Path) -> int:
    """How many threads, besides the window's, have each done a good share of the work."""
    seconds = []
    for thread in (app / "task").iterdir():
        with suppress(OSError):  # it has just ended
            seconds += [cpu_seconds(thread)] * (thread.name != app.name)
    return sum(share > 0.6 * max(seconds) for share in seconds)


def check_refusal_of_clusters(root: Root) -> None:
    command = root.command("solve", "y' = y", "--given", "y(0) = 1", "--cluster", "tcp://127.0.0.1:8786")
    message = subprocess.run(command, capture_output=True, text=True).stderr
    assert "needs Dask" in message and "Traceback" not in message, message
    print(f"With --cluster: {message.strip()}")


def run_example(desktop: Desktop) -> None:
    desktop.click("Damped")
    wait_for("the example", lambda: desktop.has_window("damped"))
    desktop.click("Run")


def copied_formula(desktop: Desktop) -> str:
    desktop.press("ctrl+shift+c")  # which does nothing until there is a model
    return desktop.clipboard()


def use_with_the_mouse(root: Root) -> None:
    desktop = root.desktop
    root.as_new()
    with root.started() as app:
        time.sleep(1)
        desktop.photograph(_SCREENSHOTS / "1-start.png")
        run_example(desktop)
        time.sleep(_SECONDS_OF_SEARCH)
        workers = busy_threads(app)
        assert workers > 1, "The search ran on one core."
        desktop.photograph(_SCREENSHOTS / "2-searching.png")
        desktop.press("ctrl+period")
        formula = wait_for("a model", lambda: copied_formula(desktop))
        for words in ("Export", "Save as", "Python"):
            desktop.click(words)
        wait_for("the file dialog", lambda: desktop.has_window("Export"))
        time.sleep(1)
        desktop.photograph(_SCREENSHOTS / "3-export.png")
        desktop.click("Save", lowest=True)
        export = wait_for("the export", lambda: next(root.home.glob("*.py"), None))
        desktop.click("Help")
        desktop.click("Manual")
        wait_for("the manual", lambda: desktop.has_window("manual"))
        time.sleep(1)
        desktop.photograph(_SCREENSHOTS / "4-manual.png")
    t = np.linspace(0.5, 9, 50)
    law = 2.5 * np.exp(-0.3 * t) * np.cos(3 * t)
    np.testing.assert_allclose(runpy.run_path(str(export))["predict"](t), law, atol=0.03)
    print(f"Found {formula} on {workers} busy threads. {export.name} gives the law's values.")


def time_first_start(root: Root) -> bool:
    """Clicks as soon as there is something to click, which is sooner than a person can. True if all is in time."""
    desktop = root.desktop
    root.as_new()
    launched = time.monotonic()
    with root.started() as app:
        shown, cpu_when_shown = time.monotonic(), cpu_seconds(app)
        run_example(desktop)
        run, cpu_at_run = time.monotonic(), cpu_seconds(app)
        wait_for("a model", lambda: copied_formula(desktop))
        measured = [(shown - launched, cpu_when_shown), (time.monotonic() - run, cpu_seconds(app) - cpu_at_run)]
    assert not list(root.home.rglob("*.nbc")), "The app compiled a kernel."
    for (name, target), (seconds, cpu) in zip(_TARGETS.items(), measured, strict=True):
        print(f"{name}: {seconds:.2f} s ({cpu:.2f} s of CPU time). The target is {target:.0f} s.")
    print(f"Run was clicked {run - shown:.2f} s after the window appeared.")
    return all(seconds <= target for target, (seconds, _) in zip(_TARGETS.values(), measured, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--root", type=Path, default=BUILD / "debian-root", help="made if missing, and kept")
    parser.add_argument("--display", type=int, default=99, help="a free X display number")
    options = parser.parse_args()
    root = Root(options.root.resolve(), Desktop(options.display))
    _SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    root.install(max(DIST.glob("*.deb"), key=lambda path: path.stat().st_mtime))
    with root.desktop.shown():
        root.as_new()
        subprocess.run(root.command("self-test", language="C"), check=True)
        check_refusal_of_clusters(root)
        use_with_the_mouse(root)
        is_in_time = time_first_start(root)
    print(f"The screenshots are in {_SCREENSHOTS}.")
    sys.exit(0 if is_in_time else "The first start was too slow.")


if __name__ == "__main__":
    main()
