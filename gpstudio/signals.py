"""The ways in which the system asks a process to end."""

import signal


def ending_signals() -> list[signal.Signals]:
    """Termination, and a closed terminal. One that is being ignored, as under `nohup`, stays so."""
    known = (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK"))
    return [number for number in known if signal.getsignal(number) is not signal.SIG_IGN]
