"""Steering a run from another thread."""

import threading


class Control:
    def __init__(self) -> None:
        self._may_run = threading.Event()
        self._may_run.set()
        self.is_stopped = False

    @property
    def is_paused(self) -> bool:
        return not self._may_run.is_set()

    def pause(self) -> None:
        if not self.is_stopped:
            self._may_run.clear()

    def resume(self) -> None:
        self._may_run.set()

    def stop(self) -> None:
        self.is_stopped = True
        self._may_run.set()

    def wait_while_paused(self) -> None:
        self._may_run.wait()
