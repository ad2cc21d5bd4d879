"""Compiling the kernels ahead of their first use, or loading them from the cache, with a measure of progress.

Numba compiles one function at a time in a process. So a second process compiles the breeder, which is two thirds of the
work, into the cache, while this one compiles the rest.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache

# About how many functions Numba compiles from an empty cache. It only paces the progress bar.
_EXPECTED_COMPILATIONS = 295
_EXPECTED_FOR_TREES = 60

_lock = threading.Lock()
can_fit = threading.Event()  # set once a given formula can be fitted, which is well before any can be bred


class WarmUp:
    def __init__(self, work: Callable[[], None], expected_compilations: int) -> None:
        self.done: Future[None] = Future()
        self._expected_compilations = expected_compilations
        self.compilations = 0
        # A daemon, so that quitting never waits for the compiler.
        threading.Thread(target=self._run, args=(work,), name="gpstudio-warm-up", daemon=True).start()

    @property
    def progress(self) -> float:
        return min(self.compilations / self._expected_compilations, 0.99)

    def count(self) -> None:
        self.compilations += 1

    def _run(self, work: Callable[[], None]) -> None:
        try:
            with _after_each_compilation(self.count):
                work()
            self.done.set_result(None)
        except Exception as error:
            self.done.set_exception(error)


def _after_each_compilation(notify: Callable[[], object]) -> AbstractContextManager[object]:
    # The package comes first: two threads that begin with its parts can leave each other locked for good.
    import numba  # noqa: F401
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, started: event.Event) -> None:
            pass

        def on_end(self, ended: event.Event) -> None:
            notify()

    return event.install_listener("numba:compile", Listener())


def start(with_plain_trees: bool = False) -> WarmUp:
    """Begin in the background, once for the process. The kernels that breed plain trees wait until asked for."""
    with _lock:
        return _only_tree_warm_up() if with_plain_trees else _only_warm_up()


@cache
def _only_warm_up() -> WarmUp:
    return WarmUp(_use_default_kernels, _EXPECTED_COMPILATIONS)


@cache
def _only_tree_warm_up() -> WarmUp:
    common = _only_warm_up()

    def use_tree_kernels() -> None:
        common.done.result()
        from gpstudio.search.trees import gp_de, variation

        variation.compile_kernels()
        gp_de.compile_kernels()

    still_to_come = 0 if common.done.done() else max(_EXPECTED_COMPILATIONS - common.compilations, 0)
    return WarmUp(use_tree_kernels, still_to_come + _EXPECTED_FOR_TREES)


def _use_default_kernels() -> None:
    """Whatever the second process fails to leave in the cache is compiled here."""
    from gpstudio.search.auto.breeding import breed_batch

    with ExitStack() as stack:
        helper = None
        if breed_batch._cache.is_empty() and not getattr(sys, "frozen", False):  # type: ignore[attr-defined]
            with suppress(OSError):
                helper = stack.enter_context(_breeder_compilation())
        _use_fitting_kernels()
        while helper and helper.stdout and helper.stdout.read(1):
            start().count()
    _breed_briefly()


def _breeder_compilation() -> subprocess.Popen[bytes]:
    """It writes a byte for each function, and so ends soon after this process does."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def _use_fitting_kernels() -> None:
    import numpy as np

    from gpstudio.expression.parser import parse_formula
    from gpstudio.fitting.problem import Problem
    from gpstudio.kernels.compilation import scratch
    from gpstudio.kernels.evaluation import evaluate, jacobian
    from gpstudio.kernels.fitting import NO_EVOLUTION
    from gpstudio.kernels.forms import fit_form
    from gpstudio.kernels.kalman import whiten_series
    from gpstudio.kernels.least_squares import pin_parameter
    from gpstudio.kernels.levenberg_marquardt import Effort
    from gpstudio.kernels.machine import MACHINE

    x = np.linspace(1.0, 2.0, 20)
    problem, tree = Problem({"x": x}, x * x), parse_formula("2*x")
    evaluate(tree, problem.columns, len(x))
    jacobian(tree, problem.columns, len(x))
    problem.fit(tree)
    whiten_series(np.ones((1, 1)), np.zeros((1, 2)), *np.empty((3, 1, 1)))
    pin_parameter(np.ones(1), np.ones((1, 1)), 1, 0, 1.0)
    can_fit.set()
    no_attempts = np.empty((0, 0)), np.empty(0)
    fit_form(scratch(MACHINE), problem.rows, NO_EVOLUTION, Effort(1, 0.0, 0.0), np.uint64(0), *no_attempts)


def _breed_briefly(and_absorb: bool = True) -> None:
    import numpy as np

    from gpstudio.fitting.problem import Problem
    from gpstudio.search.auto.method import AutoMethod
    from gpstudio.search.settings import GPSettings, SearchSettings

    x = np.linspace(1.0, 2.0, 20)
    method = AutoMethod(Problem({"x": x}, x * x), SearchSettings.checked(gp=GPSettings.checked(population=16)))
    results = [batch() for batch in method.batches(0, np.zeros(1, np.bool_))]
    if and_absorb:
        method.absorb(0, results)
        method.finalists()


if __name__ == "__main__":
    gc.disable()  # looking for garbage would take an eighth of the time
    with _after_each_compilation(lambda: os.write(sys.stdout.fileno(), b".")):
        _breed_briefly(and_absorb=False)
    os._exit(0)  # without freeing the compiler's objects one by one
